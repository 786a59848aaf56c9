"""The ways in which a model can get its weights."""

from pathlib import Path

import onnx
import pytest

from graphs import integers, noise, parse
from logs import Log
from sessions import DEVICE_PROVIDER, INFO, PROVIDER, check

LAYERS = """{ a = Conv<pads=[1,1,1,1]>(x, w, b)  c = Relu(a)  rows = Flatten(c)  y = MatMul(rows, m) }"""
FROM_INITIALIZERS = f"(float[N,4,6,5] x) => (float[N,7] y) {LAYERS}"
FROM_INPUTS = f"(float[N,4,6,5] x, float[8,4,3,3] w, float[8] b, float[240,7] m) => (float[N,7] y) {LAYERS}"
X = {"x": noise(2, 4, 6, 5)}


def weights(seed: int = 0) -> dict:
    return {"w": noise(8, 4, 3, 3, seed=seed), "b": noise(8, seed=seed), "m": noise(240, 7, seed=seed)}


def test_inputs_change_between_runs() -> None:
    check(parse(FROM_INPUTS), X | weights(1), X | weights(2), X | weights(1))


def test_an_input_changes_at_the_same_address() -> None:
    model, feed = parse(FROM_INPUTS), X | weights()
    session = check(model, feed)
    (before,) = session.run(None, feed)
    feed["m"] *= 2
    assert (session.run(None, feed)[0] == 2 * before).all()


def test_initializers_are_overridden_and_come_back() -> None:
    check(parse(FROM_INPUTS, **weights()), X, X | weights(1), X | {"b": weights(2)["b"]}, X)


def test_initializers_in_an_external_file(tmp_path: Path) -> None:
    file = tmp_path / "model.onnx"
    onnx.save(
        parse(FROM_INITIALIZERS, **weights()), file, save_as_external_data=True, location="data", size_threshold=0
    )
    assert (tmp_path / "data").stat().st_size >= sum(array.nbytes for array in weights().values())
    check(file, X, {"x": noise(3, 4, 6, 5)})


def test_initializers_are_sent_once_for_16_shapes(log: Log) -> None:
    feeds = [{"x": noise(batch, 4, 6, 5)} for batch in (*range(1, 13), 30, 64, 200, 1000)]
    check(parse(FROM_INITIALIZERS, **weights()), *feeds, log=INFO)
    first, *others = (each.bytes_sent for each in log.configured())
    assert first >= sum(array.nbytes for array in weights().values())
    assert others == [0] * 15


def test_one_initializer_serves_two_subgraphs_and_the_cpu() -> None:
    model = parse(
        """(float[8,8] x) => (float[8,8] y, float[8,8] z) {
            a = MatMul(x, w)  b = MeanVarianceNormalization<axes=[1]>(a)  c = Gemm<transB=1>(b, w)  y = Add(c, w)
            z = MeanVarianceNormalization<axes=[0]>(w)
        }""",
        w=noise(8, 8, seed=1),
    )
    check(
        model, {"x": noise(8, 8)}, {"x": noise(8, 8, seed=2)}, on_cpu=2 * ["MeanVarianceNormalization"], optimize=False
    )


@pytest.mark.parametrize("provider", [PROVIDER, DEVICE_PROVIDER])
def test_a_model_of_fixed_shapes_outlives_its_initializers(provider: str) -> None:
    check(parse(FROM_INITIALIZERS.replace("N,", "2,"), **weights()), X, X, provider=provider)


def test_a_model_of_fixed_shapes_keeps_initializers_for_a_parameter_that_a_run_brings() -> None:
    model = parse(
        """(float[4,4] x, int64[1] first, int64[1] end) => (float[2,7] y) <float[2,4] rows> {
            rows = Slice(x, first, end)  y = MatMul(rows, m)
        }""",
        m=noise(4, 7),
    )
    check(model, *({"x": noise(4, 4), "first": integers(row), "end": integers(row + 2)} for row in range(3)))
