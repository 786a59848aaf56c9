"""cleat.run, on NumPy arrays."""

import keyword
import pickle
from concurrent.futures import ThreadPoolExecutor

import cleat
import ml_dtypes
import numpy as np
import pytest
from cleat import Quantization

from support import assert_same, refused, softmax, whole

X = whole(4, 8)
PICTURE = whole(8, 16, dtype=np.uint8)


def unaligned(array: np.ndarray) -> np.ndarray:
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "src",
    [
        X,
        X.T.copy().T,
        X[::-1, ::-1],
        whole(8, 16)[::2, ::2],
        np.broadcast_to(X[0], X.shape),
        X.astype(">f4"),
        unaligned(X),
    ],
    ids=["dense", "fortran", "reversed", "sliced", "broadcast", "big-endian", "unaligned and read-only"],
)
def test_any_layout_goes_in_and_a_plain_array_comes_out(src: np.ndarray) -> None:
    before = src.copy()
    dst = cleat.run("softmax", src=src, axis=-1)
    np.testing.assert_allclose(dst, softmax(src), rtol=1e-5)
    assert dst.dtype == np.float32 and dst.flags.c_contiguous and dst.flags.writeable
    assert_same(src, before)


def test_scalars_and_empty_arrays() -> None:
    assert_same(cleat.run("binary", a=np.float32(2), b=np.array(3, np.float32), kind="mul"), np.array(6, np.float32))
    assert_same(cleat.run("softmax", src=X[:0]), X[:0])
    assert_same(cleat.run("concatenate", src=[X[:0], X]), X)


def test_a_status_that_is_asked_for_is_returned() -> None:
    assert_same(cleat.run("gather", src=X, indices=np.int64([3, -4])), X[[3, 0]])
    assert_same(cleat.run("gather", src=X, indices=np.int64([3, 4]), status=True).status, np.int64([1, 4]))


def test_float_types_mix_once_that_of_the_output_is_given() -> None:
    assert_same(cleat.run("binary", a=np.float16(X), b=1e5 * X, dst=np.float32), X + 1e5 * X)


def test_numbered_slots_are_lists() -> None:
    assert_same(cleat.run("concatenate", src=[X] * 11 + [X + 1]), np.concatenate([X] * 11 + [X + 1]))
    assert_same(cleat.run("concatenate", src1=X, src0=X + 1), np.concatenate([X + 1, X]))
    levels = cleat.run("gaussian_pyramid", src=np.full((8, 16), 9, np.uint8), levels=2)
    assert [level.shape for level in levels] == [(8, 16), (4, 8)]
    assert all((level == 9).all() for level in levels)


def test_a_name_may_be_both_a_plain_and_a_numbered_slot() -> None:
    no_points = np.empty((0, 2), np.float32)
    results = cleat.run("optical_flow", old=[PICTURE], new=PICTURE, points=no_points, levels=1)
    assert results._fields == ("dst", "status")


def test_an_optional_output_comes_when_asked_for() -> None:
    src = np.random.default_rng(0).permutation(16).astype(np.float32).reshape(1, 1, 4, 4)
    dst, indices = cleat.run("pool2d", src=src, indices=True, kernel_shape=(2, 2), strides=np.array([2, 2]))
    assert_same(dst, src.reshape(1, 1, 2, 2, 2, 2).max((3, 5)))
    assert_same(src.ravel()[indices], dst)
    assert cleat.run("pool2d", src=src[:0], indices=None).shape == (0, 1, 1, 1)


def test_outputs_that_are_all_optional_all_come() -> None:
    both = cleat.run("image_gradient", src=PICTURE)
    signed = PICTURE.astype(np.int16)
    assert_same(both.gx[:, 1:-1], signed[:, 2:] - signed[:, :-2])
    assert_same(both.gy[1:-1], signed[2:] - signed[:-2])
    assert_same(cleat.run("image_gradient", src=PICTURE, gy=True), both.gy)
    assert_same(cleat.run("image_gradient", src=PICTURE, gx=False), both.gy)
    assert_same(pickle.loads(pickle.dumps(both)).gy, both.gy)


@pytest.mark.parametrize("dst", ["bf16", "bfloat16", ml_dtypes.bfloat16, np.dtype(ml_dtypes.bfloat16)])
def test_an_output_takes_a_type(dst: object) -> None:
    assert_same(cleat.run("copy", src=X / 7, dst=dst), (X / 7).astype(ml_dtypes.bfloat16))


def test_a_bool_array_is_u8() -> None:
    assert_same(cleat.run("where", condition=X > 3, a=X, b=-X), np.where(X > 3, X, -X))


def test_quantization_is_by_slot() -> None:
    a, b = whole(4, 16, dtype=np.uint8), whole(16, 8, seed=1, dtype=np.int8) - 3
    scales = 2.0 ** -np.arange(8)
    quantization = {"a": Quantization(0.5, 2), "b": Quantization(scales, axis=1), "dst": Quantization(0.125, 10)}
    dst = cleat.run("gemm_lowp", a=a, b=b, dst="u8", quantization=quantization, activation="relu6")
    real = (0.5 * (a - 2.0)) @ (scales * b)
    assert_same(dst, (np.rint(real.clip(0, 6) / 0.125) + 10).astype(np.uint8))


