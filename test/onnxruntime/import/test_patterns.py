"""Functions that an exporter spelled out take one launch, and their near misses keep their meaning."""

import numpy as np
import onnx
import pytest

from graphs import noise, parse
from logs import Log
from sessions import INFO, check, open_session

NUMBERS = {"half": 0.5, "one": 1, "two": 2, "four": 4, "root": np.sqrt(2), "epsilon": 1e-5}
NUMBERS |= {"three": 3, "cubic": 0.044715, "slope": np.sqrt(2 / np.pi)}
CONSTANTS = {name: np.array(value, np.float32) for name, value in NUMBERS.items()}
CONSTANTS |= {"scale": noise(8), "bias": noise(8, seed=1), "column": noise(8, 1)}

LAYER_NORM = """
    mean = ReduceMean<axes=[-1]>(x)  centred = Sub(x, mean)  squares = Pow(centred, two)
    variance = ReduceMean<axes=[-1]>(squares)  padded = Add(variance, epsilon)  deviation = Sqrt(padded)
    normal = Div(centred, deviation)  scaled = Mul(normal, scale)  y = Add(scaled, bias)
"""
GATE = "z = Div(x, root)  erf = Erf(z)  gate = Add(erf, one)"
GELU = f"{GATE}  gated = Mul(x, gate)  y = Mul(gated, half)"
TANH_GELU = """
    halved = Mul(x, half)  cube = Pow(x, three)  term = Mul(cube, cubic)  sum = Add(x, term)  z = Mul(sum, slope)
    tanh = Tanh(z)  gate = Add(tanh, one)  y = Mul(halved, gate)
"""
SILU = "gate = Sigmoid(x)  y = Mul(x, gate)"


def model_of(nodes: str) -> onnx.ModelProto:
    # From opset 17 on, ONNX Runtime gathers layer norms itself.
    return parse(f"(float[N,8,C] x) => (float[] y) {{ {nodes} }}", opset=14, **CONSTANTS)


@pytest.mark.parametrize(
    "nodes",
    [
        LAYER_NORM,
        LAYER_NORM.replace("[-1]", "[2]"),
        LAYER_NORM.replace("normal, scale", "scale, normal"),
        GELU,
        f"{GATE}  halved = Mul(x, half)  y = Mul(halved, gate)",
        f"{GATE}  halved = Mul(half, gate)  y = Mul(x, halved)",
        SILU,
    ],
    ids=["layer norm", "axis by number", "scale first", "gelu", "half of x", "half of the gate", "silu"],
)
def test_it_takes_one_launch(nodes: str, log: Log) -> None:
    check(model_of(nodes), {"x": noise(2, 8, 8, limit=3)}, log=INFO)
    (configured,) = log.configured()
    assert configured.launches == 1


@pytest.mark.parametrize(
    "nodes",
    [
        LAYER_NORM.replace("[-1]", "[1]"),
        LAYER_NORM.replace("two", "four"),
        LAYER_NORM.replace("normal, scale", "normal, column"),
        LAYER_NORM.replace("Div(centred", "Div(x"),
        GELU.replace("root", "two"),
        GELU.replace("Mul(x, gate)", "Mul(z, gate)"),
        TANH_GELU.replace("three", "two"),
        TANH_GELU.replace("Pow(x", "Pow(halved"),
        f"other = Neg(x)  {SILU.replace('Sigmoid(x)', 'Sigmoid(other)')}",
    ],
    ids=[
        "other axis",
        "other power",
        "scale by column",
        "not centred",
        "other divisor",
        "other factor",
        "a square",
        "other cube",
        "other gate",
    ],
)
def test_a_near_miss_keeps_its_meaning(nodes: str) -> None:
    check(model_of(nodes), {"x": noise(2, 8, 8, limit=3)})


def test_gpt2s_gelu_keeps_its_tail() -> None:
    """As it is spelled, 1 + tanh would cancel."""
    x = np.linspace(-8, 3, 64, dtype=np.float32).reshape(1, 8, 8)
    (y,) = open_session(model_of(TANH_GELU), whole=True).run(None, {"x": x})
    wide = x.astype(np.float64)
    np.testing.assert_allclose(y, wide / (1 + np.exp(-2 * NUMBERS["slope"] * (wide + 0.044715 * wide**3))), rtol=1e-4)


def test_rows_of_one_element_broadcast_to_the_scale() -> None:
    check(model_of(LAYER_NORM), {"x": noise(2, 8, 1)}, {"x": noise(2, 8, 8)})
