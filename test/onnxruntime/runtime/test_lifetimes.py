"""Sessions and the library come and go."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import onnx
import pytest

from graphs import noise, parse
from sessions import assert_agrees, check

FEED = {"x": noise(5, 8)}
PRELUDE = """
import onnxruntime as ort
from sessions import LIBRARY, PROVIDER, check
from runtime.test_lifetimes import FEED, layer
"""
PROGRAMS = {
    "unregisters the library, and registers it again": """
for _ in range(2):
    check(layer(0), FEED)
    ort.unregister_execution_provider_library("cleat")
    assert PROVIDER not in [device.ep_name for device in ort.get_ep_devices()]
    ort.register_execution_provider_library("cleat", LIBRARY)
""",
    "keeps a result after the library has gone": """
result = check(layer(0), FEED).run(None, FEED)[0]
copy = result.copy()
ort.unregister_execution_provider_library("cleat")
assert (result == copy).all()
""",
    "exits with a live session": "session = check(layer(0), FEED)",
}


def layer(seed: int) -> onnx.ModelProto:
    """They differ in nothing but their weights."""
    return parse("(float[N,8] x) => (float[N,8] y) { y = MatMul(x, w) }", w=noise(8, 8, seed=seed))


def test_sessions_keep_their_own_weights_and_outlive_each_other() -> None:
    sessions = {seed: check(layer(seed), FEED) for seed in range(3)}
    for gone in (0, 2):
        del sessions[gone]
        for seed, session in sessions.items():
            assert_agrees(session, layer(seed), FEED, {"x": noise(6 + gone, 8)})


def test_threads_open_and_close_sessions() -> None:
    def use(seed: int) -> None:
        check(layer(seed), FEED)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(use, range(32)))


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_that(name: str) -> None:
    command = [sys.executable, "-B", "-c", PRELUDE + PROGRAMS[name]]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "cleat" not in done.stdout + done.stderr
