"""As much of OpenCL as `run` needs: a device, queues, and buffers to and from NumPy."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from ctypes import POINTER, byref, c_int32, c_size_t, c_uint32, c_uint64, c_void_p, create_string_buffer
from typing import Any

import numpy.typing as npt

from ._capi import Handle, Store, library
from ._error import Error, ErrorCode

_DEVICE_TYPE, _DEVICE_NAME = 0x1000, 0x102B
_DEVICE_TYPE_GPU = 1 << 2
_ALLOCATION_FAILURES = (-4, -5, -6)


def _declare(name: str, result: type[Any], *parameters: type[Any]) -> Callable[..., Any]:
    # The search goes on into what the library links, so this finds the very loader that it uses.
    function = library[name]
    function.restype, function.argtypes = result, parameters
    return function


_P, _STATUS = c_void_p, POINTER(c_int32)
_get_device_info = _declare("clGetDeviceInfo", c_int32, _P, c_uint32, c_size_t, _P, _P)
_create_context = _declare("clCreateContext", _P, _P, c_uint32, _P, _P, _P, _STATUS)
_create_queue = _declare("clCreateCommandQueue", _P, _P, _P, c_uint64, _STATUS)
_read_buffer = _declare("clEnqueueReadBuffer", c_int32, _P, _P, c_uint32, c_size_t, c_size_t, _P, c_uint32, _P, _P)
_release_buffer = _declare("clReleaseMemObject", c_int32, _P)


def _check(status: int, function: Callable[..., Any]) -> None:
    if status != 0:
        code = ErrorCode.OUT_OF_MEMORY if status in _ALLOCATION_FAILURES else ErrorCode.OPENCL
        raise Error(f"{function.__name__} failed with status {status}", code)


def _create(function: Callable[..., int], *arguments: object) -> int:
    status = c_int32()
    handle = function(*arguments, status)
    _check(status.value, function)
    return handle


def _find_devices() -> list[int]:
    count = c_size_t()
    library.cleat_find_devices(None, 0, count)
    devices = (c_void_p * count.value)()
    library.cleat_find_devices(devices, len(devices), count)
    return list(devices)


def _query(device: int, name: int) -> bytes:
    size = c_size_t()
    _check(_get_device_info(device, name, 0, None, byref(size)), _get_device_info)
    value = create_string_buffer(size.value)
    _check(_get_device_info(device, name, size, value, None), _get_device_info)
    return value.raw


def _number(device: int, name: int) -> int:
    return c_uint64.from_buffer_copy(_query(device, name)).value


def _name(device: int) -> str:
    return _query(device, _DEVICE_NAME).rstrip(b"\0").decode(errors="replace")


def _select(choice: str) -> int:
    """By the same rule as the cleat command."""
    devices = _find_devices()
    if not choice:
        return next((device for device in devices if _number(device, _DEVICE_TYPE) & _DEVICE_TYPE_GPU), devices[0])

    matches = [device for index, device in enumerate(devices) if choice == str(index)]
    # A single digit is in most names, so it is only ever a number; "4090" may be either.
    if len(choice) > 1 or not choice.isdigit():
        matches += [device for device in devices if choice.lower() in _name(device).lower()]
    if not matches:
        listing = "".join(f"\n  {index}  {_name(device)}" for index, device in enumerate(devices))
        raise Error(f"no device matches '{choice}'. The devices are:{listing}")
    return matches[0]


class Device:
    """An OpenCL context on one device, with its compiled programs. It lasts as long as the process."""

    def __init__(self, handle: int) -> None:
        self._handle = handle
        self._opencl = _create(_create_context, None, 1, byref(c_void_p(handle)), None, None)
        self._idle_queues: list[int] = []
        self.context = Handle("context", library.cleat_context_create_with_store, self._opencl, handle, Store())

    @contextlib.contextmanager
    def queue(self) -> Iterator[int]:
        """One that no other thread has, so that no call waits for another's work."""
        try:
            queue = self._idle_queues.pop()
        except IndexError:
            queue = _create(_create_queue, self._opencl, self._handle, 0)
        try:
            yield queue
        finally:
            self._idle_queues.append(queue)

    @contextlib.contextmanager
    def buffer(self, size: int, contents: npt.NDArray[Any] | None) -> Iterator[int]:
        buffer = c_void_p()
        library.cleat_create_buffer(self.context, size, None if contents is None else contents.ctypes.data, buffer)
        try:
            yield buffer.value or 0
        finally:
            _release_buffer(buffer)


def download(queue: int, buffer: int, array: npt.NDArray[Any]) -> None:
    _check(_read_buffer(queue, buffer, True, 0, array.nbytes, array.ctypes.data, 0, None, None), _read_buffer)


_lock = threading.Lock()
_handles: dict[str, int] = {}
_devices: dict[int, Device] = {}


def _renew_lock() -> None:
    """A thread that held it does not come along into a forked child."""
    global _lock
    _lock = threading.Lock()


os.register_at_fork(after_in_child=_renew_lock)


def get_device(choice: str | int | None) -> Device:
    """By its number or a part of its name; failing that by CLEAT_DEVICE; failing that the first GPU, or the first."""
    choice = os.environ.get("CLEAT_DEVICE", "") if choice in (None, "") else str(choice)
    with _lock:
        if choice not in _handles:
            _handles[choice] = _select(choice)
        handle = _handles[choice]
        if handle not in _devices:
            _devices[handle] = Device(handle)
        return _devices[handle]
