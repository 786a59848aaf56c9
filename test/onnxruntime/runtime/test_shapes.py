"""Shapes that are known only at run time."""

import numpy as np
import pytest

from graphs import integers, noise, parse
from logs import Log
from sessions import ERRORS, INFO, assert_agrees, check, open_session, subgraphs

LAYER = parse("(float[N,8] x) => (float[N,8] y) { a = MatMul(x, w)  y = Softmax(a) }", w=noise(8, 8))


def rows(*counts: int) -> list[dict]:
    return [{"x": noise(count, 8, seed=seed)} for seed, count in enumerate(counts)]


def test_a_shape_is_configured_on_first_sight(log: Log) -> None:
    check(LAYER, *rows(5, 6, 5, 6, 5), log=INFO)
    assert len(log.configured()) == 2


def test_the_cache_is_bounded(log: Log) -> None:
    session = check(LAYER, *rows(5, 6, 7), shapes=2, log=INFO)
    assert len(log.configured()) == 3
    assert_agrees(session, LAYER, *rows(7, 6))
    assert not log.configured()
    assert_agrees(session, LAYER, *rows(5))
    assert len(log.configured()) == 1


def test_far_more_shapes_than_the_cache_holds() -> None:
    check(LAYER, *rows(*range(1, 41), *range(40, 0, -3)))


def test_the_values_of_a_shape_input_change() -> None:
    model = parse("(float[24] x, int64[2] shape) => (float[A,B] y) { a = Reshape(x, shape)  y = Softmax(a) }")
    check(model, *({"x": noise(24), "shape": integers(*shape)} for shape in [(4, 6), (6, 4), (-1, 8), (4, 6)]))


def test_the_values_of_bounds_and_axes_change() -> None:
    model = parse("""(float[6,8] x, int64[1] start, int64[1] end, int64[1] axis) => (float[A,B] y) {
        a = Slice(x, start, end, axis)  y = ReduceSum(a, axis)
    }""")
    cuts = [(0, 3, 0), (1, 4, 0), (1, 4, 1), (-3, 100, -1), (4, 2, 0)]
    check(
        model,
        *(dict(zip(("start", "end", "axis"), integers(*cut)[:, None], strict=True), x=noise(6, 8)) for cut in cuts),
    )


def test_indices_are_data_and_configure_nothing(log: Log) -> None:
    model = parse("(int64[2] places) => (float[2,8] y) { y = Gather(table, places) }", table=noise(5, 8))
    check(model, *({"places": integers(*places)} for places in [(0, 1), (4, 4), (-1, -5)]), log=INFO)
    assert len(log.configured()) == 1


def test_a_shape_is_computed_from_another() -> None:
    model = parse(
        """(float[N,T,4] x) => (float[M,4] y, int64[2] shape) {
            sizes = Shape(x)  n = Gather(sizes, first)  t = Gather(sizes, second)  count = Mul(n, t)
            shape = Concat<axis=0>(count, four)  a = Tanh(x)  y = Reshape(a, shape)
        }""",
        first=integers(0),
        second=integers(1),
        four=integers(4),
    )
    check(model, {"x": noise(2, 3, 4)}, {"x": noise(3, 2, 4)}, {"x": noise(1, 5, 4)})


def test_a_symbolic_size_of_one_broadcasts() -> None:
    model = parse("(float[N,8] x, float[M,8] z) => (float[?,8] y) { a = MatMul(x, w)  y = Add(a, z) }", w=noise(8, 8))
    check(model, *({"x": noise(n, 8), "z": noise(m, 8, seed=1)} for n, m in [(5, 5), (5, 1), (1, 5)]))


def test_an_empty_batch() -> None:
    check(LAYER, *rows(0, 5, 0))


def test_an_empty_batch_of_images() -> None:
    model = parse("(float[N,4,6,5] x) => (float[N,8,4,3] y) { a = Conv(x, w)  y = Relu(a) }", w=noise(8, 4, 3, 3))
    check(model, {"x": noise(0, 4, 6, 5)}, {"x": noise(2, 4, 6, 5)})


