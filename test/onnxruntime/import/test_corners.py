"""Corners that ONNX's node tests leave out."""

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
