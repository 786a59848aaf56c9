"""Xenova/all-MiniLM-L6-v2 agrees with the CPU provider, with all its products and softmaxes on the device."""

from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnx_models
import pytest

from graphs import Arrays, noise
from logs import Log
from sessions import INFO, assert_agrees, assert_threads_give_lone_bits, left_to_cpu, open_session, subgraphs

VOCABULARY, WIDTH, LAYERS = 30522, 384, 6
# Of 36 products in a row, each of which sums up to 1,536 terms in another order. Like independent errors they add up
# to sqrt(36 * 1536) = 2**8 roundings of 2**-24. It is relative to the largest value, which is several deviations out.
TOLERANCE = 2**-16


def seeded_model() -> onnx.ModelProto:
    shapes = {"norm": (WIDTH,)}
    for i in range(LAYERS):
        shapes |= {f"{i}.{name}": (WIDTH, WIDTH) for name in ("query", "key", "value", "merge")}
        shapes |= {f"{i}.expand": (WIDTH, 4 * WIDTH), f"{i}.reduce": (4 * WIDTH, WIDTH)}
        shapes |= {f"{i}.attention_norm": (WIDTH,), f"{i}.output_norm": (WIDTH,)}
    arrays = {"words": noise(VOCABULARY, WIDTH), "types": noise(2, WIDTH), "positions": noise(512, WIDTH)}
    for seed, (name, shape) in enumerate(shapes.items()):
        arrays[f"{name}.weights"] = noise(*shape, seed=seed, limit=np.sqrt(3 / np.prod(shape[:-1])))
        arrays[f"{name}.bias"] = noise(shape[-1], seed=seed, limit=0.1)
    return onnx_models.minilm(arrays)


def texts(*lengths: int) -> Arrays:
    """Padded to the longest."""
    places, ends = np.arange(max(lengths)), np.array(lengths)[:, None]
    mask = np.int64(places < ends)
    ids = np.random.default_rng(lengths).integers(VOCABULARY, size=mask.shape)
    return {"input_ids": ids * mask, "attention_mask": mask, "token_type_ids": (2 * places >= ends) * mask}


@pytest.fixture(scope="module")
def model(seeded_weights: bool, tmp_path_factory: pytest.TempPathFactory) -> Path:
    if seeded_weights:
        onnx.save(seeded_model(), file := tmp_path_factory.mktemp("minilm") / "seeded.onnx")
        return file
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))


def test_products_and_softmaxes_are_on_the_device(model: Path) -> None:
    session = open_session(model)
    taken = Counter(op for part in subgraphs(session) for op in part)
    assert (taken["MatMul"] + taken["Gemm"], taken["Softmax"]) == (8 * LAYERS, LAYERS)
    assert (len(subgraphs(session)), left_to_cpu(session)) == (1, [])


def test_a_layer_takes_seven_launches(model: Path, log: Log) -> None:
    open_session(model, log=INFO, profile="true").run(None, texts(32, 5, 20))
    # The others look up and sum the embeddings, and make the mask.
    assert 7 * LAYERS <= len(log.kernels()) <= 7 * LAYERS + 9


def test_lengths_and_batches(model: Path) -> None:
    feeds = [texts(1), texts(7), texts(32, 5, 20), texts(128, 77), texts(512), texts(9, 1, 4, 9, 2)]
    assert_agrees(open_session(model), model, *feeds, tolerance=TOLERANCE)


def test_eight_threads(model: Path) -> None:
    assert_threads_give_lone_bits(model, [texts(7), texts(32, 5, 20), texts(32, 32, 1), texts(16, 9)], rounds=2)


def test_the_benchmark_has_the_nodes_of_the_export(model: Path, seeded_weights: bool) -> None:
    if seeded_weights:
        pytest.skip("it needs the real export")
    real, seeded = (Counter(node.op_type for node in each.graph.node) for each in (onnx.load(model), seeded_model()))
    del real["Constant"]  # They are initializers in the other, as ONNX Runtime makes them when it loads a model.
    assert seeded == real
