"""What publish.py makes of the benchmark's JSON: no mean and no table may hide a loss."""

import json
import subprocess
import sys
from pathlib import Path

PUBLISH = Path(__file__).parents[3] / "tools/bench/figures/publish.py"
PAGE = "Prose.\n<!-- Written by tools/bench/figures/publish.py -->\nOld.\n<!-- End of the written part -->\n"


def row(name: str, peers: dict[str, float], **more) -> dict:
    """Ours takes 100 microseconds."""
    return {"name": name, "us": 100, "peers": peers, **more}


SOME_ROW = row("lstm/batch/f32", {"pytorch": 100})


def publish(gpu=(SOME_ROW,), cpu=(SOME_ROW,), cache_bytes=50 << 20) -> subprocess.CompletedProcess:
    Path("docs").mkdir()
    for page in ("README.md", "docs/performance.md"):
        Path(page).write_text(PAGE)
    for kind, rows in (("GPU", gpu), ("CPU", cpu)):
        run = {"commit": "abc", "device": "Any", "kind": kind, "driver": "1", "cache_bytes": cache_bytes, "rows": rows}
        Path(kind).write_text(json.dumps(run | {"peers": {}, "probes": [], "failures": []}))
    command = [sys.executable, "-B", PUBLISH, "--gpu", "GPU", "--cpu", "CPU", "--root", "."]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def cells(page: str, *first: str) -> list[str]:
    """The other cells of the one line that starts with these."""
    text = Path(page).read_text(encoding="utf-8").replace("\N{MULTIPLICATION SIGN}", "x")
    lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()]
    (found,) = (line[len(first) :] for line in lines if tuple(line[: len(first)]) == first)
    return found


def test_unaligned_products_have_a_mean_of_their_own() -> None:
    publish(
        gpu=[
            row("gemm/a/f16", {"pytorch": 40}),
            row("gemm/b/f16", {"pytorch": 200}, unaligned=True),
            row("gemm/c/f16", {"pytorch": 90}),
            row("gemm/d/f16", {"pytorch": 800}, unaligned=True),
        ]
    ).check_returncode()
    assert cells("README.md", "GPU", "gemm") == ["cuBLAS", "0.60x f16", "2 of 2, down to 0.40x a/f16"]
    assert cells("README.md", "GPU", "gemm, unaligned") == ["cuBLAS", "4.00x f16", "0 of 2"]
    assert "**0.60** cuBLAS" in cells("docs/performance.md", "**gemm/f16, mean**")
    assert "**4.00** cuBLAS" in cells("docs/performance.md", "**gemm/f16, unaligned, mean**")
    assert "2.00 cuBLAS" in cells("docs/performance.md", "gemm/b/f16")
    chart = Path("docs/performance.svg").read_text(encoding="utf-8")
    assert ">0.60<" in chart and ">4.00<" in chart


def test_each_row_stands_beside_its_fastest_peer() -> None:
    rows = [row("gemm/a/f32", {"openblas": 50, "pytorch": 300}), row("gemm/b/f32", {"openblas": 900, "pytorch": 200})]
    publish(cpu=rows).check_returncode()
    assert cells("README.md", "CPU", "gemm") == ["OpenBLAS, PyTorch", "1.00x f32", "1 of 2: 0.50x a/f32"]


def test_the_readme_names_every_row_that_the_cpu_loses() -> None:
    publish(
        cpu=[
            row("conv2d/a/f32/b1", {"onnxruntime": 90}),
            row("conv2d/b/f32/b1", {"onnxruntime": 150}),
            row("conv2d/c/f32/b1", {"onnxruntime": 30}),
            row("memory_bound/d/f32", {"pytorch": 200, "copy": 25}),
            row("vision/e", {"opencv": 60}),
        ]
    ).check_returncode()
    assert cells("README.md", "CPU", "conv2d")[-1] == "2 of 3: 0.30x c/f32/b1, 0.90x a/f32/b1"
    assert cells("README.md", "CPU", "bound by memory", "PyTorch") == ["2.00x f32", "0 of 1"]
    assert cells("README.md", "CPU", "bound by memory", "copy") == ["0.25x f32", "1 of 1: 0.25x d/f32"]
    assert cells("README.md", "CPU", "vision") == ["OpenCV", "0.60x", "1 of 1: 0.60x e"]


def test_the_readme_gives_a_models_time_with_transfers() -> None:
    compiled = {"pytorch": "compiled, channels-last"}
    publish(
        gpu=[
            row("provider/net/f16/b1", {"pytorch": 70, "onnxruntime": 10}, paths=compiled),
            row("provider_no_io/net/f16/b1", {"pytorch": 130}, paths=compiled),
        ],
        cpu=[row("provider/net/f32/b1", {"pytorch": 200, "onnxruntime": 60})],
    ).check_returncode()
    assert cells("README.md", "GPU", "provider/net/f16/b1") == ["100 µs", "70.0 µs", "torch.compile", "0.70x"]
    assert cells("README.md", "CPU", "provider/net/f32/b1") == ["100 µs", "60.0 µs", "ONNX Runtime", "0.60x"]
    assert "1.30" not in Path("README.md").read_text(encoding="utf-8")
    assert "1.30 torch.compile" in cells("docs/performance.md", "provider_no_io/net/f16/b1")


def test_whole_models_come_first() -> None:
    publish(gpu=[SOME_ROW, row("llm/small/q4/decode", {"pytorch": 50})]).check_returncode()
    for page in ("README.md", "docs/performance.md", "docs/performance.svg"):
        text = Path(page).read_text(encoding="utf-8")
        assert text.index("llm/") < text.index("lstm")


def test_a_run_in_the_cache_is_refused() -> None:
    result = publish(cache_bytes=0)
    assert result.returncode == 2 and "stay in the cache" in result.stderr
    assert Path("README.md").read_text() == PAGE
