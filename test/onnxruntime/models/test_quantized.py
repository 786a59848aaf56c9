"""Small networks as onnxruntime.quantization leaves them, in each of its formats."""

from pathlib import Path

import numpy as np
import pytest

from graphs import integers, noise, parse
from logs import Log
from quantized import quantize
from sessions import INFO, cpu_session, open_session

IMAGES, ROWS = (2, 8, 6, 5), (2, 6, 8)
CONV = "Conv<pads=[1,1,1,1]>"
CONSTANTS = {
    "w": noise(8, 8, 3, 3, limit=0.3),
    "depthwise": noise(8, 1, 3, 3),
    "m": noise(8, 8),
    "b": noise(8),
    "flat": integers(-1, 8),
}
# At most one step of each rounds, so that a difference cannot grow.
LAYERS = {
    "convolution": (IMAGES, f"a = {CONV}(x, w, b)  y = Relu(a)"),
    "depthwise": (IMAGES, "y = Conv<group=8>(x, depthwise, b)"),
    "pooled": (IMAGES, f"a = {CONV}(x, w)  y = MaxPool<kernel_shape=[2,2]>(a)"),
    "average": (IMAGES, "y = AveragePool<kernel_shape=[3,3]>(x)"),
    "product": (ROWS, "y = MatMul(x, m)"),
    "gemm": (ROWS, "a = Reshape(x, flat)  y = Gemm<transB=1>(a, m, b)"),
    "sum": (ROWS, "y = Add(x, b)"),
    "sigmoid": (ROWS, "y = Sigmoid(x)"),
}


def quantized_layer(name: str, folder: Path, **options: object) -> tuple[Path, dict]:
    shape, nodes = LAYERS[name]
    model = parse(f"(float[N,{','.join(map(str, shape[1:]))}] x) => (float[] y) {{ {nodes} }}", 17, **CONSTANTS)
    # Off centre, so that the zero points are too.
    feed = {"x": noise(*shape) + np.float32(0.4)}
    return quantize(model, folder / "quantized.onnx", [feed], **options), feed


@pytest.mark.parametrize(("activations", "per_channel"), [("QUInt8", True), ("QInt8", False)])
@pytest.mark.parametrize("form", ["QDQ", "QOperator"])
@pytest.mark.parametrize("name", LAYERS)
def test_within_one_step(name: str, form: str, activations: str, per_channel: bool, tmp_path: Path) -> None:
    file, feed = quantized_layer(name, tmp_path, form=form, activations=activations, per_channel=per_channel)
    (actual,) = open_session(file, whole=True).run(None, feed)
    (expected,) = cpu_session(file, u8s8=activations == "QUInt8").run(None, feed)
    step = np.diff(np.unique(expected)).min()
    steps = np.rint(np.abs(actual - expected) / step)
    assert steps.max() <= 1
    assert steps.mean() < 0.02  # Only values that are all but a tie may differ. Wrong rounding would move half.


@pytest.mark.parametrize("name", ["convolution", "product", "gemm"])
def test_pairs_around_a_product_cost_no_more_than_its_integer_operator(name: str, tmp_path: Path, log: Log) -> None:
    for form in ("QDQ", "QOperator"):
        file, feed = quantized_layer(name, tmp_path, form=form)
        open_session(file, whole=True, log=INFO).run(None, feed)
    pairs, operator = log.configured()
    assert pairs.launches == operator.launches
