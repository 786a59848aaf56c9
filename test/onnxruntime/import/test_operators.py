"""Forms of the operators that ONNX's own node tests leave out, beside the CPU provider."""

import numpy as np
import pytest

from graphs import contrib, noise, parse
from sessions import INFO, assert_close, check, open_session


def codes(dtype: type, *shape: int, limit: int = 127) -> np.ndarray:
    return np.random.default_rng(shape).integers(0 if dtype == np.uint8 else -limit, limit, shape).astype(dtype)


def declared(name: str, array: np.ndarray) -> str:
    """With every size open."""
    kind = "float" if array.dtype == np.float32 else array.dtype.name
    return f"{kind}[{','.join(f'{name}{axis}' for axis in range(array.ndim))}] {name}"


def check_nodes(nodes: str, feed: dict, result: str = "float", **initializers: np.ndarray) -> None:
    model = contrib(
        f"({', '.join(declared(*each) for each in feed.items())}) => ({result} y) {{ {nodes} }}", **initializers
    )
    model.graph.output[0].type.tensor_type.ClearField("shape")
    check(model, feed, optimize=False)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bhqd,bhkd->bhqk", [(2, 3, 4, 5), (2, 3, 6, 5)]),
        ("...ij,jk", [(2, 3, 4), (4, 5)]),
        ("ij,jk,kl->li", [(2, 3), (3, 4), (4, 5)]),
        ("iij->ji", [(3, 3, 2)]),
        ("i,j", [(3,), (4,)]),
        ("abc,cbd -> ", [(2, 3, 4), (4, 3, 2)]),
        ("...a,...a->...", [(2, 1, 4), (1, 3, 4)]),
    ],
)
def test_einsum(equation: str, shapes: list) -> None:
    feed = {name: noise(*shape) for name, shape in zip("abc", shapes, strict=False)}
    check_nodes(f'y = Einsum<equation="{equation}">({", ".join(feed)})', feed)


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32, np.int64])
def test_integers_wrap(dtype: type) -> None:
    a = np.array([np.iinfo(dtype).min, -7, 0, 5, np.iinfo(dtype).max], dtype)
    nodes = "n = Neg(a)  m = Abs(n)  s = Sign(a)  p = Mul(m, b)  q = Mod(p, b)  r = Sub(q, s)  y = BitwiseXor(r, p)"
    check_nodes(nodes, {"a": a, "b": np.array([3, -2, 9, 100, 2], dtype)}, np.dtype(dtype).name)


@pytest.mark.parametrize("length", [20, 17])
def test_a_short_time_transform_and_back(length: int) -> None:
    nodes = "s = STFT<onesided=0>(x, step, window)  y = DFT<inverse=1>(s)"
    check_nodes(nodes, {"x": noise(2, 90, 1)}, step=np.array(7), window=noise(length))


def test_the_phase_of_nothing_is_zero() -> None:
    model = parse("(float[4] a, float[4] b) => (float[4] y) { ratio = Div(a, b)  y = Atan(ratio) }")
    (y,) = open_session(model, whole=True).run(
        None, {"a": np.float32([0, 1, 1, np.nan]), "b": np.float32([0, 0, 1, 0])}
    )
    assert_close(y, np.float32([0, np.pi / 2, np.pi / 4, np.nan]))


def test_a_volume() -> None:
    nodes = """a = Conv<group=2, auto_pad="SAME_UPPER", strides=[2,1,1]>(x, w)
               y = AveragePool<kernel_shape=[2,2,3], pads=[1,0,0,0,1,1]>(a)"""
    check_nodes(nodes, {"x": noise(2, 4, 5, 4, 6)}, w=noise(6, 2, 3, 2, 3))


@pytest.mark.parametrize(("kind", "gates"), [("GRU<linear_before_reset=1,", 3), ("GRU<", 3), ("RNN<", 1)])
def test_streams_of_their_own_lengths(kind: str, gates: int) -> None:
    check_nodes(
        f'y = {kind} hidden_size=4, direction="bidirectional">(x, w, r, b, lengths, h)',
        {"x": noise(5, 3, 2), "lengths": np.int32([5, 1, 3]), "h": noise(2, 3, 4)},
        w=noise(2, 4 * gates, 2),
        r=noise(2, 4 * gates, 4, limit=0.4),
        b=noise(2, 8 * gates),
    )


QUANTIZE = "q, scale, zero = DynamicQuantizeLinear(x)"
# Of 7 bits, so that the CPU provider's pairs of products do not saturate.
MATRIX = {
    "w": codes(np.int8, 40, 9, limit=63),
    "ws": 0.02 + noise(9, limit=0.01),
    "wz": codes(np.int8, 9, limit=3),
    "bias": noise(9),
}


