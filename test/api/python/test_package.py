"""The package as a whole, each time in a process of its own."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cleat
import pyopencl as cl

PACKAGE = Path(cleat.__file__).parent
ROOT = Path(__file__).parents[3]
FILL = "import cleat; cleat.run('fill', shape=[0])"


def python(code: str, **environment: str) -> str:
    """What it prints, and its errors if it fails."""
    result = subprocess.run([sys.executable, "-Bc", code], env=os.environ | environment, capture_output=True, text=True)
    return result.stdout + (result.stderr if result.returncode != 0 else "")


def test_the_code_in_the_manual_runs() -> None:
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert python("".join(blocks) + "print('done')").endswith("\ndone\n")


DECODING_REFERENCE = """
def matrix(name):
    codes = np.stack([weights[f"{name}_codes"] & 15, weights[f"{name}_codes"] >> 4], -1).reshape(-1, 2, 32)
    return ((codes - 8.0) * weights[f"{name}_scales"][..., None]).reshape(-1, WIDTH)

q, k, v = ((weights["table"][reply[:-1]] @ matrix(name).T).reshape(-1, HEADS, SIZE) for name in "qkv")
q, k = ((x[..., : SIZE // 2] + 1j * x[..., SIZE // 2 :]) * np.exp(1j * angles[:20, None]) for x in (q, k))
shares = np.tril(np.exp(np.einsum("shd,thd->hst", q, k.conj()).real / np.sqrt(SIZE)))
heads = np.einsum("hst,thd->shd", shares / shares.sum(-1, keepdims=True), v)
print(len(set(reply)) > 3, reply[1:] == list((heads.reshape(-1, WIDTH) @ matrix("out").T).argmax(-1)))
"""


def test_the_page_on_decoding_draws_the_right_tokens() -> None:
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/decoding.md").read_text(), re.DOTALL)
    assert python("".join(blocks) + DECODING_REFERENCE) == "True True\n"


def test_it_is_staged_whole() -> None:
    sources = ROOT / "api/python/cleat"
    assert {file.name for file in sources.glob("*.py")} | {"py.typed"} <= {file.name for file in PACKAGE.iterdir()}
    assert f"version: '{cleat.__version__}'" in (ROOT / "meson.build").read_text()


def test_run_needs_no_pyopencl() -> None:
    assert python(f"import sys; sys.modules['pyopencl'] = None; {FILL}; print('done')") == "done\n"


def test_bf16_results_need_ml_dtypes() -> None:
    assert "until ml_dtypes is imported" in python("import cleat; cleat.run('fill', dst='bf16')")


def test_the_environment_picks_the_device(queue: cl.CommandQueue, tmp_path: Path) -> None:
    assert python(f"{FILL}; print('done')", CLEAT_DEVICE=queue.device.name[1:].swapcase()) == "done\n"
    assert "no device matches '9'" in python(FILL, CLEAT_DEVICE="9")
    assert python("import cleat; print(cleat.run('fill', shape=[0], device=0))", CLEAT_DEVICE="9") == "[]\n"
    assert "no OpenCL device found" in python(FILL, OCL_ICD_VENDORS=str(tmp_path))


def test_the_plug_in_lies_in_the_package(tmp_path: Path) -> None:
    assert cleat.get_ep_names() == [cleat.get_ep_name()] == ["CleatExecutionProvider"]
    plug_in = tmp_path.resolve() / "cleat/libonnxruntime_ep_cleat.so"
    shutil.copytree(PACKAGE, plug_in.parent, ignore=shutil.ignore_patterns(plug_in.name))
    code = "import cleat; print(cleat.get_library_path())"
    assert "has no plug-in for ONNX Runtime" in python(code, PYTHONPATH=str(tmp_path))
    plug_in.touch()
    assert python(code, PYTHONPATH=str(tmp_path)) == f"{plug_in}\n"
