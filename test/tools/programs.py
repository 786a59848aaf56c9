"""The built programs, run as a user runs them. Meson names them in the environment."""

import os
import resource
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

# A refusal must come before any large allocation. No driver is loaded by then, so this is ample.
REFUSAL_MEMORY = 1 << 30


def set_limits(small: bool, file_size: int | None) -> None:
    if small:
        resource.setrlimit(resource.RLIMIT_AS, (REFUSAL_MEMORY, REFUSAL_MEMORY))
    if file_size is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))


@dataclass
class Program:
    variable: str

    def start(self, line: str, small: bool = False, file_size: int | None = None) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [os.environ[self.variable], *shlex.split(line)],
            capture_output=True,
            text=True,
            errors="surrogateescape",
            preexec_fn=lambda: set_limits(small, file_size),
        )

    def __call__(self, line: str = "") -> str:
        """The standard output of a run that must succeed."""
        result = self.start(line)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def fails(
        self, line: str, *mentions: str, status: int = 2, small: bool = False, file_size: int | None = None
    ) -> None:
        """The run must exit with this status, say all this, and leave the folder as it was."""
        before = set(Path().iterdir())
        result = self.start(line, small, file_size)
        assert result.returncode == status, result.stderr
        for mention in mentions:
            assert mention in result.stderr
        assert set(Path().iterdir()) == before


cleat = Program("CLEAT_COMMAND")
resnet50 = Program("RESNET50_EXAMPLE")
softmax_example = Program("SOFTMAX_EXAMPLE")


def compute(call: str, **inputs: np.ndarray) -> np.ndarray:
    """The `dst` of `cleat run` on these arrays."""
    for slot, array in inputs.items():
        np.save(f"{slot}.npy", array)
        call += f" --in {slot}={slot}.npy"
    cleat(f"run {call} --out dst=dst.npy")
    return np.load("dst.npy")


def assert_identical(actual: np.ndarray, expected: np.ndarray) -> None:
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(actual, expected)
