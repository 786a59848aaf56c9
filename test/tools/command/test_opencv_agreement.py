"""The vision operators beside OpenCV 4, on real pictures. `pytest -s` shows how near they come."""

import cv2
import numpy as np
import pytest

from programs import assert_identical, cleat
from samples import read_grey, read_unchanged, sample, street_frame, to_grey

DESCRIPTOR_TOLERANCE = 1e-4
# A score is a weighted sum of 3780 descriptor values.
SCORE_TOLERANCE = 1e-3
TRACK_TOLERANCE = 0.05
# Below the usual 0, so that a frame has many hits to compare.
THRESHOLD = -1.5
FRAMES = [0, 300, 600]

Hits = dict[tuple[int, ...], float]

cv2.ocl.setUseOpenCL(False)


@pytest.mark.parametrize("name", ["rubberwhale1.png", "box.png"])
def test_a_pyramid_is_pyr_down(name: str) -> None:
    outputs = " ".join(f"--out dst{level}={level}.png" for level in range(10))
    cleat(f"run gaussian_pyramid levels=10 --in 'src={sample(name)}' {outputs}")
    expected = read_grey(sample(name))
    for level in range(10):
        assert_identical(read_unchanged(f"{level}.png"), expected)
        expected = cv2.pyrDown(expected)


@pytest.mark.parametrize(
    ("name", "gamma", "signed"),
    [
        ("basketball1.png", True, False),
        ("graf1.png", True, False),
        ("box.png", True, False),
        ("box.png", False, True),
    ],
)
def test_descriptors(name: str, gamma: bool, signed: bool) -> None:
    cleat(f"run hog_descriptor gamma={gamma:d} signed_phase={signed:d} --in 'src={sample(name)}' --out dst=dst.npy")
    picture = read_grey(sample(name))
    rows, columns = (side // 8 - 1 for side in picture.shape)
    window = (8 * columns + 8, 8 * rows + 8)  # One that holds every block.
    hog = cv2.HOGDescriptor(window, (16, 16), (8, 8), (8, 8), 9, 1, -1, 0, 0.2, gamma, 64, signed)
    expected = hog.compute(picture).reshape(columns, rows, 36).swapaxes(0, 1)

    actual = np.load("dst.npy")
    np.testing.assert_allclose(actual, expected, rtol=0, atol=DESCRIPTOR_TOLERANCE)
    print(f"{name}: {actual.size} values within {abs(actual - expected).max():.1e}")


@pytest.fixture
def people() -> cv2.HOGDescriptor:
    model = cv2.HOGDescriptor_getDefaultPeopleDetector()
    np.save("people.npy", model.reshape(-1, 1))
    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(model)
    return hog


def detect(call: str) -> Hits:
    cleat(f"run {call} threshold={THRESHOLD} capacity=4096 --out detections=detections.npy --out count=count.npy")
    [count] = np.load("count.npy")
    hits = {tuple(row[:4].tolist()): row[5] for row in np.load("detections.npy")[:count]}
    assert len(hits) == count
    return hits


def assert_same_hits(actual: Hits, boxes: np.ndarray, scores: np.ndarray) -> None:
    expected = dict(zip(map(tuple, boxes.tolist()), scores.ravel(), strict=True))
    assert expected
    # A box that one side lacks scored below the threshold there, so the other's score must be next to it.
    error = max(abs(actual.get(box, THRESHOLD) - expected.get(box, THRESHOLD)) for box in actual | expected)
    unshared = actual.keys() ^ expected.keys()
    assert error <= SCORE_TOLERANCE, unshared
    print(f"{len(expected)} hits, {len(unshared)} unshared, scores within {error:.1e}")


@pytest.mark.parametrize("index", FRAMES)
def test_people_at_one_scale(people: cv2.HOGDescriptor, index: int) -> None:
    frame = cv2.resize(street_frame(index), None, fx=1.25, fy=1.25)  # Most people there are smaller than the window.
    cv2.imwrite("frame.png", frame)
    corners, scores = people.detect(to_grey(frame), THRESHOLD, (8, 8), (0, 0))
    boxes = np.hstack([corners, np.tile(people.winSize, (len(corners), 1))])

    assert_same_hits(detect("hog_multi_detection levels=1 --in src=frame.png --in model0=people.npy"), boxes, scores)
    cleat("run hog_descriptor --in src=frame.png --out dst=blocks.npy")
    assert_same_hits(detect("hog_detector --in descriptor=blocks.npy --in model=people.npy"), boxes, scores)


@pytest.mark.parametrize("index", FRAMES)
def test_people_over_the_pyramid(people: cv2.HOGDescriptor, index: int) -> None:
    frame = street_frame(index)
    cv2.imwrite("frame.png", frame)
    ungrouped = 0
    boxes, scores = people.detectMultiScale(to_grey(frame), THRESHOLD, (8, 8), (0, 0), 1.05, ungrouped)
    assert len(set(boxes[:, 2])) > 5, "the hits should come from many levels"
    assert_same_hits(detect("hog_multi_detection --in src=frame.png --in model0=people.npy"), boxes, scores)


@pytest.mark.parametrize("scene", ["rubberwhale", "basketball"])
def test_tracks(scene: str) -> None:
    old, new = sample(f"{scene}1.png"), sample(f"{scene}2.png")
    corners = cv2.goodFeaturesToTrack(read_grey(old), 5000, 0.001, 3).reshape(-1, 2)
    assert len(corners) > 1000
    np.save("corners.npy", corners)
    cleat(f"run optical_flow --in 'old={old}' --in 'new={new}' --in points=corners.npy --out dst=d --out status=s")
    expected, status, _ = cv2.calcOpticalFlowPyrLK(read_grey(old), read_grey(new), corners, None)

    tracked = status.ravel() == 1
    distances = np.linalg.norm(np.load("d") - expected, axis=1)
    agrees = (np.load("s") == 1) & (distances <= TRACK_TOLERANCE)
    assert agrees[tracked].mean() >= 0.98
    print(f"{scene}: {agrees[tracked].sum()} of {tracked.sum()} agree; median distance {np.median(distances):.1e}")
