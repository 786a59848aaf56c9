"""The README's example is tools/examples/softmax.cpp, and it works."""

import re
from pathlib import Path

import numpy as np

from programs import softmax_example
from reference import softmax

ROOT = Path(__file__).parents[3]


def test_the_readme_shows_the_example() -> None:
    first_block = (ROOT / "README.md").read_text().split("```cpp\n")[1].split("```")[0]
    assert first_block == (ROOT / "tools/examples/softmax.cpp").read_text()


def test_the_readme_names_every_operator() -> None:
    table = (ROOT / "README.md").read_text().split("| Kind | Operators |")[1].split("\n\n")[0]
    headers = (ROOT / "api/cleat/operators.hpp").read_text()
    assert sorted(re.findall(r"`(\w+)`", table)) == sorted(re.findall(r"(\w+)\.hpp>", headers))


def test_the_example_prints_a_softmax() -> None:
    printed = [float(word) for word in softmax_example().split()]
    np.testing.assert_allclose(printed, softmax(np.array([[1, 2, 3], [5, 5, 5]])).ravel(), rtol=1e-5)
