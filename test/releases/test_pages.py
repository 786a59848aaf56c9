"""The programs in the pages of 0.1.0 are still there, so the tests of those pages run them, or fragments.cpp does."""

import hashlib
import re
from pathlib import Path

import pytest

# A digest of each block of code, without the comments that end its lines.
RELEASED = {
    "README.md": "816419f1 e122fb83 d8c63340",
    "docs/c.md": "109e875a",
    "docs/embedding.md": "91b88e2c 3292affe 2b21bf6f 26649eac a4889df4 82cde8b6",
    "docs/onnxruntime.md": "8afe6925",
    "docs/python.md": "36434078 620ee04b a03a789e",
    "docs/tuning.md": "2a0f3017 3e8f0d77 0c125d1e d56917b8",
    "docs/vision.md": "22976ff3 f7fd03f1 9a6c51f6 aebd2575 d589a508",
}


@pytest.mark.parametrize("page", RELEASED)
def test_its_released_programs_are_unchanged(page: str) -> None:
    text = (Path(__file__).parents[2] / page).read_text()
    blocks = re.findall(r"^```(?:c|cpp|python|sh)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    digests = {hashlib.sha256(re.sub(r" +# .*", "", block).encode()).hexdigest()[:8] for block in blocks}
    assert set(RELEASED[page].split()) <= digests, "before you change a released program, make it a test in this folder"
