"""Corners that ONNX's node tests leave out."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from graphs import noise, parse
from sessions import ERRORS, assert_close, check, open_session


@pytest.mark.parametrize(
    ("op", "x", "expected"),
    [
        ("ReduceL2", [300, 400], 500),
        ("ReduceL2", [3 * 2**-16, 4 * 2**-16], 5 * 2**-16),
        ("ReduceLogSum", [40000, 40000], np.log(80000)),
        ("ReduceLogSumExp", [0] * 70000, np.log(70000)),
    ],
    ids=range(4),
)
def test_a_sum_on_the_way_may_leave_the_range_of_f16(op: str, x: list[float], expected: float) -> None:
    session = open_session(parse(f"(float16[N] x) => (float16[1] y) {{ y = {op}(x) }}"), whole=True)
    assert_close(session.run(None, {"x": np.float16(x)})[0], np.float16([expected]), tolerance=2**-10)


def padded(auto_pad: str) -> object:
    return parse(
        f"""(float[1,4,6,5] x) => (float[1,4,1,1] y) {{
            a = Conv<auto_pad="{auto_pad}", pads=[1,1,1,1]>(x, w)  y = GlobalAveragePool(a)
        }}""",
        w=noise(4, 4, 3, 3),
    )


def test_an_empty_auto_pad_keeps_the_pads() -> None:
    check(padded(""), {"x": noise(1, 4, 6, 5)})


def test_a_misspelt_auto_pad_is_not_guessed_at() -> None:
    with pytest.raises(ERRORS):
        open_session(padded("SAME"), whole=True)


LARGE_ARENA = """
from graphs import noise, parse
from sessions import check

model = parse('''(float[6144,1] a, float[1,6144] b) => (float[1,1] y) {
    s = Add(a, b)  p = Mul(a, b)  m = Max(s, p)  y = ReduceMax(m)
}''')
check(model, {"a": noise(6144, 1), "b": noise(1, 6144)}, workspaces=1)
"""


def test_an_arena_past_the_largest_allocation() -> None:
    # This has PoCL allocate at most 256 MB at once, and each intermediate takes 144.
    environment = os.environ | {"POCL_MEMORY_LIMIT": "1"}
    subprocess.run([sys.executable, "-Bc", LARGE_ARENA], cwd=Path(__file__).parent, env=environment, check=True)
