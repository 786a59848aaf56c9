"""Descriptors: tensors without their memory."""

from __future__ import annotations

import ctypes
import dataclasses
import math
import operator
from collections.abc import Iterable
from ctypes import c_float, c_int32, c_int64, c_size_t
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import numpy.typing as npt

from . import _capi
from ._error import Error

if TYPE_CHECKING:
    import pyopencl.array

Described: TypeAlias = "TensorInfo | npt.NDArray[Any] | pyopencl.array.Array"

# In the order of cleat_data_type.
NUMPY_NAMES = {
    "f32": "float32",
    "f16": "float16",
    "bf16": "bfloat16",
    "u8": "uint8",
    "s8": "int8",
    "s16": "int16",
    "s32": "int32",
    "s64": "int64",
}
_TYPES = tuple(NUMPY_NAMES)
_TYPES_BY_NAME = {name: type for type, numpy_name in NUMPY_NAMES.items() for name in (type, numpy_name)}
_DEFAULT_ALIGNMENT = 16


def _type_name(type: npt.DTypeLike) -> str:
    # A string never goes to NumPy, to which "u8" and "f16" are sizes in bytes.
    name = type if isinstance(type, str) else np.dtype(type).name
    if name not in _TYPES_BY_NAME:
        advice = "; convert it with astype(np.float32)" if name == "float64" else ""
        raise Error(f"the type {name} is not one of {', '.join(NUMPY_NAMES.values())}{advice}")
    return _TYPES_BY_NAME[name]


def _dense_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(max(size, 1) for size in shape[axis + 1 :]) for axis in range(len(shape)))


@dataclasses.dataclass(frozen=True, init=False)
class Quantization:
    """An integer `q` stands for `scale * (q - zero_point)`. Each is one value, or one for each index of `axis`."""

    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int

    def __init__(self, scales: npt.ArrayLike, zero_points: npt.ArrayLike = 0, axis: int = 0) -> None:
        vars(self).update(
            scales=tuple(np.ravel(scales).astype(np.float32).tolist()),
            zero_points=tuple(map(operator.index, np.ravel(zero_points))),
            axis=operator.index(axis),
        )


@dataclasses.dataclass(frozen=True, init=False)
class TensorInfo:
    """A tensor without its memory. `dataclasses.replace` makes a changed copy.

    `type` is a NumPy type or a name such as "f32". `strides` are in elements, by default dense. Every byte offset bound
    to it is a multiple of `alignment`. A `constant` input has the same values on every run, so it may be packed ahead.
    """

    shape: tuple[int, ...]
    type: str
    strides: tuple[int, ...]
    alignment: int
    constant: bool
    quantization: Quantization | None

    def __init__(
        self,
        shape: Iterable[int],
        type: npt.DTypeLike = "f32",
        *,
        strides: Iterable[int] | None = None,
        alignment: int = _DEFAULT_ALIGNMENT,
        constant: bool = False,
        quantization: Quantization | None = None,
    ) -> None:
        shape = tuple(map(operator.index, shape))
        strides = _dense_strides(shape) if strides is None else tuple(map(operator.index, strides))
        if len(strides) != len(shape):
            raise Error(f"the shape {shape} needs {len(shape)} strides, got {strides}")
        if not isinstance(quantization, Quantization | None):
            raise Error(f"expected a cleat.Quantization, got {quantization!r}")
        vars(self).update(
            shape=shape,
            type=_type_name(type),
            strides=strides,
            alignment=alignment,
            constant=constant,
            quantization=quantization,
        )

    @staticmethod
    def channels_last(shape: Iterable[int], type: npt.DTypeLike = "f32") -> TensorInfo:
        """Dense, with axis 1 innermost: [N,C,H,W] stored as NHWC, the tuned layout for convolution and pooling."""
        shape = tuple(shape)
        stored = _dense_strides(shape[:1] + shape[2:] + shape[1:2])
        return TensorInfo(shape, type, strides=stored[:1] + stored[1:][-1:] + stored[1:-1])

    @staticmethod
    def of(array: Described) -> TensorInfo:
        """The shape, type and strides of a PyOpenCL or NumPy array, and the alignment that its offset has."""
        if isinstance(array, TensorInfo):
            return array
        if not hasattr(array, "dtype"):
            raise Error(f"expected a TensorInfo or an array, got a {type(array).__name__}")
        dense = TensorInfo(array.shape, array.dtype)
        if not array.dtype.isnative:
            raise Error(f"the type {array.dtype} is not in this machine's byte order")
        if array.size == 0:
            return dense
        itemsize = array.dtype.itemsize
        strides = [
            stride if size > 1 else any_stride * itemsize
            for size, stride, any_stride in zip(dense.shape, array.strides, dense.strides, strict=True)
        ]
        if any(stride % itemsize != 0 for stride in strides):
            raise Error(f"the strides {array.strides} are not multiples of the element's {itemsize} bytes")
        offset = 0 if isinstance(array, np.ndarray) else getattr(array, "offset", 0)  # A memmap's is in its file.
        alignment = math.gcd(offset, _DEFAULT_ALIGNMENT)
        return dataclasses.replace(dense, strides=tuple(stride // itemsize for stride in strides), alignment=alignment)

    def as_constant(self) -> TensorInfo:
        return dataclasses.replace(self, constant=True)

    def quantized(self, scales: npt.ArrayLike, zero_points: npt.ArrayLike = 0, axis: int = 0) -> TensorInfo:
        return dataclasses.replace(self, quantization=Quantization(scales, zero_points, axis))

    @property
    def nbytes(self) -> int:
        """From the first byte of the first element to the last byte of the last one."""
        size = c_size_t()
        _capi.library.cleat_tensor_bytes(to_c(self), size)
        return size.value


def _integers(ctype: type[ctypes._SimpleCData[int]], values: tuple[int, ...], what: str) -> ctypes.Array[Any]:
    return _capi.array(ctype, (_capi.integer(ctype, value, what) for value in values))


def to_c(info: TensorInfo) -> _capi.TensorInfo:
    result = _capi.TensorInfo(
        type=_TYPES.index(info.type),
        flags=_capi.TENSOR_CONSTANT if info.constant else 0,
        rank=len(info.shape),
        shape=_integers(c_int64, info.shape, "a size"),
        strides=_integers(c_int64, info.strides, "a stride"),
        alignment=_capi.integer(c_size_t, info.alignment, "the alignment"),
    )
    if (given := info.quantization) is not None:
        result.quantization = _capi.Quantization(
            scales=_capi.array(c_float, given.scales),
            scale_count=len(given.scales),
            zero_points=_integers(c_int32, given.zero_points, "a zero point"),
            zero_point_count=len(given.zero_points),
            axis=_capi.integer(c_int64, given.axis, "the axis"),
        )
    return result


def from_c(info: _capi.TensorInfo) -> TensorInfo:
    given = info.quantization
    scales, zero_points = given.scales[: given.scale_count], given.zero_points[: given.zero_point_count]
    return TensorInfo(
        info.shape[: info.rank],
        _TYPES[info.type],
        strides=info.strides[: info.rank],
        alignment=info.alignment,
        constant=bool(info.flags & _capi.TENSOR_CONSTANT),
        quantization=Quantization(scales, zero_points or 0, given.axis) if scales else None,
    )
