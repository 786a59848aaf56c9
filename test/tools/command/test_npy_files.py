"""How the `cleat` command reads and writes .npy files."""

import os
import shlex
import struct
from pathlib import Path

import numpy as np
import pytest

from programs import assert_identical, cleat, compute
from reference import whole_numbers

ARRAY = whole_numbers(2, 3, 4)


def copied(source: str = "x.npy") -> np.ndarray:
    cleat(f"run copy --in src={source} --out dst=y.npy")
    return np.load("y.npy")


def npy(header: str, data: bytes = b"") -> bytes:
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data


def array_header(shape: str, descr: str = "'<f4'") -> str:
    return f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}\n"


@pytest.mark.parametrize("code", ["f4", "f2", "u1", "i1", "i2", "i4", "i8"])
@pytest.mark.parametrize("byte_order", "<>")
def test_types_in_both_byte_orders(code: str, byte_order: str) -> None:
    values = np.arange(0, 120, 5).reshape(4, 6)
    assert_identical(compute("copy", src=values.astype(byte_order + code)), values.astype(code))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_format_versions(version: int) -> None:
    with open("x.npy", "wb") as file:
        np.lib.format.write_array(file, ARRAY, (version, 0))
    assert_identical(copied(), ARRAY)


@pytest.mark.parametrize("shape", [(), (5,), (0,), (2, 0, 3), (1, 2, 1, 2, 1, 2, 1, 2)])
def test_shapes(shape: tuple[int, ...]) -> None:
    array = np.full(shape, 3, np.float32)
    assert_identical(compute("copy", src=array), array)


def test_fortran_order_in_and_row_major_out() -> None:
    dst = compute("copy", src=np.asfortranarray(ARRAY))
    assert_identical(dst, ARRAY)
    assert dst.flags.c_contiguous


def test_a_header_from_another_writer() -> None:
    Path("x.npy").write_bytes(npy('{"shape":(2L,1L),"fortran_order":False,"descr":"|u1"}', b"\x07\x09"))
    assert_identical(copied(), np.uint8([[7], [9]]))


def test_booleans_are_bytes() -> None:
    assert_identical(compute("copy", src=np.array([True, False])), np.uint8([1, 0]))


def test_float64_is_converted_with_a_notice() -> None:
    values = np.array([0.1, -1e-30, np.inf], ">f8")
    np.save("x.npy", values)
    assert "x.npy holds float64" in cleat.start("run copy --in src=x.npy --out dst=y.npy").stderr
    assert_identical(np.load("y.npy"), values.astype(np.float32))


@pytest.mark.parametrize(("stored", "read"), [("uint16", "s32"), ("uint32", "s64"), ("uint64", "s64")])
@pytest.mark.parametrize("byte_order", "<>")
def test_unsigned_integers_are_widened_with_a_notice(stored: str, read: str, byte_order: str) -> None:
    values = np.array([0, 258, min(np.iinfo(stored).max, 2**63 - 1)], np.dtype(stored).newbyteorder(byte_order))
    np.save("x.npy", values)
    notice = cleat.start("run copy --in src=x.npy --out dst=y.npy").stderr
    assert f"x.npy holds {stored}, which is read as {read}" in notice
    assert_identical(np.load("y.npy"), values.astype(read.replace("s", "int")))


def test_a_uint64_that_s64_cannot_hold() -> None:
    np.save("x.npy", np.array([1, 2**63], np.uint64))
    cleat.fails("run copy --in src=x.npy --out dst=y.npy", f"x.npy: holds {2**63}")


def test_every_f16_widens_exactly() -> None:
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    assert_identical(compute("copy --type src=f32", src=halves), halves.astype(np.float32))


def test_f16_rounds_to_nearest_even_at_every_tie() -> None:
    steps = np.append(np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float64), 65536)
    ties = (steps[:-1] + steps[1:]) / 2
    values = np.concatenate([steps, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), [1e300, np.inf, np.nan]])
    values = np.concatenate([values, -values])
    with np.errstate(over="ignore"):
        assert_identical(compute("copy --type src=f16", src=values), values.astype(np.float16))


def test_bf16_rounds_to_nearest_even_at_every_tie_and_is_written_as_f32() -> None:
    steps = (np.arange(0x7F81, dtype=np.uint32) << 16).view(np.float32)
    below, above = steps[:-1], steps[1:]
    ties = (below.astype(np.float64) + np.minimum(above.astype(np.float64), 2.0**128)) / 2
    even = np.where(np.arange(len(ties)) % 2 == 0, below, above)
    values = np.concatenate([steps, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), [1e300, np.nan]])
    expected = np.concatenate([steps, even, below, above, np.array([np.inf, np.nan], np.float32)])
    assert_identical(compute("copy --type src=bf16", src=np.append(values, -values)), np.append(expected, -expected))


def test_integers_saturate() -> None:
    src = np.float32([np.nan, -np.inf, -2.9, 2.9, 1e30])
    for name, dtype in (("s8", np.int8), ("s64", np.int64)):
        limits = np.iinfo(dtype)
        expected = np.array([0, limits.min, -2, 2, limits.max], dtype)
        assert_identical(compute(f"copy --type src={name}", src=src), expected)


