"""Views, layouts, fusions and partitions meet in ways that nobody thought to write down."""

import onnx.printer
import pytest

from graphs import noise
from logs import Log
from random_graphs import CHANNELS, SIDE, RandomGraph
from sessions import INFO, assert_agrees, open_session


@pytest.mark.parametrize("seed", range(150))
def test_agreement(seed: int, log: Log) -> None:
    model = RandomGraph(seed).model()
    session = open_session(model, log=INFO)
    reasons = {reason for node, reason in log.declined().items() if not node.endswith(("(CumSum)", "(Cast)"))}
    print(onnx.printer.to_text(model))  # Shown if it fails.
    assert reasons <= {"it would only add transfers"}
    assert_agrees(session, model, *({"x": noise(batch, CHANNELS, SIDE, SIDE, seed=seed)} for batch in (2, 1)))
