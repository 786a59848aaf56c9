"""F16 and BF16 are for storage: what a graph computes on the way stays in F32."""

import ml_dtypes
import numpy as np
import onnx.printer
import pytest

from extreme_graphs import ExtremeGraph
from graphs import integers, noise, parse
from logs import Log
from node_cases import from_value, to_value
from sessions import INFO, cpu_session, open_session

CONSTANTS = {name: np.array(value, np.float16) for name, value in {"zero": 0, "two": 2, "epsilon": 1e-5}.items()}
CONSTANTS |= {
    "zeros": np.float16([0, 0]),
    "scales": np.float16([300, 300]),
    "pair": integers(1, 2),
    "flat": integers(-1),
}
RMS = "m = ReduceMean(s)  p = Add(m, epsilon)  r = Sqrt(p)  y = Div(x, r)"
NORMAL = [2, 0.00667, 0.01333, 0.02]


@pytest.mark.parametrize("factors", ["model", "f32"])
@pytest.mark.parametrize(
    ("nodes", "x", "expected"),
    [
        (f"s = Pow(x, two)  {RMS}", [300, 1, 2, 3], NORMAL),
        (f"s = Mul(x, x)  {RMS}", [300, 1, 2, 3], NORMAL),
        (f"w = Cast<to=1>(x)  q = Mul(w, w)  s = Cast<to=10>(q)  {RMS}", [300, 1, 2, 3], NORMAL),
        ("a = Add(x, x)  b = Sub(a, x)  y = Mean(x, b, x)", [30000, 40000, 50000], [30000, 40000, 50000]),
        (
            "a = Reshape(x, pair)  b = BatchNormalization(a, scales, zeros, zeros, zeros)  y = Reshape(b, flat)",
            [0, 0.001],
            [0, 94.9],
        ),
        ("s = Mul(x, x)  y = Sqrt(s)", [2**-14, 2**-20], [2**-14, 2**-20]),
        ("s = Mul(x, x)  c = Concat<axis=0>(s, x)  y = Sqrt(c)", [400], [400, 20]),
        ("s = Mul(x, x)  big = Greater(s, x)  w = Where(big, s, x)  y = Sqrt(w)", [400, 0.25], [400, 0.5]),
        ("s = Mul(x, x)  c = Clip(s, zero)  y = Sqrt(c)", [400], [400]),
        ("s = Mul(x, x)  y = LayerNormalization(s, scales)", [300, 400], [-300, 300]),
        ("s = Mul(x, x)  y = Softmax(s)", [300, 400], [0, 1]),
        ("s = MatMul(x, x)  r = Sqrt(s)  y = Div(x, r)", [300, 400], [0.6, 0.8]),
        ("y = ReduceL2(x)", [300, 400], [500]),
        ("y = ReduceL2(x)", [3 * 2**-16, 4 * 2**-16], [5 * 2**-16]),
        ("y = ReduceLogSum(x)", [40000, 40000], [np.log(80000)]),
        ("y = ReduceLogSumExp(x)", [0] * 70000, [np.log(70000)]),
    ],
    ids=range(16),
)
def test_a_value_on_the_way_may_leave_the_range_of_f16(nodes: str, x: list, expected: list, factors: str) -> None:
    model = parse(f"(float16[{len(x)}] x) => (float16[M] y) {{ {nodes} }}", **CONSTANTS)
    (y,) = open_session(model, whole=True, factors=factors).run(None, {"x": np.float16(x)})
    np.testing.assert_allclose(y, expected, rtol=2**-10)


def test_bf16_keeps_its_digits_on_the_way() -> None:
    model = parse("(bfloat16[2] x, bfloat16[2] z) => (bfloat16[2] y) { a = Add(x, z)  b = Abs(a)  y = Sub(b, z) }")
    x, z = (np.array(values, ml_dtypes.bfloat16) for values in ([1, 3], [4096, 8192]))
    (y,) = open_session(model, whole=True).run_with_ort_values(None, {"x": to_value(x), "z": to_value(z)})
    assert from_value(y).tolist() == [1, 3]


