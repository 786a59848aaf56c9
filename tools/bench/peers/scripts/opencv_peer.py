"""Times OpenCV 4 on the vision rows of cleat_bench. protocol.py describes how the two talk.

Beside a CPU device it runs its native code on as many threads. Beside any other it runs its OpenCL path on that device.
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from protocol import SETTINGS, Fields, Message, Rotation, leave, leave_for_lack_of, measure, serve

USE_OPENCL = SETTINGS.device != "cpu"
LAUNCH_WATCH = str(Path(__file__).with_name("launch_watch.so"))

os.environ["OPENCV_OPENCL_RUNTIME"] = LAUNCH_WATCH if USE_OPENCL else "disabled"
os.environ["OPENCV_OPENCL_DEVICE"] = f"::{SETTINGS.device}"
# Except on Intel's devices the pool is off, and every call would allocate its intermediates. Ours allocate nothing.
BUFFER_POOL = os.environ.setdefault("OPENCV_OPENCL_BUFFERPOOL_LIMIT", "1024MB")
try:
    import cv2  # type: ignore[import-not-found, unused-ignore]
    import numpy as np
except ImportError as error:
    leave_for_lack_of(error)

Array = Any  # NumPy's, or a UMat.
Arrays = dict[str, Array]

TYPES = {"u8": "uint8", "s32": "int32", "s64": "int64", "f32": "float32"}
TYPE_NAMES = {theirs: ours for ours, theirs in TYPES.items()}


@dataclass(frozen=True)
class Job:
    call: Callable[[], Any]
    # From what `call` returns.
    results: Callable[[Any], Arrays]
    # How the names start of the kernels that its OpenCL path can end with.
    last_kernels: tuple[str, ...]


def on_device(array: Array) -> Array:
    return cv2.UMat(array) if USE_OPENCL else array


def on_host(array: Array) -> Array:
    """For an argument that OpenCV reads on the host.

    Once one argument is a UMat, the bindings upload all that are not, on every call, and the function then waits to
    read them back. A UMat that is made while OpenCL is off stays in host memory, as a Mat would in C++.
    """
    cv2.ocl.setUseOpenCL(False)
    held = on_device(array)
    cv2.ocl.setUseOpenCL(USE_OPENCL)
    return held


def download(array: Array) -> Array:
    return array.get() if USE_OPENCL else array


def image_convolution(fields: Fields, inputs: Arrays) -> Job:
    src, dst = on_device(inputs["src"]), on_device(np.zeros_like(inputs["src"]))
    matrix = inputs["matrix"]

    def normalized(taps: Array) -> Array:
        return on_host(np.float32(taps / taps.sum()))

    def results(filtered: Array) -> Arrays:
        return {"dst": download(filtered)}

    if fields.get("separable"):
        row, column = normalized(matrix.sum(0)), normalized(matrix.sum(1))
        return Job(lambda: cv2.sepFilter2D(src, -1, row, column, dst), results, ("col_filter", "sep_filter"))
    taps = normalized(matrix)
    return Job(lambda: cv2.filter2D(src, -1, taps, dst), results, ("filter2D",))


def hog_multi_detection(fields: Fields, inputs: Arrays) -> Job:
    src, window = on_device(inputs["src"]), fields["window"][::-1]
    detector = cv2.HOGDescriptor(window, (16, 16), (8, 8), (8, 8), 9, _gammaCorrection=True)
    detector.setSVMDetector(inputs["model0"])
    options = {"winStride": (fields["window_stride"],) * 2, "scale": fields["scale_step"], "groupThreshold": 0}
    return Job(
        lambda: detector.detectMultiScale(src, **options),
        lambda found: {"boxes": np.int32(found[0]).reshape(-1, 4)},
        ("classify_hists",),
    )


def optical_flow(fields: Fields, inputs: Arrays) -> Job:
    old, new = on_device(inputs["old"]), on_device(inputs["new"])
    # The OpenCL path takes only pairs as channels, and uploads them from the host wherever they are.
    count = len(inputs["points"])
    points = on_host(inputs["points"].reshape(count, 1, 2))
    dst = on_device(np.zeros((count, 1, 2), np.float32))
    status, error = (on_device(np.zeros((count, 1), dtype)) for dtype in (np.uint8, np.float32))
    window, top_level = (fields["window"],) * 2, fields["levels"] - 1
    return Job(
        lambda: cv2.calcOpticalFlowPyrLK(old, new, points, dst, status, error, window, top_level),
        lambda found: {"dst": download(found[0]).reshape(count, 2), "status": download(found[1]).reshape(count)},
        ("lkSparse",),
    )


OPERATORS = {operator.__name__: operator for operator in (image_convolution, hog_multi_detection, optical_flow)}


def launched_by(call: Callable[[], object]) -> list[str]:
    names: list[str] = []
    listener = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(lambda name: names.append(name.decode()))
    watch_launches = ctypes.CDLL(LAUNCH_WATCH).watch_launches
    watch_launches(listener)
    try:
        call()
    finally:
        watch_launches(None)
    return names


def path_of(job: Job) -> str:
    if not USE_OPENCL:
        return "native"
    kernels = launched_by(job.call)
    if not kernels or not kernels[-1].startswith(job.last_kernels):
        raise RuntimeError(f"it fell back from OpenCL to the host, having launched {kernels}")
    return f"OpenCL, launches: {len(kernels)}"


def answer(request: Message, data: list[bytearray]) -> Message:
    inputs = {
        info["name"]: np.frombuffer(raw, TYPES[info["type"]]).reshape(info["shape"])
        for info, raw in zip(request["inputs"], data, strict=True)
    }
    sets = [{name: array.copy() for name, array in inputs.items()} for _ in range(request["sets"])]
    jobs = [OPERATORS[request["op"]](request["fields"], arrays) for arrays in sets]
    job, rotation = jobs[0], Rotation(each.call for each in jobs)
    us = measure(rotation, cv2.ocl.finish if USE_OPENCL else lambda: None)
    results = [
        {"name": name, "type": TYPE_NAMES[array.dtype.name], "shape": array.shape, "data": array.tobytes()}
        for name, array in job.results(rotation.last).items()
    ]
    return {"us": us, "path": path_of(job), "results": results}


def main() -> None:
    if not hasattr(cv2, "HOGDescriptor"):
        leave_for_lack_of(f"OpenCV {cv2.__version__} has no HOG, which OpenCV 4 has")
    if USE_OPENCL:
        if not cv2.ocl.useOpenCL() or cv2.ocl.Device_getDefault().name() != SETTINGS.device:
            leave(f"its OpenCL path cannot open {SETTINGS.device}")
        setup = f"OpenCL on the same device, buffer pool {BUFFER_POOL}"
    else:
        cv2.setNumThreads(SETTINGS.threads)
        setup = f"native code, {cv2.getNumThreads()} threads"
    serve(f"OpenCV {cv2.__version__}, {setup}", OPERATORS, answer)


if __name__ == "__main__":
    main()
