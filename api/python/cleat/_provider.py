"""The plug-in for ONNX Runtime, under the names that its packaging guidance recommends."""

from ._error import Error, ErrorCode
from ._header import FOLDER


def get_library_path() -> str:
    """What `onnxruntime.register_execution_provider_library` takes."""
    path = FOLDER / "libonnxruntime_ep_cleat.so"
    if not path.is_file():
        raise Error(
            f"this build of cleat has no plug-in for ONNX Runtime: {path} is missing. "
            "Install a wheel from `tools/dev wheel`, which holds it",
            ErrorCode.UNSUPPORTED,
        )
    return str(path)


def get_ep_name(*, device_memory: bool = False) -> str:
    """The name of the execution provider whose tensors are in the memory of the host, or of the device."""
    return "CleatDeviceExecutionProvider" if device_memory else "CleatExecutionProvider"


def get_ep_names() -> list[str]:
    """The names of those that a session may take together, which is the first alone."""
    return [get_ep_name()]
