"""Writes the seeds and findings of every fuzz target: `corpus.py FOLDER` fills FOLDER/TARGET/.

A sample's name starts with its verdict, `accepted` or `refused`.
"""

import json
import shutil
import struct
import sys
import zlib
from pathlib import Path

HERE = Path(__file__).parent
Samples = dict[str, bytes]


def npy(descr: str, shape: tuple[int, ...], data: bytes, version: int = 1, fortran: bool = False) -> bytes:
    header = repr({"descr": descr, "fortran_order": fortran, "shape": shape}).encode() + b"\n"
    return b"\x93NUMPY" + struct.pack("<BBH" if version == 1 else "<BBI", version, 0, len(header)) + header + data


def safetensors(dtype: str, size: int) -> bytes:
    tensor = {"dtype": dtype, "shape": [2, 3], "data_offsets": [0, size]}
    header = json.dumps({"__metadata__": {"format": "pt"}, "w": tensor}).encode()
    return struct.pack("<Q", len(header)) + header + bytes(range(size))


def png(*chunks: bytes) -> bytes:
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def calls() -> Samples:
    samples = {}
    for number, line in enumerate((HERE / "calls.txt").read_text().splitlines(), 1):
        if line and not line.startswith("#"):
            verdict, call = line.split(" ", 1)
            samples[f"{verdict} line {number}"] = call.encode()
    return samples


def options(**values: str) -> Samples:
    return {f"accepted {name}": f"{name}\n{value}".encode() for name, value in values.items()}


JPEG = b"\xff\xd8\xff\xe1\0\4\xff\xd9\xff\xda\0\3\1scan\xff\0\xff\xd0more\xff\xff\xd9"
TUNING = (HERE.parent / "helpers/select/tuning_v1.json").read_bytes()
ENTRY = b"cleat-program 1\n" + bytes.fromhex("431f06ef4ce4b2b0874e1586bb4a1592") + b"binary"

CORPUS: dict[str, Samples] = {
    "cache_entry": {"accepted entry": ENTRY, "refused cut": ENTRY[:-1], "refused empty": b""},
    "call": calls(),
    "netpbm": {
        "accepted grey": b"P5 # a comment\n2 2\n255\n\n #\xff",
        "accepted 16 bits": b"P6\n1 1\n65535\n\1\2\3\4\5\6",
        "accepted plain grey": b"P2 2 1 15 0 15",
        "accepted plain colour": b"P3 1 1 1000 0 500 # a comment\n1000",
        "refused cut": b"P5 2 2 255\n\0",
    },
    "npy": {
        "accepted floats": npy("<f4", (2, 3), struct.pack("<6f", *range(6))),
        "accepted doubles": npy(">f8", (2, 1, 2), struct.pack(">4d", 0.1, -1e300, 65520, 2**63), 2, fortran=True),
        "accepted scalar": npy("<f2", (), b"\0\x7c", 3),
        "accepted empty": npy("<i8", (2147483647, 0, 2147483647), b""),
        "accepted booleans": npy("|b1", (2,), b"\0\1"),
        "refused cut": npy("<i2", (2,), b"\0"),
    },
    "option": options(
        activation="clip,-1,6.5",
        activations="sigmoid,tanh,relu",
        axis="-1",
        border="replicate",
        epsilon="1e-5",
        keepdims="true",
        kind="max",
        pads="1,2,-3,4",
        scales="0.5,inf",
        value="-0.25",
    )
    | {"refused past 64 bits": b"axis\n9223372036854775808", "refused open list": b"pads\n1,"},
    "picture_damage": {
        "accepted PNG": png(b"IHDR" + bytes(13), b"tEXta\0b", b"IDATdata", b"IEND"),
        "accepted JPEG": JPEG,
        "refused PNG with no end": png(b"IHDR" + bytes(13)),
        "refused cut JPEG": JPEG[:-1],
    },
    "planner": {
        "accepted arena": b"-1  100 0 1 16  37 1 2 4  64 2 3 64  0 0 3 1  100 3 3 256",
        "accepted blobs": b"128  100 0 1 16  90 1 2 16  20 0 2 8",
        "refused overflow": b"-1  -1 0 1 16  -1 1 2 16  0 2 1 3",
    },
    "safetensors": {
        "accepted F32": safetensors("F32", 24),
        "accepted F16": safetensors("F16", 12),
        "refused short": safetensors("F32", 12),
    },
    "tuning": {"accepted version 1": TUNING, "refused cut": TUNING[:200]},
}

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    shutil.rmtree(folder, ignore_errors=True)
    for target, samples in CORPUS.items():
        (folder / target).mkdir(parents=True)
        for name, contents in samples.items():
            (folder / target / name).write_bytes(contents)
