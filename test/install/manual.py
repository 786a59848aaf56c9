"""Runs the snippets of docs/installing.md."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
# With the main build's flags, a build finds its objects in ccache.
WERROR = f"-Dwerror={os.environ['CLEAT_WERROR']}"
# One that cannot is quickest as a single translation unit.
ONE_UNIT = ("-Dunity=on", "-Dunity_size=100")


def snippet(heading: str, language: str = "sh", **placeholders: object) -> str:
    """The last block in this language under this heading."""
    section = (ROOT / "docs/installing.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    block = re.findall(rf"^```{language}\n(.*?)^```", section, re.MULTILINE | re.DOTALL)[-1]
    return re.sub(r"\b[A-Z]+\b", lambda word: str(placeholders.get(word[0], word[0])), block)


def with_options(script: str, *options: str) -> str:
    return script.replace("meson setup", " ".join(["meson setup", *options]))


def shell(script: str, folder: Path) -> str:
    """The standard output of a script that must succeed."""
    result = subprocess.run(["bash", "-euc", script], cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, f"{script}\n{result.stdout}\n{result.stderr}"
    return result.stdout


def libraries_needed(program: Path) -> list[str]:
    return re.findall(r"\(NEEDED\).*\[(.+)\]", shell(f"readelf --dynamic {program.name}", program.parent))


def example(name: str) -> str:
    return (ROOT / "tools/examples" / name).read_text()


def assert_softmax(printed: str) -> None:
    """Every example prints the softmax of these rows."""
    powers = np.exp([[1, 2, 3], [5, 5, 5]])
    expected = powers / powers.sum(axis=1, keepdims=True)
    np.testing.assert_allclose([float(word) for word in printed.split()], expected.ravel(), rtol=1e-5)
