"""Writes PNG files chunk by chunk, so that a test can make any kind, and any damage."""

import struct
import zlib
from pathlib import Path

import numpy as np

GREY, RGB, PALETTE, GREY_ALPHA, RGB_ALPHA = 0, 2, 3, 4, 6


def png(width: int, height: int, rows: bytes, kind: int = RGB, depth: int = 8, extra: tuple[bytes, ...] = ()) -> bytes:
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (header, *extra, b"IDAT" + zlib.compress(rows), b"IEND")
    )


def png_of(samples: np.ndarray, kind: int, *extra: bytes) -> bytes:
    """`samples` are bytes, or big-endian words."""
    height, width = samples.shape[:2]
    return png(width, height, b"".join(b"\0" + row.tobytes() for row in samples), kind, 8 * samples.itemsize, extra)


def write_picture(name: str, rgb: np.ndarray) -> None:
    Path(name).write_bytes(png_of(rgb.astype(np.uint8), RGB))


def exif(orientation: int, order: str = ">") -> bytes:
    """One directory with the one entry, in `struct`'s byte order."""
    return (b"MM" if order == ">" else b"II") + struct.pack(f"{order}HIHHHIHHI", 42, 8, 1, 274, 3, 1, orientation, 0, 0)
