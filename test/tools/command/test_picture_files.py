"""The pictures that the `cleat` command reads and writes."""

import os
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest

from pictures import GREY, GREY_ALPHA, PALETTE, RGB, RGB_ALPHA, png, png_of
from programs import assert_identical, cleat
from samples import read_grey, read_unchanged, sample, to_grey

RANDOM = np.random.default_rng(0)
HEIGHT, WIDTH = 37, 53
COLOURS = RANDOM.integers(0, 256, (256, 3), np.uint8)
LEVELS = RANDOM.integers(0, 256, (HEIGHT, WIDTH), np.uint8)
LEVELS[0, :3] = list(b"\n #")  # In a PGM, these follow the header and look like more of it.
ALPHA = RANDOM.integers(0, 256, (HEIGHT, WIDTH), np.uint8)
COLOURED = COLOURS[LEVELS]
GREYED = to_grey(COLOURED[..., ::-1])


def widened(samples: np.ndarray) -> np.ndarray:
    """16 bits, whose low byte is not a copy of the high one."""
    return (samples.astype(np.uint16) * 256 + 255 - samples).astype(">u2")


def netpbm(kind: int, white: int, samples: np.ndarray) -> bytes:
    data = " ".join(map(str, samples.ravel())).encode() if kind < 4 else samples.tobytes()
    return f"P{kind}\n{WIDTH} {HEIGHT}\n{white}\n".encode() + data


def jpeg(*settings: int) -> bytes:
    return cv2.imencode(".jpg", LEVELS, settings)[1].tobytes()


def read(contents: bytes, name: str = "picture") -> np.ndarray:
    Path(name).write_bytes(contents)
    cleat(f"run copy --in 'src={name}' --out dst=dst.npy")
    return np.load("dst.npy")


