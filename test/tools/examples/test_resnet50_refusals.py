"""How the ResNet-50 example answers damaged checkpoints, settings and pictures."""

import json
import os
import struct
from pathlib import Path

import numpy as np
import pytest

from model_folder import PREPROCESSOR, framed, safetensors, write_model
from pictures import png
from programs import resnet50

STEM = "resnet.embedder.embedder.convolution.weight"
STEM_SHAPE = (64, 3, 7, 7)
STEM_BYTES = 4 * 64 * 3 * 7 * 7


def stem(**changes: object) -> bytes:
    entry = {"dtype": "F32", "shape": STEM_SHAPE, "data_offsets": [0, STEM_BYTES]}
    return framed({STEM: entry | changes}, bytes(STEM_BYTES))


CHECKPOINTS = {
    "empty": (b"", "cut short"),
    "text": (b"<html>Not found</html>", "not a safetensors file"),
    "huge header": (struct.pack("<Q", 2**64 - 1), "not a safetensors file"),
    "cut header": (stem()[:40], "cut short"),
    "cut data": (stem()[:-1], f"the file has {STEM_BYTES - 1} bytes of data"),
    "not JSON": (struct.pack("<Q", 3) + b"{{{", "damaged safetensors header"),
    "deep JSON": (struct.pack("<Q", 200_000) + b"[" * 100_000 + b"]" * 100_000, "damaged safetensors header"),
    "deepest JSON": (struct.pack("<Q", 1 << 20) + b"[" * (1 << 20), "damaged safetensors header"),
    "too deep JSON": (struct.pack("<Q", 16 << 20) + b"[" * (16 << 20), "not a safetensors file"),
    "not an object": (framed([1, 2]), "damaged safetensors header"),
    "no offsets": (framed({STEM: {"dtype": "F32", "shape": []}}), "data_offsets"),
    "one offset": (stem(data_offsets=[0]), "damaged safetensors header"),
    "reversed offsets": (stem(data_offsets=[8, 4]), "lies at bytes 8 to 4"),
    "negative offset": (stem(data_offsets=[-4, STEM_BYTES - 4]), "lies at bytes"),
    "huge offset": (stem(data_offsets=[0, 2**63]), f"lies at bytes 0 to {2**63}"),
    "too few bytes": (stem(data_offsets=[0, 4]), f"has 4 bytes; its shape needs {STEM_BYTES}"),
    "huge shape": (stem(shape=[2**40, 2**40]), "expected [64,3,7,7]"),
    "integers": (stem(dtype="I32"), "is I32; expected F32 or F16"),
    "NaN": (safetensors({STEM: np.full(STEM_SHAPE, np.nan, np.float32)}), f"'{STEM}' holds NaN"),
    "another model": (safetensors({"wte.weight": np.zeros(2, np.float32)}), f"has no tensor '{STEM}'"),
}


@pytest.mark.parametrize("kind", CHECKPOINTS)
def test_checkpoint(kind: str) -> None:
    contents, mention = CHECKPOINTS[kind]
    write_model(Path("model"), contents)
    resnet50.fails("a.png --model model", "model/model.safetensors: ", mention, small=True)


@pytest.mark.parametrize(
    ("name", "contents", "mention"),
    [
        ("config.json", "{", "parse error"),
        ("config.json", '{"id2label": {"0": "only"}}', "'1'"),
        ("preprocessor_config.json", "{}", "size"),
        ("preprocessor_config.json", json.dumps(PREPROCESSOR | {"size": 10**6}), "a size from 1 to 383"),
        ("preprocessor_config.json", json.dumps(PREPROCESSOR | {"size": 2**32 + 48}), "a size from 1 to 383"),
        ("preprocessor_config.json", json.dumps(PREPROCESSOR | {"crop_pct": 0}), "crop_pct"),
        ("preprocessor_config.json", json.dumps(PREPROCESSOR | {"image_std": [1, 0, 1]}), "image_std"),
        ("preprocessor_config.json", json.dumps(PREPROCESSOR | {"resample": 0}), "bicubic"),
    ],
)
def test_settings(name: str, contents: str, mention: str) -> None:
    write_model(Path("model"), b"")
    Path("model", name).write_text(contents)
    resnet50.fails("a.png --model model", f"model/{name}: ", mention, small=True)


def test_absurd_settings() -> None:
    write_model(Path("model"), b"")
    os.truncate("model/config.json", 2 << 30)
    resnet50.fails("a.png --model model", "model/config.json: ", "at most", small=True)


@pytest.mark.parametrize(
    ("contents", "mention"),
    [
        (b"no picture", "not a JPEG"),
        (b"P6 10 10 255\n123", "cut short"),
        (b"\xff\xd8\xff", "damaged picture"),
        (png(16000, 16000, b""), "16000x16000 pixels"),
        (png(10, 10, bytes(310))[:-20], "damaged picture"),
        (png(10, 10, bytes(100)), "damaged picture"),
    ],
    ids=["text", "cut PPM", "cut JPEG", "huge", "cut PNG", "too few rows"],
)
def test_picture(contents: bytes, mention: str) -> None:
    Path("a.png").write_bytes(contents)
    resnet50.fails("a.png --save-logits logits.npy", "a.png: ", mention, small=True)


@pytest.mark.parametrize(
    ("line", "mention"),
    [
        ("", "PICTURE is required"),
        ("absent.jpg", "absent.jpg: No such file"),
        ("a.png --model absent", "absent/preprocessor_config.json: No such file"),
        ("a.png --threads 0", "--threads"),
        ("a.png --treads 2", "did you mean '--threads'?"),
    ],
)
def test_usage(line: str, mention: str) -> None:
    resnet50.fails(line, mention, small=True)
