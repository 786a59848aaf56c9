"""Values at the ends of their types, and values that make a node an error."""

import itertools

import numpy as np
import pytest

from graphs import integers, noise, parse
from sessions import ERRORS, assert_agrees, check, cpu_session, open_session

LOWEST = np.finfo(np.float32).min
SPECIAL = np.float32(
    [0, -0.0, 1e-30, -1e-30, 1e-6, 0.5, -1, 3, -20, 90, -90, 9e6, -1e30, -LOWEST, np.inf, -np.inf, np.nan]
)
TYPES = {"int64": np.int64, "int32": np.int32, "int16": np.int16, "int8": np.int8, "uint8": np.uint8}
CODES = {"int64": 7, "int32": 6, "int16": 5, "int8": 3, "uint8": 2}


def run(graph: str, *inputs: np.ndarray, opset: int = 21, **initializers: np.ndarray) -> np.ndarray:
    model = parse(graph, opset, **initializers)
    feed = {info.name: np.asarray(value) for info, value in zip(model.graph.input, inputs, strict=True)}
    return open_session(model, whole=True).run(None, feed)[0]


@pytest.mark.parametrize(
    "op",
    [
        "Sin",
        "Cos",
        "Exp",
        "Log",
        "Sqrt",
        "Reciprocal",
        "Tanh",
        "Erf",
        "Sigmoid",
        "Softplus",
        "Elu",
        "Selu",
        "LeakyRelu",
        "ThresholdedRelu",
        "Clip",
    ],
)
def test_a_function_of_special_values_side_by_side(op: str) -> None:
    model = parse(f"(float[N] x) => (float[N] y) {{ y = {op}(x) }}")
    # The CPU provider's own approximations are good only to an absolute error.
    approximate = op in ("Sigmoid", "Softplus", "Elu", "Selu")
    x = np.tile(SPECIAL, 8)
    actual, expected = (each.run(None, {"x": x})[0] for each in (open_session(model, whole=True), cpu_session(model)))
    np.testing.assert_allclose(actual, expected, rtol=2**-18, atol=2**-22 if approximate else 2**-126)


def test_a_bound_that_is_left_out_is_the_end_of_the_type() -> None:
    x = np.float32([-np.inf, np.inf])
    assert run("(float[2] x, float z) => (float[2] y) { y = Clip(x, z) }", x, np.float32(0)).tolist() == [0, -LOWEST]
    assert run("(float16[2] x) => (float16[2] y) { y = Clip(x) }", np.float16(x)).tolist() == [-65504, 65504]


@pytest.mark.parametrize("scale", [1e-20, 1e-35, 1e30])
def test_a_norm_of_any_magnitude(scale: float) -> None:
    x = np.float32([3 * scale, 4 * scale])
    np.testing.assert_allclose(run("(float[2] x) => (float[2] y) { y = LpNormalization(x) }", x), [0.6, 0.8], rtol=1e-6)
    np.testing.assert_allclose(run("(float[2] x) => (float[1] y) { y = ReduceL2(x) }", x), [5 * scale], rtol=1e-6)
    pooled = run("(float[1,1,2] x) => (float[1,1,1] y) { y = GlobalLpPool(x) }", x[None, None])
    np.testing.assert_allclose(pooled, [[[5 * scale]]], rtol=1e-6)


def test_the_log_of_a_sum_of_the_largest_exponentials() -> None:
    assert run("(float[2] x) => (float[1] y) { y = ReduceLogSumExp(x) }", np.float32([3.3e38, 0])) == np.float32(3.3e38)


@pytest.mark.parametrize(("source", "target"), [("int64", "int32"), ("int32", "int8"), ("int8", "uint8")])
def test_a_cast_between_integers_wraps(source: str, target: str) -> None:
    x = integers(2**32 + 5, 2**31, -1, 200, -129).astype(TYPES[source])
    y = run(f"({source}[5] x) => ({target}[5] y) {{ y = Cast<to={CODES[target]}>(x) }}", x)
    assert y.tolist() == x.astype(TYPES[target]).tolist()


def test_a_cast_of_a_shape_wraps_on_the_host_too() -> None:
    graph = """(float[6] x, int64[2] s) => (float[A,B] y) {
        narrow = Cast<to=6>(s)  shape = Cast<to=7>(narrow)  a = Reshape(x, shape)  y = Abs(a)
    }"""
    assert run(graph, noise(6), integers(2**32 + 2, 3)).shape == (2, 3)


def test_the_arithmetic_of_a_shape_wraps_on_the_host_too() -> None:
    graph = """(float[30] x, int64[3,3] terms, int64[3] less) => (float[A,B,C] y) {
        sums = ReduceSum<keepdims=0>(terms, last)  shape = Sub(sums, less)  a = Reshape(x, shape)  y = Abs(a)
    }"""
    most, least = 2**63 - 1, -(2**63)
    terms = np.int64([[most, most, 4], [least, least, 3], [least, 4, 0]])
    assert run(graph, noise(30), terms, integers(0, 0, most), last=integers(1)).shape == (2, 3, 5)


