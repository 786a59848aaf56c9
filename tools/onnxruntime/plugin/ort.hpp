// ONNX Runtime's C API, through its own header-only wrappers. The plug-in does not link to the runtime that loads it.
#pragma once

#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>

#include <functional>

namespace cleat::onnx {

constexpr const char* provider_name(bool has_allocator) {
    return has_allocator ? "CleatDeviceExecutionProvider" : "CleatExecutionProvider";
}

/// Runs `work`, and gives what it throws as a status, since no exception may cross the C API.
OrtStatus* status_of(const std::function<void()>& work) noexcept;

} // namespace cleat::onnx
