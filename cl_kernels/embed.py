"""Embeds every .cl file below this folder, its includes expanded, as cleat::detail::embedded_source."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
INCLUDE = re.compile(r'#include "(.+)"')
KERNEL = re.compile(r"^KERNEL void \w+\(")  # See OPEN_PARAMETERS in common.h.
TEMPLATE = """#include "helpers/compile/program_source.hpp"
#include "helpers/text.hpp"

std::string_view cleat::detail::embedded_source(std::string_view file) {{
{cases}
    fail(ErrorCode::build_failed, "there is no kernel file named {{}}", file);
}}
"""


def expand(path: Path, seen: set[Path]) -> str:
    """Each header appears once, also where two files make one program. #line points the log at the real files."""
    if path in seen:
        return ""
    seen.add(path)
    name = path.relative_to(ROOT).as_posix()
    guard = "INCLUDED_" + re.sub(r"\W", "_", name)
    lines = [f"#ifndef {guard}", f"#define {guard}", f'#line 1 "{name}"']
    for number, line in enumerate(path.read_text(encoding="ascii").splitlines(), start=1):
        if included := INCLUDE.match(line):
            beside = path.parent / included[1]
            lines += [expand(beside if beside.exists() else ROOT / included[1], seen), f'#line {number + 1} "{name}"']
        else:
            lines.append("" if line == "#pragma once" else KERNEL.sub(r"\g<0>OPEN_PARAMETERS ", line))
    return "\n".join([*lines, "#endif"])


def main(output: Path, depfile: Path) -> None:
    cases = [
        f'    if (file == "{path.relative_to(ROOT).as_posix()}")\n        return R"cl({expand(path, set())}\n)cl";'
        for path in sorted(ROOT.rglob("*.cl"))
    ]
    output.write_text(TEMPLATE.format(cases="\n".join(cases)), encoding="ascii")
    # The folders are listed too, so that a new file is noticed.
    needs = (str(path).replace(" ", "\\ ") for path in [*ROOT.glob("**/"), *ROOT.rglob("*.cl"), *ROOT.rglob("*.h")])
    depfile.write_text(f"{output}: {' '.join(needs)}\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
