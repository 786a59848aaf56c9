"""Times PyTorch on the rows of cleat_bench. protocol.py describes how the two talk."""

from __future__ import annotations

import copy
import ctypes
import json
import math
import multiprocessing
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from protocol import SETTINGS, Message, Rotation, leave, leave_for_lack_of, measure, sample_us, serve

# OpenMP's spinning threads lose whole time slices to each other when anything else takes a core.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
# The networks are compiled side by side, and each would start a pool as large as the machine.
os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
try:
    import pytorch_llama
    import torch
    from pytorch_networks import NETWORKS, Way, bind, run_as, ways
    from pytorch_operators import MEMORY_BOUND, OPERATORS, Call, Tensors

    import models
except ImportError as error:
    leave_for_lack_of(error)

ON_CPU = SETTINGS.device == "cpu"
TYPES = {
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "u8": torch.uint8,
    "s8": torch.int8,
    "s32": torch.int32,
}
# A graph holds enough calls to hide the cost of launching it, and whole laps of them.
GRAPH_US = 2000
ENOUGH_GRAPH_CALLS = 50
# For glibc's mallopt.
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def operand_sets(device: torch.device, request: Message, data: list[bytearray]) -> list[Tensors]:
    sets: list[Tensors] = [{} for _ in range(request["sets"])]
    for info, raw in zip(request["inputs"], data, strict=True):
        flat = torch.frombuffer(raw, dtype=TYPES[info["type"]]).to(device)
        for tensors in sets:
            x = flat.clone().as_strided(info["shape"], info["strides"])
            # The provider's model takes dense NCHW.
            tensors[info["name"]] = x.contiguous() if "transfers" in request["fields"] else x
    return sets


def from_host_to_host(call: Call, inputs: Sequence[torch.Tensor]) -> Call:
    """Both ends are pinned, which is fastest, and lets a graph hold the transfers."""
    sources = [x.cpu().pin_memory() for x in inputs]
    output = call().cpu().pin_memory()
    for x in inputs:
        x.zero_()  # The result is right only if they are sent.

    def transferring() -> torch.Tensor:
        for x, source in zip(inputs, sources, strict=True):
            x.copy_(source, non_blocking=True)
        return output.copy_(call(), non_blocking=True)

    return transferring


def candidates(request: Message, sets: list[Tensors]) -> Iterator[tuple[str, Sequence[Call]]]:
    """Each way of doing the row: its name, and a call for each set."""
    op, fields = request["op"], request["fields"]
    if op in OPERATORS:
        yield from (("", calls) for calls in zip(*(OPERATORS[op](fields, tensors) for tensors in sets), strict=True))
        return
    for way in ways(request, ON_CPU):
        calls = [bind(request, way, tensors) for tensors in sets]
        if fields.get("transfers") and not ON_CPU:
            inputs = ([tensors[name] for name in NETWORKS[op]] for tensors in sets)
            calls = list(map(from_host_to_host, calls, inputs))
        yield str(way), calls


def time_on_cpu(calls: Sequence[Call]) -> tuple[float, torch.Tensor]:
    rotation = Rotation(calls)
    return measure(rotation, lambda: None), rotation.last


