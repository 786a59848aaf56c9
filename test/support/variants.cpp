#include "support/variants.hpp"

#include "support/device.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <sstream>

namespace cleat::test {
namespace {

const char* selection() { return std::getenv("CLEAT_TEST_VARIANTS"); }

bool lacks_capability(std::string_view variant) {
    const std::optional<Capability> needs = find_variant(variant).needs;
    return needs && !runtime().context.has(*needs);
}

Case with_math(Case test_case, const char* math) {
    test_case.options.emplace_back("math", math);
    return test_case;
}

Case with_single_zero_points(Case test_case) {
    for (auto [slot, info] : Operands{test_case.operands})
        if (info.quantization.zero_points.size() > 1) {
            info.quantization.zero_points.resize(1);
            test_case.operands.add(slot, info);
            test_case.values.erase(Slot::dst); // The known answer was for the others.
        }
    return test_case;
}

/// Specialized warps take one only with constant weights.
Case without_first_zero_point(Case test_case) {
    auto [slot, info] = *test_case.operands.begin();
    if (!info.quantization.zero_points.empty()) {
        info.quantization.zero_points = {0};
        test_case.operands.add(slot, info);
        test_case.values.erase(Slot::dst);
    }
    return test_case;
}

bool has_infinity(const Case& test_case) {
    return std::ranges::any_of(test_case.values, [](const auto& entry) {
        return std::ranges::any_of(entry.second, [](double value) { return std::isinf(value); });
    });
}

} // namespace

bool uses_tensor_cores(std::string_view variant) { return find_variant(variant).uses_tensor_cores(); }

bool is_winograd(std::string_view variant) { return find_variant(variant).family == "winograd"; }

bool runs_emulated(std::string_view variant) { return uses_tensor_cores(variant) && lacks_capability(variant); }

bool has_room_to_emulate() { return runtime().device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>() >= cl_ulong{256} << 10; }

bool is_unsafe(std::string_view variant) { return !uses_tensor_cores(variant) && lacks_capability(variant); }

std::vector<std::string_view> selected_variants(const Declaration& declaration) {
    if (!selection())
        return declaration.variants;
    std::vector<std::string_view> variants;
    std::istringstream words{selection()};
    for (std::string word; std::getline(words, word, ',');) {
        const bool is_name = std::ranges::count(declaration.variants, word) > 0;
        for (const std::string_view name : declaration.variants)
            if (is_name ? name == word : name.starts_with(word))
                variants.push_back(name);
    }
    return variants;
}

std::vector<std::string_view> tested_variants(const Declaration& declaration) {
    std::vector<std::string_view> variants = selected_variants(declaration);
    if (!selection())
        std::erase_if(variants, runs_emulated);
    std::erase_if(variants, is_unsafe);
    return variants;
}

std::vector<Case> forms_for(std::string_view variant, const Case& given) {
    const Case test_case = find_variant(variant).family == "specialized" ? without_first_zero_point(given) : given;
    const bool has_math = std::ranges::count(test_case.options, "math", &OptionTexts::value_type::first) > 0;
    if (is_winograd(variant) && !has_math)
        return {test_case, with_math(test_case, "winograd")};
    if (!uses_tensor_cores(variant))
        return {test_case};
    if (has_math || test_case.operands.begin()->info.type != DataType::f32)
        return {with_single_zero_points(test_case)};
    std::vector forms{test_case.with_floats(DataType::f16), test_case.with_floats(DataType::bf16)};
    if (std::ranges::count(test_case.declaration->options, "math", &OptionInfo::name) == 0)
        return forms;
    forms.push_back(with_math(test_case, "tf32"));
    if (!has_infinity(test_case)) // Split makes it a NaN.
        forms.push_back(with_math(test_case, "split"));
    return forms;
}

std::vector<std::string_view> variants_in(const Operator& op, std::optional<Choice::Outcome> outcome) {
    std::vector<std::string_view> variants;
    for (const Choice& choice : op.choices())
        if (outcome ? choice.outcome == outcome : choice.is_taken())
            variants.push_back(choice.variant->name);
    return variants;
}

bool has_define(const Operator& op, std::string_view define) {
    return std::ranges::any_of(op.launches(), [&](const LaunchInfo& launch) {
        return (launch.label + " ").find(" -D" + std::string{define} + " ") != std::string::npos;
    });
}

Methods methods_of(const Operator& op) {
    const std::vector<std::string_view> variants = variants_in(op);
    return {.tensor_cores = std::ranges::any_of(variants, uses_tensor_cores),
            .winograd = std::ranges::any_of(variants, is_winograd)};
}

} // namespace cleat::test
