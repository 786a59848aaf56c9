"""ONNX's backend node tests, with CPU fallback disabled."""

from pathlib import Path

import onnx
import onnxruntime as ort
import pytest

from node_cases import PAGE, Outcome, Verdict, attempt_all, current_page, failures

REQUIREMENTS = Path(__file__).parents[1] / "requirements.txt"


@pytest.fixture(scope="module")
def outcomes() -> list[Outcome]:
    return attempt_all()


def test_every_claimed_case_passes(outcomes: list[Outcome]) -> None:
    if failed := failures(outcomes):
        pytest.fail(failed, pytrace=False)
    assert any(each.verdict is Verdict.PASSED for each in outcomes)


def test_the_page_gives_the_claims(outcomes: list[Outcome]) -> None:
    installed = {f"onnx=={onnx.__version__}", f"onnxruntime=={ort.__version__}"}
    if unpinned := installed - set(REQUIREMENTS.read_text().split()):
        pytest.skip(f"the page's counts are for the versions in {REQUIREMENTS.name}, not {', '.join(unpinned)}")
    assert PAGE.read_text() == current_page(outcomes), "if the change is meant, run test/onnxruntime/node_cases.py"