def test_an_operator_may_have_no_inputs() -> None:
    assert_same(cleat.run("fill", shape=[2, 4], value=-np.inf), np.full((2, 4), -np.inf, np.float32))


def test_options_are_python_values() -> None:
    dst = cleat.run("softmax", src=X, axis=np.int64(1), beta=np.float32(0.1), log=np.False_)
    np.testing.assert_allclose(dst, softmax(0.1 * X), rtol=1e-5)
    assert_same(cleat.run("binary", a=X, b=X, kind="mul", activation=("clip", 1, 9.5)), (X * X).clip(1, 9.5))
    assert_same(cleat.run("softmax", src=X, axis=None), cleat.run("softmax", src=X))


def test_eight_threads_get_the_bits_of_a_lone_run() -> None:
    inputs = [whole(4, 8, seed=seed) for seed in range(64)]
    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(lambda src: cleat.run("softmax", src=src), inputs))
    for src, dst in zip(inputs, results, strict=True):
        assert_same(dst, cleat.run("softmax", src=src))


def test_every_slot_and_option_can_be_a_keyword() -> None:
    for kind in cleat.catalog():
        slots = {slot.name for slot in kind.inputs}, {slot.name for slot in kind.outputs}
        names = [*slots[0], *slots[1], *(option.name for option in kind.options), "quantization", "device", "outputs"]
        assert len(set(names)) == len(names), kind.name
        assert all(name.isidentifier() and not keyword.iskeyword(name) for name in names), kind.name


@pytest.mark.parametrize(
    ("name", "keywords", "words"),
    [
        ("softmx", {}, "did you mean 'softmax'"),
        ("softmax\0", {"src": X}, "no null character"),
        ("softmax", {}, "softmax: slot 'src' is required"),
        ("softmax", {"src": X.astype(float)}, "softmax: slot 'src': the type float64 is not one of"),
        ("softmax", {"src": [1.0, 2.0]}, "astype(np.float32)"),
        ("softmax", {"src": X, "axsi": 1}, "softmax: unknown keyword 'axsi'. Did you mean 'axis'? Known: src, dst"),
        ("softmax", {"src": X, "srcs": None}, "unknown keyword 'srcs'"),
        ("softmax", {"src": X, "axis": 0.5}, "option 'axis': expected an integer, got '0.5'"),
        ("softmax", {"src": X, "axis": {}}, "option 'axis': expected a number"),
        ("softmax", {"src": X, "dst": X}, "'dst' is an output, so it takes a type"),
        ("softmax", {"src": X, "dst": False}, "'dst' is not optional"),
        ("softmax", {"src": X, "dst": np.int32}, "dst must have the type f32, f16 or bf16"),
        ("binary", {"a": X, "b": np.float16(X)}, "b must have the type of a"),
        ("gather", {"src": X, "indices": np.int64([3, 4])}, "gather: index out of range: element 1 is 4"),
        ("binary", {"a": np.int64([1]), "b": np.int64([0]), "kind": "div"}, "integer division by zero"),
        ("softmax", {"src": X, "quantization": {"scr": Quantization(1)}}, "has no slot 'scr'. Did you mean 'src'?"),
        ("softmax", {"src": PICTURE, "quantization": {"src": (1, 0)}}, "expected a cleat.Quantization"),
        ("softmax", {"src": PICTURE, "quantization": {"src": Quantization(1, 2**32)}}, "zero point is out of range"),
        ("softmax", {"src": np.broadcast_to(X, (2**40, 4, 8))}, "src is too large"),
        ("softmax", {"src": X, "device": "abacus"}, "no device matches 'abacus'. The devices are:\n  0  "),
        ("copy", {"src": X, "dst": "f64"}, "slot 'dst': the type f64 is not one of"),
        ("pad", {"src": X, "pads": [(1, 1), (2, 2)]}, "flat list"),
        ("concatenate", {"src": X}, "'src' takes a list of arrays"),
        ("concatenate", {"src": [X], "src0": X}, "slot 'src0' is given twice"),
        ("image_gradient", {"src": PICTURE, "gx": False, "gy": False}, "at least one output is required"),
    ],
)
def test_a_refusal_names_its_cause(name: str, keywords: dict[str, object], words: str) -> None:
    with refused(words) as caught:
        cleat.run(name, **keywords)
    assert caught.value.code is cleat.ErrorCode.INVALID_ARGUMENT


def test_a_state_comes_back_changed_and_the_callers_array_does_not() -> None:
    cache = np.float32([[[1], [2], [3]]])
    changed = cleat.run("cache_append", src=np.float32([[[9]]]), positions=np.int32([1]), cache=cache)
    assert (changed.ravel().tolist(), cache.ravel().tolist()) == ([1, 9, 3], [1, 2, 3])
    with pytest.raises(cleat.Error, match="the cache is full"):
        cleat.run("cache_append", src=np.float32([[[9]]]), positions=np.int32([3]), cache=cache)


class Lender:
    """It speaks DLPack and nothing else."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array

    def __dlpack__(self, **options: object) -> object:
        return self.array.__dlpack__(**options)


def test_any_array_that_speaks_dlpack_goes_in() -> None:
    assert_same(cleat.run("copy", src=Lender(X[:, ::2])), X[:, ::2].copy())
    with pytest.raises(cleat.Error, match="slot 'src': DLPack"):
        cleat.run("copy", src=Lender(X.astype(">f4")))
