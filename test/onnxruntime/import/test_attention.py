"""Attention takes one launch, as ONNX's node and as exporters spell it out."""

import numpy as np
import pytest

from graphs import integers, noise, parse
from logs import Log
from sessions import INFO, check

CONSTANTS = {name: np.array(value, np.float32) for name, value in {"half": 0.5, "four": 4, "zero": 0}.items()}
CONSTANTS |= {"hidden": np.array(-np.inf, np.float32)}
INPUTS = "float[B,2,S,16] q, float[B,2,T,16] k, float[B,2,T,16] v, float[B,1,S,T] bias, bool[S,T] visible"
KEYS = "kt = Transpose<perm=[0,1,3,2]>(k)"
SPELLINGS = {
    "divided": f"{KEYS}  p = MatMul(q, kt)  s = Div(p, four)  w = Softmax(s)  y = MatMul(w, v)",
    "added": f"{KEYS}  p = MatMul(q, kt)  a = Mul(p, half)  s = Add(a, bias)  w = Softmax(s)  y = MatMul(w, v)",
    "selected": f"{KEYS}  p = MatMul(q, kt)  s = Where(visible, p, hidden)  w = Softmax(s)  y = MatMul(w, v)",
    "pytorch": f"""{KEYS}  a = Mul(q, half)  b = Mul(kt, half)  p = MatMul(a, b)  s = Add(p, bias)  w = Softmax(s)
        bad = IsNaN(w)  safe = Where(bad, zero, w)  y = MatMul(safe, v)""",
    "node": "y = Attention(q, k, v, bias)",
}


def feed(batch: int, queries: int, keys: int) -> dict:
    q, k, v = (noise(batch, 2, length, 16, seed=seed) for seed, length in enumerate((queries, keys, keys)))
    return {
        "q": q,
        "k": k,
        "v": v,
        "bias": noise(batch, 1, queries, keys),
        "visible": np.tri(queries, keys, dtype=bool),
    }


@pytest.mark.parametrize("nodes", SPELLINGS.values(), ids=SPELLINGS)
def test_it_takes_one_launch(nodes: str, log: Log) -> None:
    model = parse(f"({INPUTS}) => (float[] y) {{ {nodes} }}", opset=23, **CONSTANTS)
    check(model, feed(2, 5, 7), feed(1, 70, 70), log=INFO)
    assert [each.launches for each in log.configured()] == [1, 1]


def test_rows_that_are_zeroed_after_the_softmax_take_no_scores_to_memory(log: Log) -> None:
    nodes = f"""{KEYS}  p = MatMul(q, kt)  s = Add(p, bias)  w = Softmax(s)  last = Constant<value_ints = [-1]>()
        highest = ReduceMax(bias, last)  blind = IsInf(highest)  safe = Where(blind, zero, w)  y = MatMul(safe, v)"""
    inputs = feed(2, 5, 7)
    inputs["bias"][1, 0, 3] = -np.inf
    check(parse(f"({INPUTS}) => (float[] y) {{ {nodes} }}", opset=23, **CONSTANTS), inputs, log=INFO)
    assert [each.launches for each in log.configured()] == [3]


def test_a_query_that_sees_no_key_gives_what_the_model_says() -> None:
    inputs = feed(1, 3, 4)
    inputs["bias"][0, 0, 1] = -np.inf
    for name in ("added", "pytorch"):
        check(parse(f"({INPUTS}) => (float[] y) {{ {SPELLINGS[name]} }}", **CONSTANTS), inputs)


@pytest.mark.parametrize(
    ("node", "places", "launches"),
    [
        ("Gather<axis=1>", integers(1, 3, 5), 1),
        ("Gather<axis=1>", integers(-3, -2, -1, -3, -2, -1).reshape(2, 3), 1),
        ("Gather<axis=1>", integers(5, 3, 1), 2),
        ("Gather<axis=1>", integers(0, 1, 3), 2),
        ("GatherND", np.moveaxis(np.indices((2, 1, 6))[::2], 0, -1), 1),
        ("GatherND", integers(1, 2, 0, -1, 1, 0).reshape(3, 2), 2),
    ],
)
def test_known_indices_that_lie_evenly_are_a_view(node: str, places: np.ndarray, launches: int, log: Log) -> None:
    """As where exporters index a mask by ranges."""
    model = parse(f"(float[2,6,4] x) => (float[] y) {{ a = {node}(x, places)  y = Tanh(a) }}", places=places)
    check(model, {"x": noise(2, 6, 4)}, log=INFO)
    assert [each.launches for each in log.configured()] == [launches]
