#include "random/mutation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <sstream>

namespace cleat::test {
namespace {

using Words = std::vector<std::string>;

constexpr std::array<std::int64_t, 9> extreme_integers{
    46341, // The least whose square is past 31 bits.
    max_elements / 2 + 1,
    max_elements,
    max_elements + 1,
    (std::int64_t{1} << 32) + 1,
    std::int64_t{1} << 62,
    std::numeric_limits<std::int64_t>::max(),
    -max_elements,
    std::numeric_limits<std::int64_t>::min(),
};

template <class List>
decltype(auto) one_of(List&& list, Random& random) {
    return list.begin()[random.between(0, static_cast<std::int64_t>(list.size()) - 1)];
}

std::int64_t any_integer(Random& random) {
    return random.between(0, 5) == 0 ? one_of(extreme_integers, random) : random.between(-2, 9);
}

Words split(const std::string& text, char separator) {
    Words words;
    std::istringstream stream{text};
    for (std::string word; std::getline(stream, word, separator);)
        words.push_back(word);
    return words;
}

Words values_of(const Case& test_case, const OptionInfo& option) {
    const auto given = std::ranges::find(test_case.options, option.name, &OptionTexts::value_type::first);
    return split(given != test_case.options.end() ? given->second : option.default_value, ',');
}

Case with_option(Case test_case, const OptionInfo& option, const Words& values) {
    std::erase_if(test_case.options, [&](const auto& given) { return given.first == option.name; });
    test_case.options.emplace_back(option.name, fmt::format("{}", fmt::join(values, ",")));
    return test_case;
}

Case with_each(Case test_case, const std::function<void(TensorInfo&)>& change) {
    for (auto [slot, info] : Operands{test_case.operands}) {
        change(info);
        test_case.operands.add(slot, info);
    }
    return test_case;
}

void reshape(TensorInfo& info, Dims shape) {
    info.strides = TensorInfo{shape, info.type}.strides;
    info.shape = std::move(shape);
}

/// In every operand, so that those which agreed still do.
Case with_size(const Case& test_case, std::int64_t old_size, std::int64_t new_size) {
    return with_each(test_case, [&](TensorInfo& info) {
        Dims shape = info.shape;
        std::ranges::replace(shape, old_size, new_size);
        if (shape != info.shape)
            reshape(info, shape);
    });
}

std::string any_word(const std::string& syntax, Random& random) {
    static const Words floats{"0", "-1", "0.3", "1", "2.5", "1e-30", "1e30", "inf", "-inf", "nan"};
    if (syntax.starts_with("INT"))
        return std::to_string(any_integer(random));
    return syntax.starts_with("FLOAT") ? one_of(floats, random)
                                       : one_of(split(split(syntax, ',').front(), '|'), random);
}

Words any_activation(Random& random) {
    Words words{any_word(std::ranges::find(find_operator("unary").options, "kind", &OptionInfo::name)->syntax, random)};
    for (std::int64_t parameters = random.between(0, 2); parameters > 0; --parameters)
        words.push_back(any_word("FLOAT", random));
    return words;
}

Case with_any_option(const Case& test_case, Random& random) {
    const OptionInfo& option = one_of(test_case.declaration->options, random);
    if (option.syntax.starts_with("KIND"))
        return with_option(test_case, option, any_activation(random));
    const std::string value = any_word(option.syntax, random);
    Words values = values_of(test_case, option);
    const bool changes_length = option.syntax.ends_with("...") && random.between(0, 4) == 0;
    if (values.empty() || (changes_length && random.between(0, 1) == 0))
        values.push_back(value);
    else if (changes_length)
        values.pop_back();
    else
        one_of(values, random) = value;
    return with_option(test_case, option, values);
}

DataType any_type(Random& random) { return static_cast<DataType>(random.between(0, static_cast<int>(DataType::s64))); }

void change_one(TensorInfo& info, Random& random) {
    constexpr std::array scales{1.0F, 0.05F, 300.0F, 1e-6F, 0.0F, -1.0F, std::numeric_limits<float>::infinity()};
    constexpr std::array zero_points{0, 3, -128, 127, 255, 256, std::numeric_limits<std::int32_t>::min()};
    Dims shape = info.shape;
    switch (random.between(shape.empty() ? 3 : 0, 8)) {
    case 0: one_of(shape, random) = any_integer(random); return reshape(info, shape);
    case 1: one_of(info.strides, random) = any_integer(random); return;
    case 2: shape.erase(shape.begin() + random.between(0, std::ssize(shape) - 1)); return reshape(info, shape);
    case 3:
        shape.insert(shape.begin() + random.between(0, std::ssize(shape)), random.between(0, 2));
        return reshape(info, shape);
    case 4: info.type = any_type(random); return;
    case 5: info.alignment = std::size_t{1} << random.between(0, 8); return;
    case 6: info.constant = !info.constant; return;
    case 7: info.quantization = {}; return;
    default: info.quantization = {{one_of(scales, random)}, {one_of(zero_points, random)}};
    }
}

} // namespace

Case mutated(Case test_case, Random& random) {
    auto [slot, info] = Operand{one_of(test_case.operands, random)};
    const std::int64_t roll = random.between(0, 9);
    if (roll < 3 && !test_case.declaration->options.empty())
        return with_any_option(test_case, random);
    if (roll < 5 && info.rank() > 0) {
        const std::int64_t old_size = one_of(info.shape, random);
        return with_size(test_case, old_size, any_integer(random));
    }
    if (roll < 6)
        return with_each(test_case, [from = info.type, to = any_type(random)](TensorInfo& each) {
            each.type = each.type == from ? to : each.type;
        });
    change_one(info, random);
    test_case.operands.add(slot, info);
    return test_case;
}

std::vector<Case> extremes_of(const Case& test_case) {
    std::vector<Case> all;
    for (const std::int64_t extreme : extreme_integers) {
        for (const auto& [slot, info] : test_case.operands)
            for (std::size_t axis = 0; axis < info.rank(); ++axis) {
                all.push_back(with_size(test_case, info.shape[axis], extreme));
                // An axis of one element may have any stride, and an empty tensor any other sizes.
                all.push_back(with_each(with_size(test_case, info.shape[axis], 1), [&](TensorInfo& each) {
                    for (std::size_t other = 0; other < each.rank(); ++other)
                        each.strides[other] = each.shape[other] == 1 ? extreme : each.strides[other];
                }));
                all.push_back(with_each(with_size(test_case, info.shape[axis], 0), [&](TensorInfo& each) {
                    Dims shape = each.shape;
                    std::ranges::replace_if(
                        shape, [](std::int64_t size) { return size != 0; }, extreme);
                    if (each.elements() == 0)
                        reshape(each, shape);
                }));
            }
        for (const OptionInfo& option : test_case.declaration->options) {
            if (!option.syntax.starts_with("INT"))
                continue;
            const Words values = values_of(test_case, option);
            all.push_back(with_option(test_case, option,
                                      Words(std::max<std::size_t>(values.size(), 1), std::to_string(extreme))));
            for (std::size_t i = 0; i < values.size() && values.size() > 1; ++i) {
                Words changed = values;
                changed[i] = std::to_string(extreme);
                all.push_back(with_option(test_case, option, changed));
            }
        }
    }
    return all;
}

} // namespace cleat::test
