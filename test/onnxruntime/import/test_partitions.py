"""Which nodes the provider takes, and how its subgraphs fit among the CPU provider's nodes.

MeanVarianceNormalization stands for the operators that it lacks.
"""

import re

import numpy as np
import pytest

import graphs
from graphs import noise
from logs import Log
from sessions import ERRORS, INFO, WARNING, assert_agrees, check, open_session, subgraphs

LACKING = "MeanVarianceNormalization"
ROWS = [{"x": noise(3, 8)}, {"x": noise(5, 8)}]


def parse(graph: str, **initializers: np.ndarray):
    return graphs.parse(graph.replace("Lacking", f"{LACKING}<axes=[1]>"), **initializers)


def test_a_chain_alternates_between_providers() -> None:
    model = parse(
        """(float[N,8] x) => (float[N,8] y) {
            a = Tanh(x)  b = Lacking(a)  c = MatMul(b, w)  d = Relu(c)  e = Lacking(d)  y = Softmax(e)
        }""",
        w=noise(8, 8),
    )
    session = check(model, *ROWS, on_cpu=[LACKING, LACKING])
    assert sorted(subgraphs(session)) == [["MatMul", "Relu"], ["Softmax"], ["Tanh"]]


def test_a_diamond_is_cut_where_one_subgraph_would_make_a_cycle() -> None:
    model = parse("(float[N,8] x) => (float[N,8] y) { a = Tanh(x)  b = Lacking(a)  c = Relu(a)  y = Add(b, c) }")
    assert len(subgraphs(check(model, *ROWS, on_cpu=[LACKING]))) == 2


def test_crossed_diamonds_make_no_cycle_between_two_subgraphs() -> None:
    model = parse("""(float[N,8] x) => (float[N,8] y, float[N,8] z) {
        a = Tanh(x)  b = Relu(x)  after_a = Lacking(a)  after_b = Lacking(b)  y = Add(a, after_b)  z = Add(b, after_a)
    }""")
    check(model, *ROWS, on_cpu=[LACKING, LACKING])


def test_a_declined_node_beside_the_path_does_not_cut_it() -> None:
    model = parse("(float[N,8] x) => (float[N,8] y, float[N,8] z) { a = Tanh(x)  z = Lacking(a)  y = Softmax(a) }")
    assert subgraphs(check(model, *ROWS, on_cpu=[LACKING])) == [["Tanh", "Softmax"]]


def test_images_cross_to_the_cpu_in_onnx_layout() -> None:
    model = parse(
        """(float[N,4,6,5] x) => (float[N,4,6,5] y) {
            a = Conv<pads=[1,1,1,1]>(x, w)  b = Lacking(a)  c = Conv<pads=[1,1,1,1]>(b, w)  y = Add(c, a)
        }""",
        w=noise(4, 4, 3, 3),
    )
    check(model, {"x": noise(2, 4, 6, 5)}, on_cpu=[LACKING])


@pytest.mark.parametrize(
    ("signature", "node", "x"),
    [
        ("(float[3,8] x) => (float[3,8] y)", "Lacking(x)", noise(3, 8)),
        ("(double[3,8] x) => (double[3,8] y)", "Tanh(x)", np.float64(noise(3, 8))),
        ("(float[2,1,2,1,2,1,2,1,2] x) => (float[2,1,2,1,2,1,2,1,2] y)", "Tanh(x)", noise(2, 1, 2, 1, 2, 1, 2, 1, 2)),
        ("(float[2,2,3,3,3] x) => (float[2,2,5,5,5] y)", "ConvTranspose(x, x)", noise(2, 2, 3, 3, 3)),
    ],
    ids=["operator", "type", "rank", "volume"],
)
def test_what_it_cannot_serve_goes_to_the_cpu_with_a_reason(signature: str, node: str, x: np.ndarray, log: Log) -> None:
    model = parse(f"{signature} {{ y = {node} }}")
    session = open_session(model, log=INFO)
    assert list(log.declined()) == [f"y ({model.graph.node[0].op_type})"]
    assert not subgraphs(session)
    assert_agrees(session, model, {"x": x})
    with pytest.raises(ERRORS, match="fallback to CPU EP has been explicitly disabled"):
        open_session(model, whole=True)


def test_branches_with_weights_are_subgraphs_of_their_own() -> None:
    model = parse(
        """(float[N,40] x, bool choice) => (float[N,40] y) {
            a = Tanh(x)
            unseen = Relu(a)
            b = If(choice) <
                then_branch = product () => (float[N,40] p) { p = MatMul(unseen, w) },
                else_branch = sum () => (float[N,40] s) { s = Add(unseen, x) }
            >
            c = MatMul(b, w)
            y = Add(c, a)
        }""",
        w=noise(40, 40),
    )
    session = open_session(model)
    assert {"Tanh", "Relu", "MatMul", "Add"} <= {op for part in subgraphs(session) for op in part}
    assert_agrees(session, model, *({"x": noise(3, 40), "choice": np.array(choice)} for choice in (True, False)))


def test_a_loop_carries_a_value_that_grows() -> None:
    model = parse(
        """(float[N,8] x, int64 turns) => (float[M,8] y) {
            outer = Tanh(x)
            grown = Loop(turns, "", x) <
                body = turn (int64 i, bool going, float[?,8] rows) => (bool still, float[?,8] more) {
                    still = Identity(going)
                    product = MatMul(rows, w)
                    more = Concat<axis=0>(product, outer)
                }
            >
            y = Relu(grown)
        }""",
        w=noise(8, 8, limit=0.5),
    )
    session = open_session(model)
    assert subgraphs(session)
    assert_agrees(session, model, *({**ROWS[0], "turns": np.array(turns)} for turns in (3, 0, 1)))


def test_one_summary_tells_the_device_and_the_parts(log: Log) -> None:
    model = parse("(float[N,8] x) => (float[N,8] y) { a = Tanh(x)  b = Lacking(a)  y = Softmax(b) }")
    open_session(model, log=WARNING).run(None, ROWS[0])
    assert "cleat:" not in log.text()
    open_session(model, log=INFO)
    assert len(re.findall(r"cleat: on .+: subgraphs 2, nodes in them 2, nodes left to the CPU 1\n", log.text())) == 1