def test_an_output_is_rounded_but_its_readers_are_not() -> None:
    model = parse("(float16[2] x) => (float16[2] s, float16[2] y) { s = Mul(x, x)  y = Sqrt(s) }")
    s, y = open_session(model, whole=True).run(None, {"x": np.float16([3, 400])})
    assert (s.tolist(), y.tolist()) == ([9, np.inf], [3, 400])


def test_a_cast_there_and_back_rounds() -> None:
    model = parse("(float[2] x) => (float[2] y) { a = Cast<to=10>(x)  b = Cast<to=1>(a)  y = Abs(b) }")
    assert open_session(model, whole=True).run(None, {"x": np.float32([2049, 1e5])})[0].tolist() == [2048, np.inf]


def test_factors_may_stay_in_f32_too() -> None:
    model = parse(
        "(float16[1,2] x) => (float16[1,1] y) { s = Mul(x, x)  y = MatMul(s, w) }", w=np.float16([[0.25], [0]])
    )
    (y,) = open_session(model, whole=True, factors="f32").run(None, {"x": np.float16([[400, 400]])})
    assert y.tolist() == [[40000]]


def test_a_near_miss_of_a_pattern_in_f16_keeps_its_meaning() -> None:
    constants = {"root": 1.418, "one": 1, "half": 0.5}
    model = parse(
        """(float16[1] x) => (float16[1] y) {
            z = Div(x, root)  erf = Erf(z)  gate = Add(erf, one)  gated = Mul(x, gate)  y = Mul(gated, half)
        }""",
        **{name: np.array(value, np.float16) for name, value in constants.items()},
    )
    feed = {"x": np.float16([-3])}
    np.testing.assert_allclose(
        open_session(model).run(None, feed)[0], cpu_session(model).run(None, feed)[0], rtol=2**-9
    )


def test_it_takes_no_more_launches_than_f32(log: Log) -> None:
    def launches(name: str, dtype: type) -> int:
        model = parse(
            f"""({name}[2,8,6,8] x) => ({name}[2,8,3,4] y) {{
                a = Conv(x, w)  b = MaxPool<kernel_shape=[2,2], strides=[2,2]>(a)  c = Conv(b, w)  d = Add(c, b)
                e = GlobalAveragePool(d)  f = Sigmoid(e)  g = Mul(d, f)  y = Conv(g, w)
            }}""",
            w=noise(8, 8, 1, 1).astype(dtype),
        )
        open_session(model, whole=True, factors="model", log=INFO)
        (configured,) = log.configured()
        return configured.launches

    assert launches("float16", np.float16) == launches("float", np.float32)


# Up to 14 steps may each double the relative error, but few do. A factor that is rounded adds 2**-11.
@pytest.mark.parametrize(
    ("dtype", "factors", "tolerance"),
    [(np.float32, "f32", 2**-16), (np.float16, "f32", 2**-10), (np.float16, "model", 2**-7)],
    ids=["f32", "f16", "f16 factors"],
)
@pytest.mark.parametrize("seed", range(30))
def test_random_graphs_near_the_limits(seed: int, dtype: type, factors: str, tolerance: float) -> None:
    graph = ExtremeGraph(seed, dtype, narrow_factors=factors == "model")
    model, feed = graph.model(dtype), graph.feed()
    print(onnx.printer.to_text(model))  # Shown if it fails.
    # The CPU provider computes F16 graphs in F32 too, but rounds between two nodes that only move elements.
    wide = cpu_session(graph.model(np.float32)).run(None, {name: np.float32(x) for name, x in feed.items()})
    for actual, expected in zip(open_session(model, whole=True, factors=factors).run(None, feed), wide, strict=True):
        assert np.isfinite(expected).all()
        np.testing.assert_allclose(actual, expected, rtol=tolerance)
