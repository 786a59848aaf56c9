"""Published ONNX models, and exports of others, as a user would get them. The exports need PyTorch."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from onnx_models import MINILM_INPUTS, Array, Arrays

MINILM, KOKORO = "Xenova/all-MiniLM-L6-v2", "onnx-community/Kokoro-82M-v1.0-ONNX"


@dataclass(frozen=True)
class Published:
    write: Callable[[Path], object]
    inputs: Callable[[np.random.Generator], Arrays]
    tolerance: float = 1e-3
    compared: Callable[[list[Array]], list[Array]] = list
    """What of its outputs two runtimes can agree on."""
    pinned: tuple[str, ...] = ()
    """Values that rounding decides. For the comparison, both runtimes get the CPU provider's."""


def download(repository: str, name: str, path: Path) -> None:
    from huggingface_hub import hf_hub_download

    shutil.copyfile(hf_hub_download(repository, name), path)


def optimize_minilm(path: Path) -> None:
    from onnxruntime.transformers.optimizer import optimize_model

    download(MINILM, "onnx/model.onnx", path)
    optimize_model(str(path), "bert", num_heads=12, hidden_size=384, opt_level=0).save_model_to_file(str(path))


def export(module: Any, inputs: Arrays, open_axes: list[int], path: Path) -> None:  # noqa: ANN401
    """By tracing, as the hubs' files were made. The first input has the open axes."""
    import torch

    first = next(iter(inputs))
    torch.onnx.export(
        module.eval(),
        tuple(map(torch.from_numpy, inputs.values())),
        path,
        input_names=list(inputs),
        dynamic_axes={first: {axis: f"size{axis}" for axis in open_axes}},
        opset_version=17,
        dynamo=False,
    )


def export_transformer(
    name: str,
    kind: str,
    part: str,
    results: list[str],
    open_axes: list[int],
    inputs: Callable[[np.random.Generator], Arrays],
) -> Published:
    def write(path: Path) -> None:
        import torch
        import transformers

        arrays = inputs(np.random.default_rng(0))

        class Results(torch.nn.Module):  # type: ignore[misc, unused-ignore]
            def __init__(self) -> None:
                super().__init__()
                self.model = getattr(transformers, kind).from_pretrained(name).get_submodule(part)

            def forward(self, *tensors: torch.Tensor) -> list[torch.Tensor]:
                outputs = self.model(**dict(zip(arrays, tensors, strict=True)))
                return [outputs[result] for result in results]

        export(Results(), arrays, open_axes, path)

    return Published(write, inputs)


def export_ssdlite(path: Path) -> None:
    """With seeded weights, and with its decoding of boxes and their suppression."""
    import torch
    import torchvision

    torch.manual_seed(0)
    model = torchvision.models.detection.ssdlite320_mobilenet_v3_large(weights_backbone=None, num_classes=21)
    for module in model.modules():  # Without statistics, the values would fade and all scores be equal.
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = None
    model.head(list(model.backbone(torch.rand(8, 3, 320, 320) * 2 - 1).values()))
    export(model, pixels("images", 320, 320)(np.random.default_rng(0)), [], path)


def pixels(name: str, *size: int) -> Callable[[np.random.Generator], Arrays]:
    return lambda random: {name: random.random((1, 3, *size), np.float32)}


def sentence(random: np.random.Generator, length: int = 128) -> Arrays:
    ids = random.integers(1000, 30000, (1, length))
    return dict(zip(MINILM_INPUTS, (ids, np.ones_like(ids), np.zeros_like(ids)), strict=True))


def piper_phonemes(random: np.random.Generator) -> Arrays:
    """The first and last of its scales are those of its noise, in which no two runtimes would agree."""
    return {
        "input": random.integers(14, 60, (1, 60)),
        "input_lengths": np.array([60]),
        "scales": np.array([0, 1, 0], np.float32),
    }


def kokoro_phonemes(random: np.random.Generator) -> Arrays:
    style = 0.1 * random.standard_normal((1, 256), np.float32)
    return {"input_ids": random.integers(43, 70, (1, 24)), "style": style, "speed": np.ones(1, np.float32)}


def spectrogram(random: np.random.Generator) -> Arrays:
    return {"input_features": random.random((1, 80, 3000), np.float32)}


def transcript(random: np.random.Generator) -> Arrays:
    return {
        "input_ids": random.integers(50000, size=(1, 24)),
        "encoder_hidden_states": random.standard_normal((1, 1500, 384), np.float32),
    }


def detections(outputs: list[Array]) -> list[Array]:
    """Scores that differ only by rounding may come in either order."""
    boxes, scores, labels = outputs
    order = np.lexsort((boxes.sum(axis=1), labels))
    return [boxes[order], scores[order], labels[order]]


# Kokoro takes sines of thousands of radians, and then the phase of frequencies that are only rounding errors.
SOURCE = tuple(f"/decoder/decoder/generator/{node}_output_0" for node in ("m_source/l_sin_gen/Sin", "Where_1"))
DURATIONS = "/encoder/Round_output_0"
HIDDEN = ["last_hidden_state"]
PIPER = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
MODELS = {
    "minilm": Published(partial(download, MINILM, "onnx/model.onnx"), sentence),
    # A rounding that falls the other way changes all after it. The CPU provider differs from itself by half this limit
    # when its optimizer is turned off.
    "minilm-quantized": Published(partial(download, MINILM, "onnx/model_quantized.onnx"), sentence, 0.07),
    "minilm-optimized": Published(optimize_minilm, sentence),
    "piper": Published(partial(download, *PIPER), piper_phonemes),
    "kokoro": Published(partial(download, KOKORO, "onnx/model.onnx"), kokoro_phonemes, pinned=SOURCE),
    "kokoro-quantized": Published(
        partial(download, KOKORO, "onnx/model_quantized.onnx"), kokoro_phonemes, 0.1, pinned=(*SOURCE, DURATIONS)
    ),
    "detr": export_transformer(
        "facebook/detr-resnet-50",
        "DetrForObjectDetection",
        "",
        ["logits", "pred_boxes"],
        [0, 2, 3],
        pixels("pixel_values", 480, 640),
    ),
    "dinov2": export_transformer(
        "facebook/dinov2-small", "AutoModel", "", HIDDEN, [0, 2, 3], pixels("pixel_values", 224, 280)
    ),
    "whisper-encoder": export_transformer("openai/whisper-tiny", "AutoModel", "encoder", HIDDEN, [0], spectrogram),
    "whisper-decoder": export_transformer("openai/whisper-tiny", "AutoModel", "decoder", HIDDEN, [1], transcript),
    "ssdlite": Published(export_ssdlite, pixels("images", 320, 320), compared=detections),
}
