"""Corners that ONNX's node tests leave out."""

import numpy as np
import pytest

from graphs import noise, parse
from sessions import ERRORS, check, open_session


def padded(auto_pad: str) -> object:
    return parse(
        f"""(float[1,4,6,5] x) => (float[1,4,1,1] y) {{
            a = Conv<auto_pad="{auto_pad}", pads=[1,1,1,1]>(x, w)  y = GlobalAveragePool(a)
        }}""",
        w=noise(4, 4, 3, 3),
    )


def test_an_empty_auto_pad_keeps_the_pads() -> None:
    check(padded(""), {"x": noise(1, 4, 6, 5)})


def test_a_misspelt_auto_pad_is_not_guessed_at() -> None:
    with pytest.raises(ERRORS):
        open_session(padded("SAME"), whole=True)


def test_a_scale_of_one_rounds_where_a_cast_truncates() -> None:
    model = parse(
        """(float[64] x) => (int8[64] rounded, int8[64] truncated, uint8[64] wrapped) {
            rounded = QuantizeLinear(x, scale, zero)  truncated = Cast<to=3>(x)  wrapped = Cast<to=2>(rounded)
        }""",
        scale=np.float32(1),
        zero=np.int8(0),
    )
    x = np.linspace(-20, 20, 64, dtype=np.float32)
    rounded, truncated, wrapped = open_session(model, whole=True).run(None, {"x": x})
    np.testing.assert_array_equal(rounded, np.rint(x))
    np.testing.assert_array_equal(truncated, np.trunc(x))
    np.testing.assert_array_equal(wrapped, rounded.astype(np.uint8))
