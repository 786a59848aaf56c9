"""What the two scripts that use ONNX Runtime share: a row's model, and a way to run it."""

from __future__ import annotations

from collections.abc import Callable

from protocol import Message, Rotation, leave_for_lack_of

try:
    import numpy as np
    import onnx
    import onnx_models
    import onnxruntime as ort
    from onnx_models import Array, Arrays
except ImportError as error:
    leave_for_lack_of(error)

TYPES = {"f32": "float32", "f16": "float16", "s32": "int32"}
NETWORKS = ("resnet50", "minilm")


def dense(info: Message, raw: bytearray) -> Array:
    values = np.frombuffer(raw, TYPES[info["type"]])
    strides = [stride * values.itemsize for stride in info["strides"]]
    return np.lib.stride_tricks.as_strided(values, info["shape"], strides).copy(order="C")


def arrays_of(request: Message, data: list[bytearray]) -> Arrays:
    return {info["name"]: dense(info, raw) for info, raw in zip(request["inputs"], data, strict=True)}


def network(request: Message, arrays: Arrays) -> tuple[onnx.ModelProto, Arrays]:
    """The model and its inputs."""
    if request["op"] == "minilm":
        return onnx_models.minilm(arrays), {name: arrays[name].astype(np.int64) for name in onnx_models.MINILM_INPUTS}
    return onnx_models.resnet50(arrays, request["fields"]["size"], TYPES[request["type"]]), {"src": arrays["src"]}


def reply(request: Message, us: float, result: Array) -> Message:
    return {"us": us, "values": result[tuple(np.transpose(request["samples"]))].tolist()}


def own_copy(array: Array) -> ort.OrtValue:
    value = ort.OrtValue.ortvalue_from_shape_and_type(array.shape, array.dtype.type)
    value.update_inplace(array)
    return value


class BoundSession:
    """Has both ends in ONNX Runtime's own host memory, so that a run does not allocate or convert them."""

    def __init__(self, session: ort.InferenceSession, inputs: Arrays) -> None:
        self.session = session
        self.inputs = {name: own_copy(array) for name, array in inputs.items()}
        self.output = own_copy(np.full_like(session.run(None, inputs)[0], np.nan))
        self.binding = session.io_binding()
        for name, value in self.inputs.items():
            self.binding.bind_ortvalue_input(name, value)
        self.binding.bind_ortvalue_output(session.get_outputs()[0].name, self.output)

    def run(self) -> BoundSession:
        self.session.run_with_iobinding(self.binding)
        return self

    def take_result(self) -> Array:
        """Leaves NaNs in its place."""
        result = self.output.numpy().copy()
        self.output.update_inplace(np.full_like(result, np.nan))
        return result


def sessions(
    request: Message, open_session: Callable[[bytes], ort.InferenceSession], model: onnx.ModelProto, inputs: Arrays
) -> Rotation[BoundSession]:
    """A session holds the weights, so each set of operands has its own."""
    serialized = model.SerializeToString()
    return Rotation(BoundSession(open_session(serialized), inputs).run for _ in range(request["sets"]))
