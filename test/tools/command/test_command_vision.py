"""The slots of the vision operators, as the `cleat` command takes them."""

from pathlib import Path

import numpy as np
import pytest

from programs import assert_identical, cleat, compute

PICTURE = np.random.default_rng(0).integers(0, 256, (37, 53), np.uint8)
MARGINED = np.pad(PICTURE, 1, "reflect").astype(np.int16)
GX, GY = MARGINED[1:-1, 2:] - MARGINED[1:-1, :-2], MARGINED[2:, 1:-1] - MARGINED[:-2, 1:-1]


def files() -> set[str]:
    return {path.name for path in Path().iterdir()}


def test_one_numbered_output() -> None:
    np.save("x.npy", np.full((37, 53), 7, np.uint8))
    cleat("run gaussian_pyramid --in src=x.npy --out dst2=y.npy")
    assert_identical(np.load("y.npy"), np.full((10, 14), 7, np.uint8))
    assert files() == {"x.npy", "y.npy"}
    cleat.fails("run gaussian_pyramid levels=2 --in src=x.npy --out dst2=z.npy", "no output 'dst2'")


def test_outputs_that_are_all_optional() -> None:
    np.save("x.npy", PICTURE)
    cleat("run image_gradient --in src=x.npy --out gx=gx.npy")
    cleat("run image_gradient --in src=x.npy --out gy=gy.npy")
    cleat("run magnitude_phase norm=l1 --in gx=gx.npy --in gy=gy.npy --out magnitude=m.npy")
    assert_identical(np.load("gx.npy"), GX)
    assert_identical(np.load("gy.npy"), GY)
    assert_identical(np.load("m.npy"), abs(GX) + abs(GY))


def test_the_type_of_a_convolution() -> None:
    call = "image_convolution matrix=-1,0,1 matrix_shape=1,3"
    assert_identical(compute(call + " --type dst=s16", src=PICTURE), GX)
    assert_identical(compute(call, src=PICTURE), np.uint8(GX.clip(0)))


def test_optical_flow_takes_pictures_or_pyramids() -> None:
    y, x = np.mgrid[:64, :64]
    for name, shift in (("old", 0), ("new", 3)):
        np.save(f"{name}.npy", np.uint8(np.rint(128 + 50 * np.sin((x + shift) / 4) + 50 * np.cos(y / 5))))
        cleat(f"run gaussian_pyramid levels=2 --in src={name}.npy --out dst1={name}1.npy")
    points = np.float32([[32, 32]])
    whole = compute("optical_flow levels=2 --in old=old.npy --in new=new.npy", points=points)
    levels = "--in old0=old.npy --in old1=old1.npy --in new0=new.npy --in new1=new1.npy"
    np.testing.assert_allclose(whole, [[29, 32]], atol=0.05)
    assert_identical(compute(f"optical_flow levels=2 {levels}", points=points), whole)


def test_ops_shows_both_forms_of_a_slot() -> None:
    assert "[--in old=FILE] [--in old0=FILE ...]" in cleat("ops optical_flow")


def test_explain_includes_every_level() -> None:
    assert "u8[5,7]" in cleat("explain gaussian_pyramid --in src=37x53 --type src=u8")


@pytest.mark.parametrize(("named", "outputs"), [("", 2), ("--out gy", 1)])
def test_explain_includes_all_optional_outputs_unless_one_is_named(named: str, outputs: int) -> None:
    operands = cleat(f"explain image_gradient --in src=37x53 --type src=u8 {named}")
    assert operands.count("s16[37,53]") == outputs
