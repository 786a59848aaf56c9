"""The `cleat` command on quantized tensors. Scales are powers of two, so that every result is exact."""

import os
import shlex

import numpy as np
import pytest

from programs import assert_identical, cleat, compute
from reference import whole_numbers


def test_quantizing_rounds_to_even_and_saturates() -> None:
    dst = compute("copy --type dst=u8 --quant dst=0.5,10", src=np.float32([-9, -1, 0.25, 0.75, 200]))
    assert_identical(dst, np.uint8([0, 8, 10, 12, 255]))


@pytest.mark.parametrize(("quantization", "zero"), [("0.25", 0), ("0.25,-3", -3)])
def test_dequantizing(quantization: str, zero: int) -> None:
    src = np.int8([-128, 0, 127])
    assert_identical(compute(f"copy --quant src={quantization} --type dst=f32", src=src), (np.float32(src) - zero) / 4)


def test_an_output_with_its_own_quantization_keeps_its_inferred_type() -> None:
    assert_identical(compute("copy --quant src=2,1 --quant dst=1,5", src=np.uint8([0, 1, 4])), np.uint8([3, 5, 11]))


@pytest.mark.parametrize("lists", ["0.5:2:4,1:0:-7", "scales.npy,zeros.npy", "scales.npy,1:0:-7"])
def test_a_scale_for_each_index_of_an_axis(lists: str) -> None:
    scales, zeros, src = np.float32([0.5, 2, 4]), np.int8([1, 0, -7]), np.int8(whole_numbers(3, 3))
    np.save("scales.npy", scales)
    np.save("zeros.npy", zeros)
    assert_identical(compute(f"copy --quant src={lists}@1 --type dst=f32", src=src), (src - zeros) * scales)


@pytest.mark.parametrize("name", ["S.NPY", "scales", "a b=c,d", "-x@1:2", os.fsdecode(b"\xff")])
def test_a_list_in_a_file_of_any_name(name: str) -> None:
    np.save("saved.npy", np.int8([2, 4]))
    os.rename("saved.npy", name)
    for lists, expected in ((name, [10, 20]), (f"{name},{name}", [6, 4])):
        dst = compute(f"copy --quant src={shlex.quote(lists)}@0 --type dst=f32", src=np.int8([5, 5]))
        assert_identical(dst, np.float32(expected))


def test_a_number_is_not_taken_for_a_file() -> None:
    os.mkdir("2")
    assert_identical(compute("copy --quant src=2 --type dst=f32", src=np.int8([5])), np.float32([10]))


def test_a_list_that_is_wrong_names_its_file() -> None:
    np.save("halves.npy", np.float32([1, 0.5]))
    np.lib.format.open_memmap("long.npy", "w+", np.int8, (1 << 28,))
    for name, cause in (("halves.npy", "'0.5' is not a zero point"), ("long.npy", f"{1 << 28} values")):
        cleat.fails(f"explain copy --in src=2 --type dst=u8 --quant dst=1,{name}@0", f"{name}: {cause}", small=True)


def test_an_option_that_suits_only_the_chosen_type_of_an_output() -> None:
    a, b = np.uint8([[1], [2], [9]]), np.int8([[-1, 1]])
    dst = compute("gemm_lowp activation=relu6 --type dst=u8 --quant dst=0.5,3", a=a, b=b)
    assert_identical(dst, np.uint8([[3, 5], [3, 7], [3, 15]]))


def test_naming_the_type_that_an_output_has_keeps_its_quantization() -> None:
    assert_identical(compute("copy --quant src=2,1 --type dst=u8", src=np.uint8([0, 4])), np.uint8([0, 4]))


def test_gemm_lowp_gives_sums_unless_the_output_is_quantized() -> None:
    a, b = np.uint8(whole_numbers(4, 5) + 100), np.int8(whole_numbers(5, 3))
    sums = (np.int32(a) - 100) @ b
    call = "gemm_lowp --quant a=0.5,100 --quant b=1:0.5:0.25@1"
    assert_identical(compute(call, a=a, b=b), sums)
    requantized = np.rint(sums * 0.5 * [1, 0.5, 0.25] / 2) - 3
    assert_identical(compute(f"{call} --type dst=s8 --quant dst=2,-3", a=a, b=b), np.int8(requantized))


def test_a_note_gives_the_quantization_that_an_operator_chose() -> None:
    np.save("x.npy", np.full(4, 9, np.int8))
    call = "run softmax --in src=x.npy --quant src=0.5 --out dst=y.npy"
    assert cleat.start(call).stderr == "cleat: note: y.npy is quantized as 0.00390625,-128\n"
    assert_identical(np.load("y.npy"), np.full(4, 64 - 128, np.int8))
    assert cleat.start(f"{call} --quant dst=0.125,1").stderr == ""
    assert_identical(np.load("y.npy"), np.full(4, 2 + 1, np.int8))
