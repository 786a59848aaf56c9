"""The Python of docs/onnxruntime.md runs, in order and in one process."""

import importlib.util
import json
import re
import subprocess
import sys
from pathlib import Path

import onnx
import pytest

from graphs import noise, parse

PAGE = Path(__file__).parents[2] / "docs/onnxruntime.md"
MODEL = parse(
    """(float[N,3,32,32] x) => (float[N,8] y) {
        a = Conv(x, w)  b = Relu(a)  c = GlobalAveragePool(b)  y = Flatten(c)
    }""",
    w=noise(8, 3, 3, 3),
)
EPILOGUE = """
assert "CleatExecutionProvider" in session.get_providers()
np.testing.assert_allclose(scores.numpy(), y, atol=1e-4)
np.testing.assert_allclose(result.numpy(), y, atol=1e-4)
"""


@pytest.mark.skipif(not importlib.util.find_spec("cleat"), reason="it needs the Python package: see the option python")
def test_its_code_runs(tmp_path: Path) -> None:
    onnx.save(MODEL, tmp_path / "model.onnx")
    (tmp_path / "tuning.json").write_text(json.dumps({"format": "cleat-tuning", "version": 1, "entries": []}))
    code = "".join(re.findall(r"^```python\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE))
    done = subprocess.run([sys.executable, "-B", "-c", code + EPILOGUE], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
