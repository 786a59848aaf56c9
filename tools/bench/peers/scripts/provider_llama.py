"""The llm rows as ONNX Runtime's model builder writes them, on the weights and tokens of problems/llm.cpp."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from onnx import helper
from onnx_models import Array, Graph, tensor
from protocol import Fields
from seeded_llama import prompt, seeded

VENDOR = 0x10000


def cache_names(fields: Fields) -> list[str]:
    return [f"{index}.{kind}" for index in range(fields["layers"]) for kind in ("key", "value")]


def save(fields: Fields, path: Path) -> None:
    """Its weights go in a file beside it, as a model holds at most 2 GB."""
    width, inner, heads, shared = (fields[name] for name in ("width", "inner", "heads", "kv_heads"))
    size, add = width // heads, Graph({})

    def constant(array: Array) -> str:
        return add.constant(array, "float16")

    def linear(x: str, prefix: str, columns: int, **rows: int) -> str:
        parts = [seeded(prefix + name, count, columns) for name, count in rows.items()]
        return add("MatMul", x, constant(np.concatenate(parts).T))

    def norm(x: str, name: str) -> str:
        return add("SimplifiedLayerNormalization", x, constant(1 + seeded(name, width)), epsilon=1e-5)

    angles = np.outer(np.arange(fields["context"]), 500000 ** -(np.arange(0, size, 2) / size))
    tables, one = [constant(np.cos(angles)), constant(np.sin(angles))], add.constant([1], "int64")
    lengths = (
        add("Sub", add("ReduceSum", "mask", one), one),
        add("Gather", add("Shape", "mask"), add.constant(1, "int64")),
    )
    lasts, total = (add("Cast", length, to=onnx.TensorProto.INT32) for length in lengths)
    table = constant(seeded("embed_tokens", fields["words"], width))
    x = add("Gather", table, "tokens")
    for index in range(fields["layers"]):
        layer, caches = f"layers.{index}.", cache_names(fields)[2 * index :][:2]
        qkv = linear(
            norm(x, f"{layer}input_layernorm"),
            f"{layer}self_attn.",
            width,
            q_proj=width,
            k_proj=size * shared,
            v_proj=size * shared,
        )
        pasts = [f"past.{name}" for name in caches]
        mixed = add(
            "GroupQueryAttention",
            qkv,
            "",
            "",
            *pasts,
            lasts,
            total,
            *tables,
            domain="com.microsoft",
            num_heads=heads,
            kv_num_heads=shared,
            do_rotary=1,
        )
        add.nodes[-1].output.extend(f"present.{name}" for name in caches)
        x = add("Add", x, linear(mixed, f"{layer}self_attn.", width, o_proj=width))
        normal = norm(x, f"{layer}post_attention_layernorm")
        gate, up = (linear(normal, f"{layer}mlp.", width, **{name: inner}) for name in ("gate_proj", "up_proj"))
        gated = add("Mul", add("Mul", gate, add("Sigmoid", gate)), up)
        x = add("Add", x, linear(gated, f"{layer}mlp.", inner, down_proj=width))
    add("Gemm", norm(add("Gather", x, add.constant(-1, "int64"), axis=1), "norm"), table, transB=1)

    def cache(prefix: str) -> list[onnx.ValueInfoProto]:
        return [tensor(f"{prefix}.{name}", "float16", [1, shared, prefix, size]) for name in cache_names(fields)]

    inputs = [tensor("tokens", "int64", [1, "new"]), tensor("mask", "int64", [1, "all"]), *cache("past")]
    model = add.model(inputs, tensor("logits", "float16", [1, fields["words"]]), 21)
    model.graph.output.extend(cache("present"))
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    onnx.save(model, path, save_as_external_data=True, location=f"{path.name}.data")


class Conversation:
    """Its caches stay on the device. The tokens come from the host, and the logits go there."""

    def __init__(self, session: ort.InferenceSession, fields: Fields) -> None:
        self.session, self.binding = session, session.io_binding()
        self.tokens = prompt(fields)[None]
        self.logits = ort.OrtValue.ortvalue_from_numpy(np.zeros((1, fields["words"]), np.float16))
        self.binding.bind_ortvalue_output("logits", self.logits)
        empty = np.zeros((1, fields["kv_heads"], fields["context"], fields["width"] // fields["heads"]), np.float16)
        for name in cache_names(fields):
            cache = ort.OrtValue.ortvalue_from_numpy(empty, "gpu", 0, VENDOR)
            self.binding.bind_ortvalue_input(f"past.{name}", cache)
            self.binding.bind_ortvalue_output(f"present.{name}", cache)

    def read(self, first: int, end: int) -> None:
        self.binding.bind_cpu_input("tokens", self.tokens[:, first:end])
        self.binding.bind_cpu_input("mask", np.ones((1, end), np.int64))
        self.session.run_with_iobinding(self.binding)
