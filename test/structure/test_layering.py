"""The linter that keeps the layers apart, on small trees."""

import subprocess
import sys
from pathlib import Path

import pytest

LINTER = Path(__file__).resolve().parents[2] / "tools/tasks/layering.py"
HEADERS = [
    "api/cleat/slot.hpp",
    "api/c/status.hpp",
    "cl_kernels/args/copy.h",
    "cl_kernels/types.h",
    "cl_kernels/gemm/matmul.h",
    "helpers/select/variant.hpp",
    "helpers/text.hpp",
    "kernels/movement/copy.hpp",
    "operators/checks.hpp",
    "test/support/fixture.hpp",
    "tools/common/npy.hpp",
]


def lint(root: Path, file: str, included: str) -> subprocess.CompletedProcess[str]:
    for name in [*HEADERS, file]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / file).write_text(f"#pragma once\n#  include {included} // why\n")
    return subprocess.run([sys.executable, LINTER, file], cwd=root, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("file", "included"),
    [
        ("api/cleat/new.hpp", "<cleat/slot.hpp>"),
        ("api/cleat/new.hpp", "<string_view>"),
        ("api/cleat.h", "<CL/cl.h>"),
        ("api/c/new.cpp", '"c/status.hpp"'),
        ("helpers/new.cpp", "<fmt/core.h>"),
        ("kernels/new.cpp", '"cl_kernels/args/copy.h"'),
        ("kernels/conv/new.cpp", '"kernels/movement/copy.hpp"'),
        ("cl_kernels/conv/new.cl", '"gemm/matmul.h"'),
        ("operators/nn/new.cpp", '"kernels/movement/copy.hpp"'),
        ("tools/command/new.cpp", '"common/npy.hpp"'),
        ("test/new.cpp", '"helpers/text.hpp"'),
    ],
)
def test_it_allows(tmp_path: Path, file: str, included: str) -> None:
    result = lint(tmp_path, file, included)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("file", "included", "culprit"),
    [
        ("api/cleat/new.hpp", '"helpers/text.hpp"', "helpers/text.hpp"),
        ("api/cleat/new.hpp", '"c/status.hpp"', "api/c/status.hpp"),
        ("api/cleat/new.hpp", "<CL/opencl.hpp>", "CL/opencl.hpp"),
        ("api/cleat.h", "<unistd.h>", "unistd.h"),
        ("api/c/new.cpp", "<helpers/text.hpp>", "helpers/text.hpp"),
        ("helpers/new.cpp", '"kernels/movement/copy.hpp"', "kernels/movement/copy.hpp"),
        ("kernels/new.cpp", '"operators/checks.hpp"', "operators/checks.hpp"),
        ("kernels/new.cpp", '"cl_kernels/types.h"', "cl_kernels/types.h"),
        ("kernels/new.cpp", '"kernels/movement/copy.hpp"', "kernels/movement/copy.hpp"),
        ("helpers/tensor/new.cpp", '"helpers/select/variant.hpp"', "helpers/select/variant.hpp"),
        ("cl_kernels/reduce/new.cl", '"gemm/matmul.h"', "cl_kernels/gemm/matmul.h"),
        ("operators/new.cpp", '"common/npy.hpp"', "tools/common/npy.hpp"),
        ("cl_kernels/new.cl", '"../helpers/text.hpp"', "helpers/text.hpp"),
        ("tools/command/new.cpp", '"../../helpers/text.hpp"', "helpers/text.hpp"),
        ("tools/command/new.cpp", '"support/fixture.hpp"', "test/support/fixture.hpp"),
    ],
)
def test_it_refuses(tmp_path: Path, file: str, included: str, culprit: str) -> None:
    result = lint(tmp_path, file, included)
    assert result.returncode == 1
    assert result.stderr.startswith(f"{file}:2: ")
    assert result.stderr.split()[-1] == culprit


def test_it_refuses_a_file_outside_the_layers(tmp_path: Path) -> None:
    result = lint(tmp_path, "extras/new.cpp", "<vector>")
    assert (result.returncode, result.stderr) == (1, "extras/new.cpp: it is in none of the layers\n")
