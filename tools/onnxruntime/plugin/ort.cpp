#include "onnxruntime/plugin/ort.hpp"

#include "common/opencl.hpp"
#include "onnxruntime/text.hpp"

#include <cleat/error.hpp>

namespace cleat::onnx {

OrtStatus* status_of(const std::function<void()>& work) noexcept {
    const auto failure = [](OrtErrorCode code, std::string_view reason) {
        return Ort::GetApi().CreateStatus(code, text("cleat: {}", reason).c_str());
    };
    try {
        work();
        return nullptr;
    } catch (const Error& error) {
        return failure(error.code() == ErrorCode::invalid_argument ? ORT_INVALID_ARGUMENT : ORT_EP_FAIL, error.what());
    } catch (const cl::Error& error) {
        return failure(ORT_EP_FAIL, text("{} failed with OpenCL error {}", error.what(), error.err()));
    } catch (const std::bad_alloc&) {
        return failure(ORT_EP_FAIL, "out of memory");
    } catch (const std::exception& error) {
        return failure(ORT_EP_FAIL, error.what());
    }
}

} // namespace cleat::onnx
