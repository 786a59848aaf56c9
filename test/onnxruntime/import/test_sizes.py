"""What is claimed runs, at any size that the model allows, and in the memory that it needs."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from graphs import integers, noise, parse
from sessions import ERRORS, assert_close, check, cpu_session, open_session

CONSTANTS = {
    "first": integers(0),
    "third": np.float32([1, 1, 1 / 3]),
    "margins": integers(0, 0, 2, 0, 0, 1),
    "w": noise(2, 2, 3),
    "two": noise(2),
}


@pytest.mark.parametrize(
    "node",
    [
        *(
            f"{op}<kernel_shape=[5], {rest}>(x)"
            for op in ("MaxPool", "AveragePool", "LpPool")
            for rest in ("strides=[1]", "strides=[2]", "strides=[3], pads=[1,0]", 'strides=[2], auto_pad="VALID"')
        ),
        "MaxPool<kernel_shape=[5], strides=[3], ceil_mode=1>(x)",
        "AveragePool<kernel_shape=[3], dilations=[2], strides=[3], pads=[1,1], count_include_pad=1>(x)",
        *(f"{op}(x, first)" for op in ("ReduceMax", "ReduceMean", "ReduceL2", "ReduceLogSumExp")),
        'Resize(x, "", third)',
        'Resize<mode="linear">(x, "", third)',
        "Pad(x, margins)",
        "Conv<pads=[1,1]>(x, w)",
        "ConvTranspose<strides=[2]>(x, w)",
        "InstanceNormalization(x, two, two)",
        "Softmax(x)",
    ],
)
def test_it_runs_wherever_the_cpu_provider_does(node: str) -> None:
    model = parse(f"(float[N,2,T] x) => (float[A,B,C] y) {{ y = {node} }}", **CONSTANTS)
    session, reference = open_session(model, whole=True), cpu_session(model)
    answered = 0
    for batch, length in [(0, 4), (0, 7), *((2, length) for length in range(1, 9))]:
        feed = {"x": noise(batch, 2, length)}
        try:
            (expected,) = reference.run(None, feed)
        except ERRORS:
            continue
        assert_close(session.run(None, feed)[0], expected)
        answered += 1
    assert answered >= 5


def test_a_window_overhangs_one_side_of_a_plane() -> None:
    model = parse("""(float[1,2,H,W] x) => (float[1,2,A,B] y, int64[1,2,A,B] places) {
        y, places = MaxPool<kernel_shape=[3,3], strides=[2,2]>(x)
    }""")
    check(model, *({"x": noise(1, 2, *plane)} for plane in [(2, 6), (6, 2), (1, 6), (2, 2)]))


@pytest.mark.parametrize(("name", "dtype"), [("uint8", np.uint8), ("int8", np.int8), ("int64", np.int64)])
@pytest.mark.parametrize("op", ["ReduceMax", "ReduceMin"])
def test_the_extreme_of_no_integers(op: str, name: str, dtype: type) -> None:
    model = parse(f"({name}[N,2] x) => ({name}[1,2] y) {{ y = {op}(x, first) }}", first=integers(0))
    check(model, {"x": np.zeros((0, 2), dtype)})


def test_a_long_resize() -> None:
    model = parse('(float[N] x) => (float[M] y) { y = Resize<mode="linear">(x, "", scale) }', scale=np.float32([300]))
    x = noise(874)
    (y,) = open_session(model, whole=True).run(None, {"x": x})
    assert_close(y, np.float32(np.interp((np.arange(262200) + 0.5) / 300 - 0.5, np.arange(874), x)))


def test_a_long_lstm() -> None:
    model = parse(
        "(float[T,1,2] x) => (float[T,1,1,2] y) { y = LSTM<hidden_size=2>(x, w, r) }",
        w=noise(1, 8, 2),
        r=noise(1, 8, 2, seed=1, limit=0.3),
    )
    check(model, {"x": noise(66000, 1, 2)})


@pytest.mark.parametrize(
    "bounds",
    [(2**40, 2**40 + 3, 1), (0, 2**33, 2**30), (5, -200_000, -1), (-(2**62), 2**62, 2**45), (0, 2**17, 1), (3, 3, 1)],
)
def test_a_range(bounds: tuple[int, int, int]) -> None:
    model = parse("(int64 a, int64 b, int64 c) => (int64[N] y) { y = Range(a, b, c) }")
    (y,) = open_session(model, whole=True).run(None, {name: np.array(n) for name, n in zip("abc", bounds, strict=True)})
    assert y.tolist() == list(range(*bounds))


PRELUDE = """
import re
from pathlib import Path
import numpy as np
from graphs import integers, noise, parse
from sessions import assert_agrees, check, left_to_cpu, open_session

def megabytes(field):
    return int(re.search(field + r":\\s+(\\d+)", Path("/proc/self/status").read_text())[1]) / 1024
"""
# On PoCL, the device's memory is the process's, and no buffer has more than 256 MB.
PROGRAMS = {
    "an arena past the largest allocation": """
model = parse('''(float[6144,1] a, float[1,6144] b) => (float[1,1] y) {
    s = Add(a, b)  p = Mul(a, b)  m = Max(s, p)  y = ReduceMax(m)
}''')
check(model, {"a": noise(6144, 1), "b": noise(1, 6144)}, workspaces=1)
""",
    "an input and an output that are past it together": """
model = parse("(float[N] x) => (float[N] y) { y = Abs(x) }")
assert (open_session(model, whole=True).run(None, {"x": np.full(36_000_000, -1, np.float32)})[0] == 1).all()
""",
    "a tensor that is past it": """
model = parse("(float[9000,1] a, float[1,9000] b) => (float[1,1] y) { s = Add(a, b)  y = ReduceMax(s) }")
assert_agrees(open_session(model), model, {"a": noise(9000, 1), "b": noise(1, 9000)})
""",
    "claiming a range of 2 GB": """
model = parse(
    '''(float[4] x) => (int64[N] y, float[4] z) {
        shape = Shape(x)  count = Mul(shape, factor)  limit = Squeeze(count)  y = Range(zero, limit, one)  z = Abs(x)
    }''',
    factor=integers(2**26), zero=np.int64(0), one=np.int64(1),
)
before = megabytes("VmHWM")
open_session(model, optimize=False)
assert megabytes("VmHWM") - before < 1000
""",
    "one workspace for one thread": """
model = parse("(float[N,1] a, float[1,6144] b) => (float[1,1] y) { s = Add(a, b)  y = ReduceMax(s) }")
session = open_session(model, whole=True, workspaces=16)
session.run(None, {"a": noise(1024, 1), "b": noise(1, 6144)})
before = megabytes("VmSize")
for _ in range(5):
    session.run(None, {"a": noise(6144, 1), "b": noise(1, 6144)})
assert megabytes("VmSize") - before < 3 * 144
""",
    "many lengths of an LSTM": """
model = parse("(float[T,1,2] x) => (float[T,1,1,2] y) { y = LSTM<hidden_size=2>(x, w, w) }", w=noise(1, 8, 2))
session = open_session(model, whole=True)
sizes = []
for steps in range(10000, 10008):
    session.run(None, {"x": noise(steps, 1, 2)})
    sizes.append(megabytes("VmRSS"))
assert sizes[-1] - sizes[1] < 60, sizes
""",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_memory_for(name: str) -> None:
    environment = os.environ | {"POCL_MEMORY_LIMIT": "1"}
    command = [sys.executable, "-Bc", PRELUDE + PROGRAMS[name]]
    subprocess.run(command, cwd=Path(__file__).parents[1], env=environment, check=True)
