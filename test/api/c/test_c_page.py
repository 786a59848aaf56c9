"""The program in docs/c.md is tools/examples/softmax.c, and it works."""

import math
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


def test_the_page_shows_the_example() -> None:
    blocks = [part.split("```")[0] for part in (ROOT / "docs/c.md").read_text().split("```c\n")[1:]]
    assert blocks == [(ROOT / "tools/examples/softmax.c").read_text()]


def test_the_example_prints_a_softmax() -> None:
    printed = subprocess.run([os.environ["C_EXAMPLE"]], check=True, capture_output=True, text=True).stdout
    expected = [math.exp(x) / sum(map(math.exp, row)) for row in ([1, 2, 3], [5, 5, 5]) for x in row]
    assert [float(word) for word in printed.split()] == pytest.approx(expected, rel=1e-5)
