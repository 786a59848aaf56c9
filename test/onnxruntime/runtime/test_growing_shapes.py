"""A server's threads meet new shapes together."""

import itertools
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from graphs import noise, parse
from sessions import assert_close, cpu_session, open_session

THREADS = 8


def test_a_new_shape_arrives_while_long_runs_are_under_way() -> None:
    model = parse("(float[N,M] x) => (float[N,M] y) { y = Softmax(x) }")
    sessions = [open_session(model, whole=True, workspaces=THREADS) for _ in range(2)]
    start = threading.Barrier(THREADS, timeout=60)

    def serve(thread: int) -> bool:
        right = True
        for rows in range(2, 12):
            x = np.zeros((rows, 64) if thread == 0 else (1, 2**21), np.float32)
            start.wait()
            time.sleep(0.003 * rows if thread == 0 else 0)
            right &= np.allclose(sessions[thread % 2].run(None, {"x": x})[0], 1 / x.shape[1], rtol=1e-6, atol=0)
        return right

    with ThreadPoolExecutor(THREADS) as pool:
        assert all(pool.map(serve, range(THREADS)))


def test_each_run_has_more_rows_than_the_last() -> None:
    """CLEAT_TEST_CASES=5 makes them 2,000 shapes."""
    model = parse(
        "(float[N,128] x) => (float[N,128] y) { p = MatMul(x, w) s = Softmax(p) y = Add(s, x) }", w=noise(128, 128)
    )
    x = noise(400 * int(os.environ.get("CLEAT_TEST_CASES", "1")), 128)
    (expected,) = cpu_session(model).run(None, {"x": x})
    session = open_session(model, whole=True)
    lengths = itertools.count(1)

    def serve(_: int) -> int:
        served = 0
        while (rows := next(lengths)) <= len(x):
            assert_close(session.run(None, {"x": x[:rows]})[0], expected[:rows])
            served += 1
        return served

    with ThreadPoolExecutor(THREADS) as pool:
        assert sum(pool.map(serve, range(THREADS))) == len(x)
