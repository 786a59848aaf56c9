"""Outputs that are more than the end of a chain."""

import numpy as np
import pytest

from graphs import integers, noise, parse
from sessions import assert_close, check, cpu_session

ROWS = [{"x": noise(5, 8)}, {"x": noise(5, 8, seed=1)}]
GRAPHS = {
    "an input": "(float[5,8] x, float[5,8] y) { y = Tanh(x) }",
    "an initializer": "(float[8,8] w, float[5,8] y) { y = MatMul(x, w) }",
    "listed twice": "(float[5,8] y, float[5,8] y) { y = Tanh(x) }",
    "a view of an input": "(float[40] y, float[8,5] z) { y = Reshape(x, flat)  z = Transpose(x) }",
    "viewed twice": "(float[40] y, float[1,40] z) { a = Tanh(x)  y = Reshape(a, flat)  z = Flatten<axis=0>(a) }",
    "beside its view": "(float[5,8] y, float[40] z) { y = Tanh(x)  z = Reshape(y, flat) }",
    "beside its identity": "(float[5,8] y, float[5,8] z) { y = Tanh(x)  z = Identity(y) }",
    "a half of a split": "(float[5,4] y) { a = Tanh(x)  unused, y = Split<axis=1, num_outputs=2>(a) }",
    "before a bias": "(float[5,8] a, float[5,8] y) { a = MatMul(x, w)  y = Add(a, b) }",
    "before an activation": "(float[5,8] a, float[5,8] y) { a = Gemm(x, w, b)  y = Relu(a) }",
    "a residual": "(float[5,8] a, float[5,8] y) { a = Tanh(x)  c = MatMul(a, w)  y = Add(c, a) }",
}


@pytest.mark.parametrize("case", GRAPHS)
def test_an_output_that_is(case: str) -> None:
    check(parse(f"(float[5,8] x) => {GRAPHS[case]}", w=noise(8, 8), b=noise(8), flat=integers(-1)), *ROWS)


@pytest.mark.parametrize("inner", ["a", "c"])
def test_a_value_inside_a_fusable_block_is_an_output(inner: str) -> None:
    model = parse(
        f"""(float[N,4,6,5] x) => (float[N,4,6,5] {inner}, float[N,4,6,5] y) {{
            a = Conv<pads=[1,1,1,1]>(x, w)  c = Add(a, x)  y = Relu(c)
        }}""",
        w=noise(4, 4, 3, 3),
    )
    check(model, {"x": noise(2, 4, 6, 5)})


def test_some_outputs_are_not_asked_for() -> None:
    model = parse("(float[5,8] x) => (float[5,8] y, float[5,8] z) { y = Tanh(x)  z = Softmax(y) }")
    session = check(model, *ROWS)
    for name in ("y", "z"):
        assert_close(session.run([name], ROWS[0])[0], cpu_session(model).run([name], ROWS[0])[0])


def test_a_bound_output_is_written_within_its_bounds() -> None:
    model = parse("(float[5,8] x) => (float[5,8] y) { y = Tanh(x) }")
    session = check(model, *ROWS)
    memory = np.full(42, 7, np.float32)
    binding = session.io_binding()
    binding.bind_cpu_input("x", ROWS[0]["x"])
    binding.bind_output("y", "cpu", 0, np.float32, (5, 8), memory[1:].ctypes.data)
    session.run_with_iobinding(binding)
    np.testing.assert_array_equal(memory, [7, *session.run(None, ROWS[0])[0].flat, 7])
