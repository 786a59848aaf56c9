"""What is fused or free adds no launch. Each count is beside a plainer graph's, so that it holds on any device."""

import numpy as np
import pytest

from graphs import integers, noise, parse
from logs import Log
from sessions import INFO, check

IMAGES, ROWS = (2, 8, 6, 5), (2, 6, 8)
CONSTANTS = {
    "w": noise(8, 8, 3, 3, limit=0.3),
    "m": noise(8, 8),
    "b": noise(8),
    "variance": noise(8, seed=1) + 2,
    "per_channel": noise(8, 1, 1),
    "zero": np.array(0, np.float32),
    "one": np.array(1, np.float32),
    "flat": integers(-1, 8),
    "first": integers(0),
}
CONV = "Conv<pads=[1,1,1,1]>"


def launches(nodes: str, shape: tuple[int, ...], log: Log) -> int:
    """Of the graph from `x` to `y`, whose results it checks."""
    model = parse(f"(float[N,{','.join(map(str, shape[1:]))}] x) => (float[] y) {{ {nodes} }}", **CONSTANTS)
    check(model, {"x": noise(*shape)}, log=INFO)
    (configured,) = log.configured()
    return configured.launches


@pytest.mark.parametrize(
    "rest",
    [
        "y = Relu(c)",
        "y = Clip(c, zero, one)",
        "y = Sigmoid(c)",
        "y = Add(c, per_channel)",
        "d = BatchNormalization(c, b, b, b, variance)  y = Relu(d)",
        "d = Add(c, a)  y = Relu(d)",
        "d = Add(a, c)  y = Relu(d)",
    ],
)
def test_after_a_convolution(rest: str, log: Log) -> None:
    fused = launches(f"a = {CONV}(x, w)  c = {CONV}(a, w, b)  {rest}", IMAGES, log)
    assert fused == launches(f"a = {CONV}(x, w)  y = {CONV}(a, w)", IMAGES, log)


@pytest.mark.parametrize(
    "rest", ["y = Add(b, a)", "y = Add(a, x)", "c = Add(a, b)  y = Relu(c)", "c = Add(a, b)  y = Gelu(c)"]
)
def test_after_a_product(rest: str, log: Log) -> None:
    assert launches(f"a = MatMul(x, m)  {rest}", ROWS, log) == launches("y = MatMul(x, m)", ROWS, log)


@pytest.mark.parametrize("view", ["Reshape(a, flat)", "Flatten(a)", "Unsqueeze(a, first)"])
def test_a_reshape_is_free(view: str, log: Log) -> None:
    viewed = launches(f"a = Softmax(x)  c = {view}  y = Softmax(c)", ROWS, log)
    assert viewed == launches("a = Softmax(x)  y = Softmax(a)", ROWS, log)


def test_images_stay_channels_last(log: Log) -> None:
    pool = "MaxPool<kernel_shape=[3,3], pads=[1,1,1,1]>"
    pooled = launches(f"a = {CONV}(x, w)  c = {pool}(a)  y = {CONV}(c, w)", IMAGES, log)
    assert pooled == launches(f"a = {CONV}(x, w)  y = {CONV}(a, w)", IMAGES, log) + 1


@pytest.mark.parametrize(
    "rest",
    [
        "c = Relu(a)  y = Add(c, a)",
        "c = Relu(a)  y = Add(c, x)",
        "y = Add(a, a)",
        "c = Sub(x, a)  y = Relu(c)",
        "c = GlobalAveragePool(a)  y = Add(a, c)",
    ],
)
def test_what_looks_fusable_keeps_its_meaning(rest: str) -> None:
    model = parse(f"(float[N,8,6,5] x) => (float[N,8,6,5] y) {{ a = {CONV}(x, w, b)  {rest} }}", **CONSTANTS)
    check(model, {"x": noise(*IMAGES)})
