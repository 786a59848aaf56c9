"""The networks in PyTorch, as written and after torch.compile. Their tensors are in problems/makers.hpp."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import torch
from protocol import Message
from pytorch_operators import Call, Tensors, in_layout
from torch.nn import functional

Forward = Callable[..., torch.Tensor]

# What each takes from its caller. All else is weights.
NETWORKS = {"resnet50": ("src",), "minilm": ("input_ids", "attention_mask", "token_type_ids")}
MINILM_HEADS = 12


@dataclass(frozen=True)
class Way:
    compiled: bool
    channels_last: bool

    def __str__(self) -> str:
        return ("compiled" if self.compiled else "eager") + (", channels-last" if self.channels_last else "")

    @property
    def layout(self) -> torch.memory_format:
        return torch.channels_last if self.channels_last else torch.contiguous_format


def ways(request: Message, on_cpu: bool) -> list[Way]:
    layouts = [True, False] if request["op"] == "resnet50" else [False]
    eager = [Way(False, layout) for layout in layouts]
    if on_cpu:
        return eager
    # Tensor cores take channels-last, so for 16 bits the other layout is not worth a compilation.
    return eager + [Way(True, layout) for layout in (layouts if request["type"] == "f32" else layouts[:1])]


def resnet50(tensors: Tensors, strides: dict[str, int], layout: torch.memory_format) -> torch.Tensor:
    """Batch norm is already folded."""

    def layer(name: str, x: torch.Tensor) -> torch.Tensor:
        weights = tensors[f"{name}.weights"]
        return functional.conv2d(x, weights, tensors[f"{name}.bias"], strides[name], weights.shape[-1] // 2)

    x = functional.max_pool2d(layer("stem", tensors["src"].contiguous(memory_format=layout)).relu_(), 3, 2, 1)
    for i in range(sum(name.endswith(".reduce") for name in strides)):
        y = layer(f"{i}.expand", layer(f"{i}.spatial", layer(f"{i}.reduce", x).relu_()).relu_())
        x = y.add_(layer(f"{i}.shortcut", x) if f"{i}.shortcut" in strides else x).relu_()
    return functional.linear(x.mean((2, 3)), tensors["classifier.weights"], tensors["classifier.bias"])


def minilm(tensors: Tensors, layers: int) -> torch.Tensor:
    def linear(name: str, x: torch.Tensor) -> torch.Tensor:
        return functional.linear(x, tensors[f"{name}.weights"], tensors[f"{name}.bias"])

    def norm(name: str, x: torch.Tensor) -> torch.Tensor:
        return functional.layer_norm(x, x.shape[2:], tensors[f"{name}.weights"], tensors[f"{name}.bias"], 1e-12)

    ids, types = tensors["input_ids"], tensors["token_type_ids"]
    penalty = (1.0 - tensors["attention_mask"][:, None, None]) * torch.finfo(torch.float32).min
    x = functional.embedding(ids, tensors["words"]) + functional.embedding(types, tensors["types"])
    x = norm("norm", x + tensors["positions"][: ids.shape[1]])
    for i in range(layers):
        query, key, value = linear(f"{i}.heads", x).unflatten(2, (3, MINILM_HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, penalty).transpose(1, 2).flatten(2)
        x = norm(f"{i}.attention_norm", linear(f"{i}.merge", attended) + x)
        x = norm(f"{i}.output_norm", linear(f"{i}.reduce", functional.gelu(linear(f"{i}.expand", x))) + x)
    return x


@cache
def run_as(forward: Forward, way: Way) -> Forward:
    """The weights are arguments, so one compilation serves every set of operands."""
    if not way.compiled:
        return forward
    options: dict[str, str | int | bool] = {
        # Or it would convert the weights to channels-last in every call.
        "layout_optimization": way.channels_last,
        # Kernels are to be tuned by the process that times them, and not by several that share the GPU.
        "autotune_local_cache": False,
    }
    # Each shape and type counts as a recompilation.
    torch._dynamo.config.recompile_limit = torch._dynamo.config.accumulated_recompile_limit
    compiled: Forward = torch.compile(forward, dynamic=False, options=options)
    return compiled


def bind_resnet50(way: Way, tensors: Tensors, keep_src: bool) -> Call:
    strides = {name.removesuffix(".stride"): int(x) for name, x in tensors.items() if name.endswith(".stride")}
    src = tensors["src"]
    laid = in_layout({name: x.to(src.dtype) for name, x in tensors.items()}, way.layout)
    return partial(run_as(resnet50, way), laid | {"src": src} if keep_src else laid, strides, way.layout)


def bind_minilm(way: Way, tensors: Tensors) -> Call:
    layers = sum(name.endswith(".query.weights") for name in tensors)
    # One product gives the queries, the keys and the values.
    joined = {
        f"{i}.heads.{kind}": torch.cat([tensors[f"{i}.{part}.{kind}"] for part in ("query", "key", "value")], -1)
        for i in range(layers)
        for kind in ("weights", "bias")
    }
    # As in torch.nn.Linear.
    laid = {name: x.t().contiguous() if name.endswith(".weights") else x for name, x in (tensors | joined).items()}
    return partial(run_as(minilm, way), laid, layers)


def bind(request: Message, way: Way, tensors: Tensors) -> Call:
    """Lays the weights out. A provider row's call reads its inputs where they are, as the ONNX model takes them."""
    if request["op"] == "minilm":
        return bind_minilm(way, tensors)
    return bind_resnet50(way, tensors, keep_src="transfers" in request["fields"])
