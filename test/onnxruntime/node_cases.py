"""Runs ONNX's backend node tests through the provider, and rewrites their part of docs/onnxruntime.md.

CLEAT_PROVIDER names the plug-in.
"""

import argparse
import ctypes
import os
import re
import sys
import textwrap
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from onnx import helper, numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.backend.test.case.test_case import TestCase

from sessions import ERRORS, FATAL, cpu_session, keep_programs, open_session, subgraphs

PAGE = Path(__file__).parents[2] / "docs/onnxruntime.md"
BEGIN = "<!-- Written by test/onnxruntime/node_cases.py -->\n"
END = "<!-- End of the written part -->\n"
OTHERS = "Operators or forms of them that have no rule"
UNASSIGNED = "fallback to CPU EP has been explicitly disabled"


class Verdict(Enum):
    PASSED = "passed"
    FAILED = "failed"
    DECLINED = "left, wholly or in part, to the CPU provider"
    FOLDED = "folded away by ONNX Runtime"
    UNLOADABLE = "beyond the CPU provider too"
    UNMATCHABLE = "claimed, but the expected values are NumPy's own random numbers or rounding errors"


# The inverse transforms expect 2e-7, within 1e-7, where the answer is 0. test_operators.py checks these nodes.
UNMATCHABLE = {"test_bernoulli_seed", "test_bernoulli_seed_expanded", "test_dft_inverse", "test_dft_inverse_opset19"}
TYPES = {
    helper.np_dtype_to_tensor_dtype(np.dtype(name)) for name in ("f4", "f2", "?", "u1", "i1", "i2", "i4", "i8")
} | {onnx.TensorProto.BFLOAT16}


@dataclass(frozen=True)
class Outcome:
    case: TestCase
    verdict: Verdict
    reason: str = ""

    @property
    def operator(self) -> str | None:
        """None for a function's body that is spelt out in other operators."""
        return None if "_expanded" in self.case.name else self.case.model.graph.node[-1].op_type


def as_array(value: object) -> np.ndarray:
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value, order="C")


# These two go by ONNX's types, as ONNX Runtime's conversions to and from NumPy lack bf16.


def to_value(array: np.ndarray) -> ort.OrtValue:
    return ort.OrtValue.ortvalue_from_numpy_with_onnx_type(array, helper.np_dtype_to_tensor_dtype(array.dtype))


def from_value(value: ort.OrtValue) -> np.ndarray:
    data = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    return np.frombuffer(data, helper.tensor_dtype_to_np_dtype(value.element_type())).reshape(value.shape())


def assert_passes(session: ort.InferenceSession, case: TestCase) -> None:
    """By the rules of ONNX's own runner."""
    for inputs, outputs in case.data_sets:
        arrays = {info.name: as_array(value) for info, value in zip(case.model.graph.input, inputs, strict=True)}
        results = session.run_with_ort_values(None, {name: to_value(array) for name, array in arrays.items()})
        for actual, expected in zip(map(from_value, results), map(as_array, outputs), strict=True):
            np.testing.assert_equal((actual.dtype, actual.shape), (expected.dtype, expected.shape))
            if expected.dtype.name == "bfloat16":
                np.testing.assert_allclose(np.float32(actual), np.float32(expected), max(case.rtol, 2**-6), case.atol)
            else:
                np.testing.assert_allclose(actual, expected, case.rtol, case.atol)


def refusal(case: TestCase, error: Exception) -> Outcome:
    if UNASSIGNED in str(error):
        return Outcome(case, Verdict.DECLINED)
    try:
        cpu_session(case.model)
    except ERRORS:
        return Outcome(case, Verdict.UNLOADABLE, str(error))
    return Outcome(case, Verdict.FAILED, str(error))


