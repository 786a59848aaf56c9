"""A bounded number of workspaces for any number of concurrent runs."""

from __future__ import annotations

import functools
import threading
import time
from collections.abc import Iterable
from ctypes import c_size_t, c_void_p
from typing import TYPE_CHECKING

from . import _capi
from ._capi import Handle, library
from ._error import Error
from ._operator import Context, Operator, Prepared
from ._pack import Pack, handle_of

if TYPE_CHECKING:
    import pyopencl as cl

_POLL_SECONDS = 50e-6


class Lease:
    """One workspace. The pool takes it back once the lease is released and the device has finished its last run.

    Leaving a `with` block releases it.
    """

    def __init__(self, handle: Handle, pool: WorkspacePool) -> None:
        self._handle = handle
        self._pool = pool
        self._lock = threading.Lock()

    def run(
        self,
        op: Operator,
        queue: cl.CommandQueue,
        pack: Pack,
        *,
        prepared: Prepared | None = None,
        wait_for: Iterable[cl.Event] | None = None,
        allocate: bool = True,
    ) -> cl.Event:
        """`op.run` with the temporary slots taken from this workspace, after its earlier runs. Flushes the queue."""
        with self._lock:
            if not self._handle:
                raise Error("the lease has been released")
            enqueue = functools.partial(library.cleat_lease_run, self._handle)
            return op._run(enqueue, queue, pack, prepared, wait_for, allocate)

    def release(self) -> None:
        with self._lock:
            self._handle.release()

    def __enter__(self) -> Lease:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


class WorkspacePool:
    """Lends temporary workspaces to concurrent runs of any operators. Thread-safe."""

    # Retaining a buffer does not stop PyOpenCL's memory pools from lending it out again.
    _buffers: tuple[cl.MemoryObjectHolder, ...] = ()

    def __init__(self, context: Context, count: int, size: int) -> None:
        """Allocates `count` workspaces of `size` bytes. An operator needs its `temporary_size`."""
        sizes = _capi.integer(c_size_t, count, "the count"), _capi.integer(c_size_t, size, "the size")
        self._handle = Handle("pool", library.cleat_pool_create, context._c_context, *sizes)

    @classmethod
    def from_buffers(cls, context: Context, buffers: Iterable[cl.MemoryObjectHolder]) -> WorkspacePool:
        """Lends your own buffers."""
        pool = cls.__new__(cls)
        pool._buffers = tuple(buffers)
        handles = _capi.array(c_void_p, (handle_of(buffer, "MemoryObjectHolder") for buffer in pool._buffers))
        pool._handle = Handle("pool", library.cleat_pool_from_buffers, context._c_context, handles, len(handles))
        return pool

    def acquire(self) -> Lease:
        """Waits until a workspace is free."""
        if threading.current_thread() is not threading.main_thread():
            return Lease(Handle("lease", library.cleat_pool_acquire, self._handle), self)
        # This thread handles signals such as Ctrl-C, which it cannot do while it waits in the library.
        while (lease := self.try_acquire()) is None:
            time.sleep(_POLL_SECONDS)
        return lease

    def try_acquire(self) -> Lease | None:
        """None if no workspace is free now."""
        handle = Handle("lease", library.cleat_pool_try_acquire, self._handle)
        return Lease(handle, self) if handle else None
