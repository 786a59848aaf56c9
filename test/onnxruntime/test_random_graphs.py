"""Views, layouts, fusions and partitions meet in ways that nobody thought to write down."""

import onnx.printer
import pytest

from graphs import noise
from random_graphs import CHANNELS, SIDE, RandomGraph
from sessions import assert_agrees, left_to_cpu, open_session


@pytest.mark.parametrize("seed", range(150))
def test_agreement(seed: int) -> None:
    model = RandomGraph(seed).model()
    print(onnx.printer.to_text(model))  # Shown if it fails.
    session = open_session(model)
    assert set(left_to_cpu(session)) <= {"CumSum"}
    assert_agrees(session, model, *({"x": noise(batch, CHANNELS, SIDE, SIDE, seed=seed)} for batch in (2, 1)))
