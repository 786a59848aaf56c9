"""Operators joined into one."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from ctypes import POINTER, c_uint64

from . import _capi
from ._calls import Operands, make_call
from ._capi import Handle, library, text
from ._error import Error
from ._operator import Context, Operator
from ._tensor_info import Described, TensorInfo, from_c, to_c


class Sequence:
    """Joins operators into one, by wiring their slots to named tensors.

    A tensor that is neither an input nor an output lives in the temporary workspace, overlaid with those whose lives it
    does not meet. A call that is refused leaves the sequence as it was.
    """

    def __init__(self, context: Context, name: str = "sequence") -> None:
        self._handle = Handle("sequence", library.cleat_sequence_create, context._c_context, text(name))
        # The library's is not thread-safe, and its calls run without the GIL.
        self._lock = threading.Lock()

    def input(self, tensor: str, info: Described, slot: str | None = None) -> None:
        """Declares a tensor that the pack supplies in `slot`, by default under its own name."""
        with self._lock:
            library.cleat_sequence_input(self._handle, text(tensor), to_c(TensorInfo.of(info)), text(slot or tensor))

    def state(self, tensor: str, info: Described, slot: str | None = None) -> None:
        """Declares one that steps may both read and write, such as a cache."""
        with self._lock:
            library.cleat_sequence_state(self._handle, text(tensor), to_c(TensorInfo.of(info)), text(slot or tensor))

    def output(self, tensor: str, slot: str | None = None) -> None:
        """Has the pack supply a tensor that an operator has written, likewise."""
        with self._lock:
            library.cleat_sequence_output(self._handle, text(tensor), text(slot or tensor))

    def alias(self, tensor: str, of: str, info: TensorInfo, offset: int = 0) -> None:
        """Names another view of an existing tensor, `offset` bytes into it: a free reshape, transpose or slice."""
        offset = _capi.integer(c_uint64, offset, "the offset")
        with self._lock:
            library.cleat_sequence_alias(self._handle, text(tensor), text(of), to_c(info), offset)

    def append(
        self, op: str | Operator, wiring: Mapping[str, str], /, outputs: Operands | None = None, **options: object
    ) -> None:
        """Adds an operator, by name or configured already. `wiring` gives the tensor for each of its slots.

        An output with a new name makes that tensor, with its descriptor from `outputs` or else inferred.
        """
        wires = _capi.array(_capi.Wire, (_capi.Wire(text(slot), text(tensor)) for slot, tensor in wiring.items()))
        with self._lock:
            if not isinstance(op, Operator):
                library.cleat_sequence_append(self._handle, make_call(op, outputs or {}, options), wires, len(wires))
            elif outputs or options:
                raise Error(f"{op.name} is configured already, so it takes no outputs or options")
            else:
                library.cleat_sequence_append_operator(self._handle, op._c_operator, wires, len(wires))

    def info(self, tensor: str) -> TensorInfo:
        """The descriptor of a named tensor."""
        found = POINTER(_capi.TensorInfo)()
        with self._lock:
            library.cleat_sequence_get_info(self._handle, text(tensor), found)
        return from_c(found.contents)

    def build(self, *, fuse: bool = True, f32_factors: bool = False) -> Operator:
        """Compiles the graph, configures its steps in parallel, and plans their memory.

        Without `fuse`, each step keeps its own launches. With `f32_factors`, products too read in f32 the narrow floats
        that other steps compute.
        """
        flags = (0 if fuse else _capi.BUILD_NO_FUSION) | (_capi.BUILD_F32_FACTORS if f32_factors else 0)
        with self._lock:
            return Operator(Handle("operator", library.cleat_sequence_build_with, self._handle, flags))