@pytest.mark.parametrize("name", ["a b=c,d", "-x", "X.NPY", "[1,2]", "$(x);'é", os.fsdecode(b"\xff\xfe"), "n" * 255])
def test_any_file_name(name: str) -> None:
    np.save("x.npy", ARRAY)
    cleat(f"run copy --in src=x.npy --out dst={shlex.quote(name)}")
    assert_identical(copied(shlex.quote(name)), ARRAY)


DAMAGED = {
    "empty": (b"", "not a .npy file"),
    "text": (b"1 2 3\n4 5 6\n", "not a .npy file"),
    "archive": (b"PK\x03\x04 and so on", ".npz"),
    "magic alone": (b"\x93NUMPY", "cut short"),
    "future version": (b"\x93NUMPY\x09\x00\x00\x00", "version 9"),
    "huge header": (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "4294967295 bytes"),
    "cut header": (npy(array_header("(2,)"))[:30], "cut short"),
    "cut data": (npy(array_header("(2,)"), bytes(7)), "needs 8 bytes of data, but the file has 7"),
    "extra data": (npy(array_header("(2,)"), bytes(9)), "needs 8 bytes of data, but the file has 9"),
    "absent gigabytes": (npy(array_header("(2000000000,)")), "needs 8000000000 bytes"),
    "too many elements": (npy(array_header("(2147483647, 2147483647, 2147483647)")), "more than 2147483647"),
    "overflowing size": (npy(array_header("(99999999999999999999999,)")), "expected a size"),
    "negative size": (npy(array_header("(-1,)")), "expected a size"),
    "nine axes": (npy(array_header(str((1,) * 9)), bytes(4)), "has 9 axes"),
    "no shape": (npy("{'descr': '<f4', 'fortran_order': False}"), "damaged .npy header"),
    "open quote": (npy("{'descr"), "damaged .npy header"),
    "no type": (npy(array_header("(1,)", "''")), "holds elements of type"),
    "pickled": (npy(array_header("(1,)", "'|O'"), bytes(8)), "|O"),
    "complex": (npy(array_header("(1,)", "'<c8'"), bytes(8)), "<c8"),
    "structured": (npy(array_header("(1,)", "[('x', '<f4')]"), bytes(4)), "structured"),
}


@pytest.mark.parametrize("kind", DAMAGED)
def test_damaged_file(kind: str) -> None:
    contents, mention = DAMAGED[kind]
    Path("bad.npy").write_bytes(contents)
    cleat.fails("run copy --in src=bad.npy --out dst=y.npy", "bad.npy: ", mention, small=True)


def test_inputs_that_are_not_files() -> None:
    os.mkdir("folder")
    os.mkfifo("pipe")
    for name, mention in (("absent", "No such file"), ("folder", "Is a directory"), ("pipe", "not a regular file")):
        cleat.fails(f"run copy --in src={name} --out dst=y.npy", f"{name}: {mention}")


@pytest.mark.parametrize("second", ["absent/i.npy", "folder"])
def test_no_output_appears_unless_all_can(second: str) -> None:
    np.save("x.npy", ARRAY[None])
    os.mkdir("folder")
    Path("y.npy").write_text("precious")
    cleat.fails(f"run pool2d --in src=x.npy --out dst=y.npy --out indices={second}", f"{second}: cannot write")
    assert Path("y.npy").read_text() == "precious"


@pytest.mark.parametrize(("second", "cause"), [("/dev/full", "No space left"), ("i.npy", "File too large")])
def test_no_output_appears_on_a_full_disk(second: str, cause: str) -> None:
    # The indices are eight times the size of dst, and only they pass the limit. The driver's own files stay below it.
    np.save("x.npy", np.zeros((1, 1, 2048, 2048), np.uint8))
    Path("y.npy").write_text("precious")
    line = f"run pool2d kernel_shape=1,1 --in src=x.npy --out dst=y.npy --out indices={second}"
    cleat.fails(line, f"{second}: writing failed: {cause}", status=1, file_size=16 << 20)
    assert Path("y.npy").read_text() == "precious"


def test_two_names_for_one_output_file() -> None:
    np.save("x.npy", ARRAY[None])
    Path("here").symlink_to(".")
    cleat.fails("run pool2d --in src=x.npy --out dst=y.npy --out indices=here/y.npy", "named for two outputs")


def test_an_output_keeps_its_link_and_permissions() -> None:
    Path("real.npy").touch(0o600)
    Path("dst.npy").symlink_to("real.npy")
    assert_identical(compute("copy", src=ARRAY), ARRAY)
    assert Path("dst.npy").is_symlink()
    assert Path("real.npy").stat().st_mode & 0o777 == 0o600


def test_an_output_may_be_a_pipe() -> None:
    np.save("x.npy", ARRAY)
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        cleat("run copy --in src=x.npy --out dst=pipe")
        assert pipe.read() == Path("x.npy").read_bytes()
