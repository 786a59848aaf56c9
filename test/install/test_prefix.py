"""What `meson install` gives, and the programs that others build against it."""

import os
import re
import shutil
from pathlib import Path

import pytest

from manual import ROOT, WERROR, assert_softmax, example, libraries_needed, shell, snippet, with_options

PUBLIC = re.compile(r"cleat_\w+$|((typeinfo|typeinfo name|vtable) for )?cleat::(?!detail::)")


@pytest.fixture(scope="module")
def prefix(checkout: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("prefix")
    options = [WERROR, f"-Donnxruntime_prefix={os.environ['CLEAT_ONNXRUNTIME_PREFIX']}"]
    shell(with_options(snippet("To a prefix", PREFIX=folder), *options), checkout)
    shutil.rmtree(checkout)  # Nothing may point back into it.
    return folder


@pytest.fixture(scope="module")
def exports(prefix: Path) -> list[str]:
    return shell("nm --dynamic --defined-only --demangle --just-symbols lib/libcleat.so", prefix).splitlines()


def assert_both_run(folder: Path) -> None:
    assert "libcleat.so.0" in libraries_needed(folder / "with_shared")
    assert "libcleat.so.0" not in libraries_needed(folder / "with_static")
    assert_softmax(shell("./with_shared", folder))
    assert_softmax(shell("./with_static", folder))


def test_the_command_runs(prefix: Path) -> None:
    assert "softmax" in shell("bin/cleat ops", prefix)


def test_the_provider_is_installed_and_exports_only_its_entry_points(prefix: Path) -> None:
    exported = shell("nm --dynamic --defined-only --just-symbols lib/libonnxruntime_ep_cleat.so", prefix)
    assert exported.split() == ["CreateEpFactories", "ReleaseEpFactory"]


def test_a_c_program_builds_with_pkg_config(prefix: Path, tmp_path: Path) -> None:
    (tmp_path / "main.c").write_text(example("softmax.c"))
    shell(snippet("With pkg-config", PREFIX=prefix), tmp_path)
    assert_both_run(tmp_path)


def test_a_host_with_its_own_clhpp_settings_builds_with_cmake_from_a_moved_prefix(prefix: Path, tmp_path: Path) -> None:
    # cleat's own copy targets 1.2 and throws nothing. Unoptimized, the host's inline functions all meet the linker.
    source = example("softmax.cpp").replace("_OPENCL_VERSION 120", "_OPENCL_VERSION 300")
    assert "CL_HPP_TARGET_OPENCL_VERSION 300" in source
    assert "CL_HPP_ENABLE_EXCEPTIONS" in source
    (tmp_path / "main.cpp").write_text(source)
    (tmp_path / "CMakeLists.txt").write_text(snippet("With CMake", "cmake"))
    moved = prefix.rename(tmp_path / "moved")
    try:
        shell("export CMAKE_GENERATOR=Ninja\n" + snippet("With CMake", PREFIX=moved), tmp_path)
        assert_both_run(tmp_path / "build")
    finally:
        moved.rename(prefix)


def test_the_shared_library_needs_only_opencl_and_the_runtimes(prefix: Path) -> None:
    names = {library.split(".")[0] for library in libraries_needed(prefix / "lib/libcleat.so")}
    assert {name for name in names if not name.startswith("ld-")} <= {
        "libOpenCL",
        "libc",
        "libgcc_s",
        "libm",
        "libstdc++",
    }


def test_the_shared_library_exports_nothing_private(exports: list[str]) -> None:
    assert [name for name in exports if not PUBLIC.match(name)] == []


def test_the_shared_library_exports_all_that_the_headers_make_visible(prefix: Path, exports: list[str]) -> None:
    symbols = shell("readelf --syms --wide --demangle lib/libcleat.a", prefix)
    functions = set(filter(PUBLIC.match, re.findall(r"FUNC +GLOBAL +DEFAULT +\d+ (.+)", symbols)))
    assert {"cleat_version", "cleat::catalog()"} <= functions <= set(exports)


def test_the_shared_library_is_loaded_run_and_unloaded(prefix: Path, tmp_path: Path) -> None:
    (tmp_path / "plugin.cpp").write_text(example("softmax.cpp"))
    shutil.copy(ROOT / "test/install/plugin_host.c", tmp_path)
    script = f"""
        export PKG_CONFIG_PATH={prefix}/lib/pkgconfig LD_LIBRARY_PATH={prefix}/lib
        c++ -std=c++20 -shared -fPIC -fno-gnu-unique plugin.cpp -o plugin.so $(pkg-config --cflags --libs cleat)
        cc plugin_host.c -o host -Wl,--no-as-needed -lOpenCL -lstdc++
        ./host ./plugin.so
    """
    first, second, _ = shell(script, tmp_path).split("unloaded\n")
    assert_softmax(first)
    assert_softmax(second)
