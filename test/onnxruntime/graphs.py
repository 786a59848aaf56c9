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


def contrib(graph, **initializers):
    model = parse(graph, **initializers)
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    return model


def angle_tables(pairs):
    angles = np.float32(np.outer(np.arange(300), 0.5 ** np.arange(pairs)))
    return {"cos": np.cos(angles), "sin": np.sin(angles)}


def decoder(attributes="", keepdims=0, packed=True):
    """As the model builder writes it, down to the size of a head that is left open."""
    cache = "float[B,2,{},D]"
    return contrib(
        f"""(float[B,S,128] x, int64[B,T] mask, {cache.format("P")} pk, {cache.format("P")} pv)
            => (float[B,S,64] y, {cache.format("T")} k, {cache.format("T")} v) {{
                count = ReduceSum<keepdims={keepdims}>(mask, one)
                last = Sub(count, one)
                seqlens = Cast<to=6>(last)
                shape = Shape(mask)
                length = Gather(shape, second)
                total = Cast<to=6>(length)
                {"" if packed else "q, nk, nv = Split<axis=2>(x, parts)"}
                y, k, v = com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2, do_rotary=1{attributes}>(
                    {'x, "", ""' if packed else "q, nk, nv"}, pk, pv, seqlens, total, cos, sin)
            }}""",
        one=np.int64([1]),
        second=np.array(1),
        parts=np.int64([64, 32, 32]),
        **angle_tables(8),
    )
