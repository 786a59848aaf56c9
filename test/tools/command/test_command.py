"""What the `cleat` command computes and shows."""

import re
from pathlib import Path

import numpy as np
import pytest

from programs import assert_identical, cleat, compute
from reference import convolve, softmax, whole_numbers


def test_conv2d_with_options_and_an_optional_input() -> None:
    src, weights, bias = whole_numbers(2, 3, 9, 8), whole_numbers(5, 3, 3, 3), whole_numbers(5)
    dst = compute("conv2d strides=2,2 pads=1,1,1,1 activation=relu", src=src, weights=weights, bias=bias)
    assert_identical(dst, np.maximum(convolve(src, weights, 2) + bias[:, None, None], 0))


def test_options_may_follow_flags() -> None:
    src = whole_numbers(3, 7)
    np.save("x.npy", src)
    cleat("run softmax --in src=x.npy axis=0 --out dst=y.npy beta=2")
    np.testing.assert_allclose(np.load("y.npy"), softmax(2 * src, 0), rtol=1e-5)


def test_a_state_is_both_read_and_written() -> None:
    for slot, array in {
        "src": np.float32([[[9]]]),
        "positions": np.int32([1]),
        "cache": np.float32([[[1], [2]]]),
    }.items():
        np.save(f"{slot}.npy", array)
    cleat("run cache_append --in src=src.npy --in positions=positions.npy --in cache=cache.npy --out cache=cache.npy")
    assert_identical(np.load("cache.npy"), np.float32([[[1], [9]]]))


def test_two_outputs() -> None:
    dst = compute("pool2d kernel_shape=1,2 strides=1,2 --out indices=i.npy", src=np.float32([[[[1, 5, 7, 2]]]]))
    assert_identical(dst, np.float32([[[[5, 7]]]]))
    assert_identical(np.load("i.npy"), np.int64([[[[1, 2]]]]))


def test_a_required_output_need_not_be_written() -> None:
    np.save("x.npy", np.float32([[[[1, 5, 7, 2]]]]))
    cleat("run pool2d kernel_shape=1,2 strides=1,2 --in src=x.npy --out indices=i.npy")
    assert_identical(np.load("i.npy"), np.int64([[[[1, 2]]]]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("gather --in src=x.npy --in indices=z.npy", "gather: index out of range: element 2 is 3"),
        ("binary kind=div --in a=x.npy --in b=z.npy", "binary: integer division by zero: element 1 is 0"),
    ],
)
def test_bad_data_is_an_error(call: str, message: str) -> None:
    np.save("x.npy", np.int64([7, 8, 9]))
    np.save("z.npy", np.int64([1, 0, 3]))
    cleat.fails(f"run {call} --out dst=y.npy", message)


def test_a_status_that_is_asked_for_is_written() -> None:
    dst = compute("gather --out status=s.npy", src=np.int64([7, 8, 9]), indices=np.int64([1, 3]))
    assert_identical(dst, np.int64([8, 0]))
    assert_identical(np.load("s.npy"), np.int64([1, 3]))


def test_an_operator_with_no_input() -> None:
    assert_identical(compute("fill shape=2,3 value=1.5"), np.full((2, 3), 1.5, np.float32))
    assert_identical(compute("fill shape=4 value=-7 --type dst=s16"), np.full(4, -7, np.int16))


def test_the_type_of_an_output() -> None:
    assert_identical(compute("copy --type dst=u8", src=np.float32([-1, 2.9, 300])), np.uint8([0, 2, 255]))


def test_an_output_follows_a_converted_input() -> None:
    assert_identical(compute("unary kind=neg --type src=f16", src=np.int32([1, -2])), np.float16([-1, 2]))


def test_an_output_may_replace_an_input() -> None:
    np.save("x.npy", whole_numbers(2, 3))
    cleat("run permute --in src=x.npy --out dst=x.npy")
    assert_identical(np.load("x.npy"), whole_numbers(2, 3).T)


def test_numbered_slots_join_in_the_order_of_their_numbers() -> None:
    parts = [np.full((2, i + 1), i, np.float32) for i in range(12)]
    dst = compute("concatenate axis=1", **{f"src{i}": part for i, part in enumerate(parts)})
    assert_identical(dst, np.concatenate(parts, 1))


def test_a_list_of_floats() -> None:
    src = whole_numbers(4, 3)
    assert_identical(compute("resize scales=0.5,2", src=src), src[::2].repeat(2, 1))


