"""cleat.h through ctypes, which releases the GIL for the length of every call."""

from __future__ import annotations

import ctypes
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from ctypes import POINTER, Structure, c_char_p, c_float, c_int32, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any, SupportsIndex

from ._error import Error, ErrorCode

FOLDER = Path(__file__).absolute().parent

TENSOR_CONSTANT = 1
SLOT_OPTIONAL, SLOT_NUMBERED, SLOT_PER_AXIS = 1, 2, 4
RUN_NO_ALLOCATION = 1


class Quantization(Structure):
    _fields_ = (
        ("scales", POINTER(c_float)),
        ("scale_count", c_size_t),
        ("zero_points", POINTER(c_int32)),
        ("zero_point_count", c_size_t),
        ("axis", c_int64),
    )


class TensorInfo(Structure):
    _fields_ = (
        ("type", c_int32),
        ("flags", c_uint32),
        ("rank", c_size_t),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("alignment", c_size_t),
        ("quantization", Quantization),
        ("reserved", c_void_p),
    )


class SlotInfo(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("help", c_char_p),
        ("flags", c_uint32),
        ("in_place_of", POINTER(c_char_p)),
        ("fault", c_char_p),
    )


class OptionInfo(Structure):
    _fields_ = (("name", c_char_p), ("help", c_char_p), ("syntax", c_char_p), ("default_value", c_char_p))


class Declaration(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("summary", c_char_p),
        ("types", c_char_p),
        ("workspace", c_char_p),
        ("limits", c_char_p),
        ("inputs", POINTER(POINTER(SlotInfo))),
        ("outputs", POINTER(POINTER(SlotInfo))),
        ("options", POINTER(POINTER(OptionInfo))),
        ("variants", POINTER(c_char_p)),
    )


class Operand(Structure):
    _fields_ = (("slot", c_char_p), ("info", POINTER(TensorInfo)))


class Option(Structure):
    _fields_ = (("name", c_char_p), ("value", c_char_p))


class Call(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("operands", POINTER(Operand)),
        ("operand_count", c_size_t),
        ("options", POINTER(Option)),
        ("option_count", c_size_t),
        ("reserved", c_void_p),
    )


class MemoryInfo(Structure):
    _fields_ = (("slot", c_char_p), ("lifetime", c_int32), ("size", c_size_t), ("alignment", c_size_t))


class OperatorInfo(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("inputs", POINTER(POINTER(Operand))),
        ("outputs", POINTER(POINTER(Operand))),
        ("workspace", POINTER(POINTER(MemoryInfo))),
        ("unused_after_prepare", POINTER(c_char_p)),
        ("temporary_size", c_size_t),
    )


class Tensor(Structure):
    _fields_ = (("slot", c_char_p), ("buffer", c_void_p), ("offset", c_uint64))


class RunOptions(Structure):
    _fields_ = (
        ("prepared", c_void_p),
        ("wait_for", POINTER(c_void_p)),
        ("wait_count", c_size_t),
        ("event", POINTER(c_void_p)),
        ("flags", c_uint32),
        ("reserved", c_void_p),
    )


class Store(Structure):
    _fields_ = (
        ("folder", c_char_p),
        ("max_bytes", c_size_t),
        ("load", c_void_p),
        ("save", c_void_p),
        ("host", c_void_p),
        ("reserved", c_void_p),
    )


class Wire(Structure):
    _fields_ = (("slot", c_char_p), ("tensor", c_char_p))


class LiveRange(Structure):
    _fields_ = (("size", c_size_t), ("first", c_size_t), ("last", c_size_t), ("alignment", c_size_t))


class Placement(Structure):
    _fields_ = (("blob", c_size_t), ("offset", c_size_t))


_HANDLE, _NEW, _TEXT = c_void_p, POINTER(c_void_p), c_char_p
_RUN = (_HANDLE, _HANDLE, POINTER(Tensor), c_size_t, POINTER(RunOptions))
_RELEASED = ("status", "operands", "context", "operator", "text", "prepared", "pool", "lease", "sequence")

