"""The small ones of the published models that `tools/dev models` runs."""

from pathlib import Path

import numpy as np
import pytest
from published_files import MODELS

from sessions import assert_close, cpu_session, left_to_cpu, open_session, subgraphs


@pytest.mark.parametrize("name", ["minilm-quantized", "minilm-optimized"])
def test_it_runs_whole_and_agrees(name: str, seeded_weights: bool, tmp_path: Path) -> None:
    if seeded_weights:
        pytest.skip("it needs the real file")
    model = MODELS[name]
    model.write(file := tmp_path / "model.onnx")
    session, feed = open_session(file), model.inputs(np.random.default_rng(0))
    assert (len(subgraphs(session)), left_to_cpu(session)) == (1, [])
    results = (model.compared(each.run(None, feed)) for each in (session, cpu_session(file, u8s8=True)))
    for actual, expected in zip(*results, strict=True):
        assert_close(actual, expected, model.tolerance)