def test_a_list_of_choices_and_one_optional_output_of_two() -> None:
    src, weights, recurrence = (np.abs(whole_numbers(1, *shape)) for shape in ((2, 3), (20, 3), (20, 5)))
    dst = compute("lstm activations=relu,neg,abs --out c=c.npy", src=src, weights=weights, recurrence=recurrence)
    i, o, _, g = np.split(src @ weights[0].T, 4, -1)
    assert_identical(np.load("c.npy"), i * -g)
    assert_identical(dst, (o * i * g)[None])


def test_a_forced_variant() -> None:
    a, b = whole_numbers(33, 9), whole_numbers(17, 9)
    assert_identical(compute("gemm trans_b=true --variant cpu", a=a, b=b), a @ b.T)
    explain = "explain gemm --in a=33,9 --in b=9,17 --variant "
    assert "cpu: forced" in cleat(explain + "cpu")
    cleat.fails(explain + "cpuu", "did you mean 'cpu'?")


def test_ops_shows_every_operator() -> None:
    names = re.findall(r"^  (\w+)  ", cleat("ops"), re.MULTILINE)
    header = (Path(__file__).parents[3] / "api/cleat/operators.hpp").read_text()
    assert names == sorted(re.findall(r"/(\w+)\.hpp>", header))
    for name in names:
        assert f"Usage: cleat run {name} " in cleat(f"ops {name}")


def test_ops_shows_slots_options_and_defaults() -> None:
    page = cleat("ops pool2d")
    assert "--in src=FILE --out dst=FILE [--out indices=FILE]" in page
    assert "max|avg|l2; default max" in page


def test_ops_shows_numbered_slots() -> None:
    page = cleat("ops concatenate")
    assert "src0, src1, ..." in page
    assert "--in src0=FILE ... --out dst=FILE" in page


def test_ops_shows_types_workspace_and_limits() -> None:
    notes = cleat("ops gemm_lowp").split("Notes:")[1]
    assert re.findall(r"^  (\w+)", notes, re.MULTILINE) == ["Types", "Variants", "Workspace", "Limits"]


def test_explain_takes_files_or_shapes_and_writes_nothing() -> None:
    np.save("x.npy", np.zeros((4, 10), np.float16))
    from_file = cleat("explain softmax --in src=x.npy --out dst=y.npy")
    assert "f16[4,10]" in from_file
    assert "workspace" in from_file.lower()
    assert not Path("y.npy").exists()
    for shape in ("4,10", "4x10", "[4,10]"):
        assert cleat(f"explain softmax --in src={shape} --type src=f16") == from_file


def test_explain_includes_an_optional_output_on_request() -> None:
    assert "s64[1,2,1,1]" not in cleat("explain pool2d --in src=1,2,4,4")
    assert "s64[1,2,1,1]" in cleat("explain pool2d --in src=1,2,4,4 --out indices")


def test_explain_with_constants_and_layouts() -> None:
    call = "explain conv2d --in src=1x8x6x6 --in weights=16x8x3x3"
    plain = cleat(call)
    assert "persistent" not in plain.lower()
    assert "persistent" in cleat(call + " --constant weights").lower()
    assert cleat(call + " --channels-last src,dst") != plain


def test_devices_by_number_name_and_environment(monkeypatch: pytest.MonkeyPatch) -> None:
    listing = cleat("devices")
    [(number, name)] = re.findall(r"^\* (\d+)  (.+)$", listing, re.MULTILINE)
    assert cleat(f"devices --device {number}") == listing
    assert f"fill on {name}" in cleat(f"--device '{name[1:].upper()}' explain fill shape=1")
    cleat.fails("devices --device 'no such'", "no device matches 'no such'", name)

    monkeypatch.setenv("CLEAT_DEVICE", "no such")
    cleat.fails("run fill shape=1 --out dst=y.npy", "no device matches 'no such'")
    assert cleat(f"devices --device {number}") == listing


def test_the_cache_is_filled_and_may_be_damaged_or_unwritable(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    def assert_works() -> None:
        assert_identical(compute("unary kind=neg", src=np.float32([1, -2])), np.float32([-1, 2]))

    monkeypatch.delenv("CLEAT_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert_works()
    (entry,) = Path("cleat").iterdir()

    damaged = entry.read_bytes()[:-1]
    entry.write_bytes(damaged)
    assert_works()
    assert entry.read_bytes() != damaged

    entry.unlink()
    Path("cleat").rmdir()
    Path("cleat").write_text("in the way")  # Permissions would not stop root.
    assert_works()


def test_with_no_driver(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    cleat.fails("devices", "no OpenCL device found", status=1)
    assert "softmax" in cleat("ops")
