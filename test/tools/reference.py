"""Operators in NumPy."""

import numpy as np


def whole_numbers(*shape: int) -> np.ndarray:
    """Small enough that sums of their products are exact in f32."""
    return np.random.default_rng(shape).integers(-4, 5, shape).astype(np.float32)


def windows(x: np.ndarray, size: int, stride: int, fill: float) -> np.ndarray:
    """[N,C,OH,OW,size,size], padded by size // 2."""
    pad = (size // 2, size // 2)
    padded = np.pad(x, [(0, 0), (0, 0), pad, pad], constant_values=fill)
    return np.lib.stride_tricks.sliding_window_view(padded, (size, size), (2, 3))[:, :, ::stride, ::stride]


def convolve(x: np.ndarray, weights: np.ndarray, stride: int = 1) -> np.ndarray:
    patches = windows(x, weights.shape[-1], stride, 0)
    return np.tensordot(patches, weights, ([1, 4, 5], [1, 2, 3])).transpose(0, 3, 1, 2)


def softmax(x: np.ndarray, axis: int = -1) -> np.ndarray:
    exponentials = np.exp(x.astype(np.float64) - x.max(axis, keepdims=True))
    return exponentials / exponentials.sum(axis, keepdims=True)
