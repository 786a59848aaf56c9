"""The command under signals, a cap on memory and a home folder that it cannot write to."""

import fcntl
import os
import re
import resource
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from programs import assert_identical, cleat

POCL = "Portable Computing Language"
FILL = "run fill shape=3 --type dst=s64 --out dst=y.npy"


@contextmanager
def started(line: str, prepare: Callable[[], object]) -> Iterator[subprocess.Popen[str]]:
    arguments = [os.environ["CLEAT_COMMAND"], *line.split()]
    with subprocess.Popen(arguments, preexec_fn=prepare, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition: Callable[[], object], process: subprocess.Popen[str]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)


@contextmanager
def stalled(number: int, disposition: signal.Handlers) -> Iterator[subprocess.Popen[str]]:
    """It has staged its first output, and waits for a reader of its second."""
    np.save("x.npy", np.zeros((4, 4), np.uint8))
    Path("gx.npy").write_text("earlier")
    os.mkfifo("pipe")
    line = "run image_gradient --in src=x.npy --out gx=gx.npy --out gy=pipe"
    with started(line, lambda: signal.signal(number, disposition)) as process:
        wait_until(lambda: list(Path().glob(".cleat-*.tmp")), process)
        yield process
    assert sorted(os.listdir()) == ["gx.npy", "pipe", "x.npy"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE])
def test_a_signal_ends_it_and_leaves_nothing(number: int) -> None:
    with stalled(number, signal.SIG_DFL) as process:
        process.send_signal(number)
        assert process.wait(30) == -number
    assert Path("gx.npy").read_text() == "earlier"


def test_an_ignored_signal_stays_ignored() -> None:
    with stalled(signal.SIGHUP, signal.SIG_IGN) as process:
        process.send_signal(signal.SIGHUP)
        with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)):
            assert process.wait(30) == 0
    assert_identical(np.load("gx.npy"), np.zeros((4, 4), np.int16))


def test_searches_take_turns_at_their_file() -> None:
    folder = os.open(".", os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    with started("tune softmax --in src=3x37 --tuning t.json", lambda: None) as process:
        waiting = f" WRITE {process.pid} "
        wait_until(lambda: waiting in " ".join(Path("/proc/locks").read_text().split()), process)
        assert not Path("t.json").exists()
        os.close(folder)
        assert process.wait(30) == 0
    assert Path("t.json").exists()


def test_a_whole_number_is_exact() -> None:
    cleat(f"{FILL} value={2**63 - 1}")
    assert_identical(np.load("y.npy"), np.full(3, 2**63 - 1))


def on_pocl() -> bool:
    return re.search(rf"^\*.*\n.*{POCL}", cleat("devices"), re.MULTILINE) is not None


def test_an_output_past_a_cap_on_memory() -> None:
    if not on_pocl():
        pytest.skip("a GPU's driver does not start under such a cap")
    cap = 8 * 10**9
    line = "run fill shape=2000000000 --out dst=y.npy"
    with started(line, lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap))) as process:
        assert "8000000000 bytes" in process.communicate()[1]
    assert process.returncode == 1
    assert os.listdir() == []


@pytest.fixture
def spare(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> Path:
    """Where PoCL's files go, now that not even root can write below the home folder."""
    if not on_pocl():
        pytest.skip("other drivers need no folder")
    monkeypatch.setenv("HOME", "/dev/null")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    for name in ("POCL_CACHE_DIR", "XDG_CACHE_HOME", "CLEAT_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / f"cleat-pocl-{os.geteuid()}"


def test_it_needs_no_home(spare: Path) -> None:
    cleat(f"{FILL} value=7")
    assert_identical(np.load("y.npy"), np.full(3, 7))
    assert spare.stat().st_mode & 0o777 == 0o700
    assert list(spare.iterdir())


@pytest.mark.parametrize("is_link", [False, True])
def test_a_folder_that_others_could_change_is_not_used(spare: Path, is_link: bool) -> None:
    if is_link:
        Path("elsewhere").mkdir(0o700)
        spare.symlink_to("elsewhere")
    else:
        spare.mkdir()
        spare.chmod(0o777)
    result = cleat.start("devices")
    assert POCL not in result.stdout
    if not result.stdout:  # There may be a GPU too.
        assert result.returncode == 1
        assert "cannot write to /dev/null/.cache/pocl/kcache" in result.stderr
        assert f"{spare} (not a folder of this user's alone)" in result.stderr
    assert not list(spare.iterdir())
