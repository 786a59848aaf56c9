"""`run`: one operator, from NumPy arrays to NumPy arrays."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import difflib
import functools
import string
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _capi
from ._calls import infer, make_call, validate
from ._catalog import Declaration, SlotInfo, find_operator
from ._device import Device, download, get_device
from ._error import Error, host_memory, on_behalf_of
from ._tensor_info import NUMPY_NAMES, Quantization, TensorInfo

Array = npt.NDArray[Any]

_STATUS = TensorInfo((2,), "s64")


def _declared(slots: Iterable[SlotInfo], name: str) -> SlotInfo | None:
    """The declaration that a slot falls under: `src2` falls under a numbered `src`."""
    stem = name.rstrip(string.digits)
    return next((slot for slot in slots if (stem == slot.name != name if slot.numbered else name == slot.name)), None)


def _unknown(what: str, name: str, known: Iterable[str]) -> Error:
    known = list(dict.fromkeys(known))
    hint = "".join(f" Did you mean '{nearest}'?" for nearest in difflib.get_close_matches(name, known, 1))
    return Error(f"{what} '{name}'.{hint} Known: {', '.join(known)}")


def _name_inputs(kind: Declaration, keyword: str, value: object) -> dict[str, object]:
    """A list fills the numbered slots of its name. Some operators also have a plain one of the same name."""
    if isinstance(value, list | tuple) and any(slot.numbered and slot.name == keyword for slot in kind.inputs):
        return {f"{keyword}{index}": item for index, item in enumerate(value)}
    if _declared(kind.inputs, keyword) is None:
        raise Error(f"'{keyword}' takes a list of arrays, got a {type(value).__name__}")
    return {keyword: value}


def _as_array(slot: str, value: Any) -> Array:  # noqa: ANN401
    # NumPy's own may be of types or layouts that DLPack lacks.
    if isinstance(value, np.ndarray | np.generic) or not hasattr(value, "__dlpack__"):
        return np.asarray(value)
    try:
        return np.from_dlpack(value)
    except (BufferError, RuntimeError, TypeError) as error:
        raise Error(f"slot '{slot}': DLPack cannot lend it as an array on the host: {error}") from error


class _Arguments:
    """The keywords of a call, sorted by what they name. One that is None counts as left out."""

    def __init__(self, kind: Declaration, keywords: Mapping[str, Any]) -> None:
        self.inputs: dict[str, Array] = {}
        self.outputs: dict[str, npt.DTypeLike | bool] = {}
        self.options: dict[str, object] = {}
        states = [slot.name for slot in kind.outputs if slot.is_state]
        inputs = [slot.name for slot in kind.inputs]
        outputs = [slot.name for slot in kind.outputs]
        options = [option.name for option in kind.options]
        for keyword, value in keywords.items():
            if keyword in options:
                self.options[keyword] = value
            elif keyword not in inputs + outputs and _declared(kind.inputs, keyword) is None:
                raise _unknown("unknown keyword", keyword, [*inputs, *outputs, *options, "quantization", "device"])
            elif value is None:
                continue
            elif keyword in states:
                self._add_inputs({keyword: np.asarray(_as_array(keyword, value), order="C")})
            elif keyword in outputs:
                if not isinstance(value, bool | str | type | np.dtype):
                    raise Error(f"'{keyword}' is an output, so it takes a type or a bool, got a {type(value).__name__}")
                self.outputs[keyword] = value
            else:
                self._add_inputs(_name_inputs(kind, keyword, value))

    def _add_inputs(self, inputs: Mapping[str, object]) -> None:
        for slot, value in inputs.items():
            if slot in self.inputs:
                raise Error(f"slot '{slot}' is given twice")
            array = _as_array(slot, value)
            self.inputs[slot] = array.view(np.uint8) if array.dtype == bool else array


def _is_dense(array: Array) -> bool:
    """Whether its memory can go to the device as it is, with its axes in whatever order."""
    outermost_first = sorted(range(array.ndim), key=lambda axis: -array.strides[axis])
    return bool(array.dtype.isnative and array.transpose(outermost_first).flags.c_contiguous)


def _describe_input(array: Array, quantization: Quantization | None) -> TensorInfo:
    info = TensorInfo.of(array) if _is_dense(array) else TensorInfo(array.shape, array.dtype)
    return dataclasses.replace(info, quantization=quantization)


def _wanted_outputs(kind: Declaration, asked: Mapping[str, object]) -> list[SlotInfo]:
    """Those that are required or asked for. If all are optional and none is asked for, all that are not declined."""
    for slot in kind.outputs:
        if not slot.optional and asked.get(slot.name) is False:
            raise Error(f"{kind.name}: the output '{slot.name}' is not optional")
    allowed = [slot for slot in kind.outputs if asked.get(slot.name) is not False]
    return [slot for slot in allowed if not slot.optional or slot.name in asked] or allowed


def _describe_outputs(
    kind: Declaration,
    wanted: list[SlotInfo],
    arguments: _Arguments,
    inputs: Mapping[str, TensorInfo],
    quantization: Mapping[str, Quantization],
) -> dict[str, TensorInfo]:
    # Mixed float types, and some options, are valid only with a given output, so `infer` must hear of it. It ignores
    # the shape.
    hints = {slot.name: _STATUS for slot in wanted if slot.fault}
    for slot, asked in arguments.outputs.items():
        if not isinstance(asked, bool) and _declared(wanted, slot) is not None:
            with on_behalf_of(f"{kind.name}: slot '{slot}'"):
                hint = TensorInfo((), asked)
                if slot in quantization or hint.type in ("f32", "f16", "bf16"):
                    hints[slot] = hint.quantized(1) if slot in quantization else hint

    outputs = {}
    for slot, inferred in infer(kind.name, {**inputs, **hints}, **arguments.options).items():
        if (declared := _declared(wanted, slot)) is not None:
            asked = arguments.outputs.get(declared.name, True)
            with on_behalf_of(f"{kind.name}: slot '{slot}'"):
                info = TensorInfo(inferred.shape, inferred.type if isinstance(asked, bool) else asked)
                inherited = inferred.quantization if info.type == inferred.type else None
                outputs[slot] = dataclasses.replace(info, quantization=quantization.get(slot, inherited))
    return outputs


def _unasked_status(
    kind: Declaration, operands: dict[str, TensorInfo], options: Mapping[str, object]
) -> SlotInfo | None:
    """The status of a call that can meet bad data, unless the caller has asked for it and so reads it."""
    for slot in kind.outputs:
        if slot.fault and slot.name not in operands:
            with contextlib.suppress(Error):
                validate(kind.name, operands | {slot.name: _STATUS}, **options)
                return slot
    return None


def _allocate(info: TensorInfo) -> Array:
    if info.type == "bf16" and "bfloat16" not in np.sctypeDict:
        raise Error("NumPy has no bfloat16 until ml_dtypes is imported")
    return np.empty(info.shape, NUMPY_NAMES[info.type])


def _execute(device: Device, call: _capi.Call, inputs: Mapping[str, Array], outputs: Mapping[str, Array]) -> None:
    op = _capi.Handle("operator", _capi.library.cleat_configure, device.context, call)
    with contextlib.ExitStack() as stack:
        buffers = {}
        for slot, array in inputs.items():
            if array.size > 0:
                dense = array if _is_dense(array) else array.astype(array.dtype.newbyteorder("="), order="C")
                buffers[slot] = stack.enter_context(device.buffer(dense.nbytes, dense))
        for slot, array in outputs.items():
            if array.size > 0 and slot not in buffers:
                buffers[slot] = stack.enter_context(device.buffer(array.nbytes, None))

        queue = stack.enter_context(device.queue())
        pack = _capi.array(_capi.Tensor, (_capi.Tensor(slot.encode(), buffer) for slot, buffer in buffers.items()))
        _capi.library.cleat_run(op, queue, pack, len(pack), None)
        for slot in outputs.keys() & buffers.keys():
            download(queue, buffers[slot], outputs[slot])


@functools.cache
def _results_type(fields: tuple[str, ...]) -> type:
    # It has no name to be imported by, so pickle must make it anew.
    members = {"__slots__": (), "__reduce__": lambda results: (_make_results, (results._asdict(),))}
    return type("Results", (collections.namedtuple("Results", fields),), members)


def _make_results(results: Mapping[str, object]) -> object:
    return _results_type(tuple(results))(**results)


@host_memory()
def run(
    name: str,
    /,
    *,
    quantization: Mapping[str, Quantization] | None = None,
    device: str | int | None = None,
    **keywords: object,
) -> Any:  # noqa: ANN401
    """Runs one operator on NumPy arrays. `print(cleat.find_operator(name))` shows its keywords.

    An input slot takes an array, of NumPy or anything that speaks DLPack, or a list of them if it is numbered. An
    output slot takes a type, or True to have an optional output. A state takes an array, and a changed copy comes back.
    An option takes a number, a bool, a string or a list. `quantization` is by slot. `device` is a number or a part of a
    name; by default it is CLEAT_DEVICE, or else the first GPU.

    One output comes back as an array, or as a list if it is numbered. Several come as a named tuple.
    """
    kind = find_operator(name)
    quantization = quantization or {}
    with on_behalf_of(name):
        arguments = _Arguments(kind, keywords)
    inputs = {}
    for slot, array in arguments.inputs.items():
        with on_behalf_of(f"{name}: slot '{slot}'"):
            inputs[slot] = _describe_input(array, quantization.get(slot))
    wanted = _wanted_outputs(kind, arguments.outputs)
    outputs = _describe_outputs(kind, wanted, arguments, inputs, quantization)
    operands = inputs | outputs
    for slot in quantization.keys() - operands.keys():
        raise _unknown(f"{name}: quantization: this call has no slot", slot, operands)
    validate(name, operands, **arguments.options)
    if (status := _unasked_status(kind, operands, arguments.options)) is not None:
        operands[status.name] = outputs[status.name] = _STATUS

    arrays = {slot: _allocate(info) for slot, info in outputs.items()}
    _execute(get_device(device), make_call(name, operands, arguments.options), arguments.inputs, arrays)
    if status is not None:
        position, value = arrays[status.name]
        if position >= 0:
            raise Error(f"{name}: {status.fault}: element {position} is {value}")
    results = {
        one.name: [array for slot, array in arrays.items() if _declared([one], slot)]
        if one.numbered
        else arrays[one.name]
        for one in wanted
    }
    return results[wanted[0].name] if len(wanted) == 1 else _make_results(results)