def capture(call: Call, pool: object = None) -> tuple[torch.cuda.CUDAGraph, torch.Tensor]:
    """The graph, and where it writes its result, which is poisoned."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, pool, torch.cuda.current_stream()):
        result = call()
    return graph, result.fill_(math.nan if result.is_floating_point() else -1)


def time_in_one_graph(calls: Sequence[Call]) -> tuple[float, torch.Tensor]:
    rotation = Rotation(calls)
    # cuDNN tries its algorithms on the first call, which therefore must come before the capture.
    sample_us(rotation, torch.cuda.synchronize, len(calls) + 1)
    enough = min(GRAPH_US / sample_us(rotation, torch.cuda.synchronize, 2), ENOUGH_GRAPH_CALLS)
    count = math.ceil(enough / len(calls)) * len(calls)

    def laps() -> torch.Tensor:
        for _ in range(count):
            rotation()
        return rotation.last

    graph, result = capture(laps)
    return measure(graph.replay, torch.cuda.synchronize) / count, result


def time_in_a_graph_each(calls: Sequence[Call], each_waits: bool) -> tuple[float, torch.Tensor]:
    """The graphs share their scratch."""
    wait, pool = torch.cuda.current_stream().synchronize, torch.cuda.graph_pool_handle()

    def replay(graph: torch.cuda.CUDAGraph, result: torch.Tensor) -> torch.Tensor:
        graph.replay()
        if each_waits:
            wait()
        return result

    sample_us(Rotation(calls), wait, len(calls))
    rotation = Rotation(partial(replay, *capture(call, pool)) for call in calls)
    return measure(rotation, wait), rotation.last


def timers(request: Message) -> list[Callable[[Sequence[Call]], tuple[float, torch.Tensor]]]:
    if ON_CPU:
        return [time_on_cpu]
    if "transfers" in request["fields"]:  # As a session's Run does, each call waits for its result.
        return [partial(time_in_a_graph_each, each_waits=True)]
    if request["op"] in NETWORKS:  # One call hides its graph's launch, and a longer graph may replay more slowly.
        return [time_in_one_graph, partial(time_in_a_graph_each, each_waits=False)]
    return [time_in_one_graph]


def call_module(module: torch.nn.Module, *inputs: torch.Tensor) -> torch.Tensor:
    result: torch.Tensor = module(*inputs)
    return result


def bind_model(device: torch.device, model: models.Model) -> tuple[Way, Call, list[torch.Tensor]]:
    """With weights and inputs of its own. Tensor cores take images channels-last."""
    way = Way(compiled=not ON_CPU, channels_last=model.inputs[0].dim() == 4)
    module = copy.deepcopy(model.module).to(device, memory_format=way.layout)  # type: ignore[call-overload, unused-ignore]
    inputs = [x.to(device, copy=True) for x in model.inputs]
    return way, partial(run_as(call_module, way), module, *inputs), inputs


def time_model(device: torch.device, request: Message) -> Message:
    model = models.Model(request["fields"], request["type"])
    reference = model.reference(device)
    sets = [bind_model(device, model) for _ in range(models.sets_needed(request["cache_bytes"], model.weight_bytes()))]
    us, result = timers(request)[0]([call if ON_CPU else from_host_to_host(call, inputs) for _, call, inputs in sets])
    return {"us": us, "path": str(sets[0][0]), "difference": models.checked_error(result, reference)}


def time_llm(device: torch.device, request: Message) -> Message:
    replies: list[Message] = []
    for path, call in pytorch_llama.ways(device, request["fields"], request["type"]):
        us, logits = time_in_a_graph_each([call], each_waits=False)
        data = logits.float().cpu().numpy().tobytes()
        result = {"name": "logits", "type": "f32", "shape": [logits.numel()], "data": data}
        replies.append({"us": us, "path": path, "results": [result]})
        del call  # The next has weights of its own.
    torch.cuda.empty_cache()
    return min(replies, key=lambda reply: reply["us"])


def time_row(device: torch.device, request: Message, data: list[bytearray]) -> Message:
    # Most CPUs emulate 16-bit floats so slowly that one such row would take many minutes.
    if ON_CPU and request["type"] in ("f16", "bf16") and OPERATORS.get(request["op"]) not in MEMORY_BOUND:
        return {}
    # A split product stands in for true F32, so that is its peer.
    torch.backends.cuda.matmul.allow_tf32 = not ON_CPU and request["fields"].get("math") == "tf32"
    if request["op"] == "model":
        return time_model(device, request)
    if request["op"] == "llm":
        return {} if ON_CPU else time_llm(device, request)
    replies = []
    for path, calls in candidates(request, operand_sets(device, request, data)):
        for timer in timers(request):
            us, result = timer(calls)
            values = result[torch.tensor(request["samples"], device=result.device).unbind(1)].tolist()
            replies.append({"us": us, "path": path, "values": values})
    return min(replies, key=lambda reply: reply["us"], default={})


def compile_network(request: Message, data: list[bytearray], way: Way) -> None:
    """Runs in a process of its own, and leaves its work in Inductor's cache on disk."""
    device, _ = open_device()
    torch.backends.cudnn.benchmark = False  # Its choices end with the process.
    if request["op"] == "model":
        torch.set_num_threads(1)
        bind_model(device, models.Model(request["fields"], request["type"]))[1]()
    else:
        bind(request, way, operand_sets(device, request, data)[0])()


class Peer:
    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.compilers = ProcessPoolExecutor(len(os.sched_getaffinity(0)), multiprocessing.get_context("spawn"))
        self.compiled: set[str] = set()

    def answer(self, request: Message, data: list[bytearray]) -> Message:
        if request["task"] == "time":
            return time_row(self.device, request, data)
        if request["task"] == "wait":
            self.compilers.shutdown()
        elif request["op"] == "llm":
            pass  # Its layers share one compilation.
        elif request["op"] == "model":
            self.compilers.submit(compile_network, request, data, Way(compiled=True, channels_last=False))
        elif (key := json.dumps([request["inputs"], "transfers" in request["fields"]])) not in self.compiled:
            self.compiled.add(key)
            # Nobody asks for their errors, which the row meets again and reports.
            for way in ways(request, ON_CPU):
                if way.compiled:
                    self.compilers.submit(compile_network, request, data, way)
        return {}


def open_device() -> tuple[torch.device, str]:
    """The device that the benchmark uses, and how PyTorch is set up on it."""
    torch.set_grad_enabled(False)
    if ON_CPU:
        torch.set_num_threads(SETTINGS.threads)
        # Freed memory stays in the heap, or each call would fault in the pages of a large result anew.
        for parameter, value in ((M_MMAP_MAX, 0), (M_TRIM_THRESHOLD, -1)):
            ctypes.CDLL(None).mallopt(parameter, value)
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
    warnings.filterwarnings("ignore", "TensorFloat32")  # Inductor advises it, but an F32 row asks for F32.
    torch.backends.cudnn.benchmark = True
    return device, "CUDA graphs, torch.compile for networks, TF32 off but in the f32-tf32 rows"


def main() -> None:
    device, setup = open_device()
    operators = (*OPERATORS, *NETWORKS, "llm", "model")
    serve(f"PyTorch {torch.__version__}, {setup}", operators, Peer(device).answer, compiles=not ON_CPU)


if __name__ == "__main__":
    main()
