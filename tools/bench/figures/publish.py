#!/usr/bin/env python3
"""Rewrites the figures in docs/performance.md and README.md, and their chart, from the benchmark's JSON."""

from __future__ import annotations

import argparse
from pathlib import Path

from chart import chart
from results import InputError, read_results
from tables import all_figures, headline

BEGIN = "<!-- Written by tools/bench/figures/publish.py -->\n"
END = "<!-- End of the written part -->\n"


def with_figures(page: Path, figures: str) -> str:
    before, _, rest = page.read_text(encoding="utf-8").partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise InputError(f"{page} lacks the line {BEGIN.strip()}, or after it {END.strip()}")
    return f"{before}{BEGIN}\n{figures}\n{END}{after}"


def publish(root: Path, gpu_files: list[Path], cpu_files: list[Path]) -> None:
    gpu, cpu = read_results("GPU", gpu_files), read_results("CPU", cpu_files)
    page, readme = root / "docs/performance.md", root / "README.md"
    # All are made before the first is written.
    contents = {
        page: with_figures(page, all_figures(gpu, cpu)),
        page.with_suffix(".svg"): chart(gpu, cpu),
        readme: with_figures(readme, headline(gpu, cpu)),
    }
    for file, content in contents.items():
        staged = file.with_name(f"{file.name}.new")
        staged.write_text(content, encoding="utf-8")
        staged.replace(file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Where files share a row, the last one counts.")
    parser.add_argument("--gpu", type=Path, nargs="+", required=True, metavar="JSON", help="runs on one GPU")
    parser.add_argument("--cpu", type=Path, nargs="+", required=True, metavar="JSON", help="runs on one CPU")
    parser.add_argument("--root", type=Path, default=Path(__file__).resolve().parents[3], help="the checkout to change")
    arguments = parser.parse_args()
    try:
        publish(arguments.root, arguments.gpu, arguments.cpu)
    except (InputError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
