"""Inputs and outputs of any size arrive whole, however they are cut up for the bus and the threads."""

import numpy as np
import onnxruntime as ort
import pytest

from graphs import noise, parse
from sessions import DEVICE_PROVIDER, PROVIDER, assert_close, cpu_session, open_session, pinned_value

MODEL = parse("(float[N] a, float[M] b) => (float[N] y, float[M] z) { y = Neg(a)  z = Abs(b) }")


def misaligned(array: np.ndarray) -> np.ndarray:
    """A device that shares the host's memory cannot map it, so it is staged there too."""
    room = np.empty(array.size + 1, array.dtype)[1:].reshape(array.shape)
    room[:] = array
    return room


@pytest.mark.parametrize("threads", [1, 3, 16])
@pytest.mark.parametrize("place", [np.copy, misaligned])
@pytest.mark.parametrize(("first", "second"), [(1, 3), (32_769, 5), (1_200_003, 524_288)])
def test_every_element_arrives(first: int, second: int, place, threads: int) -> None:
    a, b = place(noise(first)), place(noise(second, seed=1))
    y, z = open_session(MODEL, whole=True, threads=threads).run(None, {"a": a, "b": b})
    np.testing.assert_array_equal(y, -a)
    np.testing.assert_array_equal(z, np.abs(b))


def pinned(array: np.ndarray) -> ort.OrtValue:
    value = pinned_value(array.shape, array.dtype.type)
    value.numpy()[...] = array
    return value


@pytest.mark.parametrize("provider", [PROVIDER, DEVICE_PROVIDER])
@pytest.mark.parametrize("place", [np.copy, misaligned])
@pytest.mark.parametrize(("first", "second"), [(1, 3), (32_769, 500_001), (1_200_003, 5)])
def test_pinned_tensors_go_beside_pageable_ones(first: int, second: int, place, provider: str) -> None:
    a, y = pinned(noise(first)), pinned(np.zeros(first, np.float32))
    b, z = place(noise(second, seed=1)), place(np.zeros(second, np.float32))
    session = open_session(MODEL, whole=True, provider=provider)
    binding = session.io_binding()
    binding.bind_ortvalue_input("a", a)
    binding.bind_cpu_input("b", b)
    binding.bind_ortvalue_output("y", y)
    binding.bind_output("z", "cpu", 0, np.float32, z.shape, z.ctypes.data)
    session.run_with_iobinding(binding)
    del session, binding
    np.testing.assert_array_equal(y.numpy(), -noise(first))
    np.testing.assert_array_equal(z, np.abs(b))


@pytest.mark.parametrize("place", [np.copy, misaligned, pinned])
@pytest.mark.parametrize("batch", [5, 8])
def test_work_on_a_large_batch_waits_for_each_picture(batch: int, place) -> None:
    model = parse(
        """(float[N,4,256,256] x, float[N,8,1,1] s) => (float[N,8] y) {
            a = Conv<strides=[2,2]>(x, w)  b = Mul(a, s)  c = Relu(b)  d = GlobalAveragePool(c)  y = Flatten(d)
        }""",
        w=noise(8, 4, 2, 2),
    )
    session, reference = open_session(model, whole=True, threads=4), cpu_session(model)
    for seed in range(3):  # A part that started early would find the pictures of the run before.
        feed = {"x": noise(batch, 4, 256, 256, seed=seed) * (seed + 1), "s": noise(batch, 8, 1, 1)}
        assert_close(session.run(None, feed | {"x": place(feed["x"])})[0], reference.run(None, feed)[0])
