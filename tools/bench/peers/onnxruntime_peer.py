"""Times ONNX Runtime's CPU provider on the conv2d and ResNet-50 rows. protocol.py describes the messages.

Weights are initializers, and the session's options are the defaults but for the number of threads.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from protocol import SETTINGS, Fields, Message, leave, leave_for_lack_of, measure, serve

if SETTINGS.device != "cpu":
    leave("the device is not a CPU")
try:
    import numpy as np
    import onnx
    import onnxruntime as ort
    from onnx import helper, numpy_helper
except ImportError as error:
    leave_for_lack_of(error)

Array = Any  # NumPy's.
Arrays = dict[str, Array]

TYPES = {"f32": "float32", "s32": "int32"}
OPSETS = [helper.make_opsetid("", 17)]
IR_VERSION = 8


def make_model(
    nodes: list[onnx.NodeProto], src: Array, initializers: Iterable[onnx.TensorProto], opsets: Iterable[Any] = OPSETS
) -> onnx.ModelProto:
    """From the first node's first input, which is like `src`, to the last node's output."""
    read = {name for node in nodes for name in node.input}
    graph = helper.make_graph(
        nodes,
        "row",
        [helper.make_tensor_value_info(nodes[0].input[0], onnx.TensorProto.FLOAT, src.shape)],
        [helper.make_tensor_value_info(nodes[-1].output[0], onnx.TensorProto.FLOAT, None)],
        [tensor for tensor in initializers if tensor.name in read],
    )
    return helper.make_model(graph, opset_imports=list(opsets), ir_version=IR_VERSION)


def as_initializers(arrays: Arrays) -> list[onnx.TensorProto]:
    return [numpy_helper.from_array(array, name) for name, array in arrays.items() if name != "src"]


def open_session(model: onnx.ModelProto, save_optimized: Path | None = None) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads = SETTINGS.threads
    options.log_severity_level = 3  # It warns that a saved model suits only this machine.
    options.optimized_model_filepath = str(save_optimized or "")
    return ort.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


def evaluate(session: ort.InferenceSession, src: Array) -> Array:
    return session.run(None, {session.get_inputs()[0].name: src})[0]


def time_session(session: ort.InferenceSession, src: Array) -> tuple[float, Array]:
    """With both ends bound to ONNX Runtime's own memory, so that a run neither copies nor allocates them."""

    def own_copy(array: Array) -> ort.OrtValue:
        value = ort.OrtValue.ortvalue_from_shape_and_type(array.shape, np.float32)
        value.update_inplace(array)
        return value

    bound_src, bound_dst = own_copy(src), own_copy(np.full_like(evaluate(session, src), np.nan))
    binding = session.io_binding()
    binding.bind_ortvalue_input(session.get_inputs()[0].name, bound_src)
    binding.bind_ortvalue_output(session.get_outputs()[0].name, bound_dst)
    return measure(lambda: session.run_with_iobinding(binding), lambda: None), bound_dst.numpy().copy()


def window(stride: int, pad: int) -> dict[str, Any]:
    return {"strides": [stride] * 2, "pads": [pad] * 4}


def conv2d(fields: Fields, arrays: Arrays) -> tuple[float, Array]:
    """The optimizer converts to a blocked layout and back. Inside a network it would not, so that goes untimed."""
    attributes = window(fields["stride"], fields["pad"])
    conv = helper.make_node("Conv", ["src", "weights"], ["dst"], group=fields["groups"], **attributes)
    x = arrays["src"]
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "optimized.onnx")
        open_session(make_model([conv], x, as_initializers(arrays)), saved)
        optimized = onnx.load(saved)

    times = []
    for node in optimized.graph.node:
        session = open_session(make_model([node], x, optimized.graph.initializer, optimized.opset_import))
        if node.op_type in ("ReorderInput", "ReorderOutput"):
            x = evaluate(session, x)
        else:
            us, x = time_session(session, x)
            times.append(us)
    return sum(times), x


def resnet50(_: Fields, arrays: Arrays) -> tuple[float, Array]:
    """The tensors' names are in network.hpp. Batch norm is already folded."""
    nodes: list[onnx.NodeProto] = []

    def add(op: str, *inputs: str, **attributes: Any) -> str:  # noqa: ANN401
        output = f"{op}{len(nodes)}"
        nodes.append(helper.make_node(op, inputs, [output], **attributes))
        return output

    def layer(name: str, x: str) -> str:
        attributes = window(arrays[f"{name}.stride"].item(), arrays[f"{name}.weights"].shape[-1] // 2)
        return add("Conv", x, f"{name}.weights", f"{name}.bias", **attributes)

    x = add("MaxPool", add("Relu", layer("stem", "src")), kernel_shape=[3, 3], **window(2, 1))
    for i in range(sum(name.endswith(".reduce.weights") for name in arrays)):
        y = layer(f"{i}.expand", add("Relu", layer(f"{i}.spatial", add("Relu", layer(f"{i}.reduce", x)))))
        x = add("Relu", add("Add", y, layer(f"{i}.shortcut", x) if f"{i}.shortcut.weights" in arrays else x))
    add("Gemm", add("Flatten", add("GlobalAveragePool", x)), "classifier.weights", "classifier.bias", transB=1)
    return time_session(open_session(make_model(nodes, arrays["src"], as_initializers(arrays))), arrays["src"])


OPERATORS = {"conv2d": conv2d, "resnet50": resnet50}


def dense(info: Message, raw: bytearray) -> Array:
    values = np.frombuffer(raw, TYPES[info["type"]])
    strides = [stride * values.itemsize for stride in info["strides"]]
    return np.lib.stride_tricks.as_strided(values, info["shape"], strides).copy(order="C")


def answer(request: Message, data: list[bytearray]) -> Message:
    # On most CPUs it would only convert to f32 and back.
    if request["type"] != "f32":
        return {}
    arrays = {info["name"]: dense(info, raw) for info, raw in zip(request["inputs"], data, strict=True)}
    us, result = OPERATORS[request["op"]](request["fields"], arrays)
    return {"us": us, "values": result[tuple(np.transpose(request["samples"]))].tolist()}


if __name__ == "__main__":
    serve(f"ONNX Runtime {ort.__version__}, CPU provider, {SETTINGS.threads} threads", OPERATORS, answer)
