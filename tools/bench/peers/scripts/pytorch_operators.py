"""The operators' rows in PyTorch."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import torch
from protocol import Fields
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

Tensors = dict[str, torch.Tensor]
Call = Callable[[], torch.Tensor]

LAYOUTS = (torch.channels_last, torch.contiguous_format)
HAS_VNNI = "avx512_vnni" in Path("/proc/cpuinfo").read_text()


def in_layout(tensors: Tensors, layout: torch.memory_format) -> Tensors:
    return {name: x.contiguous(memory_format=layout) if x.dim() == 4 else x for name, x in tensors.items()}


# Each operator yields its ways of doing a row, and the fastest counts. With none, the row is not timed.


def gemm(fields: Fields, tensors: Tensors) -> Iterator[Call]:
    a, b = tensors["a"], tensors["b"]
    if "activation" in fields:
        yield lambda: functional.gelu(torch.matmul(a, b[0]))
    elif len(b) > 1:
        yield partial(torch.bmm, a, b)
    else:
        # B is constant, so it may be stored either way round.
        for stored in (b[0], b[0].T.contiguous().T):
            yield partial(torch.matmul, a, stored)


def int4_weights(codes: torch.Tensor, scales: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """From a code for each weight of `[N,K]`, as PyTorch's kernel takes them."""
    pairs = codes.to(torch.uint8).unflatten(1, (-1, 2))
    inner_k_tiles = math.gcd(codes.shape[1] // 16, 8)
    packed = torch._convert_weight_to_int4pack(pairs[..., 0] << 4 | pairs[..., 1], inner_k_tiles)
    return packed, torch.stack([scales.T, torch.zeros_like(scales.T)], -1).bfloat16().contiguous()


def multiply(a: torch.Tensor, weights: torch.Tensor, scales: torch.Tensor | None = None) -> torch.Tensor:
    if scales is None:
        return functional.linear(a, weights)
    return torch._weight_int4pack_mm(a, weights, a.shape[1] // len(scales), scales)


def gemm_blockwise(_: Fields, tensors: Tensors) -> Iterator[Call]:
    a, b, scales = tensors["a"], tensors["b"], tensors["scales"]
    codes = torch.stack([b & 15, b >> 4], -1).flatten(2)
    yield partial(multiply, a, ((codes.to(a.dtype) - 8) * scales[..., None]).flatten(1))
    if a.is_cuda:
        yield partial(multiply, a.bfloat16(), *int4_weights(codes.flatten(1), scales))


def gemm_lowp(fields: Fields, tensors: Tensors) -> Iterator[Call]:
    a, b = tensors["a"], tensors["b"]
    (batch, m, k), n = a.shape, b.shape[2]
    # On a CPU without VNNI it falls back to plain loops, which are no peer and would take many minutes.
    supported = (m > 16 and k % 8 == 0 and n % 8 == 0) if a.is_cuda else HAS_VNNI
    if batch > 1 or "a_zero_point" in fields or not supported:
        return

    def product(stored: torch.Tensor) -> torch.Tensor:
        return torch._int_mm(a[0], stored).unsqueeze(0)

    yield partial(product, b[0].T.contiguous().T)
    # cuBLAS has its fast integer kernels for a column-major B, and refuses some shapes without one.
    if not a.is_cuda:
        yield partial(product, b[0])


def conv2d(fields: Fields, tensors: Tensors) -> Iterator[Call]:
    options = {"stride": fields["stride"], "padding": fields["pad"], "groups": fields["groups"]}
    for layout in LAYOUTS:
        laid = in_layout(tensors, layout)
        yield partial(functional.conv2d, laid["src"], laid["weights"], **options)


def deconv2d(fields: Fields, tensors: Tensors) -> Iterator[Call]:
    for layout in LAYOUTS:
        laid = in_layout(tensors, layout)
        yield partial(functional.conv_transpose2d, laid["src"], laid["weights"], None, fields["stride"], fields["pad"])


def locally_connected(fields: Fields, tensors: Tensors) -> Iterator[Call]:
    """PyTorch has no such layer, so this is the usual stand-in: a product for each pixel."""
    src, weights = tensors["src"].contiguous(), tensors["weights"].flatten(2)
    side = math.isqrt(len(weights))

    def layer() -> torch.Tensor:
        patches = functional.unfold(src, fields["kernel"], padding=fields["pad"], stride=fields["stride"])
        return torch.bmm(weights, patches.permute(2, 1, 0).contiguous()).permute(2, 1, 0).unflatten(2, (side, side))

    yield layer


def lstm(fields: Fields, tensors: Tensors) -> Iterator[Call]:
    src = tensors["src"]
    layer = torch.nn.LSTM(fields["input"], fields["hidden"], device=src.device, dtype=src.dtype).eval()
    values = (tensors["weights"][0], tensors["recurrence"][0], *tensors["bias"][0].chunk(2))
    # Copying keeps the parameters in the one block of memory that cuDNN wants.
    for parameter, value in zip(layer.parameters(), values, strict=True):
        i, o, f, g = value.chunk(4)
        parameter.copy_(torch.cat((i, f, g, o)))
    yield lambda: layer(src)[0].unsqueeze(1)


def attention(fields: Fields, tensors: Tensors) -> Iterator[Call]:
    def attend(backend: SDPBackend) -> torch.Tensor:
        with sdpa_kernel(backend):
            q, k, v = tensors["q"], tensors["k"], tensors["v"]
            causal, grouped = fields.get("causal", False), q.shape[1] != k.shape[1]
            return functional.scaled_dot_product_attention(q, k, v, is_causal=causal, enable_gqa=grouped)

    def takes_row(backend: SDPBackend) -> bool:
        with warnings.catch_warnings(), suppress(RuntimeError):
            warnings.simplefilter("ignore")  # They say why not.
            attend(backend)
            return True
        return False

    backends = (SDPBackend.CUDNN_ATTENTION, SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION)
    yield from (partial(attend, backend) for backend in filter(takes_row, backends))


def pool2d(fields: Fields, tensors: Tensors) -> Iterator[Call]:
    for layout in LAYOUTS:
        src = in_layout(tensors, layout)["src"]
        yield partial(functional.max_pool2d, src, fields["kernel"], fields["stride"], fields["pad"])


def softmax(fields: Fields, tensors: Tensors) -> Iterator[Call]:
    yield partial(torch.softmax, tensors["src"], fields["axis"])


def reduce(fields: Fields, tensors: Tensors) -> Iterator[Call]:
    yield partial(torch.sum, tensors["src"], fields["axis"], keepdim=True)


def l2_normalize(fields: Fields, tensors: Tensors) -> Iterator[Call]:
    yield partial(functional.normalize, tensors["src"], dim=fields["axis"])


def concatenate(fields: Fields, tensors: Tensors) -> Iterator[Call]:
    yield partial(torch.cat, [tensors[f"src{i}"] for i in range(fields["inputs"])], fields["axis"])


def permute(fields: Fields, tensors: Tensors) -> Iterator[Call]:
    yield partial(tensors["src"].permute(fields["perm"]).clone, memory_format=torch.contiguous_format)


ARITHMETIC = (gemm, gemm_blockwise, gemm_lowp, conv2d, deconv2d, lstm, attention)
MEMORY_BOUND = (locally_connected, pool2d, softmax, reduce, l2_normalize, concatenate, permute)
OPERATORS = {operator.__name__: operator for operator in ARITHMETIC + MEMORY_BOUND}