# The functions that return a status, by their parameters.
_FALLIBLE: dict[str, tuple[Any, ...]] = {
    "cleat_tensor_bytes": (POINTER(TensorInfo), POINTER(c_size_t)),
    "cleat_catalog": (POINTER(POINTER(POINTER(Declaration))),),
    "cleat_find_operator": (_TEXT, POINTER(POINTER(Declaration))),
    "cleat_infer": (POINTER(Call), _NEW),
    "cleat_validate": (POINTER(Call),),
    "cleat_context_create": (_HANDLE, _HANDLE, _NEW),
    "cleat_context_create_with_store": (_HANDLE, _HANDLE, POINTER(Store), _NEW),
    "cleat_context_with_variant": (_HANDLE, _TEXT, _NEW),
    "cleat_context_with_tuning": (_HANDLE, _TEXT, _NEW),
    "cleat_context_without_compiling": (_HANDLE, _NEW),
    "cleat_context_program_count": (_HANDLE, POINTER(c_size_t)),
    "cleat_find_devices": (POINTER(c_void_p), c_size_t, POINTER(c_size_t)),
    "cleat_create_buffer": (_HANDLE, c_size_t, c_void_p, _NEW),
    "cleat_configure": (_HANDLE, POINTER(Call), _NEW),
    "cleat_operator_describe": (_HANDLE, _NEW),
    "cleat_prepare": (*_RUN, _NEW),
    "cleat_adopt": (_HANDLE, _HANDLE, _NEW),
    "cleat_run": _RUN,
    "cleat_pool_create": (_HANDLE, c_size_t, c_size_t, _NEW),
    "cleat_pool_from_buffers": (_HANDLE, POINTER(c_void_p), c_size_t, _NEW),
    "cleat_pool_acquire": (_HANDLE, _NEW),
    "cleat_pool_try_acquire": (_HANDLE, _NEW),
    "cleat_lease_run": (_HANDLE, *_RUN),
    "cleat_sequence_create": (_HANDLE, _TEXT, _NEW),
    "cleat_sequence_input": (_HANDLE, _TEXT, POINTER(TensorInfo), _TEXT),
    "cleat_sequence_output": (_HANDLE, _TEXT, _TEXT),
    "cleat_sequence_alias": (_HANDLE, _TEXT, _TEXT, POINTER(TensorInfo), c_uint64),
    "cleat_sequence_append": (_HANDLE, POINTER(Call), POINTER(Wire), c_size_t),
    "cleat_sequence_append_operator": (_HANDLE, _HANDLE, POINTER(Wire), c_size_t),
    "cleat_sequence_get_info": (_HANDLE, _TEXT, POINTER(POINTER(TensorInfo))),
    "cleat_sequence_build": (_HANDLE, _NEW),
    "cleat_plan_memory": (POINTER(LiveRange), c_size_t, c_size_t, POINTER(Placement), *[POINTER(c_size_t)] * 2),
}

# The others, by their result and then their parameters.
_INFALLIBLE: dict[str, tuple[Any, ...]] = {
    "cleat_version": (_TEXT,),
    "cleat_status_code": (c_int32, _HANDLE),
    "cleat_status_message": (_TEXT, _HANDLE),
    "cleat_operands_list": (POINTER(POINTER(Operand)), _HANDLE),
    "cleat_operator_get_info": (POINTER(OperatorInfo), _HANDLE),
    **{f"cleat_{kind}_release": (None, _HANDLE) for kind in _RELEASED},
}


def _raise_for(status: object, *_: object) -> None:
    if status is not None:
        message = library.cleat_status_message(status).decode(errors="backslashreplace")
        code = library.cleat_status_code(status)
        library.cleat_status_release(status)
        raise Error(message, ErrorCode(code))


def _load() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(FOLDER / "libcleat.so"))
    except OSError as error:
        advice = "It needs an OpenCL loader, such as Debian's ocl-icd-libopencl1"
        raise ImportError(f"cleat cannot load its library: {error}. {advice}") from error
    for name, parameters in _FALLIBLE.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes, function.errcheck = _HANDLE, parameters, _raise_for
    for name, types in _INFALLIBLE.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = types[0], types[1:]
    return loaded


library = _load()


class Handle:
    """Owns what `create` returns through its last parameter. It is false if that is null."""

    def __init__(self, kind: str, create: Callable[..., None], *arguments: object) -> None:
        self._release = getattr(library, f"cleat_{kind}_release")
        self._as_parameter_ = c_void_p()
        create(*arguments, self._as_parameter_)

    def __bool__(self) -> bool:
        return self.address is not None

    @property
    def address(self) -> int | None:
        return self._as_parameter_.value

    def release(self) -> None:
        pointer, self._as_parameter_ = self._as_parameter_, type(self._as_parameter_)()
        self._release(pointer)

    __del__ = release


def text(value: object) -> bytes:
    """For a C string, which would end silently at a null character."""
    if not isinstance(value, str) or "\0" in value:
        raise Error(f"expected a string with no null character, got {value!r}")
    return value.encode(errors="surrogateescape")  # For the names of files.


def integer(ctype: type[ctypes._SimpleCData[int]], value: SupportsIndex, what: str) -> int:
    """For a C integer, which ctypes would wrap silently."""
    number = operator.index(value)
    if ctype(number).value != number:
        raise Error(f"{what} is out of range: {number}")
    return number


def array(ctype: type[Any], values: Iterable[object]) -> ctypes.Array[Any]:
    items = list(values)
    result: ctypes.Array[Any] = (ctype * len(items))(*items)
    return result


def entries(pointers: ctypes._Pointer[Any]) -> Iterator[Any]:
    """The structs of a list that ends with a null pointer."""
    return (pointer.contents for pointer in itertools.takewhile(bool, map(pointers.__getitem__, itertools.count())))


def names(pointers: ctypes._Pointer[Any]) -> tuple[str, ...]:
    """The strings of one."""
    return tuple(name.decode() for name in itertools.takewhile(bool, map(pointers.__getitem__, itertools.count())))
