"""Prints a softmax that the installed package's plug-in computes, with no CPU provider to fall back on."""

import cleat
import numpy as np
import onnx.parser
import onnxruntime as ort

MODEL = '<ir_version: 10, opset_import: ["": 21]> softmax (float[2, 3] x) => (float[2, 3] y) { y = Softmax(x) }'

ort.register_execution_provider_library("cleat", cleat.get_library_path())
devices = [device for device in ort.get_ep_devices() if device.ep_name == "CleatExecutionProvider"]
options = ort.SessionOptions()
options.add_provider_for_devices(devices[:1], {})
options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
session = ort.InferenceSession(onnx.parser.parse_model(MODEL).SerializeToString(), options)
print(*session.run(None, {"x": np.float32([[1, 2, 3], [5, 5, 5]])})[0].flat)
