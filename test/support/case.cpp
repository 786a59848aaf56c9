#include "support/case.hpp"

#include "support/layouts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>
#include <utility>

namespace cleat::test {
namespace {

/// Removes and returns all before the first `separator`, or everything.
std::string_view take_until(std::string_view& text, char separator) {
    const std::string_view head = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(text.size(), head.size() + 1));
    return head;
}

/// `name` or `name[1,2,3]`.
struct Term {
    explicit Term(std::string_view text) : name{take_until(text, '[')} {
        for (std::string_view list = take_until(text, ']'); !list.empty();) {
            const std::string_view number = take_until(list, ',');
            if (std::from_chars(number.begin(), number.end(), numbers.emplace_back()).ptr != number.end())
                throw std::invalid_argument{fmt::format("'{}' in a test case is not a number", number)};
        }
    }
    [[nodiscard]] Dims dims() const { return {numbers.begin(), numbers.end()}; }

    std::string_view name;
    std::vector<double> numbers;
};

template <class T>
void repeat_along_axis(std::vector<T>& list, const TensorInfo& info) {
    const auto axis = static_cast<std::size_t>(info.quantization.axis);
    if (list.size() < 2 || axis >= info.rank())
        return;
    const std::vector<T> pattern = std::exchange(list, {});
    for (std::int64_t i = 0; i < info.shape[axis]; ++i)
        list.push_back(pattern[i % pattern.size()]);
}

void add_tensor(Case& test_case, Slot slot, std::string_view text) {
    const Term head{take_until(text, ':')};
    TensorInfo info{head.dims(), parse_data_type(head.name)};
    while (!text.empty()) {
        const Term term{take_until(text, ':')};
        if (term.name == "last")
            info.strides = TensorInfo::channels_last(info.shape, info.type).strides;
        else if (term.name == "t")
            info = transposed(info);
        else if (term.name == "strides")
            info.strides = term.dims();
        else if (term.name == "align")
            info.alignment = static_cast<std::size_t>(term.numbers.at(0));
        else if (term.name == "const")
            info.constant = true;
        else if (term.name == "q")
            info =
                info.quantized(static_cast<float>(term.numbers.at(0)), static_cast<std::int32_t>(term.numbers.at(1)));
        else if (term.name == "scales")
            info.quantization = {.scales = {term.numbers.begin() + 1, term.numbers.end()},
                                 .axis = static_cast<std::int64_t>(term.numbers.at(0))};
        else if (term.name == "zeros")
            info.quantization.zero_points.assign(term.numbers.begin(), term.numbers.end());
        else if (term.name == "in")
            test_case.ranges[slot] = term.numbers;
        else if (term.name == "is")
            test_case.values[slot] = term.numbers;
        else if (term.name == "waves")
            test_case.waves[slot] = term.numbers;
        else
            throw std::invalid_argument{fmt::format("':{}' in a test case is unknown", term.name)};
    }
    repeat_along_axis(info.quantization.scales, info);
    repeat_along_axis(info.quantization.zero_points, info);
    test_case.operands.add(slot, info);
}

std::string quantization_text(const Quantization& quantization) {
    if (quantization.is_per_axis())
        return fmt::format(":scales[{},{}]:zeros[{}]", quantization.axis, fmt::join(quantization.scales, ","),
                           fmt::join(quantization.zero_points, ","));
    return quantization.empty() ? "" : fmt::format(":q[{},{}]", quantization.scale(), quantization.zero_point());
}

std::string tensor_text(const Case& test_case, Slot slot, const TensorInfo& info) {
    constexpr std::size_t longest_list = 32;
    const TensorInfo plain{info.shape, info.type};
    std::string text = fmt::format("{}[{}]", to_string(info.type), commas(info.shape));
    if (info.strides != plain.strides)
        text += fmt::format(":strides[{}]", commas(info.strides));
    if (info.alignment != plain.alignment)
        text += fmt::format(":align[{}]", info.alignment);
    if (info.constant)
        text += ":const";
    text += quantization_text(info.quantization);
    if (test_case.ranges.contains(slot))
        text += fmt::format(":in[{}]", fmt::join(test_case.ranges.at(slot), ","));
    if (test_case.waves.contains(slot))
        text += fmt::format(":waves[{}]", fmt::join(test_case.waves.at(slot), ","));
    if (test_case.values.contains(slot) && test_case.values.at(slot).size() <= longest_list)
        text += fmt::format(":is[{}]", fmt::join(test_case.values.at(slot), ","));
    return text;
}

/// Numbered slots share the entry of their stem.
const SlotInfo* find_slot(const std::vector<SlotInfo>& entries, Slot slot) {
    const std::string_view stem = slot.name().substr(0, slot.name().find_last_not_of("0123456789") + 1);
    for (const SlotInfo& entry : entries)
        if (entry.slot.name() == (entry.numbered ? stem : slot.name()))
            return &entry;
    return nullptr;
}

} // namespace

bool Case::is_output(Slot slot) const { return find_slot(declaration->outputs, slot) != nullptr; }

const SlotInfo& Case::declared(Slot slot) const {
    const SlotInfo* const entry = find_slot(is_output(slot) ? declaration->outputs : declaration->inputs, slot);
    if (!entry)
        throw std::invalid_argument{fmt::format("{} has no slot '{}'", declaration->name, slot.name())};
    return *entry;
}

Case Case::completed() const {
    Case result = *this;
    for (const auto& [slot, info] : declaration->infer(operands, parsed_options())) {
        const bool asked_for = std::ranges::count(optional_outputs, slot) > 0;
        if (!operands.find(slot) && (asked_for || !declared(slot).optional))
            result.operands.add(slot, info);
    }
    result.optional_outputs.clear();
    return result;
}

Case Case::with_floats(DataType type) const {
    Case result = *this;
    for (auto [slot, info] : operands)
        if (info.type == DataType::f32) {
            info.type = type;
            result.operands.add(slot, info);
        }
    return result;
}

Case parse_case(const Declaration& declaration, std::string_view text) {
    Case result;
    result.declaration = &declaration;
    while (!text.empty()) {
        std::string_view value = take_until(text, ' ');
        const std::string_view name = take_until(value, '=');
        if (value == "?")
            result.optional_outputs.emplace_back(name);
        else if (value.find('[') != std::string_view::npos)
            add_tensor(result, Slot{name}, value);
        else if (!name.empty())
            result.options.emplace_back(name, value);
    }
    return result;
}

Case parse_case(std::string_view line) {
    const Declaration& declaration = find_operator(take_until(line, ' '));
    return parse_case(declaration, line);
}

std::string to_string(const Case& test_case) {
    std::string line{test_case.declaration->name};
    for (const auto& [slot, info] : test_case.operands)
        line += fmt::format(" {}={}", slot.name(), tensor_text(test_case, slot, info));
    for (const Slot& slot : test_case.optional_outputs)
        line += fmt::format(" {}=?", slot.name());
    for (const auto& [name, value] : test_case.options)
        line += fmt::format(" {}={}", name, value);
    return line;
}

std::string commas(const Dims& dims) { return fmt::format("{}", fmt::join(dims, ",")); }

} // namespace cleat::test
