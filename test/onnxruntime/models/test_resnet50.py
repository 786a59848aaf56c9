"""microsoft/resnet-50 agrees with the CPU provider, in f32 and in 8 bits, each as one subgraph."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import onnx_models
import pytest
from onnx import helper

from graphs import Arrays, noise
from quantized import quantize
from sessions import assert_agrees, assert_threads_give_lone_bits, cpu_session, open_session, subgraphs

SIZE = 224
# Of 54 layers, each of which sums up to 4,608 terms in another order. Like independent errors
# they add up to sqrt(54 * 4608) = 2**9 roundings of 2**-24, and the worst of a thousand logits is four deviations out.
TOLERANCE = 2**-13


def layers() -> Iterator[tuple[str, str, tuple[int, ...], int]]:
    """Each one's name in the model and in the checkpoint, the shape of its weights, and its stride."""
    yield "stem", "resnet.embedder.embedder", (64, 3, 7, 7), 2
    blocks = [(stage, index) for stage, depth in enumerate((3, 4, 6, 3)) for index in range(depth)]
    channels = 64
    for i, (stage, index) in enumerate(blocks):
        saved, width = f"resnet.encoder.stages.{stage}.layers.{index}", 64 << stage
        stride = 2 if stage > 0 and index == 0 else 1
        yield f"{i}.reduce", f"{saved}.layer.0", (width, channels, 1, 1), 1
        yield f"{i}.spatial", f"{saved}.layer.1", (width, width, 3, 3), stride
        yield f"{i}.expand", f"{saved}.layer.2", (4 * width, width, 1, 1), 1
        if index == 0:
            yield f"{i}.shortcut", f"{saved}.shortcut", (4 * width, channels, 1, 1), stride
        channels = 4 * width


def trained_arrays() -> Arrays:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    checkpoint = load_file(hf_hub_download("microsoft/resnet-50", "model.safetensors"))
    arrays = {
        "classifier.weights": checkpoint["classifier.1.weight"],
        "classifier.bias": checkpoint["classifier.1.bias"],
    }
    for name, saved, _, _ in layers():
        gamma, beta, mean, variance = (
            checkpoint[f"{saved}.normalization.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
        )
        scale = gamma / np.sqrt(variance + 1e-5)
        arrays[f"{name}.weights"] = checkpoint[f"{saved}.convolution.weight"] * scale[:, None, None, None]
        arrays[f"{name}.bias"] = beta - mean * scale
    return arrays


def seeded_arrays() -> Arrays:
    shapes = {name: shape for name, _, shape, _ in layers()} | {"classifier": (1000, 2048)}
    arrays = {}
    for seed, (name, shape) in enumerate(shapes.items()):
        arrays[f"{name}.weights"] = noise(*shape, seed=seed, limit=np.sqrt(3 / np.prod(shape[1:])))
        arrays[f"{name}.bias"] = noise(shape[0], seed=seed, limit=0.1)
    return arrays


def pictures(batch: int, seed: int = 0) -> Arrays:
    """Patches of colour at five scales, normalized about as photos are."""
    patches = [np.kron(noise(batch, 3, n, n, seed=seed), np.ones((SIZE // n,) * 2)) for n in (2, 7, 16, 56, SIZE)]
    return {"src": np.float32(0.7 * sum(patches))}


@pytest.fixture(scope="module")
def model(seeded_weights: bool, tmp_path_factory: pytest.TempPathFactory) -> Path:
    strides = {f"{name}.stride": np.array(stride) for name, _, _, stride in layers()}
    file = tmp_path_factory.mktemp("resnet50") / "f32.onnx"
    onnx.save(onnx_models.resnet50((seeded_arrays() if seeded_weights else trained_arrays()) | strides, SIZE), file)
    return file


@pytest.fixture(scope="module", params=["QDQ", "QOperator"])
def quantized(request: pytest.FixtureRequest, model: Path) -> Path:
    return quantize(model, model.with_stem(request.param), [pictures(1, seed) for seed in (8, 9)], request.param)


def test_f32(model: Path) -> None:
    session = open_session(model, whole=True)
    assert len(subgraphs(session)) == 1
    assert_agrees(session, model, pictures(1), pictures(3), tolerance=TOLERANCE)


def test_eight_threads(model: Path) -> None:
    assert_threads_give_lone_bits(model, [pictures(1), pictures(3), pictures(1, seed=1)], whole=True)


def test_8_bits(model: Path, quantized: Path) -> None:
    """One value that rounds the other way changes more in each later layer, until the two sides round independently.

    So no bound in steps holds at the logits. But the sides have the same weights, and must be nearer to each other
    than the CPU provider's is to f32. The next test gives the sharp bound.
    """
    session = open_session(quantized, whole=True)
    assert len(subgraphs(session)) == 1
    ours, theirs, exact = (
        each.run(None, pictures(2))[0] for each in (session, cpu_session(quantized, u8s8=True), cpu_session(model))
    )
    assert np.linalg.norm(ours - theirs) < np.linalg.norm(theirs - exact)


def test_8_bits_layer_by_layer(quantized: Path) -> None:
    """From the CPU provider's own inputs, a layer may differ by one step, where its f32 value is all but a tie."""
    model = onnx.load(quantized)
    makers = ("QuantizeLinear", "QLinearConv", "QLinearAdd", "QLinearGlobalAveragePool", "QGemm")
    names = [node.output[0] for node in model.graph.node if node.op_type in makers]
    model.graph.output.extend(helper.make_tensor_value_info(name, onnx.TensorProto.UINT8, None) for name in names)
    expected = dict(zip(names, cpu_session(model, u8s8=True).run(names, pictures(2)), strict=True))

    for node in model.graph.node:
        node.input[:] = [f"{name}.given" if name in expected else name for name in node.input]
    given = {f"{name}.given": array for name, array in expected.items()}
    model.graph.input.extend(onnx_models.tensor(name, "uint8", array.shape) for name, array in given.items())
    results = open_session(model, whole=True).run(names, pictures(2) | given)

    assert len(results) > 70
    for name, actual in zip(names, results, strict=True):
        steps = np.abs(actual.astype(int) - expected[name])
        assert steps.max() <= 1, name
        # The mean of 49 values, or the sum of two on a like scale, is often near a tie. Wrong rounding would move half.
        assert steps.mean() < 0.01, name
