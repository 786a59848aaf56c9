"""The provider's options."""

import json
import re
from pathlib import Path

import onnxruntime as ort
import pytest

from graphs import noise, parse
from logs import Log
from sessions import ERRORS, INFO, PROVIDER, VERBOSE, assert_agrees, assert_threads_give_lone_bits, check, open_session

SOFTMAX = parse("(float[N,37] x) => (float[N,37] y) { y = Softmax(x) }")
FEED = {"x": noise(3, 37)}


def device_names() -> list[str]:
    """From the error for an unknown device, which lists them."""
    with pytest.raises(ERRORS) as error:
        open_session(SOFTMAX, device="no such thing")
    names = re.findall(r"^ +\d+  (.+)", str(error.value), re.MULTILINE)
    assert names
    return names


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("colour", "blue"),
        ("device", "no such thing"),
        ("math", "fast"),
        ("factors", "f64"),
        ("fuse", "perhaps"),
        ("profile", "perhaps"),
        ("tuning", "no-such-file.json"),
        ("calls", "no-such-folder/calls.txt"),
        *((name, value) for name in ("shapes", "workspaces") for value in ("0", "-1", "many", "2x", "9" * 30)),
    ],
)
def test_a_bad_option_is_named(name: str, value: str) -> None:
    with pytest.raises(ERRORS, match=rf"\b{name}\b"):
        open_session(SOFTMAX, **{name: value})


def test_a_device_by_number_and_by_name() -> None:
    check(SOFTMAX, FEED, device=0)
    check(SOFTMAX, FEED, device=device_names()[0][1:].upper())


def test_the_option_comes_before_the_environment(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("CLEAT_DEVICE", "no such thing")
    check(SOFTMAX, FEED, device=0)
    with pytest.raises(ERRORS, match="no such thing"):
        open_session(SOFTMAX)


# TF32 keeps 11 bits of each factor.
@pytest.mark.parametrize(("math", "tolerance"), [("f32", 2**-17), ("split", 2**-17), ("tf32", 2**-9)])
def test_math_reaches_the_products(math: str, tolerance: float, tmp_path: Path, log: Log) -> None:
    model = parse("(float[N,64] x) => (float[N,64] y) { y = MatMul(x, w) }", w=noise(64, 64))
    # With a tuning, the log spells out each call that has no entry.
    session = open_session(model, whole=True, math=math, tuning=write_tuning(tmp_path), log=VERBOSE)
    assert_agrees(session, model, {"x": noise(128, 64)}, tolerance=tolerance)
    (call,) = re.findall(r"no entry for (gemm .*)", log.text())
    assert re.findall(r"math=(\w+)", call) == ([] if math == "f32" else [math])


def write_tuning(folder: Path, *entries: dict[str, str]) -> Path:
    file = folder / "tuning.json"
    file.write_text(json.dumps({"format": "cleat-tuning", "version": 1, "entries": entries}))
    return file


def test_a_tuning_file_picks_the_variant_for_its_session_alone(tmp_path: Path, log: Log) -> None:
    call = "softmax src=f32[3,37] dst=f32[3,37]"
    file = write_tuning(
        tmp_path, *({"device": name, "call": call, "variant": "gpu-split"} for name in set(device_names()))
    )
    _tuned = check(SOFTMAX, FEED, tuning=file, log=VERBOSE)
    assert "gpu-split: tuned" in log.text()
    check(SOFTMAX, FEED, log=VERBOSE)
    assert "gpu-split" not in log.text()


def test_recorded_calls_are_those_that_a_tuning_is_asked_for(tmp_path: Path, log: Log) -> None:
    model = parse("(float[N,8] x) => (float[N,8] y) { a = Tanh(x)  b = Softmax(a)  y = Softmax(b) }")
    (calls := tmp_path / "calls.txt").write_text("# Earlier\n")
    session = open_session(model, calls=calls)
    for rows in (2, 3):
        session.run(None, {"x": noise(rows, 8)})
    earlier, *lines = calls.read_text().splitlines()
    assert (earlier, lines) == ("# Earlier", [f"softmax dst=f32[{rows},8] src=f32[{rows},8]" for rows in (2, 3)])

    entries = ({"device": name, "call": lines[0], "variant": "gpu-split"} for name in set(device_names()))
    check(model, {"x": noise(2, 8)}, tuning=write_tuning(tmp_path, *entries), log=VERBOSE)
    assert log.text().count("gpu-split: tuned") == 2


def test_fusion_can_be_turned_off(log: Log) -> None:
    model = parse("(float[2,8] x) => (float[2,8] y) { a = Tanh(x)  b = Mul(a, x)  y = Exp(b) }")
    for fuse in ("true", "false"):
        check(model, {"x": noise(2, 8)}, log=INFO, fuse=fuse)
    assert [each.launches for each in log.configured()] == [1, 3]


def test_a_profile_gives_each_launch(log: Log) -> None:
    model = parse("(float[2,8] x) => (float[2,8] y) { a = Tanh(x)  y = Exp(a) }")
    check(model, {"x": noise(2, 8)}, log=INFO, fuse="false", profile="true")
    assert re.findall(r"^ +[\d.]+ us .* (\w)#\d+ = unary", log.text(), re.MULTILINE) == ["a", "y"]


def test_a_damaged_tuning_file_is_named(tmp_path: Path) -> None:
    file = write_tuning(tmp_path)
    file.write_text(file.read_text()[:-5])
    with pytest.raises(ERRORS, match=re.escape(str(file))):
        open_session(SOFTMAX, tuning=file)


def test_threads_take_turns_at_one_workspace_and_one_shape() -> None:
    feeds = [{"x": noise(rows, 37)} for rows in (1, 3, 700, 20)]
    assert_threads_give_lone_bits(SOFTMAX, feeds, rounds=10, whole=True, workspaces=1, shapes=1)


def test_a_compiled_model_is_declined(tmp_path) -> None:
    settings = ort.SessionOptions()
    settings.add_session_config_entry("ep.context_enable", "1")
    settings.add_session_config_entry("ep.context_file_path", str(tmp_path / "compiled.onnx"))
    settings.add_provider_for_devices([each for each in ort.get_ep_devices() if each.ep_name == PROVIDER], {})
    model = parse("(float[4] x) => (float[4] y) { y = Relu(x) }").SerializeToString()
    with pytest.raises(ERRORS, match=r"ep\.context_enable is not supported"):
        ort.InferenceSession(model, settings, enable_fallback=False)
    assert not list(tmp_path.iterdir())
