"""Pictures are turned upright by their EXIF data, as in OpenCV's imread."""

import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest

from pictures import GREY, RGB, exif, png_of
from programs import assert_identical, cleat
from samples import read_grey

COLOURED = np.random.default_rng(0).integers(0, 256, (19, 30, 3), np.uint8)
LEVELS = COLOURED[..., 0]


def segment(code: int, data: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, code, len(data) + 2) + data


def jpeg(data: bytes, before: bytes = b"") -> bytes:
    return b"\xff\xd8" + before + segment(0xE1, b"Exif\0\0" + data) + cv2.imencode(".jpg", LEVELS)[1].tobytes()[2:]


def read(contents: bytes) -> np.ndarray:
    Path("picture").write_bytes(contents)
    cleat("run copy --in src=picture --out dst=dst.npy")
    return np.load("dst.npy")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_each_orientation(orientation: int) -> None:
    data = exif(orientation, "<>"[orientation % 2])
    assert_identical(read(png_of(COLOURED, RGB, b"eXIf" + data)), read_grey(Path("picture")))
    # The standard lets two inverse DCTs differ by a level.
    np.testing.assert_allclose(read(jpeg(data)).astype(int), read_grey(Path("picture")), rtol=0, atol=1)
    assert np.load("dst.npy").shape == (LEVELS.shape if orientation < 5 else LEVELS.T.shape)


def test_it_may_follow_other_data() -> None:
    others = segment(0xFE, b"a comment") + segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0")
    assert_identical(read(jpeg(exif(6), others)), np.rot90(read(jpeg(exif(1))), -1))

    plain, chunk = png_of(LEVELS, GREY), b"eXIf" + exif(6)
    late = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    assert_identical(read(plain[:-12] + late + plain[-12:]), np.rot90(LEVELS, -1))


DAMAGED = {
    "empty": b"",
    "cut": exif(6)[:15],
    "of no byte order": b"XX" + exif(6)[2:],
    "0": exif(0),
    "9": exif(9),
    "with its directory outside": exif(6)[:4] + b"\xff\xff\xff\xf0" + exif(6)[8:],
    "with too many values": exif(6)[:14] + b"\x7f\xff\xff\xff" + exif(6)[18:],
    "in a loop": b"MM" + struct.pack(">HIHHHIII", 42, 8, 1, 0x8769, 4, 1, 8, 8),
    "of the thumbnail alone": b"MM" + struct.pack(">HIHI", 42, 8, 0, 14) + exif(6)[8:],
}


@pytest.mark.parametrize("kind", DAMAGED)
def test_damaged_data_leaves_the_picture_as_stored(kind: str) -> None:
    assert_identical(read(png_of(LEVELS, GREY, b"eXIf" + DAMAGED[kind])), LEVELS)
    assert read(jpeg(DAMAGED[kind])).shape == LEVELS.shape


def test_a_chunk_that_fails_its_checksum_is_ignored() -> None:
    assert_identical(read(png_of(LEVELS, GREY, b"eXIf" + exif(1)).replace(exif(1), exif(6))), LEVELS)
