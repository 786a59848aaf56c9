"""ResNet-50 and all-MiniLM-L6-v2 as ONNX models, from arrays with the names in problems/makers.hpp."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

Array = Any  # NumPy's.
Arrays = dict[str, Array]

IR_VERSION = 8
MINILM_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
MINILM_HEADS = 12


class Graph:
    """Collects nodes. The arrays that they read become initializers."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = dict(arrays)
        self.nodes: list[onnx.NodeProto] = []

    def __call__(self, op: str, *inputs: str, **attributes: Any) -> str:  # noqa: ANN401
        """Adds a node, and returns the name of its output."""
        name = f"{op}{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def constant(self, value: object, dtype: str = "float32") -> str:
        name = f"constant{len(self.arrays)}"
        self.arrays[name] = np.array(value, dtype)
        return name

    def model(self, inputs: list[onnx.ValueInfoProto], output: onnx.ValueInfoProto, opset: int) -> onnx.ModelProto:
        """The last node gives the output."""
        self.nodes[-1].output[0] = output.name
        read = {name for node in self.nodes for name in node.input} - {value.name for value in inputs}
        initializers = [numpy_helper.from_array(array, name) for name, array in self.arrays.items() if name in read]
        graph = helper.make_graph(self.nodes, "model", inputs, [output], initializers)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=IR_VERSION)


def tensor(name: str, dtype: str, shape: Sequence[int | str]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)


def window(stride: int, pad: int) -> dict[str, Any]:
    return {"strides": [stride] * 2, "pads": [pad] * 4}


def resnet50(arrays: Arrays, size: int, dtype: str = "float32") -> onnx.ModelProto:
    """From `src` to `dst`, for any batch. Batch norm is already folded."""
    add = Graph({name: array.astype(dtype) for name, array in arrays.items()})

    def layer(name: str, x: str) -> str:
        kernel = arrays[f"{name}.weights"].shape[-1]
        attributes = window(int(arrays[f"{name}.stride"]), kernel // 2)
        return add("Conv", x, f"{name}.weights", f"{name}.bias", kernel_shape=[kernel] * 2, **attributes)

    x = add("MaxPool", add("Relu", layer("stem", "src")), kernel_shape=[3, 3], **window(2, 1))
    for i in range(sum(name.endswith(".reduce.weights") for name in arrays)):
        y = layer(f"{i}.expand", add("Relu", layer(f"{i}.spatial", add("Relu", layer(f"{i}.reduce", x)))))
        x = add("Relu", add("Add", y, layer(f"{i}.shortcut", x) if f"{i}.shortcut.weights" in arrays else x))
    add("Gemm", add("Flatten", add("GlobalAveragePool", x)), "classifier.weights", "classifier.bias", transB=1)
    classes = len(arrays["classifier.bias"])
    return add.model([tensor("src", dtype, ["batch", 3, size, size])], tensor("dst", dtype, ["batch", classes]), 17)


def minilm(arrays: Arrays) -> onnx.ModelProto:
    """The nodes of Xenova/all-MiniLM-L6-v2's export, which has opset 11, and so spells out its norms and shapes."""
    add = Graph(arrays)
    width = arrays["words"].shape[1]

    def integers(*values: int) -> str:
        return add.constant(values, "int64")

    def extent(x: str, axis: int) -> str:
        return add("Unsqueeze", add("Gather", add("Shape", x), add.constant(axis, "int64"), axis=0), axes=[0])

    def regroup(x: str, *features: int) -> str:
        return add("Reshape", x, add("Concat", extent(x, 0), extent(x, 1), *map(integers, features), axis=0))

    def linear(name: str, x: str) -> str:
        return add("Add", f"{name}.bias", add("MatMul", x, f"{name}.weights"))

    def heads(name: str, x: str, perm: list[int]) -> str:
        return add("Transpose", regroup(linear(name, x), MINILM_HEADS, width // MINILM_HEADS), perm=perm)

    def norm(name: str, x: str) -> str:
        centred = add("Sub", x, add("ReduceMean", x, axes=[-1]))
        variance = add("ReduceMean", add("Pow", centred, add.constant(2)), axes=[-1])
        unit = add("Div", centred, add("Sqrt", add("Add", variance, add.constant(1e-12))))
        return add("Add", add("Mul", unit, f"{name}.weights"), f"{name}.bias")

    def gelu(x: str) -> str:
        gate = add("Add", add("Erf", add("Div", x, add.constant(math.sqrt(2)))), add.constant(1))
        return add("Mul", add("Mul", x, gate), add.constant(0.5))

    mask = add("Unsqueeze", add("Unsqueeze", "attention_mask", axes=[1]), axes=[2])
    hidden = add("Sub", add.constant(1), add("Cast", mask, to=onnx.TensorProto.FLOAT))
    penalty = add("Mul", hidden, add.constant(np.finfo(np.float32).min))
    all_places = add.constant([range(len(arrays["positions"]))], "int64")
    places = add("Slice", all_places, integers(0), extent("input_ids", 1), integers(1), integers(1))
    x = add("Add", add("Gather", "words", "input_ids"), add("Gather", "types", "token_type_ids"))
    x = norm("norm", add("Add", x, add("Gather", "positions", places)))
    for i in range(sum(name.endswith(".query.weights") for name in arrays)):
        scores = add("MatMul", heads(f"{i}.query", x, [0, 2, 1, 3]), heads(f"{i}.key", x, [0, 2, 3, 1]))
        scores = add("Add", add("Div", scores, add.constant(math.sqrt(width // MINILM_HEADS))), penalty)
        attended = add("MatMul", add("Softmax", scores, axis=3), heads(f"{i}.value", x, [0, 2, 1, 3]))
        merged = linear(f"{i}.merge", regroup(add("Transpose", attended, perm=[0, 2, 1, 3]), width))
        x = norm(f"{i}.attention_norm", add("Add", merged, x))
        x = norm(f"{i}.output_norm", add("Add", linear(f"{i}.reduce", gelu(linear(f"{i}.expand", x))), x))
    inputs = [tensor(name, "int64", ["batch", "tokens"]) for name in MINILM_INPUTS]
    return add.model(inputs, tensor("last_hidden_state", "float32", ["batch", "tokens", width]), 11)
