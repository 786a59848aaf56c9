"""Another Meson project builds cleat from a git URL."""

import json
from pathlib import Path

import pytest

from manual import ONE_UNIT, assert_softmax, example, libraries_needed, shell, snippet, with_options

HEADING = "As a Meson subproject"


@pytest.fixture(scope="module")
def project(checkout: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("app")
    (folder / "subprojects").mkdir()
    (folder / "subprojects/cleat.wrap").write_text(snippet(HEADING, "ini", URL=checkout.as_uri()))
    (folder / "meson.build").write_text(snippet(HEADING, "meson"))
    (folder / "main.cpp").write_text(example("softmax.cpp"))
    options = ["--force-fallback-for=cleat", "--buildtype=plain", *ONE_UNIT]
    shell(with_options(snippet(HEADING), *options), folder)
    return folder


@pytest.mark.parametrize("kind", ["shared", "static"])
def test_it_links_the_default_kind_of_library(project: Path, kind: str) -> None:
    shell(f"meson configure build -Dcleat:default_library={kind} && meson compile -C build", project)
    assert_softmax(shell("build/app", project))
    assert ("libcleat.so.0" in libraries_needed(project / "build/app")) == (kind == "shared")


def test_it_builds_no_tools_and_no_tests(project: Path) -> None:
    targets = json.loads(shell("meson introspect build --targets", project))
    assert [target["name"] for target in targets if target["type"] == "executable"] == ["app"]
