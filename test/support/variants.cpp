#include "support/variants.hpp"

#include "support/device.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <sstream>

namespace cleat::test {
namespace {

const char* selection() { return std::getenv("CLEAT_TEST_VARIANTS"); }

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

bool has_infinity(const Case& test_case) {
    return std::ranges::any_of(test_case.values, [](const auto& entry) {
        return std::ranges::any_of(entry.second, [](double value) { return std::isinf(value); });
    });
}

} // namespace

bool runs_on_twins(std::string_view variant) { return tools::is_emulated(variant, runtime().device); }

bool is_unsafe(std::string_view variant) {
    constexpr cl_uint volta = 7;
    const cl::Device& device = runtime().device;
    if (variant.starts_with("cpu"))
        return tools::name_of(device).starts_with("llvmpipe") && std::stoi(device.getInfo<CL_DRIVER_VERSION>()) < 25;
    if (variant != "gpu-chained" || (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0)
        return false;
    return device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_nv_compiler_options") == std::string::npos ||
           device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() < volta;
}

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
        std::erase_if(variants, runs_on_twins);
    std::erase_if(variants, is_unsafe);
    return variants;
}

std::vector<Case> forms_for(std::string_view variant, const Case& test_case) {
    const bool has_math = std::ranges::count(test_case.options, "math", &OptionTexts::value_type::first) > 0;
    if (variant.ends_with("winograd") && !has_math)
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

std::vector<std::string> variants_in(const Operator& op) {
    std::vector<std::string> variants;
    std::istringstream words{op.describe()};
    for (std::string previous, word; words >> word; previous = word)
        if (previous.ends_with(':') && (word == "chosen" || word == "forced"))
            variants.push_back(previous.substr(0, previous.size() - 1));
    return variants;
}

Methods methods_of(const Operator& op) {
    const std::vector<std::string> variants = variants_in(op);
    return {.tensor_cores = std::ranges::any_of(variants, uses_tensor_cores),
            .winograd = std::ranges::any_of(
                variants, [](const std::string& name) { return name.find("winograd") != std::string::npos; })};
}

} // namespace cleat::test
