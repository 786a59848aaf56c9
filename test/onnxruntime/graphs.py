"""Small models in ONNX's text format, and data for them."""

import numpy as np
import onnx
import onnx.parser
from onnx import numpy_helper

Arrays = dict[str, np.ndarray]


def parse(graph: str, opset: int = 21, **initializers: np.ndarray) -> onnx.ModelProto:
    """`graph` is as in `(float[N] x) => (float[N] y) { y = Relu(x) }`. A node is named after its first output."""
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> model {graph}')
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in initializers.items())
    for node in model.graph.node:
        node.name = node.output[0]
    return model


def noise(*shape: int, seed: int = 0, limit: float = 1) -> np.ndarray:
    """Uniform in [-limit, limit). It depends on the shape too."""
    return np.random.default_rng([seed, *shape]).uniform(-limit, limit, shape).astype(np.float32)


def integers(*values: int) -> np.ndarray:
    return np.array(values, np.int64)
