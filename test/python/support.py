"""Data and references."""

import re
from contextlib import AbstractContextManager

import cleat
import numpy as np
import pytest


def whole(*shape: int, seed: int = 0, dtype: type = np.float32) -> np.ndarray:
    """Small whole numbers, whose sums and products are exact."""
    return np.random.default_rng(seed).integers(0, 7, shape).astype(dtype)


def softmax(x: np.ndarray, axis: int = -1) -> np.ndarray:
    powers = np.exp(x.astype(np.float64) - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def assert_same(actual: np.ndarray, expected: np.ndarray) -> None:
    np.testing.assert_array_equal(actual, expected, strict=True)


def refused(words: str) -> AbstractContextManager[pytest.ExceptionInfo[cleat.Error]]:
    return pytest.raises(cleat.Error, match=re.escape(words))
