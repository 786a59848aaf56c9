"""What `cleat run --draw` draws, and refuses to."""

from pathlib import Path

import numpy as np
import pytest

from pictures import write_picture
from programs import assert_identical, cleat
from samples import read_unchanged

GREEN, MAGENTA, RED = (0, 255, 64), (255, 64, 255), (255, 48, 48)
BACKGROUND = np.full((140, 200, 3), (90, 120, 150), np.uint8)
DETECT = "run hog_multi_detection --in src=street.png --in model0=model.npy"
TRACK = "run optical_flow levels=2 --in old=old.npy --in new=new.npy --in points=points.npy"

Y, X = np.mgrid[:96, :128]
OLD, NEW = (np.uint8(np.rint(128 + 50 * np.sin((X - shift) / 4) + 50 * np.cos(Y / 5))) for shift in (0, 3))


@pytest.fixture(autouse=True)
def inputs(in_empty_folder: None) -> None:
    write_picture("street.png", BACKGROUND)
    np.save("model.npy", np.float32([0] * 3780 + [1]))  # Every window is a hit.
    np.save("old.npy", np.asfortranarray(OLD))
    np.save("new.npy", NEW)
    # The second leaves the picture. The rest were never in it.
    np.save("points.npy", np.asfortranarray([[40, 30], [126, 60], [np.nan, 5], [np.inf, 5], [-1e30, 1e30]]))


def drawn(line: str) -> np.ndarray:
    cleat(f"{line} --draw drawing.png")
    return read_unchanged("drawing.png")[..., ::-1]


def frame(left: int, top: int, right: int, bottom: int, width: int) -> np.ndarray:
    mask = np.zeros(BACKGROUND.shape[:2], bool)
    mask[top:bottom, left:right] = True
    mask[top + width : bottom - width, left + width : right - width] = False
    return mask


def has_colour(drawing: np.ndarray, colour: tuple[int, int, int]) -> np.ndarray:
    return (drawing == colour).all(-1)


def test_boxes_lie_just_inside_their_detections_over_the_picture_in_colour() -> None:
    drawing = drawn(f"{DETECT} levels=1 window_stride=128")
    outlines = frame(0, 0, 64, 128, 2) | frame(128, 0, 192, 128, 2)
    outlines[np.ix_([0, 127], [0, 63, 128, 191])] = False  # Corners are round.
    assert_identical(has_colour(drawing, GREEN), outlines)
    near = frame(0, 0, 65, 129, 4) | frame(127, 0, 193, 129, 4)
    assert_identical(drawing[~near], BACKGROUND[~near])
    assert {path.name for path in Path().glob("*.png")} == {"street.png", "drawing.png"}


def test_each_class_has_a_colour() -> None:
    drawing = drawn(f"{DETECT} --in model1=model.npy levels=1 window_stride=128,128,128,96 --out count=count.npy")
    assert_identical(np.load("count.npy"), np.int32([4]))
    assert [tuple(drawing[64, x]) for x in (128, 96)] == [GREEN, MAGENTA]


def test_no_detections_leave_the_picture_as_it_was() -> None:
    assert_identical(drawn(f"{DETECT} levels=1 threshold=2"), BACKGROUND)


def test_detections_past_the_capacity_are_noted() -> None:
    result = cleat.start(f"{DETECT} levels=1 window_stride=128 capacity=1 --draw drawing.png")
    assert (result.returncode, result.stderr) == (0, "cleat: note: only 1 of 2 detections are drawn; raise capacity\n")


@pytest.mark.parametrize("scale", [1, 10])
def test_a_track_is_an_arrow_and_a_lost_point_a_cross(scale: int) -> None:
    drawing = drawn(f"{TRACK} --arrow-scale {scale}").astype(int)
    green, red = (abs(drawing - colour).max(-1) < 40 for colour in (GREEN, RED))
    tip = 40 + 3 * scale
    assert green[30, 40 : tip + 1].all()
    assert not green[:, tip + 1 :].any()
    assert all(red[60 + step, 126 - abs(step)] for step in range(-3, 4))

    untouched = np.ones_like(green)
    untouched[24:37, 36 : tip + 4] = untouched[54:67, 120:] = False
    assert (drawing == OLD[..., None])[untouched].all()


def test_the_head_of_an_arrow_is_at_its_end() -> None:
    drawing = drawn(f"{TRACK} --arrow-scale 10").astype(int)
    greenish = drawing[..., 1] - drawing[..., 0] > 100
    assert greenish[[28, 32], 66].all()
    assert not greenish[[28, 32], 44].any()


def test_tracks_from_pyramids_lie_over_the_first_level() -> None:
    whole = drawn(TRACK.replace("levels=2", "levels=1"))
    assert_identical(drawn(TRACK.replace("old=", "old0=").replace("new=", "new0=").replace("=2", "=1")), whole)


def test_a_drawing_appears_only_with_the_other_outputs() -> None:
    cleat.fails(f"{TRACK} --out dst=dst.npy --draw absent/y.png", "absent/y.png: cannot write")
    cleat.fails(f"{TRACK} --out dst=absent/dst.npy --draw y.png", "absent/dst.npy: cannot write")


@pytest.mark.parametrize(
    ("line", "mention"),
    [
        ("run hog_descriptor --in src=street.png --draw y.png", "hog_descriptor has nothing to draw"),
        (f"{DETECT} --draw y.jpg", "'y.jpg' must end in .png"),
        (f"{DETECT} --draw y.png --out count=./y.png", "a PNG holds u8 [H,W], but count is s32[1]"),
        (f"{DETECT} --draw y.png --arrow-scale 2", "hog_multi_detection draws no arrows"),
        (f"{TRACK} --out dst=y.npy --arrow-scale 2", "requires --draw"),
        (f"{TRACK} --draw y.png --arrow-scale 0", "expected a factor above 0"),
        (f"{TRACK} --draw y.png --arrow-scale nan", "expected a factor above 0"),
        (DETECT.replace("street.png", "empty.npy") + " --draw y.png", "y.png: 5x0 pixels"),
    ],
)
def test_refusal(line: str, mention: str) -> None:
    np.save("empty.npy", np.zeros((0, 5), np.uint8))
    cleat.fails(line, mention, small=True)
