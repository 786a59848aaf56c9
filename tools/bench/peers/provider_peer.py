"""Times cleat's provider in ONNX Runtime, on the provider rows. protocol.py describes the messages."""

from __future__ import annotations

import ctypes
from functools import partial
from pathlib import Path

from protocol import SETTINGS, Message, Rotation, leave, leave_for_lack_of, measure, serve

try:
    import onnxruntime as ort
    from onnx_rows import NETWORKS, BoundSession, arrays_of, network, reply, sessions
except ImportError as error:
    leave_for_lack_of(error)

PROVIDER = "CleatExecutionProvider"
HERE = Path(__file__).parent
# Where it lies in a build folder and in a bundle.
LIBRARY = HERE.with_name("onnxruntime") / "libonnxruntime_ep_cleat.so"

if not LIBRARY.exists():
    leave(f"{LIBRARY} has not been built")
SWITCH = ctypes.CDLL(str(HERE / "transfer_switch.so"), ctypes.RTLD_GLOBAL)
ort.register_execution_provider_library("cleat", str(LIBRARY))


def open_session(math: str, model: bytes) -> ort.InferenceSession:
    options = ort.SessionOptions()
    # A row's time must be the device's alone.
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    options.intra_op_num_threads = 1
    device = next(device for device in ort.get_ep_devices() if device.ep_name == PROVIDER)
    options.add_provider_for_devices([device], {**SETTINGS.provider_options, "math": math})
    return ort.InferenceSession(model, options, enable_fallback=False)


def time_without_transfers(rotation: Rotation[BoundSession]) -> float:
    """The inputs are on the device from earlier runs. A last run, which only reads, gives the result to check."""
    try:
        SWITCH.skip_transfers(True, True)
        us = measure(rotation, lambda: None)
        if SWITCH.skip_transfers(True, False) == 0:
            raise RuntimeError("the provider's transfers did not go through transfer_switch.so")
        rotation.last.take_result()
        rotation.last.run()
        return us
    finally:
        SWITCH.skip_transfers(False, False)


def answer(request: Message, data: list[bytearray]) -> Message:
    fields = request["fields"]
    model, inputs = network(request, arrays_of(request, data))
    rotation = sessions(request, partial(open_session, fields.get("math", "f32")), model, inputs)
    us = measure(rotation, lambda: None) if fields["transfers"] else time_without_transfers(rotation)
    return reply(request, us, rotation.last.take_result())


if __name__ == "__main__":
    serve(f"cleat's provider in ONNX Runtime {ort.__version__}", NETWORKS, answer)
