"""Checks who includes whom against the table in docs/architecture.md. Run it in the root, on the files to check."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

PUBLIC = ("api/cleat/", "api/cleat.h")
FAMILIES = ["movement", "elementwise", "reduce", "index", "gemm", "conv", "attention", "rnn", "signal", "vision"]
# The rooms of a folder, from the bottom up. A file may include its own room, those below, and the folder's own files.
ROOMS = {
    "helpers/": [
        "tensor",
        "device",
        "compile",
        "expression",
        "recipe",
        "memory",
        "execute",
        "select",
        "declaration",
        "graph",
    ],
    "kernels/": FAMILIES,
    "cl_kernels/": FAMILIES,
    "tools/onnxruntime/": ["program", "import", "memory", "runtime", "plugin"],
}
# What the files under each key may include of the project.
LAYERS = {
    **dict.fromkeys(PUBLIC, PUBLIC),
    "api/c/": (*PUBLIC, "api/c/"),
    "helpers/": (*PUBLIC, "helpers/"),
    "kernels/": (*PUBLIC, "helpers/", "kernels/", "cl_kernels/args/"),
    "operators/": (*PUBLIC, "helpers/", "kernels/", "operators/"),
    "cl_kernels/": ("cl_kernels/",),
    "tools/": (*PUBLIC, "tools/"),
    "test/": ("",),
}
SEARCHED = (".", "api", "tools", "test")
INCLUDE = re.compile(r'\s*#\s*include\s*[<"](.+?)[>"]')
# What public headers may include from outside. The C++ standard library's headers have no suffix.
PUBLIC_DEPENDENCY = re.compile(r"[a-z_]+|std(def|int|bool)\.h|CL/cl\.h")


def height(file: str, folder: str) -> int:
    """0 for what the whole folder shares, such as args/ and arch/. A room that is not listed is an error."""
    room, *inside = file.removeprefix(folder).split("/")
    if not inside or room in ("args", "arch"):
        return 0
    if room not in ROOMS[folder]:
        sys.exit(f"{file}: it is in none of the layers")
    return 1 + ROOMS[folder].index(room)


def goes_upwards(file: str, target: str) -> bool:
    shared = (folder for folder in ROOMS if file.startswith(folder) and target.startswith(folder))
    return any(height(target, folder) > height(file, folder) for folder in shared)


def find_in_project(name: str, includer: Path) -> str | None:
    candidates = (os.path.normpath(Path(folder, name)) for folder in (includer.parent, includer.parts[0], *SEARCHED))
    return next(filter(os.path.isfile, candidates), None)


def violations(file: str) -> Iterator[str]:
    layer = next((layer for layer in LAYERS if file.startswith(layer)), None)
    if layer is None:
        yield f"{file}: it is in none of the layers"
        return
    for number, line in enumerate(Path(file).read_text(encoding="utf-8").splitlines(), start=1):
        if not (include := INCLUDE.match(line)):
            continue
        if target := find_in_project(include[1], Path(file)):
            if not target.startswith(LAYERS[layer]):
                yield f"{file}:{number}: {layer} may not include {target}"
            elif goes_upwards(file, target):
                yield f"{file}:{number}: it lies below {target}"
        elif layer in PUBLIC and not PUBLIC_DEPENDENCY.fullmatch(include[1]):
            yield f"{file}:{number}: a public header may not depend on {include[1]}"


if __name__ == "__main__":
    sys.exit("\n".join(violation for file in sys.argv[1:] for violation in violations(file)) or 0)
