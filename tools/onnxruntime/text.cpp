#define FMT_HEADER_ONLY
#include "onnxruntime/text.hpp"

namespace cleat::onnx {

std::string format_erased(fmt::string_view pattern, fmt::format_args arguments) {
    return fmt::vformat(pattern, arguments);
}

} // namespace cleat::onnx
