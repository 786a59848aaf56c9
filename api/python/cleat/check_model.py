"""How an ONNX model fares on the device: what the provider takes, its error, and its time beside the CPU provider's."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import functools
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ._arrays import Array
from ._error import Error
from ._provider import get_ep_name, get_library_path

_INFO, _FATAL = 1, 4


@dataclasses.dataclass(frozen=True)
class Report:
    summary: list[str]
    """The provider's own: the device, the subgraphs, and what it left to the CPU and why."""
    subgraphs: int
    nodes_on_cpu: int
    launches: int
    outputs: dict[str, Any]
    cpu_outputs: dict[str, Any]
    seconds: float
    cpu_seconds: float
    """Each is the median of a run, from NumPy to NumPy."""

    def __str__(self) -> str:
        errors = (
            f"error of {name}: {error_of(value, self.cpu_outputs[name]):.1e}" for name, value in self.outputs.items()
        )
        times = f"time: {self.seconds * 1e3:.2f} ms, and {self.cpu_seconds * 1e3:.2f} ms on the CPU provider"
        return "\n".join([*self.summary, f"launches: {self.launches}", *errors, times])


@contextlib.contextmanager
def _provider_log() -> Iterator[list[str]]:
    """ONNX Runtime logs to the process's standard error and nowhere else."""
    lines: list[str] = []
    sys.stderr.flush()
    original = os.dup(2)
    with tempfile.TemporaryFile("w+", errors="replace") as file:
        os.dup2(file.fileno(), 2)
        try:
            yield lines
        finally:
            os.dup2(original, 2)
            os.close(original)
            file.seek(0)
            lines += re.findall(r"cleat: ([^\n\x1b]*)", file.read())


@functools.cache
def _device() -> object:
    import onnxruntime as ort

    if get_ep_name() not in (device.ep_name for device in ort.get_ep_devices()):
        ort.register_execution_provider_library("cleat", get_library_path())
    return next(device for device in ort.get_ep_devices() if device.ep_name == get_ep_name())


def _open(
    path: str | os.PathLike[str], options: Mapping[str, str] | None, severity: int = _FATAL, *, exact: bool = True
) -> Any:  # noqa: ANN401
    """With no options, on the CPU provider alone. Unless `exact`, its 8-bit products are faster and may saturate."""
    import onnxruntime as ort

    settings = ort.SessionOptions()
    settings.log_severity_level = severity
    settings.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    settings.add_session_config_entry("session.x64quantprecision", str(int(exact)))
    if options is not None:
        settings.add_provider_for_devices([_device()], dict(options))
    return ort.InferenceSession(path, settings, enable_fallback=False)


def _example(declared: Any, sizes: Mapping[str, int]) -> Array:  # noqa: ANN401
    kind = declared.type.removeprefix("tensor(").removesuffix(")")
    if not re.fullmatch(r"float|float16|double|bool|u?int(8|16|32|64)", kind):
        raise Error(f"the input '{declared.name}' is a {declared.type}, so it must be given")
    dtype = np.dtype("float32" if kind == "float" else kind)
    shape = [size if isinstance(size, int) else sizes.get(size, 1) for size in declared.shape]
    return np.asarray(np.random.default_rng(0).random(shape) if dtype.kind == "f" else np.ones(shape), dtype)


def error_of(actual: Any, expected: Any) -> float:  # noqa: ANN401
    """The greatest difference over the greatest expected magnitude.

    It is infinite if the shapes differ, or only one of the two has a number somewhere.
    """
    if not isinstance(expected, np.ndarray) or expected.dtype.kind not in "fiub":
        if isinstance(expected, list) and len(actual) == len(expected):
            return max(map(error_of, actual, expected), default=0.0)
        return 0.0 if np.array_equal(actual, expected) else np.inf
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    finite = np.isfinite(expected)
    if actual.shape != expected.shape or not np.array_equal(actual[~finite], expected[~finite], equal_nan=True):
        return np.inf
    difference = np.nan_to_num(np.abs(actual[finite] - expected[finite]), nan=np.inf, posinf=np.inf).max(initial=0)
    return float(difference / (np.abs(expected[finite]).max(initial=0) or 1))


def _median_seconds(session: Any, inputs: Mapping[str, Array]) -> float:  # noqa: ANN401
    session.run(None, inputs)
    times: list[float] = []
    while len(times) < 3 or (len(times) < 100 and sum(times) < 1):
        start = time.perf_counter()
        session.run(None, inputs)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def check(
    path: str | os.PathLike[str],
    inputs: Mapping[str, Array] | None = None,
    sizes: Mapping[str, int] | None = None,
    options: Mapping[str, str] | None = None,
) -> Report:
    """An input that is not given has random floats or integers of 1, and its open sizes are `sizes` or else 1.

    `options` are the provider's.
    """
    reference = _open(path, None)
    named = {size for declared in reference.get_inputs() for size in declared.shape if isinstance(size, str)}
    for name in (sizes or {}).keys() - named:
        raise Error(f"no input has a size named '{name}'. Known: {', '.join(sorted(named)) or 'none'}")
    feed = dict(inputs or {})
    feed |= {each.name: _example(each, sizes or {}) for each in reference.get_inputs() if each.name not in feed}
    expected = reference.run(None, feed)
    del reference  # Its threads would go on spinning.
    cpu_seconds = _median_seconds(_open(path, None, exact=False), feed)

    with _provider_log() as log:
        session = _open(path, options or {}, _INFO)
        results = session.run(None, feed)
    parts = session.get_provider_graph_assignment_info()
    launches = (re.fullmatch(r"configured .*: (\d+) launches, .*", line) for line in log)
    names = [output.name for output in session.get_outputs()]
    return Report(
        summary=[line for line in log if not line.startswith("configured ")],
        subgraphs=sum(part.ep_name == get_ep_name() for part in parts),
        nodes_on_cpu=sum(len(part.get_nodes()) for part in parts if part.ep_name != get_ep_name()),
        launches=sum(int(match[1]) for match in launches if match),
        outputs=dict(zip(names, results, strict=True)),
        cpu_outputs=dict(zip(names, expected, strict=True)),
        seconds=_median_seconds(session, feed),
        cpu_seconds=cpu_seconds,
    )


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, got '{text}'")
    return name, value


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m cleat.check_model", description=__doc__)
    parser.add_argument("file", metavar="FILE")
    for flag, metavar, meaning in [
        ("--input", "NAME=FILE", "a .npy file; by default floats are random, and integers 1"),
        ("--size", "NAME=NUMBER", "a size that the model leaves open; by default 1"),
        ("--option", "NAME=VALUE", "one of the provider's, such as device=0"),
    ]:
        parser.add_argument(flag, type=_pair, action="append", default=[], metavar=metavar, help=meaning)
    given = parser.parse_args(arguments)
    try:
        inputs = {name: np.load(file) for name, file in given.input}
        print(check(given.file, inputs, {name: int(size) for name, size in given.size}, dict(given.option)))
    except Exception as error:  # ONNX Runtime's have no base of their own.
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
