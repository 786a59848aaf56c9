"""OpenCL operators.

`run` takes and returns NumPy arrays. `Context` and what it configures work on your own PyOpenCL objects, with no copy.
`get_library_path` gives the plug-in for ONNX Runtime.
"""

from ._arrays import run
from ._calls import infer, validate
from ._capi import library as _library
from ._catalog import Declaration, OptionInfo, SlotInfo, catalog, find_operator
from ._error import Error, ErrorCode
from ._operator import Context, MemoryInfo, MemoryLifetime, Operator, Prepared
from ._planner import LiveRange, MemoryPlan, Placement, plan_memory
from ._pool import Lease, WorkspacePool
from ._provider import get_ep_name, get_ep_names, get_library_path
from ._sequence import Sequence
from ._tensor_info import Quantization, TensorInfo

__version__: str = _library.cleat_version().decode()

__all__ = [
    "Context",
    "Declaration",
    "Error",
    "ErrorCode",
    "Lease",
    "LiveRange",
    "MemoryInfo",
    "MemoryLifetime",
    "MemoryPlan",
    "Operator",
    "OptionInfo",
    "Placement",
    "Prepared",
    "Quantization",
    "Sequence",
    "SlotInfo",
    "TensorInfo",
    "WorkspacePool",
    "catalog",
    "find_operator",
    "get_ep_name",
    "get_ep_names",
    "get_library_path",
    "infer",
    "plan_memory",
    "run",
    "validate",
]