def test_integers_do_not_pass_through_floats() -> None:
    power = "(float[2] x, int64[2] n) => (float[2] y) { y = Pow(x, n) }"
    assert run(power, np.float32([-1, -1]), integers(2**24 + 1, 2**62)).tolist() == [-1, 1]
    assert run(power.replace("float", "float16"), np.float16([-1, -1]), integers(2049, 70000)).tolist() == [-1, 1]
    pad = "(int64[1] x, int64 value) => (int64[2] y) { y = Pad(x, pads, value) }"
    assert run(pad, integers(7), np.int64(2**53 + 1), pads=integers(0, 1)).tolist() == [7, 2**53 + 1]
    mean = "(int64[3] x) => (int64[1] y) { y = ReduceMean(x) }"
    assert run(mean, integers(2**63 - 1, 2**63 - 2, 2**63 - 3)).tolist() == [2**63 - 2]


def test_a_bias_does_not_wrap_the_accumulator() -> None:
    y = run(
        """(uint8[1,1,1,1] x) => (int8[1,1,1,1] y) {
            a = DequantizeLinear(x, one)  b = DequantizeLinear(w, one)  c = DequantizeLinear(bias, one)
            sums = Conv(a, b, c)  y = QuantizeLinear(sums, scale, zero)
        }""",
        np.uint8([[[[100]]]]),
        w=np.int8([[[[100]]]]),
        bias=np.int32([2**31 - 100]),
        one=np.float32(1),
        scale=np.float32(2**25),
        zero=np.int8(0),
    )
    assert y.item() == 64


@pytest.mark.parametrize("nearest", ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"])
@pytest.mark.parametrize("coordinates", ["asymmetric", "half_pixel", "pytorch_half_pixel", "align_corners"])
def test_the_nearest_element_is_the_cpu_providers(coordinates: str, nearest: str) -> None:
    resize = f'Resize<coordinate_transformation_mode="{coordinates}", nearest_mode="{nearest}">'
    pairs = list(itertools.product([1, 7, 9, 14, 18, 46], [1, 3, 19, 28, 38, 39, 46]))
    by_size = parse(f'(float[N] x, int64[1] s) => (float[M] y) {{ y = {resize}(x, "", "", s) }}')
    check(by_size, *({"x": np.arange(n, dtype=np.float32), "s": integers(m)} for n, m in pairs))
    if coordinates != "align_corners":
        by_scale = parse(f'(float[N] x, float[1] s) => (float[M] y) {{ y = {resize}(x, "", s) }}')
        check(by_scale, *({"x": np.arange(n, dtype=np.float32), "s": np.float32([m / n])} for n, m in pairs))


@pytest.mark.parametrize(
    ("nodes", "good", "bad", "message"),
    [
        ("culprit = Gather(x, z)", [2, -3], [0, 3], "index out of range: element 1 is 3"),
        ("a = Add(z, z)  culprit = Gather(x, a)", [1, -1], [-2, 9], "index out of range: element 0 is -4"),
        ("culprit = Gather(table, z)", [2, 1], [2**40, 0], f"index out of range: element 0 is {2**40}"),
        ("culprit = Div(pair, z)", [2, -1], [1, 0], "integer division by zero: element 1 is 0"),
        ("culprit = Mod(pair, z)", [2, -5], [0, 1], "integer division by zero: element 0 is 0"),
        ("culprit = Div(pair, z)  a = Abs(w)  y = Reshape(a, culprit)", [3, 3], [0, 1], "integer division by zero"),
    ],
    ids=["index", "computed index", "of an initializer", "quotient", "remainder", "in a shape"],
)
def test_bad_data_names_its_node_and_spoils_nothing(nodes: str, good: list, bad: list, message: str) -> None:
    output = "float[A,B] y" if "y =" in nodes else "int64[2] culprit"
    model = parse(
        f"(int64[3] x, int64[2] z, float[6] w) => ({output}) {{ {nodes} }}",
        table=integers(4, 5, 6),
        pair=integers(6, 9),
    )
    session = open_session(model, whole=True, workspaces=1)
    feed = {"x": integers(7, 8, 9), "w": noise(6)}
    for _ in range(2):
        with pytest.raises(ERRORS, match=rf"culprit \(\w+\): {message}"):
            session.run(None, feed | {"z": integers(*bad)})
        assert_agrees(session, model, feed | {"z": integers(*good)})


def test_a_fixed_index_is_bad_at_some_sizes() -> None:
    model = parse("(float[N] x) => (float[1] y) { y = Gather(x, place) }", place=integers(300))
    session = check(model, {"x": noise(301)})
    with pytest.raises(ERRORS, match="index out of range: element 0 is 300"):
        session.run(None, {"x": noise(300)})


def test_a_length_past_the_sequence_is_an_error() -> None:
    graph = '(float[2,1,1] x, int32[1] n) => (float[2,1,1,1] y) { y = LSTM<hidden_size=1>(x, w, w, "", n) }'
    with pytest.raises(ERRORS, match="length out of range: element 0 is 3"):
        run(graph, noise(2, 1, 1), np.int32([3]), w=noise(1, 4, 1))
