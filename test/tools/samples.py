"""OpenCV's sample pictures. `tools/dev test` provides both; so do python3-opencv and opencv-doc."""

import os
from pathlib import Path

import cv2
import numpy as np

INSTALLED = "/usr/share/doc/opencv-doc/examples/data"
FOLDER = Path(os.environ.get("CLEAT_PICTURES", INSTALLED))


def sample(name: str) -> Path:
    assert (FOLDER / name).is_file(), f"{FOLDER} lacks {name}: use tools/dev test, or set CLEAT_PICTURES"
    return FOLDER / name


def to_grey(bgr: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)


def read_grey(path: Path) -> np.ndarray:
    return to_grey(cv2.imread(str(path)))


def read_unchanged(name: str) -> np.ndarray:
    picture = cv2.imread(name, cv2.IMREAD_UNCHANGED)
    assert picture is not None, f"OpenCV cannot read {name}"
    return picture


def street_frame(index: int) -> np.ndarray:
    """A frame of people crossing a square."""
    video = cv2.VideoCapture(str(sample("vtest.avi")))
    for _ in range(index):
        video.grab()
    found, frame = video.read()
    assert found
    return frame
