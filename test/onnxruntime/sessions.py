"""Sessions on cleat's provider and on the CPU provider, and comparisons of the two."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from onnxruntime.capi import onnxruntime_pybind11_state as statuses

from graphs import Arrays, parse

Model = onnx.ModelProto | Path

PROVIDER, DEVICE_PROVIDER = "CleatExecutionProvider", "CleatDeviceExecutionProvider"
LIBRARY = os.path.abspath(os.environ["CLEAT_PROVIDER"])
# ONNX Runtime's exceptions have no base of their own. Older releases give the first for a bad option.
ERRORS = (
    RuntimeError,
    statuses.EPFail,
    statuses.Fail,
    statuses.InvalidArgument,
    statuses.InvalidGraph,
    statuses.NotImplemented,
    statuses.RuntimeException,
)
VERBOSE, INFO, WARNING, FATAL = 0, 1, 2, 4

ort.register_execution_provider_library("cleat", LIBRARY)


def _open(model: Model, settings: ort.SessionOptions) -> ort.InferenceSession:
    source = model if isinstance(model, Path) else model.SerializeToString()
    # Otherwise Python would answer a provider's failure by starting again on the CPU.
    return ort.InferenceSession(source, settings, enable_fallback=False)


def open_session(
    model: Model,
    *,
    whole: bool = False,
    optimize: bool = True,
    log: int = FATAL,
    provider: str = PROVIDER,
    threads: int = 1,
    **options: object,
) -> ort.InferenceSession:
    """With `whole`, it fails unless cleat takes every node. `options` are the provider's."""
    settings = ort.SessionOptions()
    if not optimize:
        settings.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    settings.log_severity_level = log
    settings.intra_op_num_threads = threads
    settings.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    settings.add_session_config_entry("session.disable_cpu_ep_fallback", str(int(whole)))
    device = next(device for device in ort.get_ep_devices() if device.ep_name == provider)
    settings.add_provider_for_devices([device], {name: str(value) for name, value in options.items()})
    return _open(model, settings)


def pinned_value(shape: Sequence[int], dtype: type) -> ort.OrtValue:
    device = next(device for device in ort.get_ep_devices() if device.ep_name == PROVIDER)
    memory = device.memory_info(ort.OrtDeviceMemoryType.HOST_ACCESSIBLE)
    return ort.OrtValue.ortvalue_from_shape_and_type(shape, dtype, memory_info=memory)


def cpu_session(model: Model, *, u8s8: bool = False) -> ort.InferenceSession:
    """It runs each node as written, so that no rewriting of the graph is common to both sides of a comparison.

    A model with `u8s8` products has to be rewritten, as on AVX2 those saturate in 16 bits.
    """
    settings = ort.SessionOptions()
    settings.log_severity_level = FATAL
    settings.intra_op_num_threads = 1
    if u8s8:
        settings.add_session_config_entry("session.x64quantprecision", "1")
    else:
        settings.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return _open(model, settings)


def keep_programs() -> ort.InferenceSession:
    """Live sessions on a device share its compiled programs, so while this one lives none is compiled twice."""
    return open_session(parse("(float[4] x) => (float[4] y) { y = Relu(x) }"), whole=True)


def subgraphs(session: ort.InferenceSession, providers: Sequence[str] = (PROVIDER, DEVICE_PROVIDER)) -> list[list[str]]:
    """The operators of the nodes in each of the provider's parts."""
    parts = session.get_provider_graph_assignment_info()
    return [[node.op_type for node in part.get_nodes()] for part in parts if part.ep_name in providers]


def left_to_cpu(session: ort.InferenceSession) -> list[str]:
    return sorted(
        op for part in subgraphs(session, ["CPUExecutionProvider"]) for op in part if not op.startswith("Memcpy")
    )


def assert_close(actual: np.ndarray, expected: np.ndarray, tolerance: float = 2**-17) -> None:
    """Floats agree within `tolerance` times the largest magnitude, and anything else exactly.

    The default is 128 roundings of f32, for a few layers whose sums of up to 100 terms come in different orders.
    """
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind == "f":
        largest = np.abs(expected).max(initial=0, where=np.isfinite(expected))
        np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * float(largest))
    else:
        np.testing.assert_array_equal(actual, expected)


def assert_agrees(session: ort.InferenceSession, model: Model, *feeds: Arrays, **tolerance: float) -> None:
    """Runs each feed in turn, beside the CPU provider."""
    reference = cpu_session(model)
    for feed in feeds:
        for actual, expected in zip(session.run(None, feed), reference.run(None, feed), strict=True):
            assert_close(actual, expected, **tolerance)


def check(model: Model, *feeds: Arrays, on_cpu: Sequence[str] = (), **options: object) -> ort.InferenceSession:
    """Cleat takes all nodes but `on_cpu`, and the results are the CPU provider's."""
    session = open_session(model, **options)
    assert subgraphs(session)
    assert left_to_cpu(session) == sorted(on_cpu)
    assert_agrees(session, model, *feeds)
    return session


def assert_threads_give_lone_bits(model: Model, feeds: Sequence[Arrays], rounds: int = 1, **options: object) -> None:
    """Eight threads start together on a session that has seen no shape, each at another place in `feeds`."""
    threads = 8
    lone = open_session(model, **options)
    expected = [[output.tobytes() for output in lone.run(None, feed)] for feed in feeds]
    shared = open_session(model, **options)
    start = threading.Barrier(threads)

    def differing(thread: int) -> list[int]:
        start.wait()
        turns = [(thread + turn) % len(feeds) for turn in range(rounds * len(feeds))]
        return [i for i in turns if [output.tobytes() for output in shared.run(None, feeds[i])] != expected[i]]

    with ThreadPoolExecutor(threads) as pool:
        assert list(pool.map(differing, range(threads))) == [[]] * threads