CLEAN = {
    "grey PNG": (png_of(LEVELS, GREY), LEVELS),
    "16-bit grey PNG": (png_of(widened(LEVELS), GREY), LEVELS),
    "grey PNG with alpha": (png_of(np.dstack([LEVELS, ALPHA]), GREY_ALPHA), LEVELS),
    "grey PNG with a transparent level": (png_of(LEVELS, GREY, b"tRNS\0\x0a"), LEVELS),
    "1-bit PNG": (png(3, 1, b"\0\xa0", GREY, 1), np.uint8([[255, 0, 255]])),
    "colour PNG": (png_of(COLOURED, RGB), GREYED),
    "16-bit colour PNG": (png_of(widened(COLOURED), RGB), GREYED),
    "colour PNG with alpha": (png_of(np.dstack([COLOURED, ALPHA]), RGB_ALPHA), GREYED),
    "16-bit colour PNG with alpha": (png_of(widened(np.dstack([COLOURED, ALPHA])), RGB_ALPHA), GREYED),
    "palette PNG": (png_of(LEVELS, PALETTE, b"PLTE" + COLOURS.tobytes()), GREYED),
    "palette PNG with alpha": (png_of(LEVELS, PALETTE, b"PLTE" + COLOURS.tobytes(), b"tRNS" + bytes(99)), GREYED),
    "PNG with a damaged comment": (png_of(LEVELS, GREY, b"tEXta\0good").replace(b"good", b"evil"), LEVELS),
    "PGM": (netpbm(5, 255, LEVELS), LEVELS),
    "PGM with comments": (b"P5# a\n\n#b 1\r53\t37 # c\n 255# d\n" + LEVELS.tobytes(), LEVELS),
    "4-bit PGM": (netpbm(5, 15, LEVELS // 16), LEVELS // 16 * 17),
    "10-bit PGM": (netpbm(5, 1023, np.rint(LEVELS * (1023 / 255)).astype(">u2")), LEVELS),
    "16-bit PGM": (netpbm(5, 65535, widened(LEVELS)), LEVELS),
    "plain PGM": (netpbm(2, 255, LEVELS), LEVELS),
    "PPM": (netpbm(6, 255, COLOURED), GREYED),
    "16-bit PPM": (netpbm(6, 65535, widened(COLOURED)), GREYED),
    "plain PPM": (netpbm(3, 255, COLOURED), GREYED),
    "widest": (png(65535, 1, bytes(65536), GREY), np.zeros((1, 65535), np.uint8)),
}


@pytest.mark.parametrize("kind", CLEAN)
def test_picture(kind: str) -> None:
    contents, expected = CLEAN[kind]
    assert_identical(read(contents), expected)


def test_a_photo_becomes_grey_as_in_opencv() -> None:
    assert_identical(read(sample("graf1.png").read_bytes()), read_grey(sample("graf1.png")))


JPEGS = {
    "baseline": jpeg(),
    "progressive": jpeg(cv2.IMWRITE_JPEG_PROGRESSIVE, 1),
    "with restarts": jpeg(cv2.IMWRITE_JPEG_RST_INTERVAL, 2),
    "with a trailer": jpeg() + b"\xff\xe1 a phone's video",
    "with an end marker in its metadata": b"\xff\xd8\xff\xe1\0\4\xff\xd9" + jpeg()[2:],
    "flat": cv2.imencode(".jpg", np.full((800, 800), 128, np.uint8), [cv2.IMWRITE_JPEG_OPTIMIZE, 1])[1].tobytes(),
}


@pytest.mark.parametrize("kind", JPEGS)
def test_jpeg(kind: str) -> None:
    # The standard lets two inverse DCTs differ by a level.
    np.testing.assert_allclose(read(JPEGS[kind]).astype(int), read_grey(Path("picture")), rtol=0, atol=1)


@pytest.mark.parametrize("name", ["x.npy", "x.jpg", "a b=c;$d é.PNG", os.fsdecode(b"\xff")])
def test_the_contents_tell_the_format(name: str) -> None:
    assert_identical(read(png_of(LEVELS, GREY), name), LEVELS)
    assert_identical(read(Path("dst.npy").read_bytes(), name), LEVELS)


def test_a_picture_may_be_converted() -> None:
    Path("a.pgm").write_bytes(netpbm(5, 255, LEVELS))
    cleat("run unary kind=neg --in src=a.pgm --type src=f32 --out dst=y.npy")
    assert_identical(np.load("y.npy"), -np.float32(LEVELS))


def flipped(contents: bytes, index: int) -> bytes:
    return contents[:index] + bytes([contents[index] ^ 1]) + contents[index + 1 :]


def resized_jpeg(side: int) -> bytes:
    return jpeg().replace(struct.pack(">HH", HEIGHT, WIDTH), struct.pack(">HH", side, side), 1)


DAMAGED = {
    "another format": (b"GIF89a", "nor a PNG, JPEG, PGM or PPM"),
    "PNG signature alone": (b"\x89PNG", "damaged picture"),
    "cut PNG": (png_of(LEVELS, GREY)[:-1], "cut short"),
    "PNG with a flipped bit": (flipped(png_of(LEVELS, GREY), 500), "checksum"),
    "PNG with too few rows": (png(10, 10, bytes(100)), "damaged picture"),
    "PNG with no pixels": (png(0, 10, b""), "damaged picture"),
    "PNG of absent megapixels": (png(16384, 8192, b""), "damaged picture"),
    "PNG with too many pixels": (png(16384, 8193, b""), "16384x8193 pixels"),
    "too wide a PNG": (png(65536, 1, bytes(65537), GREY), "1 to 65535 on a side"),
    "absurd PNG": (png(2**31 - 1, 2**31 - 1, b""), "absurd"),
    "cut JPEG": (jpeg()[:-300], "cut short"),
    "cut JPEG with an end marker in its metadata": (JPEGS["with an end marker in its metadata"][:-300], "cut short"),
    "cut progressive JPEG": (JPEGS["progressive"][:-300], "cut short"),
    "JPEG with no scan": (jpeg().split(b"\xff\xda")[0] + b"\xff\xd9", "too little data"),
    "JPEG of absent megapixels": (resized_jpeg(11000), "too little data"),
    "JPEG with too many pixels": (resized_jpeg(20000), "20000x20000 pixels"),
    "cut PGM": (netpbm(5, 255, LEVELS)[:-1], "cut short"),
    "cut 16-bit PGM": (netpbm(5, 65535, widened(LEVELS))[:-1], "cut short"),
    "cut plain PGM": (netpbm(2, 255, LEVELS)[:-4], "cut short"),
    "cut PGM header": (b"P5 3 # and", "expected a height"),
    "PGM of absent megapixels": (b"P5 16384 8192 255\n", "cut short"),
    "PGM with no pixels": (b"P5 0 3 255\n", "0x3 pixels"),
    "absurd PGM": (b"P5 4294967295 4294967295 255\n", "4294967295x4294967295 pixels"),
    "overflowing PGM": (b"P5 4294967297 1 255\n1", "expected a width"),
    "negative PGM": (b"P5 -1 1 255\n1", "expected a width"),
    "PGM with no white": (b"P5 1 1 0\n\0", "a maximum value of 0"),
    "17-bit PGM": (b"P5 1 1 65536\n\0\0\0", "a maximum value of 65536"),
    "PGM whiter than white": (b"P5 1 1 15\n\x10", "a sample of 16"),
    "PGM with a run-on header": (b"P5 1 1 255xy", "expected a space"),
}


@pytest.mark.parametrize("kind", DAMAGED)
def test_damaged_picture(kind: str) -> None:
    contents, mention = DAMAGED[kind]
    Path("bad").write_bytes(contents)
    cleat.fails("run copy --in src=bad --out dst=y.png", "bad: ", mention, small=True)


def test_an_absurd_file() -> None:
    Path("bad").write_bytes(png_of(LEVELS, GREY))
    os.truncate("bad", 2**29 + 1)
    cleat.fails("run copy --in src=bad --out dst=y.png", "bad: ", f"at most {2**29}", small=True)


@pytest.mark.parametrize("name", ["y.png", "Y.PNG"])
def test_a_png_output(name: str) -> None:
    np.save("x.npy", np.asfortranarray(LEVELS))
    cleat(f"run copy --in src=x.npy --out dst={name}")
    assert Path(name).read_bytes().startswith(b"\x89PNG")
    assert_identical(read_unchanged(name), LEVELS)


@pytest.mark.parametrize(
    ("line", "mention"),
    [
        ("shape=2,3 --out dst=y.png", "y.png: a PNG holds u8 [H,W], but dst is f32[2,3]"),
        ("shape=2,3,3 --type dst=u8 --out dst=y.png", "dst is u8[2,3,3]"),
        ("shape=0,3 --type dst=u8 --out dst=y.png", "y.png: 3x0 pixels"),
        ("shape=1,65536 --type dst=u8 --out dst=y.png", "y.png: 65536x1 pixels"),
        ("shape=2,3 --type dst=u8 --out dst=y.jpg", "y.jpg: pictures are written only as PNG"),
    ],
)
def test_an_output_that_is_no_picture_is_refused_before_a_device_is_sought(line: str, mention: str) -> None:
    cleat.fails(f"run fill {line} --device 'no such'", mention, small=True)
