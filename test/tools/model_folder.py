"""Writes folders in the format of microsoft/resnet-50."""

import json
import struct
from pathlib import Path

import numpy as np

PREPROCESSOR = {"size": 48, "crop_pct": 0.75, "image_mean": [0.4, 0.5, 0.6], "image_std": [0.2, 0.25, 0.5]}


def framed(header: object, data: bytes = b"") -> bytes:
    """A safetensors file with any header."""
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def safetensors(tensors: dict[str, np.ndarray]) -> bytes:
    header: dict[str, object] = {"__metadata__": {"format": "pt"}}
    end = 0
    for name, tensor in tensors.items():
        begin, end = end, end + tensor.nbytes
        header[name] = {"dtype": f"F{8 * tensor.itemsize}", "shape": tensor.shape, "data_offsets": [begin, end]}
    return framed(header, b"".join(tensor.tobytes() for tensor in tensors.values()))


def write_model(folder: Path, checkpoint: bytes) -> None:
    folder.mkdir()
    (folder / "preprocessor_config.json").write_text(json.dumps(PREPROCESSOR))
    (folder / "config.json").write_text(json.dumps({"id2label": {i: f"thing {i}" for i in range(1000)}}))
    (folder / "model.safetensors").write_bytes(checkpoint)
