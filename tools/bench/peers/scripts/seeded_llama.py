"""The weights and the prompt of problems/llm.cpp."""

from __future__ import annotations

import math
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from protocol import Fields

Array = NDArray[Any]
BLOCK = 32


def scramble(seed: int, count: int) -> Array:
    x = np.arange(count, dtype=np.uint32) + np.uint32(seed)
    for _ in range(2):
        x = (x ^ x >> 16) * np.uint32(0x45D9F3B)
    return x ^ x >> 16


def seeded(name: str, *shape: int) -> Array:
    seed = reduce(lambda seed, letter: (seed * 65599 + ord(letter)) % 2**32, f"model.{name}.weight", 0)
    steps = (scramble(seed, math.prod(shape)) % 15).astype(np.int8).reshape(-1, BLOCK) - 7
    steps[:, 0] = -8
    size = 2.0 ** -(math.ceil(math.log2(shape[1]) / 2) + 2) if len(shape) == 2 else 2.0**-5
    sizes = np.where(scramble(seed, len(steps)) & 256, size, -size).astype(np.float32)
    return (steps * sizes[:, None]).astype(np.float16).reshape(shape)


def prompt(fields: Fields) -> Array:
    tokens: Array = np.arange(1, fields["context"] + 1) * 7919 % fields["words"]
    return tokens
