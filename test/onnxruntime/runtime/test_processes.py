"""Forks, a cap on memory, the memory that sessions share, and a home folder that cannot be written to."""

import os
import resource
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

from graphs import integers, noise, parse
from processes import cap_memory, homeless, in_child, in_new_process
from sessions import ERRORS, check, open_session, pinned_value

RELU = parse("(float[N] x) => (float[N] y) { y = Relu(x) }")
FEED = {"x": noise(4)}
FORK = "before this process was forked"


def forked(work: Callable[[], None]) -> None:
    """The child ends as multiprocessing's do, because ONNX Runtime's own handlers at exit wait for a lost thread."""
    in_child(work, os._exit)


def relu() -> None:
    check(RELU, FEED)


def fork_around_sessions() -> None:
    forked(relu)
    sessions = [check(RELU, FEED)]

    def child() -> None:
        for call in (lambda: sessions[0].run(None, FEED), lambda: sessions[0].run(None, {"x": noise(5)}), relu):
            with pytest.raises(ERRORS, match=FORK):
                call()
        sessions.clear()

    forked(child)
    np.testing.assert_array_equal(sessions.pop().run(None, FEED)[0], FEED["x"].clip(0))

    def new_session() -> None:
        with pytest.raises(ERRORS, match=FORK):
            relu()

    forked(new_session)
    relu()


def test_a_fork_works_before_the_first_use_and_is_an_error_after_it() -> None:
    in_new_process(fork_around_sessions)


def run_out_of_memory() -> None:
    body = "{ wide = Expand(x, shape)\n y = Relu(wide) }"
    session = open_session(parse(f"(float[1] x, int64[1] shape) => (float[N] y) {body}"), whole=True)

    def run(length: int) -> np.ndarray:
        return session.run(None, {"x": np.float32([2]), "shape": integers(length)})[0]

    run(1024)
    cap_memory(2**29)
    with pytest.raises(ERRORS, match=r"bytes|allocate|error -[456]"):
        run(2**28)
    np.testing.assert_array_equal(run(1024), np.full(1024, 2))


def test_a_lack_of_memory_is_an_error() -> None:
    in_new_process(run_out_of_memory)


def test_it_needs_no_home(tmp_path: Path) -> None:
    in_new_process(relu, **homeless(tmp_path))


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def run_sessions_in_turn() -> None:
    model = parse("(float[4096,1] x, float[1,4096] z) => (float[1,4096] y) { a = MatMul(x, z)  y = MatMul(z, a) }")
    feed, workspace = {"x": noise(4096, 1), "z": noise(1, 4096)}, 4 * 4096 * 4096
    first, *others = [open_session(model, whole=True) for _ in range(4)]
    first.run(None, feed)
    before = resident_bytes()
    for session in others:
        session.run(None, feed)
    assert resident_bytes() - before < workspace


def test_sessions_that_run_in_turn_share_a_workspace() -> None:
    in_new_process(run_sessions_in_turn)


def pin_more_than_a_buffer_holds() -> None:
    value = pinned_value([2**27], np.float32)
    value.numpy()[-4:] = [1, -2, 3, -4]
    session = open_session(RELU, whole=True)
    np.testing.assert_array_equal(session.run(None, {"x": value.numpy()[-4:]})[0], [1, 0, 3, 0])


def test_what_cannot_be_pinned_is_ordinary_memory() -> None:
    in_new_process(pin_more_than_a_buffer_holds, POCL_MEMORY_LIMIT="1")
