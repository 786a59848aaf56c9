"""Runs clang-tidy on the given sources. Those of one target are checked together, so that headers are parsed once."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Catch2 uses __COUNTER__, and GCC 12's stable_sort a deprecated function.
FLAGS = ("-fno-caret-diagnostics", "-Wno-c2y-extensions", "-Wno-deprecated-declarations")


def main(build: Path, sources: set[str]) -> bool:
    folder = build / "clang-tidy"
    folder.mkdir(exist_ok=True)
    # A file is checked once for each command that compiles it, and the sanitizers' copies would add two.
    commands = json.loads((build / "compile_commands.json").read_text())
    commands = [one for one in commands if not one["output"].startswith("test/sanitizers/")]
    batches: dict[Path, list[str]] = {}
    for one in list(commands):
        if names := re.findall(r'#include "(.+\.cpp)"', (build / one["file"]).read_text()):
            batch = folder / (str(Path(one["output"]).parent).replace("/", "_") + ".cpp")
            if batch not in batches:
                commands.append(one | {"file": str(batch), "command": one["command"].replace(one["file"], str(batch))})
            batches.setdefault(batch, []).extend(names)
    (folder / "compile_commands.json").write_text(json.dumps(commands))
    for batch, names in batches.items():
        batch.write_text("".join(f'#include "{name}"\n' for name in names))
    batches |= {Path(name): [name] for name in sources.difference(*batches.values())}

    def passes(batch: Path) -> bool:
        command = ["clang-tidy-22", "--quiet", "--config-file=.clang-tidy", "-p", str(folder), str(batch)]
        if batches[batch][0].startswith("test/"):  # A long case is one string over several lines.
            command.append("--checks=-bugprone-suspicious-missing-comma")
        return subprocess.run([*command, *(f"--extra-arg={flag}" for flag in FLAGS)], check=False).returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return all(list(pool.map(passes, batches)))


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1]), set(sys.argv[2:])) else 1)