def attempt(case: TestCase) -> Outcome:
    try:
        session = open_session(case.model, whole=True)
    except ERRORS as error:
        return refusal(case, error)
    if not subgraphs(session):
        return Outcome(case, Verdict.FOLDED)
    if case.name in UNMATCHABLE:
        return Outcome(case, Verdict.UNMATCHABLE)
    try:
        assert_passes(session, case)
    except Exception as error:  # One case's failure must not hide the others.
        return Outcome(case, Verdict.FAILED, str(error))
    return Outcome(case, Verdict.PASSED)


def all_cases(pattern: str = "") -> list[TestCase]:
    with warnings.catch_warnings(action="ignore"):  # Some cases overflow on purpose.
        return [case for case in collect_testcases(None) if re.search(pattern, case.name)]


def attempt_all(cases: list[TestCase]) -> list[Outcome]:
    ort.set_default_logger_severity(FATAL)  # The outcomes hold its errors.
    # Most of the time goes to compiling programs, which threads do side by side.
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(attempt, cases))


def failures(outcomes: list[Outcome]) -> str:
    return "\n".join(f"{each.case.name}: {each.reason}" for each in outcomes if each.verdict is Verdict.FAILED)


def kind_of(outcome: Outcome) -> str:
    """Of a case that does not count as passed."""
    graph = outcome.case.model.graph
    if outcome.verdict is not Verdict.DECLINED:
        return outcome.verdict.value[0].upper() + outcome.verdict.value[1:]
    if any(not info.type.HasField("tensor_type") for info in (*graph.input, *graph.output)):
        return "Sequences and optional values"
    if any(info.type.tensor_type.elem_type not in TYPES for info in (*graph.input, *graph.output)):
        return "Types that cleat lacks: doubles, strings, wide unsigned integers, 8-bit floats and narrower ones"
    return OTHERS


def summary(outcomes: list[Outcome]) -> str:
    cases = Counter(each.operator for each in outcomes)
    passed = Counter(each.operator for each in outcomes if each.verdict is Verdict.PASSED)
    total, bodies = passed.total(), passed.pop(None, 0)
    operators = ", ".join(f"{name}\N{NO-BREAK SPACE}{passed[name]}/{cases[name]}" for name in sorted(passed))
    rest = [each for each in outcomes if each.verdict is not Verdict.PASSED]
    lacking = ", ".join(sorted({each.operator for each in rest if each.operator and kind_of(each) == OTHERS}))
    kinds = (
        f"| {count} | {kind}{f': {lacking}' * (kind == OTHERS)} |"
        for kind, count in Counter(map(kind_of, rest)).most_common()
    )
    paragraphs = [
        f"Of the {len(outcomes):,} backend node tests of ONNX {onnx.__version__}, the provider claims and passes "
        f"**{total:,}** in ONNX Runtime {ort.__version__}, with CPU fallback disabled and at ONNX's own tolerances. "
        f"{bodies} of those are functions spelt out in other operators. The others cover {len(passed)} operators, each "
        "given here with its passed tests and all its tests:",
        f"{operators}.",
    ]
    text = "\n\n".join(textwrap.fill(text, 120) for text in paragraphs).replace("\N{NO-BREAK SPACE}", " ")
    return "\n".join([text, "", "| The rest | Kind |", "|--:|---|", *kinds])


def current_page(outcomes: list[Outcome]) -> str:
    before, rest = PAGE.read_text().split(BEGIN)
    _, after = rest.split(END)
    return f"{before}{BEGIN}\n{summary(outcomes)}\n\n{END}{after}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", help="print the verdicts on the cases that match, and write nothing")
    pattern = parser.parse_args().pattern
    _keeper = keep_programs()
    outcomes = attempt_all(all_cases(pattern or ""))
    if pattern:
        print(*(f"{each.case.name}: {each.verdict.value}" for each in outcomes), sep="\n")
    if failed := failures(outcomes):
        sys.exit(failed)
    if not pattern:
        PAGE.write_text(current_page(outcomes))


if __name__ == "__main__":
    main()
