"""What needs no device."""

import pickle
from pathlib import Path

import cleat
import numpy as np
from cleat import LiveRange, TensorInfo

from support import refused


def test_layouts_are_strides() -> None:
    assert TensorInfo((2, 3, 4), np.int16) == TensorInfo([2, 3, 4], "s16", strides=(12, 4, 1))
    for shape in [(), (5,), (2, 3), (2, 3, 4), (2, 3, 4, 5)]:
        stored = np.empty(shape[:1] + shape[2:] + shape[1:2], np.float16)
        array = np.moveaxis(stored, -1, 1) if len(shape) > 1 else stored
        assert TensorInfo.channels_last(shape, "f16") == TensorInfo.of(array)
    assert TensorInfo.of(np.empty((4, 8), np.float32)[:, :3]).nbytes == (3 * 8 + 3) * 4
    assert TensorInfo((3,), "u8").nbytes == 3


def test_a_mapped_file_is_an_array_like_any_other(tmp_path: Path) -> None:
    mapped = np.memmap(tmp_path / "w", np.float32, "w+", offset=4, shape=(2, 3))
    assert TensorInfo.of(mapped) == TensorInfo.of(mapped.copy()) == TensorInfo((2, 3), "f32")


def test_what_infer_gives_is_valid() -> None:
    inputs = {
        "src": TensorInfo.channels_last((1, 3, 8, 8), "u8").quantized(0.1, 128),
        "weights": TensorInfo((2, 3, 3, 3), "s8").quantized([0.5, 0.25]).as_constant(),
    }
    assert cleat.infer("conv2d", inputs, strides=[2, 1]) == {"dst": TensorInfo.channels_last((1, 2, 3, 6), "s32")}
    outputs = cleat.infer("conv2d", inputs | {"dst": TensorInfo((), "s8").quantized(0.1, -3)})
    assert outputs == {"dst": TensorInfo.channels_last((1, 2, 6, 6), "s8").quantized(0.1, -3)}
    cleat.validate("conv2d", inputs | outputs)
    with refused("conv2d: dst must be s8[1,2,8,8]"):
        cleat.validate("conv2d", inputs | outputs, pads=[1] * 4)


def test_nothing_is_cut_short_on_its_way_to_c() -> None:
    with refused("a size is out of range"):
        cleat.infer("copy", {"src": TensorInfo([2**64 + 1])})
    with refused("needs 2 strides"):
        TensorInfo((2, 3), strides=[1])
    with refused("not multiples of the element's 4 bytes"):
        TensorInfo.of(np.zeros(3, "f4,u1")["f0"])
    with refused("byte order"):
        TensorInfo.of(np.zeros(3, np.dtype("f4").newbyteorder()))
    with refused("out of range: -1"):
        cleat.plan_memory([LiveRange(-1, 0, 0)])


def test_the_planner_overlays_lives_that_do_not_meet() -> None:
    ranges = [LiveRange(1024, 0, 1), LiveRange(512, 1, 2), LiveRange(1024, 2, 3)]
    assert cleat.plan_memory(ranges) == ([(0, 0), (0, 1024), (0, 0)], [1536])
    assert cleat.plan_memory(ranges, 1024) == ([(0, 0), (1, 0), (0, 0)], [1024, 512])
    assert cleat.plan_memory([]) == ([], [])


def test_the_catalog_gives_a_manual() -> None:
    conv2d = cleat.find_operator("conv2d")
    assert conv2d in cleat.catalog() and "cpu" in conv2d.variants
    assert conv2d.inputs[1].per_axis and conv2d.outputs[0].in_place_of == ("residual",)
    assert "\n  bias (optional): [OC]\n" in str(conv2d)
    assert "\n  strides=INT,... (by default 1,1): height, width\n" in str(conv2d)


def test_an_error_can_cross_to_another_process() -> None:
    error = pickle.loads(pickle.dumps(cleat.Error("cause", cleat.ErrorCode.OPENCL)))
    assert (str(error), error.code) == ("cause", cleat.ErrorCode.OPENCL)
