"""Times ONNX Runtime's CPU provider on gemm, conv2d and the networks. protocol.py describes the messages.

Weights are initializers, and the session's options are the defaults but for the threads.
"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from protocol import SETTINGS, Message, leave_for_lack_of, measure, serve

try:
    import onnx
    import onnxruntime as ort
    from onnx import helper, numpy_helper
    from onnx_models import IR_VERSION, Array, Arrays, window
    from onnx_rows import NETWORKS, arrays_of, network, reply, sessions
except ImportError as error:
    leave_for_lack_of(error)

ON_CPU = SETTINGS.device == "cpu"
THREADS = SETTINGS.threads if ON_CPU else len(os.sched_getaffinity(0))
OPSETS = [helper.make_opsetid("", 17)]

# With a pool each, the idle sessions' threads would spin on the cores that the running one needs.
ort.set_global_thread_pool_sizes(THREADS, 1)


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


def open_session(model: bytes, save_optimized: Path | None = None) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.use_per_session_threads = False
    options.log_severity_level = 3  # It warns that a saved model suits only this machine.
    options.optimized_model_filepath = str(save_optimized or "")
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def time_model(request: Message, model: onnx.ModelProto, inputs: Arrays) -> tuple[float, Array]:
    rotation = sessions(request, open_session, model, inputs)
    return measure(rotation, lambda: None), rotation.last.take_result()


def gemm(request: Message, arrays: Arrays) -> tuple[float, Array]:
    """It packs a B of two axes ahead, as ours does."""
    a, b = arrays["a"], arrays["b"]
    product = helper.make_node("MatMul", ["a", "b"], ["dst"])
    return time_model(request, make_model([product], a, as_initializers({"b": b[0] if len(b) == 1 else b})), {"a": a})


def conv2d(request: Message, arrays: Arrays) -> tuple[float, Array]:
    """The optimizer converts to a blocked layout and back. Inside a network it would not, so that goes untimed."""
    fields = request["fields"]
    attributes = window(fields["stride"], fields["pad"])
    conv = helper.make_node("Conv", ["src", "weights"], ["dst"], group=fields["groups"], **attributes)
    x = arrays["src"]
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "optimized.onnx")
        open_session(make_model([conv], x, as_initializers(arrays)).SerializeToString(), saved)
        optimized = onnx.load(saved)

    times = []
    for node in optimized.graph.node:
        model = make_model([node], x, optimized.graph.initializer, optimized.opset_import)
        if node.op_type in ("ReorderInput", "ReorderOutput"):
            x = open_session(model.SerializeToString()).run(None, {node.input[0]: x})[0]
        else:
            us, x = time_model(request, model, {node.input[0]: x})
            times.append(us)
    return sum(times), x


OPERATORS = {operator.__name__: operator for operator in (gemm, conv2d)}


def answer(request: Message, data: list[bytearray]) -> Message:
    # Beside a GPU, it is the peer only of the rows that also start and end in host memory.
    is_peer = ON_CPU or request["fields"].get("transfers")
    # On most CPUs it would only convert another type to f32 and back.
    if not is_peer or request["type"] != "f32":
        return {}
    arrays = arrays_of(request, data)
    if request["op"] in OPERATORS:
        return reply(request, *OPERATORS[request["op"]](request, arrays))
    return reply(request, *time_model(request, *network(request, arrays)))


if __name__ == "__main__":
    serve(f"ONNX Runtime {ort.__version__}, CPU provider, {THREADS} threads", (*OPERATORS, *NETWORKS), answer)
