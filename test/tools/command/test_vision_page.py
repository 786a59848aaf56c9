"""The commands in docs/vision.md work as they stand."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from samples import FOLDER, INSTALLED, read_unchanged

PAGE = Path(__file__).parents[3] / "docs/vision.md"
GREEN = np.array([64, 255, 0])  # In OpenCV's order.


def test_the_commands_make_both_drawings() -> None:
    Path("build").mkdir()
    Path("build/cleat").symlink_to(os.environ["CLEAT_COMMAND"])
    Path("samples").symlink_to(FOLDER)
    script = "".join(re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.DOTALL)).replace(INSTALLED, "samples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # Our python3 has OpenCV.
    subprocess.run(["bash", "-euc", script], check=True, env=os.environ | {"PATH": path})

    assert np.load("people.npy").size == 3781
    for name, size in (("boxes.png", (576, 768)), ("arrows.png", (480, 640))):
        drawing = read_unchanged(name)
        assert drawing.shape == (*size, 3)
        assert (abs(drawing - GREEN).max(-1) < 40).sum() > 500
