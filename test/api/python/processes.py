"""Scenarios that need a process of their own: forks, caps on memory and other environments."""

import os
import resource
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path


def in_new_process(scenario: Callable[[], None], **changes: str | None) -> None:
    """The scenario is a function of a test module, which must not use OpenCL when it is imported."""
    code = f"import {scenario.__module__} as m; m.{scenario.__name__}()"
    changes["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    environment = {name: value for name, value in (os.environ | changes).items() if value is not None}
    result = subprocess.run([sys.executable, "-Bc", code], env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def in_child(work: Callable[[], object], end: Callable[[int], object] = sys.exit) -> None:
    """By default the child ends as any program does, and so drops all its objects. An alarm ends one that hangs."""
    child = os.fork()
    if child == 0:
        signal.alarm(60)
        work()
        end(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0


def cap_memory(room: int) -> None:
    """As `ulimit -v` does, at this many bytes more than the process has."""
    cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + room
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))


def homeless(temporary: Path) -> dict[str, str | None]:
    """Not even root can write below this home folder."""
    return {"HOME": "/dev/null", "XDG_CACHE_HOME": None, "POCL_CACHE_DIR": None, "TMPDIR": str(temporary)}
