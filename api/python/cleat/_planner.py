"""The memory planner: overlays tensors whose lives do not meet."""

from collections.abc import Iterable
from ctypes import c_size_t
from typing import NamedTuple

from . import _capi


class LiveRange(NamedTuple):
    """A tensor of `size` bytes that is live from step `first` to step `last`, both included."""

    size: int
    first: int
    last: int
    alignment: int = 16


class Placement(NamedTuple):
    blob: int
    offset: int


class MemoryPlan(NamedTuple):
    placements: list[Placement]
    """One for each range, in the same order."""
    blobs: list[int]
    """The size of each buffer to allocate."""


def _to_c(life: LiveRange) -> _capi.LiveRange:
    return _capi.LiveRange(*(_capi.integer(c_size_t, value, f"a number in {life}") for value in life))


def plan_memory(ranges: Iterable[LiveRange], max_blob_size: int = 0) -> MemoryPlan:
    """Places the ranges in one blob, unless that would pass `max_blob_size`, which is 0 for no limit."""
    lives = _capi.array(_capi.LiveRange, map(_to_c, ranges))
    limit = _capi.integer(c_size_t, max_blob_size, "max_blob_size")
    placements, sizes, count = (_capi.Placement * len(lives))(), (c_size_t * len(lives))(), c_size_t()
    _capi.library.cleat_plan_memory(lives, len(lives), limit, placements, sizes, count)
    return MemoryPlan([Placement(place.blob, place.offset) for place in placements], sizes[: count.value])
