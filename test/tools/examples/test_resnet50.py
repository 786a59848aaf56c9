"""The ResNet-50 example's results."""

import re
from pathlib import Path

import numpy as np
import pytest

from model_folder import PREPROCESSOR, safetensors, write_model
from pictures import RGB, exif, png_of, write_picture
from programs import resnet50
from reference import convolve, windows


class ReferenceNetwork:
    """ResNet-50 in double precision with batch norm unfolded. It makes up each tensor when first asked for it."""

    def __init__(self) -> None:
        self.tensors: dict[str, np.ndarray] = {}
        self.random = np.random.default_rng(1)

    def tensor(self, name: str, low: float, high: float, *shape: int) -> np.ndarray:
        stored_as = np.float16 if name.endswith("bias") else np.float32
        self.tensors[name] = self.random.uniform(low, high, shape).astype(stored_as)
        return self.tensors[name].astype(np.float64)

    def layer(self, name: str, x: np.ndarray, channels: int, size: int, stride: int = 1) -> np.ndarray:
        bound = np.sqrt(3 / x.shape[1]) / size
        weights = self.tensor(f"{name}.convolution.weight", -bound, bound, channels, x.shape[1], size, size)
        ranges = {"weight": (0.5, 1.5), "bias": (-0.2, 0.2), "running_mean": (-0.2, 0.2), "running_var": (0.5, 2)}
        gamma, beta, mean, variance = (
            self.tensor(f"{name}.normalization.{part}", *ranges[part], channels)[:, None, None] for part in ranges
        )
        return gamma * (convolve(x, weights, stride) - mean) / np.sqrt(variance + 1e-5) + beta

    def __call__(self, x: np.ndarray) -> np.ndarray:
        x = self.layer("resnet.embedder.embedder", x, 64, 7, 2).clip(0)
        x = windows(x, 3, 2, -np.inf).max((4, 5))
        for stage, (depth, width) in enumerate([(3, 64), (4, 128), (6, 256), (3, 512)]):
            for index in range(depth):
                name = f"resnet.encoder.stages.{stage}.layers.{index}"
                stride = 2 if stage > 0 and index == 0 else 1
                shortcut = self.layer(f"{name}.shortcut", x, 4 * width, 1, stride) if index == 0 else x
                x = self.layer(f"{name}.layer.0", x, width, 1).clip(0)
                x = self.layer(f"{name}.layer.1", x, width, 3, stride).clip(0)
                x = (self.layer(f"{name}.layer.2", x, 4 * width, 1) + shortcut).clip(0)
        weights = self.tensor("classifier.1.weight", -0.02, 0.02, 1000, 2048)
        return x.mean((2, 3)) @ weights.T + self.tensor("classifier.1.bias", -1, 1, 1000)


def noise(height: int, width: int) -> np.ndarray:
    return np.random.default_rng(width).integers(0, 256, (height, width, 3))


def normalized(rgb: np.ndarray) -> np.ndarray:
    return ((rgb / 255 - PREPROCESSOR["image_mean"]) / PREPROCESSOR["image_std"]).transpose(2, 0, 1)


def test_a_checkpoint_agrees_with_numpy() -> None:
    # The shorter side becomes 48 / 0.75 = 64. The first picture needs no resizing, and the second is halved. A cubic
    # keeps a ramp as it is, so its pixel (y, x) becomes what lay at (2y + 0.5, 2x + 0.5).
    unscaled = noise(64, 81)
    y, x = np.mgrid[:128, :128]
    # As a camera that is held on its side stores it.
    Path("a.png").write_bytes(png_of(np.rot90(unscaled).astype(np.uint8), RGB, b"eXIf" + exif(6)))
    write_picture("b.png", np.dstack([2 * x, 2 * y, x + y]))
    y, x = 2 * np.mgrid[8:56, 8:56] + 0.5
    pictures = np.stack([normalized(unscaled[8:56, 16:64]), normalized(np.dstack([2 * x, 2 * y, x + y]))])

    network = ReferenceNetwork()
    expected = network(pictures)
    write_model(Path("model"), safetensors(network.tensors))

    report = resnet50("a.png b.png --model model --requests 4 --save-input input.npy --save-logits logits.npy")
    np.testing.assert_allclose(np.load("input.npy"), pictures, atol=1e-6)
    np.testing.assert_allclose(np.load("logits.npy"), expected, atol=1e-5 * np.abs(expected).max())
    assert re.findall(r"% +thing (\d+)", report) == [str(i) for i in np.argsort(-expected)[:, :5].ravel()]

    # Neither output appears unless both can.
    resnet50.fails("a.png --model model --requests 1 --save-input x.npy --save-logits absent/y.npy", "absent/y.npy: ")


def test_seeded_weights_from_several_threads() -> None:
    write_picture("a.png", noise(300, 400))
    write_picture("b.png", noise(30, 7))
    report = resnet50("a.png b.png --threads 4 --arenas 2 --requests 8 --save-logits f32.npy")
    assert "seeded" in report
    assert "8 requests, 4 threads, 2 arenas, all answers identical" in report

    [sizes] = re.findall(r"Arena +([\d.]+) MB for ([\d.]+) MB of intermediates, of which ([\d.]+) MB", report)
    arena, intermediates, live = map(float, sizes)
    assert live <= arena <= 1.05 * live
    assert intermediates > 4 * arena

    logits = np.load("f32.npy")
    assert logits.shape == (2, 1000)
    assert 0.1 < np.abs(logits[0] - logits[1]).max() < 1000

    # Each of some fifty layers rounds to 11 bits.
    resnet50("a.png b.png --type f16 --requests 2 --save-logits f16.npy")
    assert np.load("f16.npy") == pytest.approx(logits, abs=np.sqrt(50) * 2**-11 * np.abs(logits).max())
