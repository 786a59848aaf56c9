"""Quantizes models to 8 bits with ONNX Runtime's own tool."""

from collections.abc import Iterable
from pathlib import Path

from onnxruntime import quantization

from graphs import Arrays
from sessions import Model


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, feeds: Iterable[Arrays]) -> None:
        self.feeds = iter(feeds)

    def get_next(self) -> Arrays | None:
        return next(self.feeds, None)


def quantize(
    model: Model, file: Path, feeds: Iterable[Arrays], form: str, activations: str = "QUInt8", per_channel: bool = True
) -> Path:
    """Returns `file`. `form` is "QDQ" or "QOperator", and the weights are signed."""
    quantization.quantize_static(
        model,
        file,
        Calibration(feeds),
        quantization.QuantFormat[form],
        per_channel=per_channel,
        activation_type=quantization.QuantType[activations],
        weight_type=quantization.QuantType.QInt8,
    )
    return file
