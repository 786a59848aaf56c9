"""Contexts, and the operators that they configure."""

from __future__ import annotations

import copy
import ctypes
import dataclasses
import enum
import os
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING

from . import _capi
from ._calls import Operands, make_call, read_operands
from ._capi import Handle, library
from ._error import on_behalf_of
from ._pack import Pack, Work, handle_of
from ._tensor_info import TensorInfo

if TYPE_CHECKING:
    import pyopencl as cl


class MemoryLifetime(enum.Enum):
    TEMPORARY = 0
    """Scratch for one run. Concurrent runs each need their own."""
    PREPARE = 1
    """Scratch for `prepare`; free once its work has finished."""
    PERSISTENT = 2
    """Derived from constant inputs by `prepare`; read-only afterwards and shared by all threads."""


@dataclasses.dataclass(frozen=True)
class MemoryInfo:
    """One slot of an operator's workspace. What it holds beforehand never matters."""

    slot: str
    lifetime: MemoryLifetime
    size: int
    alignment: int


class Prepared:
    """The result of `Operator.prepare`. A run on any queue may use it at once. `event` covers its work."""

    def __init__(self, handle: Handle, event: cl.Event, memory: object) -> None:
        self._c_prepared = handle
        # Retaining a buffer does not stop PyOpenCL's memory pools from lending it out again.
        self._memory = memory
        self.event = event


class Operator:
    """A configured operator. It is immutable, keeps its context alive, and serves any number of threads."""

    name: str
    inputs: Mapping[str, TensorInfo]
    outputs: Mapping[str, TensorInfo]
    states: tuple[str, ...]
    """The outputs that it also reads. What a run does not write of them keeps its values."""
    workspace: tuple[MemoryInfo, ...]
    temporary_size: int
    """Of the temporary slots laid end to end: what each workspace of a pool needs."""
    unused_after_prepare: tuple[str, ...]
    """The constant inputs that may be freed once the work of `prepare` has finished."""

    def __init__(self, handle: Handle) -> None:
        self._c_operator = handle
        info = library.cleat_operator_get_info(handle).contents
        self.name = info.name.decode()
        self.inputs = MappingProxyType(read_operands(info.inputs))
        self.outputs = MappingProxyType(read_operands(info.outputs))
        self.states = _capi.names(info.states)
        self.workspace = tuple(
            MemoryInfo(need.slot.decode(), MemoryLifetime(need.lifetime), need.size, need.alignment)
            for need in _capi.entries(info.workspace)
        )
        self.temporary_size = info.temporary_size
        self.unused_after_prepare = _capi.names(info.unused_after_prepare)
        self._needs: dict[str, TensorInfo | int] = {need.slot: need.size for need in self.workspace}
        self._needs.update({**self.inputs, **self.outputs})

    def describe(self) -> str:
        """For people: the operands, the variants chosen and declined, the launches and the workspace."""
        text = Handle("text", library.cleat_operator_describe, self._c_operator)
        return ctypes.string_at(text.address or 0).decode(errors="backslashreplace")

    def prepare(
        self, queue: cl.CommandQueue, pack: Pack, *, wait_for: Iterable[cl.Event] | None = None, allocate: bool = True
    ) -> Prepared:
        """Enqueues the work that depends on constant inputs alone. The pack needs only those and the workspace."""
        written = self._slots(MemoryLifetime.PREPARE, MemoryLifetime.PERSISTENT)
        with on_behalf_of(self.name):
            work = Work(queue, pack, self._needs, written, None, wait_for, allocate)
        handle = Handle("prepared", library.cleat_prepare, self._c_operator, *work.arguments)
        event = work.announce()
        return Prepared(handle, event, [pack.get(slot) for slot in self._slots(MemoryLifetime.PERSISTENT)])

    def adopt(self, prepared: Prepared) -> Prepared | None:
        """Another operator's Prepared as this one's, sharing its memory, or None if the two prepare differently.

        The caller vouches that their constant inputs are the same.
        """
        handle = Handle("prepared", library.cleat_adopt, self._c_operator, prepared._c_prepared)
        return Prepared(handle, prepared.event, prepared._memory) if handle else None

    def run(
        self,
        queue: cl.CommandQueue,
        pack: Pack,
        *,
        prepared: Prepared | None = None,
        wait_for: Iterable[cl.Event] | None = None,
        allocate: bool = True,
    ) -> cl.Event:
        """Checks the whole pack, enqueues, and returns one event that covers all the work. It never blocks.

        A slot holds a PyOpenCL array, a buffer, or a buffer and a byte offset. The work waits for the events of the
        arrays, and joins them. A workspace slot that the pack lacks is allocated for the call, if `allocate` allows.
        """
        return self._run(library.cleat_run, queue, pack, prepared, wait_for, allocate)

    def _run(
        self,
        enqueue: Callable[..., None],
        queue: cl.CommandQueue,
        pack: Pack,
        prepared: Prepared | None,
        wait_for: Iterable[cl.Event] | None,
        allocate: bool,
    ) -> cl.Event:
        scratch = self._slots(MemoryLifetime.TEMPORARY) if prepared else self._slots(*MemoryLifetime)
        address = prepared._c_prepared.address if prepared else None
        with on_behalf_of(self.name):
            work = Work(queue, pack, self._needs, {*self.outputs, *scratch}, address, wait_for, allocate)
        enqueue(self._c_operator, *work.arguments)
        return work.announce()

    def _slots(self, *lifetimes: MemoryLifetime) -> list[str]:
        return [need.slot for need in self.workspace if need.lifetime in lifetimes]


class Context:
    """One device of your PyOpenCL context, and the programs compiled for it. Thread-safe.

    `cache` is where programs are kept for later processes: a folder, True for the user's cache, or False for nowhere.
    """

    def __init__(self, context: cl.Context, device: cl.Device, *, cache: bool | str | os.PathLike[str] = True) -> None:
        handles = handle_of(context, "Context"), handle_of(device, "Device")
        if cache is False:
            self._c_context = Handle("context", library.cleat_context_create, *handles)
        else:
            store = _capi.Store(folder=None if cache is True else _capi.text(os.fspath(cache)))
            self._c_context = Handle("context", library.cleat_context_create_with_store, *handles, store)

    def configure(self, name: str, operands: Operands, /, **options: object) -> Operator:
        """Chooses kernels and compiles those that it has not seen. An operand is a TensorInfo, or an array like it."""
        return Operator(
            Handle("operator", library.cleat_configure, self._c_context, make_call(name, operands, options))
        )

    def with_variant(self, name: str) -> Context:
        """A context with the same programs, which takes the named kernel variant; with "", chooses for itself again."""
        return self._derive(library.cleat_context_with_variant, _capi.text(name))

    def with_tuning(self, path: str | os.PathLike[str]) -> Context:
        """A context with the same programs, which takes the variants in a file from `cleat tune`."""
        return self._derive(library.cleat_context_with_tuning, _capi.text(os.fspath(path)))

    def without_compiling(self) -> Context:
        """A context with the same programs, which takes the best kernels among them and never compiles another."""
        return self._derive(library.cleat_context_without_compiling)

    @property
    def program_count(self) -> int:
        """How many programs it has compiled, or taken from its cache, so far."""
        count = ctypes.c_size_t()
        library.cleat_context_program_count(self._c_context, count)
        return count.value

    def _derive(self, create: Callable[..., None], *arguments: bytes) -> Context:
        derived = copy.copy(self)
        derived._c_context = Handle("context", create, self._c_context, *arguments)
        return derived
