"""The memory and events of one run, taken from PyOpenCL's objects.

PyOpenCL is imported on first use, because the rest of the package works without it. Its wheel has an ICD loader of its
own, which does no harm: a handle carries its driver's dispatch table, so it is good for any loader.
"""

from __future__ import annotations

import ctypes
from collections.abc import Collection, Iterable, Mapping
from ctypes import c_uint64, c_void_p
from typing import TYPE_CHECKING, TypeAlias

from . import _capi, _events
from ._error import Error, ErrorCode, on_behalf_of
from ._tensor_info import NUMPY_NAMES, TensorInfo

if TYPE_CHECKING:
    import pyopencl as cl
    from pyopencl.array import Array

Pack: TypeAlias = "Mapping[str, Array | cl.MemoryObjectHolder | tuple[cl.MemoryObjectHolder, int]]"


def handle_of(value: object, kind: str, code: ErrorCode = ErrorCode.INVALID_ARGUMENT) -> int:
    """The handle in an instance of PyOpenCL's class `kind`. A driver might crash on one of another kind."""
    import pyopencl as cl

    if not isinstance(value, getattr(cl, kind)):
        raise Error(f"expected a pyopencl.{kind}, got a {type(value).__name__}", code)
    handle: int = value.int_ptr
    return handle


def _check_array(array: Array, need: TensorInfo | int) -> None:
    """The library sees only the buffer, so it cannot tell that an array is not what was configured."""
    if isinstance(need, int):
        if not array.flags.forc or array.nbytes < need:
            got = f"{array.nbytes} bytes with strides {array.strides}"
            raise Error(f"expected {need} contiguous bytes, got {got}", ErrorCode.INVALID_PACK)
        return

    names = {NUMPY_NAMES[need.type], "uint16"} if need.type == "bf16" else {NUMPY_NAMES[need.type]}
    strides = tuple(stride * array.dtype.itemsize for stride in need.strides)
    if array.dtype.name not in names or not array.dtype.isnative or array.shape != need.shape:
        raise Error(f"expected {need.type} {need.shape}, got {array.dtype} {array.shape}", ErrorCode.INVALID_PACK)
    steps = zip(need.shape, strides, array.strides, strict=True)
    if array.size > 0 and any(size > 1 and wanted != given for size, wanted, given in steps):
        raise Error(f"expected the byte strides {strides}, got {array.strides}", ErrorCode.INVALID_PACK)


class Work:
    """The arguments of one call that enqueues. `needs` has each operand's descriptor and each workspace slot's size."""

    def __init__(
        self,
        queue: cl.CommandQueue,
        pack: Pack,
        needs: Mapping[str, TensorInfo | int],
        written: Collection[str],
        prepared: int | None,
        wait_for: Iterable[cl.Event] | None,
        allocate: bool,
    ) -> None:
        from pyopencl.array import Array

        arrays = {slot: value for slot, value in pack.items() if isinstance(value, Array) and slot in needs}
        self._read = [array for slot, array in arrays.items() if slot not in written]
        self._written = [array for slot, array in arrays.items() if slot in written]
        self._queue = queue
        tensors = []
        for slot in pack.keys() & needs.keys():
            with on_behalf_of(f"slot '{slot}'"):
                value = pack[slot]
                if isinstance(value, Array):
                    _check_array(value, needs[slot])
                    if value.size == 0:
                        continue
                    buffer, offset = value.base_data, value.offset
                else:
                    buffer, offset = value if isinstance(value, tuple) else (value, 0)
                handle = handle_of(buffer, "MemoryObjectHolder", ErrorCode.INVALID_PACK)
                tensors.append(_capi.Tensor(_capi.text(slot), handle, _capi.integer(c_uint64, offset, "the offset")))

        # Held until the call is over, in case another thread takes them off an array meanwhile.
        self._waits = [*(wait_for or ()), *_events.to_wait_for(self._read, self._written)]
        waits = {handle_of(event, "Event") for event in self._waits}
        self._done = c_void_p()
        options = _capi.RunOptions(
            prepared=prepared,
            wait_for=_capi.array(c_void_p, waits),
            wait_count=len(waits),
            event=ctypes.pointer(self._done),
            flags=0 if allocate else _capi.RUN_NO_ALLOCATION,
        )
        self.arguments = (handle_of(queue, "CommandQueue"), _capi.array(_capi.Tensor, tensors), len(tensors), options)

    def announce(self) -> cl.Event:
        """Returns the call's event, and adds it to those of the arrays."""
        import pyopencl as cl

        done = cl.Event.from_int_ptr(self._done.value or 0, retain=False)
        _events.record_write(self._written, done, self._waits)
        _events.record_read(self._read, done, self._queue)
        return done
