"""`python -m cleat.check_model`"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from graphs import noise, parse

cleat = pytest.importorskip("cleat", reason="it needs the Python package: see the option python")

from cleat.check_model import error_of  # noqa: E402

MODEL = parse("(float[N,3,3] x) => (float[N] y) { a = MatMul(x, w)  y = Det(a) }", w=noise(3, 3))


def run(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    onnx.save(MODEL, folder / "model.onnx")
    return subprocess.run(
        [sys.executable, "-Bm", "cleat.check_model", *arguments], cwd=folder, capture_output=True, text=True
    )


def test_the_report(tmp_path: Path) -> None:
    report = run(tmp_path, "model.onnx", "--size", "N=5").stdout
    assert "subgraphs 1, nodes in them 1, nodes left to the CPU 1\nleft to the CPU: y (Det): cleat has no" in report
    assert "launches: 1\n" in report
    assert float(re.findall(r"error of y: (.+)", report)[0]) < 1e-5
    assert re.search(r"time: [\d.]+ ms, and [\d.]+ ms on the CPU provider", report)


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["model.onnx", "--size", "M=5"], "Known: N"), (["lost.onnx"], "lost.onnx")]
)
def test_bad_input_is_named(tmp_path: Path, arguments: list[str], cause: str) -> None:
    done = run(tmp_path, *arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("actual", "error"),
    [([1, 4, np.nan], 0), ([2, 4, np.nan], 0.25), ([1, 4, 0], np.inf), ([np.nan, 4, np.nan], np.inf), ([1], np.inf)],
)
def test_the_error(actual: list[float], error: float) -> None:
    assert error_of(np.float32(actual), np.float32([1, 4, np.nan])) == error
