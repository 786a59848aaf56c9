"""Data and references."""

import os
import re
from contextlib import AbstractContextManager

import cleat
import numpy as np
import pyopencl as cl
import pytest


def chosen_device() -> cl.Device:
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    choice = os.environ.get("CLEAT_DEVICE") or "0"
    named = (device for device in devices if choice.lower() in device.name.lower())
    return devices[int(choice)] if len(choice) == 1 else next(named)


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
