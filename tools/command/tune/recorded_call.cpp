#include "command/tune/recorded_call.hpp"

#include "command/call.hpp"
#include "common/errors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>
#include <sstream>

namespace cleat::tools {
namespace {

constexpr std::int64_t most_channels = 1 << 20;
constexpr std::size_t longest_line = 4096;

/// Scales for each channel lie along `channel_axis`, or else along the last.
TensorInfo recorded_operand(const std::string& spelling, std::size_t channel_axis) {
    static const std::string numbers = R"(\[((?:\d{1,10}(?:,\d{1,10}){0,7})?)\])";
    static const std::regex syntax{
        "(\\w+)" + numbers + "(:channels-last)?(?::strides" + numbers +
        R"()?(?::alignment\[(\d{1,9})\])?(:quantized|:per-axis)?(:zero-point)?(:constant)?)"};
    enum { type = 1, shape, channels_last, strides, alignment, scales, zero_point, constant };
    std::smatch parts;
    if (!std::regex_match(spelling, parts, syntax))
        throw InputError{fmt::format("expected TYPE[SHAPE] and its marks, got '{}'", spelling)};

    TensorInfo info{parse_shape(parts.str(shape)).value(), parse_data_type(parts.str(type))};
    if (parts[channels_last].matched)
        info = TensorInfo::channels_last(info.shape, info.type);
    if (parts[strides].matched)
        info.strides = parse_shape(parts.str(strides)).value();
    if (parts[alignment].matched)
        info.alignment = std::stoul(parts[alignment]);
    const float scale = info.type == DataType::s32 ? 0.05F * 0.05F : 0.05F; // A bias has the scale of the products.
    if (parts[scales].matched)
        info = info.quantized(scale, parts[zero_point].matched ? 3 : 0);
    if (parts[scales] == ":per-axis" && info.rank() > 0) {
        const std::size_t axis = std::min(channel_axis, info.rank() - 1);
        info.quantization.axis = static_cast<std::int64_t>(axis);
        info.quantization.scales.resize(std::min<std::int64_t>(info.shape[axis], most_channels), scale);
    }
    info.constant = parts[constant].matched;
    return info;
}

Task recorded_task(const std::string& line, std::size_t channel_axis) {
    std::istringstream words{line};
    std::string word;
    words >> word;
    Task task{{&find_operator(word), {}, {}}, line};
    OptionTexts options;
    while (words >> word) {
        const std::string name = word.substr(0, word.find('=')),
                          value = word.substr(std::min(name.size() + 1, word.size()));
        if (value.find('[') != std::string::npos)
            task.operands.add(Slot{name}, recorded_operand(value, channel_axis));
        else
            options.emplace_back(name, value);
        task.permits_tf32 |= word == "math=tf32";
    }
    task.options = task.declaration->parse(options);
    return task;
}

} // namespace

bool is_recorded_call(std::string_view line) {
    return line.find('[') != std::string_view::npos && line.find(" --") == std::string_view::npos;
}

Task task_of_recorded_call(const std::string& line) {
    if (line.size() > longest_line)
        throw InputError{fmt::format("a recorded call has at most {} characters", longest_line)};
    // Nor does the line name the axis of the scales, but an operator takes only one: the first, second or last.
    for (const std::size_t axis : {std::size_t{0}, std::size_t{1}, max_rank})
        if (Task task = recorded_task(line, axis); task.declaration->validate(task.operands, task.options).ok())
            return task;
    const Task task = recorded_task(line, 0);
    throw InputError{task.declaration->validate(task.operands, task.options).message()};
}

} // namespace cleat::tools
