"""Calls: an operator by name, with its descriptors and options. Nothing here needs a device."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from . import _capi, _tensor_info
from ._error import Error, on_behalf_of
from ._tensor_info import Described, TensorInfo

Operands: TypeAlias = "Mapping[str, Described]"


def _value_text(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return repr(float(value))
    if isinstance(value, int | np.integer | str):
        return str(value)
    # Nested lists are refused too: flattened, NumPy's pads would be taken in the wrong order.
    raise Error(f"expected a number, a bool, a string or a flat list of them, got a {type(value).__name__}")


def _option_text(value: object) -> str:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return ",".join(map(_value_text, value))
    return _value_text(value)


def make_call(name: str, operands: Operands, options: Mapping[str, object]) -> _capi.Call:
    """An option that is None is left out."""
    described, texts = [], []
    for slot, info in operands.items():
        with on_behalf_of(f"{name}: slot '{slot}'"):
            described.append(_capi.Operand(_capi.text(slot), ctypes.pointer(_tensor_info.to_c(TensorInfo.of(info)))))
    for option, value in options.items():
        if value is not None:
            with on_behalf_of(f"{name}: option '{option}'"):
                texts.append(_capi.Option(_capi.text(option), _capi.text(_option_text(value))))
    return _capi.Call(
        _capi.text(name),
        _capi.array(_capi.Operand, described),
        len(described),
        _capi.array(_capi.Option, texts),
        len(texts),
    )


def read_operands(pointers: ctypes._Pointer[Any]) -> dict[str, TensorInfo]:
    return {one.slot.decode(): _tensor_info.from_c(one.info.contents) for one in _capi.entries(pointers)}


def infer(name: str, operands: Operands, /, **options: object) -> dict[str, TensorInfo]:
    """The descriptors of all outputs, optional ones included.

    An output among the operands settles what the inputs leave open, such as the type that `copy` casts to.
    """
    outputs = _capi.Handle("operands", _capi.library.cleat_infer, make_call(name, operands, options))
    return read_operands(_capi.library.cleat_operands_list(outputs))


def validate(name: str, operands: Operands, /, **options: object) -> None:
    """Raises the Error with which `Context.configure` would refuse these."""
    _capi.library.cleat_validate(make_call(name, operands, options))