def test_empty_inputs_with_a_full_output() -> None:
    model = parse(
        """(float[5,K] x, float[K,8] w) => (float[5,?] y, float[5,1] sums) {
            a = MatMul(x, w)  y = Concat<axis=1>(x, a)  sums = ReduceSum(x, axis)
        }""",
        axis=integers(1),
    )
    check(model, *({"x": noise(5, k), "w": noise(k, 8)} for k in (4, 0)))


@pytest.mark.parametrize(
    ("node", "good", "bad"),
    [
        ("MatMul(x, z)", noise(8, 8), noise(7, 8)),
        ("Add(x, z)", noise(1, 8), noise(5, 3)),
        ("Concat<axis=0>(x, z)", noise(2, 8), noise(2, 7)),
        ("Reshape(x, z)", integers(4, -1), integers(7, -1)),
        ("Reshape(x, z)", integers(4, -1), integers(1 << 62, 1 << 62)),
    ],
    ids=["product", "broadcast", "concatenation", "reshape", "overflow"],
)
def test_a_bad_shape_names_its_node_and_spoils_nothing(node: str, good: np.ndarray, bad: np.ndarray) -> None:
    second = "int64[2]" if good.dtype == np.int64 else "float[C,D]"
    model = parse(f"(float[A,B] x, {second} z) => (float[E,F] y) {{ culprit = {node}  y = Tanh(culprit) }}")
    # With one workspace, a failure that kept it would stop the next run.
    session = open_session(model, whole=True, workspaces=1, shapes=1)
    for _ in range(2):
        with pytest.raises(ERRORS, match="culprit"):
            session.run(None, {"x": noise(5, 8), "z": bad})
        assert_agrees(session, model, {"x": noise(5, 8), "z": good})


def test_a_bound_comes_from_a_long_list_of_positions() -> None:
    model = parse(
        """(float[T] x) => (float[U] y) {
            shape = Shape(x)  length = Squeeze(shape)  positions = Range(zero, length, one)
            shifted = Add(positions, one)  end = Gather(shifted, last)  a = Slice(x, start, end)  y = Softmax(a)
        }""",
        zero=np.int64(0),
        one=np.int64(1),
        last=integers(-2),
        start=integers(0),
    )
    check(model, {"x": noise(5)}, {"x": noise(300)})


def test_pads_are_computed_and_reversed_as_pytorch_exports_them() -> None:
    model = parse(
        """(float[H,W] x) => (float[A,B] y) {
            shape = Shape(x)  rest = Mod(shape, four)  both = Concat<axis=0>(rest, shape)
            pads = Slice(both, last, past, axis, last)  a = Pad(x, pads)  y = Softmax(a)
        }""",
        four=integers(4),
        last=integers(-1),
        past=integers(-100),
        axis=integers(0),
    )
    assert len(subgraphs(check(model, {"x": noise(5, 7)}, {"x": noise(6, 3)}))) == 1


def test_a_long_chain_of_arithmetic_on_a_shape() -> None:
    chain = " ".join(f"s{i + 1} = Max(s{i}, one)" for i in range(20_000))
    body = f"s0 = Shape(x) {chain} a = Reshape(x, s20000)  y = Softmax(a)"
    model = parse(f"(float[N,8] x) => (float[A,B] y) {{ {body} }}", one=integers(1))
    check(model, *rows(3))


def test_weights_tell_a_size_that_the_model_leaves_open() -> None:
    model = parse("(float[N,C,H,W] x) => (float[N,4,A,B] y) { y = Conv<group=2>(x, w) }", w=noise(4, 3, 2, 2))
    check(model, {"x": noise(2, 6, 5, 5)})


def test_aligned_corners_at_a_fractional_scale_are_left_to_the_cpu() -> None:
    model = parse(
        """(float[1,1,H,W] x) => (float[1,1,A,B] y) {
            a = Resize<mode="linear", coordinate_transformation_mode="align_corners">(x, "", scales)  y = Softmax(a)
        }""",
        scales=np.float32([1, 1, 0.5, 0.5]),
    )
    check(model, {"x": noise(1, 1, 5, 5)}, on_cpu=["Resize"])
