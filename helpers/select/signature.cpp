#include "helpers/select/signature.hpp"

#include "helpers/text.hpp"

#include <algorithm>
#include <tuple>

namespace cleat::detail {
namespace {

/// The stride of an axis of one element means nothing.
Dims canonical_strides(const TensorInfo& info) {
    Dims strides = info.strides;
    for (std::size_t axis = 0; axis < info.rank(); ++axis)
        if (info.shape[axis] == 1)
            strides[axis] = 0;
    return strides;
}

/// Not `to_string`, which is for people and may be reworded. Scales and zero points are left out but for what can
/// change a kernel, so that an entry outlasts a new calibration.
std::string spelling(const TensorInfo& info) {
    std::string word = std::string{to_string(info.type)} + to_string(info.shape);
    if (const Dims strides = canonical_strides(info); strides != canonical_strides({info.shape, info.type}))
        word += strides == canonical_strides(TensorInfo::channels_last(info.shape, info.type))
                    ? ":channels-last"
                    : ":strides" + to_string(strides);
    if (info.alignment != TensorInfo{}.alignment)
        word += text(":alignment[{}]", info.alignment);
    if (const Quantization& quantization = info.quantization; quantization.is_per_axis())
        word += ":per-axis";
    else if (!quantization.empty())
        word += ":quantized";
    if (std::ranges::any_of(info.quantization.zero_points, [](std::int32_t zero) { return zero != 0; }))
        word += ":zero-point";
    return info.constant ? word + ":constant" : word;
}

} // namespace

std::string signature_of(std::string_view name, const Operands& operands, const OptionTexts& options) {
    std::string signature{name};
    for (const auto& [slot, info] : operands)
        signature += text(" {}={}", slot.name(), spelling(info));
    for (const auto& [option, value] : options)
        signature += text(" {}={}", option, value);
    return canonical_signature(signature);
}

std::string canonical_signature(std::string_view signature) {
    std::vector<std::string_view> words;
    for (std::size_t begin = 0; (begin = signature.find_first_not_of(' ', begin)) != std::string_view::npos;)
        begin += words.emplace_back(signature.substr(begin, signature.find(' ', begin) - begin)).size();

    const auto place = [](std::string_view word) {
        const bool follows_name = word.find('=') != std::string_view::npos;
        const bool follows_operands = word.find('[') == std::string_view::npos;
        return std::tuple{follows_name, follows_operands, word};
    };
    std::ranges::sort(words, {}, place);
    return join(words, " ");
}

} // namespace cleat::detail
