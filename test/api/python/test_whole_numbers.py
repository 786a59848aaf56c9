"""An option that stands for an element carries all 64 bits of one."""

from pathlib import Path

import cleat
import numpy as np
import pytest

from support import assert_same, refused

ODD = 2**53 + 1


@pytest.mark.parametrize("value", [ODD, -ODD, 2**63 - 1, -(2**63), 1 - 2**63, np.int64(ODD), 2.0**62])
def test_an_s64_is_exact(value: int) -> None:
    ones = np.ones((1, 1), np.int64)
    padded = np.int64([[value, 1]])
    assert_same(cleat.run("fill", shape=[3], value=value, dst=np.int64), np.int64([value] * 3))
    assert_same(cleat.run("pad", src=ones, pads=[0, 1, 0, 0], constant_value=value), padded)
    assert_same(cleat.run("fill_border", src=ones, pads=[0, 1, 0, 0], border="constant", border_value=value), padded)


def test_a_point_leaves_a_number_whole() -> None:
    assert_same(cleat.run("fill", shape=[1], value=f"{ODD}.0", dst=np.int64), np.int64([ODD]))


@pytest.mark.parametrize("value", [2**63 + 1, -(2**63) - 1])
def test_one_past_the_range_is_refused(value: int) -> None:
    with refused(f"value must be a whole number that s64 can hold, got {value}"):
        cleat.run("fill", shape=[1], value=value, dst=np.int64)


@pytest.mark.parametrize(("value", "spelling"), [(0.1, "0.1"), (3, "3"), (10**18, "1e+18"), (ODD, str(ODD))])
def test_its_spelling_in_a_tuning_file(context: cleat.Context, tmp_path: Path, value: float, spelling: str) -> None:
    (tmp_path / "empty.json").write_text('{"format": "cleat-tuning", "version": 1, "entries": []}')
    tuned = context.with_variant("").with_tuning(tmp_path / "empty.json")
    fill = tuned.configure("fill", {"dst": cleat.TensorInfo((3,), "f32")}, value=value)
    assert f"no entry for fill dst=f32[3] value={spelling}\n" in fill.describe()
