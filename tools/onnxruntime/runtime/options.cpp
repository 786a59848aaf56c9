#include "onnxruntime/runtime/options.hpp"

#include "common/device.hpp"
#include "onnxruntime/text.hpp"

#include <cleat/nn/gemm.hpp>

#include <algorithm>
#include <charconv>
#include <fstream>

namespace cleat::onnx {
namespace {

std::size_t count_of(std::string_view word) {
    constexpr std::size_t most = 1024;
    std::size_t count = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), count);
    if (error != std::errc{} || end != word.data() + word.size() || count < 1 || count > most)
        refuse("expected a whole number from 1 to {}, got '{}'", most, word);
    return count;
}

bool flag_of(std::string_view word) {
    if (word != "0" && word != "1" && word != "false" && word != "true")
        refuse("expected 0, 1, false or true, got '{}'", word);
    return word == "1" || word == "true";
}

FactorType factor_type_of(std::string_view word) {
    if (word != "model" && word != "f32")
        refuse("expected model or f32, got '{}'", word);
    return word == "model" ? FactorType::model : FactorType::f32;
}

void set(Options& options, const std::string& name, const std::string& value) {
    if (name == "device")
        options.device = tools::select_device(value);
    else if (name == "math")
        options.math = std::any_cast<GemmOptions>(Gemm::declaration().parse({{name, value}})).math;
    else if (name == "factors")
        options.build.factors = factor_type_of(value);
    else if (name == "fuse")
        options.build.fuse = flag_of(value);
    else if (name == "profile")
        options.profile = flag_of(value);
    else if (name == "tuning")
        options.tuning = Tuning::load(value);
    else if (name == "calls")
        append_calls(options.calls = value, {}); // So that a file that cannot be written is refused at once.
    else if (name == "shapes")
        options.shapes = count_of(value);
    else if (name == "workspaces")
        options.workspaces = count_of(value);
    else
        refuse("unknown; the options are device, math, factors, fuse, profile, tuning, calls, shapes and workspaces");
}

} // namespace

void append_calls(const std::string& file, const std::set<std::string>& calls) {
    std::ofstream stream{file, std::ios::app};
    for (const std::string& call : calls)
        stream << call + '\n' << std::flush; // One write each, so that threads do not mix their lines.
    if (!stream)
        refuse("cannot write to '{}'", file);
}

Options parse_options(const OptionTexts& texts) {
    Options options;
    for (const auto& [name, value] : texts)
        try {
            set(options, name, value);
        } catch (const std::runtime_error& error) {
            refuse("provider option '{}': {}", name, error.what());
        }
    if (!options.calls.empty() && !options.tuning)
        options.tuning.emplace();
    if (options.device() == nullptr)
        options.device = tools::select_device();
    // A CPU multiplies in f32 whatever it is given, so it gains nothing by rounding.
    if (std::ranges::count(texts, "factors", &OptionTexts::value_type::first) == 0 &&
        tools::kind_of(options.device) == "CPU")
        options.build.factors = FactorType::f32;
    return options;
}

} // namespace cleat::onnx
