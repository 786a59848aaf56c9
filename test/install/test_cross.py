"""The library compiles for 64-bit Arm without a warning."""

import re
from pathlib import Path

from manual import ONE_UNIT, shell, snippet, with_options


def test_the_library_compiles_for_aarch64(checkout: Path) -> None:
    # Adding arm64 to the system's apt is too much for a test to do. Headers are the same for all architectures, and
    # the static library needs no more.
    native = shell("pkg-config --variable pc_path pkg-config", checkout).strip()
    options = ["-Dwerror=true", "-Doptimization=0", *ONE_UNIT, f"-Dpkg_config_path={native}"]
    shell(with_options(snippet("For 64-bit Arm").strip(), *options) + " cleat:static_library", checkout)
    headers = shell("readelf --file-header build-arm/libcleat.a", checkout)
    assert set(re.findall(r"Machine: +(.+)", headers)) == {"AArch64"}
