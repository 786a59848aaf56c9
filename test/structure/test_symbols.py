"""What the shared library exports to C, and what it imports from OpenCL."""

import os
import re
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
LIBRARY = os.environ["CLEAT_LIBRARY"]


def symbols(file: str, pattern: str, *flags: str) -> set[str]:
    names = subprocess.check_output(["nm", "--just-symbols", "--without-symbol-versions", *flags, file], text=True)
    return {name for name in names.split() if re.match(pattern, name)}


def pinned() -> set[str]:
    return {line for line in (HERE / "c_symbols.txt").read_text().splitlines() if not line.startswith("#")}


def test_the_library_exports_the_pinned_c_symbols() -> None:
    assert symbols(LIBRARY, "(?!_Z)", "--dynamic", "--defined-only") == pinned()


def test_the_c_header_declares_the_pinned_symbols() -> None:
    assert set(re.findall(r"\b(cleat_\w+)\(", (HERE.parents[1] / "api/cleat.h").read_text())) == pinned()


def test_every_opencl_call_of_the_library_can_be_made_to_fail() -> None:
    used = symbols(LIBRARY, "cl[A-Z]", "--dynamic", "--undefined-only")
    interposed = symbols(os.environ["CLEAT_TESTS"], "cl[A-Z]", "--defined-only")
    assert "clEnqueueNDRangeKernel" in used
    assert used - interposed == set(), "add these to test/spy/spy.cpp, and reach them in test/helpers/device/faults.cpp"
