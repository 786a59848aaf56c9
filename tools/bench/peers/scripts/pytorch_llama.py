"""The llm rows in PyTorch: a decoder with a static cache, on the weights and tokens of problems/llm.cpp."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial, reduce

import torch
from protocol import Fields
from pytorch_networks import Way, run_as
from pytorch_operators import Call, int4_weights, multiply
from torch.nn import functional

WORD = 0xFFFFFFFF
BLOCK = 32
Matrix = tuple[torch.Tensor, ...]


def scramble(x: torch.Tensor) -> torch.Tensor:
    for _ in range(2):
        x = (x ^ x >> 16) * 0x45D9F3B & WORD
    return x ^ x >> 16


def seeded(device: torch.device, name: str, *shape: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Its steps from 0, by block; and the size of each block's step."""
    seed = reduce(lambda seed, letter: (seed * 65599 + ord(letter)) & WORD, name, 0)
    steps = (scramble(torch.arange(seed, seed + math.prod(shape), device=device) & WORD) % 15 - 7).view(
        *shape[:-1], -1, BLOCK
    )
    steps[..., 0] = -8
    size = 2.0 ** -(math.ceil(math.log2(shape[1]) / 2) + 2) if len(shape) == 2 else 2.0**-5
    signs = scramble(torch.arange(seed, seed + math.prod(shape) // BLOCK, device=device) & WORD) & 256
    return steps.to(torch.int8), torch.where(signs > 0, size, -size).view(steps.shape[:-1])


def norm(x: torch.Tensor, scale: torch.Tensor) -> torch.Tensor:
    return functional.rms_norm(x.float(), scale.shape, scale.float(), 1e-5).to(scale.dtype)


def rotated(heads: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> torch.Tensor:
    x, y = heads.float().chunk(2, -1)
    return torch.cat([x * cos - y * sin, x * sin + y * cos], -1).to(heads.dtype)


def layer(
    x: torch.Tensor, addend: torch.Tensor, matrices: list[Matrix], tensors: list[torch.Tensor]
) -> tuple[torch.Tensor, torch.Tensor]:
    """The last sum is left to the next layer, whose norm it then shares a kernel with. The tokens end the cache."""
    (qkv, merge, gate_up, down), (first_scale, second_scale, keys, values, cos, sin) = matrices, tensors
    x = x + addend
    tokens, shared, size = len(x), keys.shape[1], keys.shape[3]
    heads = multiply(norm(x, first_scale), *qkv).view(1, tokens, -1, size).transpose(1, 2)
    q, k, v = heads.split([heads.shape[1] - 2 * shared, shared, shared], 1)
    keys[:, :, -tokens:] = rotated(k, cos, sin)
    values[:, :, -tokens:] = v
    mixed = functional.scaled_dot_product_attention(
        rotated(q, cos, sin), keys, values, is_causal=tokens > 1, enable_gqa=True
    )
    x = x + multiply(mixed.transpose(1, 2).reshape(tokens, -1), *merge)
    gate, up = multiply(norm(x, second_scale), *gate_up).chunk(2, -1)
    return x, multiply(functional.silu(gate) * up, *down)


def head(
    x: torch.Tensor, addend: torch.Tensor, scale: torch.Tensor, table: Matrix
) -> tuple[torch.Tensor, torch.Tensor]:
    logits = multiply(norm(x[-1:] + addend[-1:], scale), *table)
    return logits, logits.argmax(-1)


class Decoder:
    def __init__(self, device: torch.device, fields: Fields, dtype: torch.dtype, in_4_bits: bool) -> None:
        width, inner, context = fields["width"], fields["inner"], fields["context"]
        size = width // fields["heads"]
        shared = size * fields["kv_heads"]

        def values(steps: torch.Tensor, sizes: torch.Tensor) -> torch.Tensor:
            return (steps * sizes[..., None].to(dtype)).flatten(-2)

        def matrix(prefix: str, columns: int, **rows: int) -> Matrix:
            parts = [seeded(device, f"{prefix}{name}.weight", count, columns) for name, count in rows.items()]
            steps, sizes = map(torch.cat, zip(*parts, strict=True))
            return int4_weights((steps + 8).flatten(1), sizes) if in_4_bits else (values(steps, sizes),)

        def scale(name: str) -> torch.Tensor:
            return 1 + values(*seeded(device, f"{name}.weight", width))

        self.layers = []
        for prefix in (f"model.layers.{index}." for index in range(fields["layers"])):
            matrices = [
                matrix(f"{prefix}self_attn.", width, q_proj=width, k_proj=shared, v_proj=shared),
                matrix(f"{prefix}self_attn.", width, o_proj=width),
                matrix(f"{prefix}mlp.", width, gate_proj=inner, up_proj=inner),
                matrix(f"{prefix}mlp.", inner, down_proj=width),
            ]
            caches = [torch.zeros(1, fields["kv_heads"], context, size, dtype=dtype, device=device) for _ in range(2)]
            self.layers.append(
                (matrices, [scale(f"{prefix}input_layernorm"), scale(f"{prefix}post_attention_layernorm"), *caches])
            )
        self.table = values(*seeded(device, "model.embed_tokens.weight", fields["words"], width))
        self.head = (
            scale("model.norm"),
            matrix("model.", width, embed_tokens=fields["words"]) if in_4_bits else (self.table,),
        )
        self.tokens = torch.arange(1, context + 1, device=device) * 7919 % fields["words"]
        positions, pairs = (
            torch.arange(0, end, by, dtype=torch.float64, device=device) for end, by in ((context, 1), (size, 2))
        )
        angles = torch.outer(positions, 500000 ** -(pairs / size))
        self.angles = angles.cos().float(), angles.sin().float()

    def logits(
        self,
        count: int,
        run_layer: Callable[..., tuple[torch.Tensor, ...]],
        run_head: Callable[..., tuple[torch.Tensor, ...]],
    ) -> torch.Tensor:
        """It reads the last so many tokens."""
        x = self.table[self.tokens[-count:]]
        addend = torch.zeros_like(x)
        for matrices, tensors in self.layers:
            x, addend = run_layer(x, addend, matrices, [*tensors, *(angle[-count:] for angle in self.angles)])
        return run_head(x, addend, *self.head)[0]


def ways(device: torch.device, fields: Fields, type_name: str) -> Iterator[tuple[str, Call]]:
    """For 4 bits, its kernel for those and its dense product. The former is for few rows."""
    count = 1 if fields["stage"] == "decode" else fields["context"]
    for in_4_bits in (True, False) if type_name == "q4" and count == 1 else (False,):
        decoder = Decoder(device, fields, torch.bfloat16 if in_4_bits else torch.float16, in_4_bits)
        decoder.logits(fields["context"], layer, head)  # It fills the caches.
        way = Way(compiled=True, channels_last=False)
        yield f"{way}{', int4' * in_4_bits}", partial(decoder.logits, count, run_as(layer, way), run_as(head, way))
