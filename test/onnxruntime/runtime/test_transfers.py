"""Inputs and outputs of any size arrive whole, however they are cut up for the bus and the threads."""

import numpy as np
import pytest

from graphs import noise, parse
from sessions import open_session

MODEL = parse("(float[N] a, float[M] b) => (float[N] y, float[M] z) { y = Neg(a)  z = Abs(b) }")


def misaligned(array: np.ndarray) -> np.ndarray:
    """A device that shares the host's memory cannot map it, so it is staged there too."""
    room = np.empty(array.size + 1, array.dtype)[1:]
    room[:] = array
    return room


@pytest.mark.parametrize("place", [np.copy, misaligned])
@pytest.mark.parametrize(("first", "second"), [(1, 3), (32_769, 5), (1_200_003, 524_288)])
def test_every_element_arrives(first: int, second: int, place) -> None:
    a, b = place(noise(first)), place(noise(second, seed=1))
    y, z = open_session(MODEL, whole=True).run(None, {"a": a, "b": b})
    np.testing.assert_array_equal(y, -a)
    np.testing.assert_array_equal(z, np.abs(b))
