"""Shapes that depend on data stay inside the subgraph."""

import numpy as np
import pytest

from graphs import integers, noise, parse
from logs import Log
from sessions import (
    DEVICE_PROVIDER,
    ERRORS,
    INFO,
    PROVIDER,
    assert_threads_give_lone_bits,
    check,
    open_session,
    subgraphs,
)

FILTER = parse(
    """(float[N,48] x) => (float[M,48] y, float[N,48] a) {
        a = MatMul(x, w)  column = Gather<axis=1>(a, zero)  positive = Relu(column)  found = NonZero(positive)
        places = Squeeze(found, first)  kept = Gather(a, places)  turned = Transpose(w)  y = MatMul(kept, turned)
    }""",
    w=np.eye(48, dtype=np.float32) + noise(48, 48, limit=0.001),
    zero=np.array(0),
    first=integers(0),
)


def rows(count: int, kept: int, seed: int = 0) -> dict[str, np.ndarray]:
    x = noise(count, 48, seed=seed)
    x[:, 0] = np.where(np.random.default_rng(seed).permutation(count) < kept, 1, -1)
    return {"x": x}


@pytest.mark.parametrize("provider", [PROVIDER, DEVICE_PROVIDER])
def test_a_filter_keeps_any_number_of_rows(provider: str) -> None:
    feeds = [rows(4, 3), rows(4, 0), rows(700, 350), rows(700, 700), rows(0, 0), rows(700, 350, seed=1)]
    assert len(subgraphs(check(FILTER, *feeds, optimize=False, provider=provider))) == 1


def test_only_a_new_count_configures_anew_and_it_sends_no_weights(log: Log) -> None:
    session = open_session(FILTER, optimize=False, log=INFO)
    session.run(None, rows(700, 9))
    assert len(log.configured()) == 2
    session.run(None, rows(700, 9, seed=1))
    assert not log.configured()
    session.run(None, rows(700, 10))
    assert [each.bytes_sent for each in log.configured()] == [0]


def test_eight_threads() -> None:
    assert_threads_give_lone_bits(FILTER, [rows(700, 9), rows(700, 9, seed=1), rows(700, 30), rows(40, 9)], rounds=3)


def test_a_range_up_to_a_predicted_length() -> None:
    model = parse(
        """(float[N] durations) => (float[M] y) {
            whole = Ceil(durations)  ends = CumSum(whole, zero)  total = ReduceMax<keepdims=0>(ends)
            frames = Range(start, total, step)  y = Sin(frames)
        }""",
        zero=np.array(0),
        start=np.float32(0),
        step=np.float32(1),
    )
    check(model, *({"durations": 2 + noise(count)} for count in (3, 40)))


def test_suppression_after_a_filter() -> None:
    model = parse(
        """(float[N,4] boxes, float[N] scores) => (float[M,4] y) {
            good = Greater(scores, least)  b = Compress<axis=0>(boxes, good)  s = Compress(scores, good)
            batch = Unsqueeze(b, first)  classes = Unsqueeze(s, both)
            kept = NonMaxSuppression(batch, classes, most, overlap)
            places = Gather<axis=1>(kept, third)  y = Gather(b, places)
        }""",
        least=np.float32(0.2),
        first=integers(0),
        both=integers(0, 1),
        most=integers(2**63 - 1),
        overlap=np.float32([0.3]),
        third=np.array(2),
    )
    check(
        model,
        *({"boxes": noise(count, 4), "scores": noise(count) - shift} for count, shift in [(400, 0), (9, 0), (9, 2)]),
    )


def test_branches_read_the_outer_graph_and_may_depend_on_data_themselves() -> None:
    model = parse(
        """(float[N] x) => (float[M] y) {
            a = Tanh(x)  total = ReduceSum<keepdims=0>(a)  choice = Greater(total, zero)
            b = If(choice) <
                then_branch = filter () => (float[K] r) { t = Greater(a, zero)  r = Compress(x, t) },
                else_branch = sum () => (float[N] r) { t = Constant<value_float=2.0>()  r = Mul(a, t) }
            >
            y = Neg(b)
        }""",
        zero=np.float32(0),
    )
    assert len(subgraphs(check(model, *({"x": noise(50) + shift} for shift in (0.5, -0.5, 0.6))))) == 1


def test_shapes_worked_out_in_floats_need_no_stage_of_their_own(log: Log) -> None:
    model = parse(
        """(float[N] x) => (float[M] y) {
            shape = Shape(x)  real = Cast<to=1>(shape)  share = Div(real, seven)  whole = Floor(share)
            end = Cast<to=7>(whole)  part = Slice(x, first, end)  y = Tanh(part)
        }""",
        seven=np.float32(7),
        first=integers(0),
    )
    check(model, *({"x": noise(length)} for length in (7, 48, 49)), log=INFO)
    assert len(log.configured()) == 3


def test_a_node_after_one_of_unknown_rank_is_claimed() -> None:
    model = parse(
        """(double[N] x, int64[R] shape) => (float[A,B,C,D] y) {
            a = Reshape(x, shape)  b = Cast<to=1>(a)  c = Conv(b, w)  y = Relu(c)
        }""",
        w=noise(2, 3, 2, 2),
    )
    check(model, {"x": np.float64(noise(48)), "shape": integers(1, 3, 4, 4)}, on_cpu=["Cast", "Reshape"])


def test_bad_data_fails_the_run_in_any_stage() -> None:
    model = parse(
        "(float[N] x) => (float[M] y) { found = NonZero(x)  at = Squeeze(found, first)  y = Gather(table, at) }",
        first=integers(0),
        table=noise(3),
    )
    session = open_session(model, whole=True)
    with pytest.raises(ERRORS, match=r"y \(Gather\).*out of range"):
        session.run(None, {"x": np.float32([1, 0, 0, 1])})
    assert session.run(None, {"x": np.float32([1, 0, 0, 0])})[0] == noise(3)[0]
