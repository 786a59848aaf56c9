"""cleat.h through ctypes, which releases the GIL for the length of every call."""

from __future__ import annotations

import ctypes
import itertools
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from ctypes import c_void_p
from typing import Any, SupportsIndex

from ._error import Error, ErrorCode
from ._header import FOLDER, constants, functions, types


def __getattr__(name: str) -> Any:  # noqa: ANN401
    """The header's other names: `TensorInfo` is cleat_tensor_info, and `SLOT_OPTIONAL` is CLEAT_SLOT_OPTIONAL."""
    found = constants.get(name, types.get("cleat" + re.sub("(?=[A-Z])", "_", name).lower()))
    if found is None:
        raise AttributeError(name)
    return globals().setdefault(name, found)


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
    for name, (is_fallible, result, parameters) in functions.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, parameters
        if is_fallible:
            function.errcheck = _raise_for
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
