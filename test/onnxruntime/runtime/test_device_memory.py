"""The provider whose inputs and outputs are in the device's memory."""

import numpy as np
import onnxruntime as ort
import pytest

from graphs import decoder, integers, noise, parse
from sessions import (
    DEVICE_PROVIDER,
    ERRORS,
    INFO,
    assert_close,
    assert_threads_give_lone_bits,
    check,
    cpu_session,
    open_session,
)

VENDOR = 0x10000
NEGATE = parse("(float[N] x) => (float[N] y) { y = Neg(x) }")
SIZES = [5, 40_000]  # Small inputs take another way.


def on_device(array):
    return ort.OrtValue.ortvalue_from_numpy(array, "gpu", 0, VENDOR)


def run_bound(session, inputs, outputs):
    binding = session.io_binding()
    for name, value in inputs.items():
        if isinstance(value, np.ndarray):
            binding.bind_cpu_input(name, value)
        else:
            binding.bind_ortvalue_input(name, value)
    for name, value in outputs.items():
        binding.bind_ortvalue_output(name, value)
    session.run_with_iobinding(binding)


def test_arrays_cross_between_providers():
    model = parse(
        """(float[N,64] x, int64[2] shape) => (float[A,B] y) {
            a = MatMul(x, w)  b = Det(w)  c = Cast<to=11>(a)  d = Cast<to=1>(c)  e = Add(d, b)  y = Reshape(e, shape)
        }""",
        w=noise(64, 64, limit=0.1),
    )
    feeds = [
        {"x": noise(rows, 64, seed=seed), "shape": integers(-1, 8 << seed)} for rows in (3, 900) for seed in range(3)
    ]
    check(model, *feeds, *feeds, on_cpu=["Cast", "Cast", "Det"], optimize=False, provider=DEVICE_PROVIDER)


@pytest.mark.parametrize("size", SIZES)
def test_a_tensor_goes_from_one_session_to_the_next_and_outlives_both(size):
    x, y, z = on_device(noise(size)), on_device(np.zeros(size, np.float32)), on_device(np.zeros(size, np.float32))
    for seed in range(1, 3):
        run_bound(open_session(NEGATE, provider=DEVICE_PROVIDER), {"x": x}, {"y": y})
        run_bound(open_session(NEGATE, provider=DEVICE_PROVIDER), {"x": y}, {"y": z})
        np.testing.assert_array_equal(y.numpy(), -noise(size, seed=seed - 1))
        np.testing.assert_array_equal(z.numpy(), noise(size, seed=seed - 1))
        x.update_inplace(noise(size, seed=seed))


@pytest.mark.parametrize("size", SIZES)
def test_an_output_replaces_its_input(size):
    model = parse(
        "(float[N] x) => (float[N] y) { y = Slice(x, last, end, first, last) }",
        last=integers(-1),
        end=integers(-(2**40)),
        first=integers(0),
    )
    session, x = open_session(model, provider=DEVICE_PROVIDER), on_device(noise(size))
    for _ in range(3):
        run_bound(session, {"x": x}, {"y": x})
    np.testing.assert_array_equal(x.numpy(), noise(size)[::-1])


def test_an_output_is_the_second_half_of_a_tensor():
    session, size = open_session(NEGATE, provider=DEVICE_PROVIDER), SIZES[-1]
    whole, half = on_device(np.zeros(2 * size, np.float32)), on_device(noise(size))
    run_bound(session, {"x": noise(2 * size)}, {"y": whole})
    binding = session.io_binding()
    binding.bind_ortvalue_input("x", half)
    memory = ort.OrtDevice.make("gpu", 0, VENDOR)._get_c_device()
    binding._iobinding.bind_output("y", memory, np.float32, [size], whole.data_ptr() + 4 * size)
    session.run_with_iobinding(binding)
    np.testing.assert_array_equal(whole.numpy(), -np.concatenate([noise(2 * size)[:size], noise(size)]))


def test_outputs_that_are_held_keep_their_values_while_others_come_and_go():
    session, held = open_session(NEGATE, provider=DEVICE_PROVIDER), {}
    for seed in range(6):
        x, y = noise(SIZES[seed // 3], seed=seed), on_device(np.zeros(SIZES[seed // 3], np.float32))
        run_bound(session, {"x": x}, {"y": y})
        np.testing.assert_array_equal(session.run(None, {"x": 2 * x})[0], -2 * x)
        held[seed] = x, y
    del session
    for x, y in held.values():
        np.testing.assert_array_equal(y.numpy(), -x)


def test_eight_threads():
    assert_threads_give_lone_bits(NEGATE, [{"x": noise(size)} for size in SIZES], rounds=10, provider=DEVICE_PROVIDER)


@pytest.mark.parametrize("is_shared", [True, False])
def test_a_conversation_keeps_its_cache(is_shared, log):
    model, capacity = decoder(), 9
    session, reference = open_session(model, whole=True, log=INFO, provider=DEVICE_PROVIDER), cpu_session(model)
    pasts = [np.zeros((2, 2, 0, 16), np.float32)] * 2
    caches = [on_device(np.full((2, 2, capacity * is_shared, 16), np.nan, np.float32)) for _ in pasts]

    def step(x, total):
        y = on_device(np.zeros((*x.shape[:2], 64), np.float32))
        presents = caches if is_shared else [on_device(np.zeros((2, 2, total, 16), np.float32)) for _ in pasts]
        inputs = {"x": x, "mask": np.ones((2, total), np.int64), "pk": caches[0], "pv": caches[1]}
        run_bound(session, inputs, {"y": y, "k": presents[0], "v": presents[1]})
        caches[:] = presents
        return y.numpy()

    for total in range(5, capacity + 1):
        x = noise(2, 5 if total == 5 else 1, 128, seed=total)
        y, *pasts = reference.run(None, {"x": x, "mask": np.ones((2, total), np.int64), "pk": pasts[0], "pv": pasts[1]})
        assert_close(step(x, total), y)
    _, decoding = log.configured()
    if is_shared:
        # Two for the positions and the lengths, one to turn and append, and the attention.
        assert decoding.launches == 4
        with pytest.raises(ERRORS, match=r"[Ss]hape"):
            step(x, capacity + 1)
    for cache, past in zip(caches, pasts, strict=True):
        assert_close(cache.numpy(), past)
