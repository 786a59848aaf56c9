"""The `events` of PyOpenCL's arrays, which order the work on them across queues.

A write waits for earlier reads and writes, and a read for earlier writes alone, so that runs may share an input.
`Array.add_event` is no use here, because it blocks once a few events have gathered. Views share one list, to which
other threads may be adding.
"""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pyopencl as cl
    from pyopencl.array import Array


class _Read(NamedTuple):
    event: cl.Event
    in_order_queue: int | None


# The reads that may be unfinished, oldest first, by the `id` of their events, which can carry no mark themselves.
_reads: OrderedDict[int, _Read] = OrderedDict()
_lock = threading.Lock()


def to_wait_for(read: Iterable[Array], written: Iterable[Array]) -> list[cl.Event]:
    # A list is copied first, because it would skip an event if another thread removed an earlier one.
    writes = [event for array in read for event in list(array.events) if id(event) not in _reads]
    return writes + [event for array in written for event in list(array.events)]


def _is_unfinished(event: cl.Event) -> bool:
    return event.command_execution_status > 0


def _remove(array: Array, events: Iterable[cl.Event]) -> None:
    for event in events:
        with suppress(ValueError):
            array.events.remove(event)


def record_write(arrays: Iterable[Array], done: cl.Event, awaited: Iterable[cl.Event]) -> None:
    """`done` replaces the events that it waited for, except those that guard a transfer: to drop one blocks."""
    import pyopencl as cl

    covered = [event for event in awaited if not (isinstance(event, cl.NannyEvent) and _is_unfinished(event))]
    for array in arrays:
        array.events.append(done)
        _remove(array, covered)


def record_read(arrays: Collection[Array], done: cl.Event, queue: cl.CommandQueue) -> None:
    """`done` replaces the events that are complete, and the earlier reads of an in-order queue."""
    import pyopencl as cl

    if not arrays:
        return
    in_order = not queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    # Another object than `done`, which stands for a write.
    read = _Read(cl.Event.from_int_ptr(done.int_ptr), queue.int_ptr if in_order else None)
    with _lock:
        while _reads and not _is_unfinished(next(iter(_reads.values())).event):
            _reads.popitem(last=False)
        _reads[id(read.event)] = read

    def is_covered(event: cl.Event) -> bool:
        earlier = _reads.get(id(event))
        follows = in_order and earlier is not None and earlier.in_order_queue == read.in_order_queue
        return follows or event.command_execution_status == cl.command_execution_status.COMPLETE

    for array in arrays:
        if done not in (events := list(array.events)):  # The call may have written to another view.
            array.events.append(read.event)
            _remove(array, filter(is_covered, events))
