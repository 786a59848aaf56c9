"""The constants, structs and functions of cleat.h, as ctypes. It reads just the C that this header uses."""

import ctypes
import re
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).absolute().parent
_CODE = re.sub(r"//.*|#.*", "", (FOLDER / "cleat.h").read_text(encoding="utf-8"))

constants = {name: int(value) for name, value in re.findall(r"CLEAT_(\w+) = (\d+)", _CODE)}
types: dict[str, Any] = {"void": None, "float": ctypes.c_float, "size_t": ctypes.c_size_t}
types |= {f"{name}_t": getattr(ctypes, f"c_{name}") for name in ("int32", "int64", "uint32", "uint64")}
types |= {name: types[base] for base, name in re.findall(r"typedef (\w+) (\w+);", _CODE)}
types |= dict.fromkeys(re.findall(r"\bcl_\w+", _CODE), ctypes.c_void_p)


def _type(spelling: str) -> object:
    """A pointer to anything opaque is an address. So is text that is not constant, since the caller releases it."""
    base, depth = spelling.replace("const ", "").split("*")[0].strip(), spelling.count("*")
    result: Any = types.get(base)
    if result is None and depth > 0:
        result, depth = ctypes.c_char_p if spelling.startswith("const char") else ctypes.c_void_p, depth - 1
    for _ in range(depth):
        result = ctypes.POINTER(result)
    return result


def _variables(text: str) -> list[tuple[str, object]]:
    """Of a struct or a parameter list. Pointers to functions are addresses."""
    text = re.sub(r"\w+ \(\*(\w+)\)\(.*?\)", r"void* \1", text)
    return [(name, _type(spelling)) for spelling, name in re.findall(r"(\w[\w *]*) (\w+)(?:[,;]|$)", text)]


for _name, _fields in re.findall(r"typedef struct (\w+) {(.*?)}", _CODE, re.DOTALL):
    types[_name] = type(_name, (ctypes.Structure,), {"_fields_": _variables(_fields)})

# By name: whether it returns a status, its result's type, and those of its parameters.
functions = {
    name: (result == "cleat_status*", _type(result), [ctype for _, ctype in _variables(parameters)])
    for result, name, parameters in re.findall(r"^(\w[\w *]*) (cleat_\w+)\((.*?)\);", _CODE, re.DOTALL | re.MULTILINE)
}
