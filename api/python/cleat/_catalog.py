"""The operators that the library has."""

import dataclasses
import functools
from ctypes import POINTER

from . import _capi


@dataclasses.dataclass(frozen=True)
class SlotInfo:
    """If it is `numbered`, a name such as "src" stands for the slots "src0", "src1", ...

    A status has a `fault`, which says what it reports. A state is an output that is also read.
    """

    name: str
    help: str
    optional: bool
    numbered: bool
    per_axis: bool
    in_place_of: tuple[str, ...]
    fault: str
    is_state: bool


@dataclasses.dataclass(frozen=True)
class OptionInfo:
    name: str
    help: str
    syntax: str
    default_value: str


@dataclasses.dataclass(frozen=True)
class Declaration:
    """One kind of operator. `print` shows its manual."""

    name: str
    summary: str
    types: str
    workspace: str
    limits: str
    inputs: tuple[SlotInfo, ...]
    outputs: tuple[SlotInfo, ...]
    options: tuple[OptionInfo, ...]
    variants: tuple[str, ...]

    def __str__(self) -> str:
        sections = {
            "Inputs": [_slot_line(slot) for slot in self.inputs],
            "Outputs": [_slot_line(slot) for slot in self.outputs],
            "Options": [_option_line(option) for option in self.options],
            "Types": [self.types],
            "Limits": [self.limits],
        }
        parts = ["\n  ".join([f"{title}:", *lines]) for title, lines in sections.items() if any(lines)]
        return "\n".join([f"{self.name}: {self.summary}", *parts])


def _slot_line(slot: SlotInfo) -> str:
    return f"{slot.name}{' (a list)' * slot.numbered}{' (optional)' * slot.optional}: {slot.help}"


def _option_line(option: OptionInfo) -> str:
    default = f" (by default {option.default_value})" if option.default_value else ""
    return f"{option.name}={option.syntax}{default}: {option.help}"


def _read_slot(slot: _capi.SlotInfo) -> SlotInfo:
    return SlotInfo(
        slot.name.decode(),
        slot.help.decode(),
        optional=bool(slot.flags & _capi.SLOT_OPTIONAL),
        numbered=bool(slot.flags & _capi.SLOT_NUMBERED),
        per_axis=bool(slot.flags & _capi.SLOT_PER_AXIS),
        in_place_of=_capi.names(slot.in_place_of),
        fault=slot.fault.decode(),
        is_state=bool(slot.flags & _capi.SLOT_STATE),
    )


def _read_option(option: _capi.OptionInfo) -> OptionInfo:
    return OptionInfo(option.name.decode(), option.help.decode(), option.syntax.decode(), option.default_value.decode())


@functools.cache
def find_operator(name: str) -> Declaration:
    """Raises an Error for an unknown name, suggesting the nearest."""
    found = POINTER(_capi.Declaration)()
    _capi.library.cleat_find_operator(_capi.text(name), found)
    kind = found.contents
    return Declaration(
        name,
        summary=kind.summary.decode(),
        types=kind.types.decode(),
        workspace=kind.workspace.decode(),
        limits=kind.limits.decode(),
        inputs=tuple(map(_read_slot, _capi.entries(kind.inputs))),
        outputs=tuple(map(_read_slot, _capi.entries(kind.outputs))),
        options=tuple(map(_read_option, _capi.entries(kind.options))),
        variants=_capi.names(kind.variants),
    )


def catalog() -> list[Declaration]:
    """Every operator, sorted by name."""
    kinds = POINTER(POINTER(_capi.Declaration))()
    _capi.library.cleat_catalog(kinds)
    return [find_operator(kind.name.decode()) for kind in _capi.entries(kinds)]