@pytest.mark.parametrize(
    ("nodes", "result"),
    [
        (f"{QUANTIZE}  y = MatMulInteger(q, w, zero, wz)", "int32"),
        (f"{QUANTIZE}  s = MatMulInteger(q, w, zero, wz)  r = Cast<to=1>(s)  y = Mul(r, scale)", "float"),
        (f"{QUANTIZE}  y = com.microsoft.MatMulIntegerToFloat(q, w, scale, ws, zero, wz, bias)", "float"),
        ("y = com.microsoft.DynamicQuantizeMatMul(x, w, ws, wz, bias)", "float"),
        (f"{QUANTIZE}  y = DequantizeLinear(q, scale, zero)", "float"),
    ],
)
def test_a_product_under_dynamic_quantization(nodes: str, result: str) -> None:
    check_nodes(nodes, {"x": noise(2, 5, 40) + 0.3}, result, **MATRIX)


@pytest.mark.parametrize(("last", "result"), [("Identity(s)", "int32"), ("Cast<to=1>(s)", "float")])
def test_a_convolution_under_dynamic_quantization_pads_with_the_zero_point(last: str, result: str) -> None:
    nodes = f"{QUANTIZE}  s = ConvInteger<pads=[1,2]>(q, w, zero, wz)  y = {last}"
    check_nodes(nodes, {"x": noise(1, 4, 9) + 0.3}, result, w=codes(np.uint8, 5, 4, 3), wz=np.uint8(60))


def test_a_quantized_lstm_is_that_of_its_dequantized_weights() -> None:
    w, r, scale, zero = (
        codes(np.int8, 1, 3, 16),
        codes(np.int8, 1, 4, 16),
        0.004 + noise(1, 16, limit=0.001),
        codes(np.int8, 1, 16, limit=9),
    )
    signature, feed = "(float[T,2,3] x) => (float[T,1,2,4] y)", {"x": noise(5, 2, 3)}
    node = 'com.microsoft.DynamicQuantizeLSTM<hidden_size=4>(x, w, r, "", "", "", "", "", s, z, s, z)'
    quantized = contrib(f"{signature} {{ y = {node} }}", w=w, r=r, s=scale, z=zero)
    real = {name: ((np.float32(each) - zero) * scale).transpose(0, 2, 1) for name, each in {"w": w, "r": r}.items()}
    plain = check(parse(f"{signature} {{ y = LSTM<hidden_size=4>(x, w, r) }}", **real), feed)
    assert_close(open_session(quantized, whole=True).run(None, feed)[0], plain.run(None, feed)[0])


def draws(node: str, runs: int = 2) -> list[np.ndarray]:
    session = open_session(parse(f"(float[N] x) => (float[N] y) {{ y = {node} }}"), whole=True)
    return [session.run(None, {"x": np.full(40000, 0.25, np.float32)})[0] for _ in range(runs)]


@pytest.mark.parametrize(
    ("node", "mean", "deviation"),
    [
        ("RandomNormalLike<mean=3.0, scale=2.0, seed=1.0>(x)", 3, 2),
        ("RandomUniformLike<low=-1.0, high=5.0, seed=1.0>(x)", 2, 3**0.5),
        ("Bernoulli<seed=1.0>(x)", None, 3**0.5 / 4),
    ],
)
def test_each_run_draws_anew_and_a_seed_repeats_the_runs(node: str, mean: float | None, deviation: float) -> None:
    first, second = draws(node)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.03
    np.testing.assert_array_equal(draws(node), [first, second])
    assert first.std() == pytest.approx(deviation, rel=0.02)
    assert mean is None or first.mean() == pytest.approx(mean, abs=0.05)


def test_sessions_with_no_seed_differ() -> None:
    assert abs(np.corrcoef(*(draws("RandomNormalLike(x)", 1)[0] for _ in range(2)))[0, 1]) < 0.03


def test_the_rescaling_is_the_epilogue_of_the_product(log) -> None:
    nodes = f"{QUANTIZE}  s = MatMulInteger(q, w, zero)  r = Cast<to=1>(s)  both = Mul(scale, ws)  m = Mul(r, both)"
    model = parse(f"(float[N,40] x) => (float[N,9] y) {{ {nodes}  y = Add(m, bias) }}", **MATRIX)
    check(model, {"x": noise(32, 40)}, log=INFO, profile="true")
    # A GPU finds so small a range as it quantizes.
    *quantizers, product = log.kernels()
    assert quantizers in (["find_ranges", "quantize_by_ranges"], ["quantize_by_own_range"])
    assert product.partition("_")[0] == "matmul"
