"""Times cleat's provider in ONNX Runtime, on the provider rows. protocol.py describes the messages."""

from __future__ import annotations

import ctypes
import json
import multiprocessing
import os
import re
import tempfile
from concurrent.futures import Future, ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from protocol import SETTINGS, Message, Rotation, leave, leave_for_lack_of, measure, serve

try:
    import onnxruntime as ort
    import provider_llama
    from onnx_rows import NETWORKS, BoundSession, arrays_of, network, reply, sessions
except ImportError as error:
    leave_for_lack_of(error)

PROVIDER, DEVICE_PROVIDER = "CleatExecutionProvider", "CleatDeviceExecutionProvider"
HERE = Path(__file__).parent
# Where it lies in a build folder and in a bundle.
LIBRARY = HERE.with_name("onnxruntime") / "libonnxruntime_ep_cleat.so"

if not LIBRARY.exists():
    leave(f"{LIBRARY} has not been built")
SWITCH = ctypes.CDLL(str(HERE / "transfer_switch.so"), ctypes.RTLD_GLOBAL)
ort.register_execution_provider_library("cleat", str(LIBRARY))
# They copy large tensors. With a pool each, the idle sessions' threads would spin on the cores that those need.
CORES = len(os.sched_getaffinity(0))
ort.set_global_thread_pool_sizes(1 if SETTINGS.device == "cpu" else CORES, 1)


def open_session(math: str, model: bytes | Path, log_level: int = 3, provider: str = PROVIDER) -> ort.InferenceSession:
    options = ort.SessionOptions()
    # A row's time must be the device's alone.
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    options.use_per_session_threads = False
    options.log_severity_level = log_level
    device = next(device for device in ort.get_ep_devices() if device.ep_name == provider)
    options.add_provider_for_devices([device], {**SETTINGS.provider_options, "math": math})
    return ort.InferenceSession(model, options, enable_fallback=False)


def time_without_transfers(rotation: Rotation[BoundSession]) -> float:
    """The inputs are on the device from earlier runs. A last run, which only reads, gives the result to check."""
    try:
        SWITCH.skip_transfers(True, True)
        us = measure(rotation, lambda: None)
        # A CPU works on the host's memory where it lies.
        if SWITCH.skip_transfers(True, False) == 0 and SETTINGS.device != "cpu":
            raise RuntimeError("the provider's transfers did not go through transfer_switch.so")
        rotation.last.take_result()
        rotation.last.run()
        return us
    finally:
        SWITCH.skip_transfers(False, False)


def count_launches(model: bytes) -> int:
    """From the log of a session that is configured as it opens."""
    with tempfile.TemporaryFile() as log:
        original = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            open_session("f32", model, log_level=1)
        finally:
            os.dup2(original, 2)
            os.close(original)
        log.seek(0)
        return sum(map(int, re.findall(rb"cleat: configured .*: (\d+) launches", log.read())))


def time_decoding(fields: Message, folder: Path) -> Message:
    provider_llama.save(fields, path := folder / "decoder.onnx")
    conversation = provider_llama.Conversation(open_session("f32", path, provider=DEVICE_PROVIDER), fields)
    last = fields["context"] - 1
    conversation.read(0, last)
    us = measure(partial(conversation.read, last, last + 1), lambda: None)
    data = conversation.logits.numpy().astype("float32").tobytes()
    return {"us": us, "results": [{"name": "logits", "type": "f32", "shape": [fields["words"]], "data": data}]}


class ModelRows:
    """Exports their models side by side, and then times each."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.exporters = ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn"))
        self.exports: dict[str, tuple[Path, Future[Any]]] = {}

    def export(self, request: Message) -> tuple[Path, Future[Any]]:
        import models

        if (key := json.dumps([request["fields"], request["type"]])) not in self.exports:
            path = self.folder / f"{len(self.exports)}.onnx"
            self.exports[key] = path, self.exporters.submit(models.export, request["fields"], request["type"], path)
        return self.exports[key]

    def time(self, request: Message) -> Message:
        import torch

        import models

        path, exported = self.export(request)
        arrays, reference, weight_bytes = exported.result()
        model = path.read_bytes()
        opened = [open_session("f32", model) for _ in range(models.sets_needed(request["cache_bytes"], weight_bytes))]
        inputs = {given.name: array for given, array in zip(opened[0].get_inputs(), arrays, strict=True)}
        rotation = Rotation(BoundSession(session, inputs).run for session in opened)
        us = measure(rotation, lambda: None)
        error = models.checked_error(torch.from_numpy(rotation.last.take_result()), torch.from_numpy(reference))
        return {"us": us, "difference": error, "launches": count_launches(model)}


def answer(model_rows: ModelRows, request: Message, data: list[bytearray]) -> Message:
    if request["task"] == "wait":
        model_rows.exporters.shutdown()
    if request["op"] == "model" and request["task"] == "compile":
        model_rows.export(request)
    if request["task"] != "time":
        return {}
    if request["op"] == "model":
        return model_rows.time(request)
    fields = request["fields"]
    if request["op"] == "llm":
        with tempfile.TemporaryDirectory() as folder:
            return time_decoding(fields, Path(folder))
    model, inputs = network(request, arrays_of(request, data))
    rotation = sessions(request, partial(open_session, fields.get("math", "f32")), model, inputs)
    us = measure(rotation, lambda: None) if fields["transfers"] else time_without_transfers(rotation)
    return reply(request, us, rotation.last.take_result())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as exports:
        about = f"cleat's provider in ONNX Runtime {ort.__version__}"
        serve(about, (*NETWORKS, "llm", "model"), partial(answer, ModelRows(Path(exports))), compiles=True)
