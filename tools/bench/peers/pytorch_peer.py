"""Times PyTorch on the rows of cleat_bench. protocol.py describes how the two talk."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from protocol import SETTINGS, Fields, Message, leave, leave_for_lack_of, measure, sample_us, serve

# OpenMP's spinning threads lose whole time slices to each other when anything else takes a core.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
try:
    import torch
    from torch.nn import functional
except ImportError as error:
    leave_for_lack_of(error)

Tensors = dict[str, torch.Tensor]
Call = Callable[[], torch.Tensor]

TYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16, "s8": torch.int8, "s32": torch.int32}
LAYOUTS = (torch.channels_last, torch.contiguous_format)
HAS_VNNI = "avx512_vnni" in Path("/proc/cpuinfo").read_text()
# A graph holds enough calls to hide the cost of launching it.
GRAPH_US = 2000
MOST_GRAPH_CALLS = 50
MINILM_HEADS = 12


def in_layout(tensors: Tensors, layout: torch.memory_format) -> Tensors:
    return {name: x.contiguous(memory_format=layout) if x.dim() == 4 else x for name, x in tensors.items()}


# Each operator yields its ways of doing a row, and the fastest counts. With none, the row is not timed.


def gemm(_: Fields, tensors: Tensors) -> Iterator[Call]:
    a, b = tensors["a"], tensors["b"]
    if len(b) > 1:
        yield partial(torch.bmm, a, b)
    else:
        # B is constant, so it may be stored either way round.
        for stored in (b[0], b[0].T.contiguous().T):
            yield partial(torch.matmul, a, stored)


def gemm_lowp(_: Fields, tensors: Tensors) -> Iterator[Call]:
    a, b = tensors["a"], tensors["b"]
    (batch, m, k), n = a.shape, b.shape[2]
    # On a CPU without VNNI it falls back to plain loops, which are no peer and would take many minutes.
    supported = (m > 16 and k % 8 == 0 and n % 8 == 0) if a.is_cuda else HAS_VNNI
    if batch > 1 or not supported:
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


def resnet50(_: Fields, tensors: Tensors) -> Iterator[Call]:
    """The tensors' names are in network.hpp. Batch norm is already folded."""
    strides = {name.removesuffix(".stride"): int(x) for name, x in tensors.items() if name.endswith(".stride")}
    blocks = sum(name.endswith(".reduce") for name in strides)

    def forward(laid: Tensors) -> torch.Tensor:
        def layer(name: str, x: torch.Tensor) -> torch.Tensor:
            weights = laid[f"{name}.weights"]
            return functional.conv2d(x, weights, laid[f"{name}.bias"], strides[name], weights.shape[-1] // 2)

        x = functional.max_pool2d(layer("stem", laid["src"]).relu_(), 3, 2, 1)
        for i in range(blocks):
            y = layer(f"{i}.expand", layer(f"{i}.spatial", layer(f"{i}.reduce", x).relu_()).relu_())
            x = y.add_(layer(f"{i}.shortcut", x) if f"{i}.shortcut" in strides else x).relu_()
        return functional.linear(x.mean((2, 3)), laid["classifier.weights"], laid["classifier.bias"])

    typed = {name: x.to(tensors["src"].dtype) for name, x in tensors.items()}
    for layout in LAYOUTS:
        yield partial(forward, in_layout(typed, layout))


def minilm(_: Fields, tensors: Tensors) -> Iterator[Call]:
    """The tensors' names are in encoder.hpp."""
    ids, types = tensors["input_ids"], tensors["token_type_ids"]
    layers = sum(name.endswith(".query.weights") for name in tensors)
    # As in torch.nn.Linear.
    weights = {name: x.t().contiguous() for name, x in tensors.items() if name.endswith(".weights")}

    def linear(name: str, x: torch.Tensor) -> torch.Tensor:
        return functional.linear(x, weights[f"{name}.weights"], tensors[f"{name}.bias"])

    def heads(name: str, x: torch.Tensor) -> torch.Tensor:
        return linear(name, x).unflatten(2, (MINILM_HEADS, -1)).transpose(1, 2)

    def norm(name: str, x: torch.Tensor) -> torch.Tensor:
        return functional.layer_norm(x, x.shape[2:], weights[f"{name}.weights"], tensors[f"{name}.bias"], 1e-12)

    def forward() -> torch.Tensor:
        penalty = (1.0 - tensors["attention_mask"][:, None, None]) * torch.finfo(torch.float32).min
        x = functional.embedding(ids, tensors["words"]) + functional.embedding(types, tensors["types"])
        x = norm("norm", x + tensors["positions"][: ids.shape[1]])
        for i in range(layers):
            query, key, value = (heads(f"{i}.{part}", x) for part in ("query", "key", "value"))
            attended = functional.scaled_dot_product_attention(query, key, value, penalty).transpose(1, 2).flatten(2)
            x = norm(f"{i}.attention_norm", linear(f"{i}.merge", attended) + x)
            x = norm(f"{i}.output_norm", linear(f"{i}.reduce", functional.gelu(linear(f"{i}.expand", x))) + x)
        return x

    yield forward


ARITHMETIC = (gemm, gemm_lowp, conv2d, deconv2d, lstm, resnet50, minilm)
MEMORY_BOUND = (locally_connected, pool2d, softmax, reduce, l2_normalize, concatenate, permute)
OPERATORS = {operator.__name__: operator for operator in ARITHMETIC + MEMORY_BOUND}


def time_on_cpu(call: Call) -> tuple[float, torch.Tensor]:
    return measure(call, lambda: None), call()


def time_as_graph(call: Call) -> tuple[float, torch.Tensor]:
    # cuDNN tries its algorithms on the first call, which therefore must come before the capture.
    sample_us(call, torch.cuda.synchronize, 2)
    calls = min(math.ceil(GRAPH_US / sample_us(call, torch.cuda.synchronize, 2)), MOST_GRAPH_CALLS)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        # Each result is dropped before the next call, so that all share one buffer, as ours do.
        for _ in range(calls - 1):
            call()
        result = call()
    result.fill_(math.nan if result.is_floating_point() else -1)
    return measure(graph.replay, torch.cuda.synchronize) / calls, result.clone()


def answer(device: torch.device, request: Message, data: list[bytearray]) -> Message:
    on_cpu = device.type == "cpu"
    operator = OPERATORS[request["op"]]
    # Most CPUs emulate 16-bit floats so slowly that one such row would take many minutes.
    if on_cpu and request["type"] in ("f16", "bf16") and operator in ARITHMETIC:
        return {}
    # A split product stands in for true F32, so that is its peer.
    torch.backends.cuda.matmul.allow_tf32 = not on_cpu and request["fields"].get("math") == "tf32"
    tensors = {
        info["name"]: torch.frombuffer(raw, dtype=TYPES[info["type"]])
        .to(device, copy=True)
        .as_strided(info["shape"], info["strides"])
        for info, raw in zip(request["inputs"], data, strict=True)
    }
    timer = time_on_cpu if on_cpu else time_as_graph
    timed = [timer(call) for call in operator(request["fields"], tensors)]
    if not timed:
        return {}
    us, result = min(timed, key=lambda pair: pair[0])
    return {"us": us, "values": result[torch.tensor(request["samples"], device=device).unbind(1)].tolist()}


def open_device() -> tuple[torch.device, str]:
    """The device that the benchmark uses, and how PyTorch is set up on it."""
    if SETTINGS.device == "cpu":
        torch.set_num_threads(SETTINGS.threads)
        return torch.device("cpu"), f"{torch.get_num_threads()} threads"

    names = [
        torch.cuda.get_device_name(i) for i in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    ]
    if SETTINGS.device not in names:
        leave(f"its CUDA devices are {names}")
    device = torch.device("cuda", names.index(SETTINGS.device))
    torch.cuda.set_device(device)
    # The default stream cannot be captured. With one other for everything, nothing needs ordering.
    torch.cuda.set_stream(torch.cuda.Stream())
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    return device, "CUDA graphs, TF32 off but in the f32-tf32 rows"


def main() -> None:
    torch.set_grad_enabled(False)
    device, setup = open_device()
    serve(f"PyTorch {torch.__version__}, {setup}", OPERATORS, partial(answer, device))


if __name__ == "__main__":
    main()
