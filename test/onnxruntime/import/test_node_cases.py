"""ONNX's backend node tests, with CPU fallback disabled."""

import dataclasses
from collections import Counter
from pathlib import Path

import onnx
import onnxruntime as ort
import pytest
from onnx import numpy_helper
from onnx.backend.test.case.test_case import TestCase

from node_cases import PAGE, Outcome, Verdict, all_cases, as_array, attempt_all, current_page, failures

REQUIREMENTS = Path(__file__).parents[2] / "requirements.txt"
# In these, initializers tie several of the open sizes together, in ways that the provider does not solve for.
UNCLAIMED_AS_LAYERS = {
    "Attention": 29,
    "ConvTranspose": 2,
    "DFT": 2,
    "Gemm": 1,
    "NonMaxSuppression": 1,
    "Reshape": 1,
    "RotaryEmbedding": 8,
    "SoftmaxCrossEntropyLoss": 4,
    "Split": 2,
}


@pytest.fixture(scope="module")
def outcomes() -> list[Outcome]:
    return attempt_all(all_cases())


def assert_claims_pass(outcomes: list[Outcome]) -> None:
    if failed := failures(outcomes):
        pytest.fail(failed, pytrace=False)
    assert any(each.verdict is Verdict.PASSED for each in outcomes)


def skip_unless_pinned() -> None:
    installed = {f"onnx=={onnx.__version__}", f"onnxruntime=={ort.__version__}"}
    if unpinned := installed - set(REQUIREMENTS.read_text().split()):
        pytest.skip(f"the counts are for the versions in {REQUIREMENTS.name}, not {', '.join(unpinned)}")


def like_a_layer(case: TestCase) -> TestCase:
    """Its first input and its outputs have sizes that only a run tells, and its other inputs are initializers."""
    model = onnx.ModelProto.FromString(case.model.SerializeToString())
    (first, *others), outputs = case.data_sets[0]
    for info, value in zip(model.graph.input[1:], others, strict=True):
        model.graph.initializer.append(numpy_helper.from_array(as_array(value), info.name))
    del model.graph.input[1:]
    for info in (*model.graph.input, *model.graph.output):
        for axis, size in enumerate(info.type.tensor_type.shape.dim):
            size.dim_param = f"{info.name}{axis}"
    return dataclasses.replace(case, model=model, data_sets=[([first], outputs)])


def test_every_claimed_case_passes(outcomes: list[Outcome]) -> None:
    assert_claims_pass(outcomes)


def test_they_pass_as_layers_of_a_network_too(outcomes: list[Outcome]) -> None:
    claimed = [each.case for each in outcomes if each.verdict is Verdict.PASSED and each.operator]
    layers = attempt_all([like_a_layer(case) for case in claimed])
    assert_claims_pass(layers)
    skip_unless_pinned()
    assert Counter(each.operator for each in layers if each.verdict is not Verdict.PASSED) == UNCLAIMED_AS_LAYERS


def test_the_page_gives_the_claims(outcomes: list[Outcome]) -> None:
    skip_unless_pinned()
    assert PAGE.read_text() == current_page(outcomes), "if the change is meant, run test/onnxruntime/node_cases.py"
