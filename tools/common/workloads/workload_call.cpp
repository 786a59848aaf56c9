#include "common/workloads/workload_call.hpp"

#include "common/errors.hpp"

#include <cleat/blockwise.hpp>
#include <cleat/nn/attention.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace cleat::tools {
namespace {

/// The fields of one row, checked as they are read.
class Row {
public:
    explicit Row(const Workload& workload) : workload_{workload} {}

    /// Small enough that no product of two overflows.
    [[nodiscard]] std::int64_t operator[](const char* key) const { return number(key, field(key)); }
    [[nodiscard]] std::int64_t value_or(const char* key, std::int64_t otherwise) const {
        return workload_.fields.contains(key) ? (*this)[key] : otherwise;
    }
    [[nodiscard]] bool flag(const char* key) const { return workload_.fields.value(key, nlohmann::json{}) == true; }

    [[nodiscard]] Dims list(const char* key) const {
        if (field(key).size() > max_rank)
            throw InputError{fmt::format("\"{}\" has {} axes; the limit is {}", key, field(key).size(), max_rank)};
        Dims numbers;
        for (const nlohmann::json& item : field(key))
            numbers.push_back(number(key, item));
        return numbers;
    }

    /// The text of an option that has this field's value `count` times.
    [[nodiscard]] std::string text(const char* key, std::size_t count = 1) const {
        return fmt::format("{}", fmt::join(Dims(count, (*this)[key]), ","));
    }

    [[nodiscard]] TensorInfo tensor(Dims shape) const { return {std::move(shape), parse_data_type(workload_.type)}; }
    [[nodiscard]] TensorInfo constant(Dims shape) const { return tensor(std::move(shape)).as_constant(); }

private:
    [[nodiscard]] const nlohmann::json& field(const char* key) const {
        if (!workload_.fields.contains(key))
            throw InputError{fmt::format("\"{}\" is missing", key)};
        return workload_.fields.at(key);
    }

    static std::int64_t number(const char* key, const nlohmann::json& value) {
        constexpr double limit = 0x1p31;
        if (!value.is_number_integer() || std::abs(value.get<double>()) >= limit)
            throw InputError{fmt::format("\"{}\" takes whole numbers below 2^31", key)};
        return value;
    }

    const Workload& workload_;
};

struct Arguments {
    Operands inputs;
    OptionTexts options{};
};

/// A square window that slides over channels-last images.
Arguments windowed(const Row& row, const Dims& images) {
    return {{{Slot::src, TensorInfo::channels_last(images, row.tensor({}).type)}},
            {{"strides", row.text("stride", 2)}, {"pads", row.text("pad", 4)}}};
}

/// `weights` is their shape but for the window's two axes.
Arguments weighted(const Row& row, Dims weights) {
    Arguments arguments = windowed(row, {row["batch"], row["in"], row["size"], row["size"]});
    weights.resize(weights.size() + 2, row["kernel"]);
    arguments.inputs.add(Slot::weights, row.constant(weights));
    return arguments;
}

/// A lone B is a layer's weights. A batch of them is an activation, as in attention.
Arguments gemm(const Row& row) {
    const std::int64_t batch = row.value_or("batch", 1);
    const Dims shape{batch, row["k"], row["n"]};
    TensorInfo a = row.tensor({batch, row["m"], row["k"]}), b = batch == 1 ? row.constant(shape) : row.tensor(shape);
    for (const auto& [info, field] : {std::pair{&a, "a_zero_point"}, {&b, "b_zero_point"}})
        if (const std::int64_t zero_point = row.value_or(field, 0); zero_point != 0)
            info->quantization = {{1}, {static_cast<std::int32_t>(zero_point)}};
    return {{{Slot::a, a}, {Slot::b, b}}};
}

Arguments conv2d(const Row& row) {
    Arguments arguments = weighted(row, {row["out"], row["in"] / std::max<std::int64_t>(row["groups"], 1)});
    arguments.options.emplace_back("group", row.text("groups"));
    return arguments;
}

Arguments deconv2d(const Row& row) { return weighted(row, {row["in"], row["out"]}); }

Arguments locally_connected(const Row& row) {
    const std::int64_t span = row["size"] + 2 * row["pad"] - row["kernel"];
    const std::int64_t side = std::clamp<std::int64_t>(span / std::max<std::int64_t>(row["stride"], 1) + 1, 0, 1 << 30);
    return weighted(row, {side * side, row["out"], row["in"]});
}

Arguments lstm(const Row& row) {
    const std::int64_t gate_rows = 4 * row["hidden"];
    return {{{Slot::src, row.tensor({row["steps"], row["batch"], row["input"]})},
             {Slot::weights, row.constant({1, gate_rows, row["input"]})},
             {Slot::recurrence, row.constant({1, gate_rows, row["hidden"]})},
             {Slot::bias, row.constant({1, 2 * gate_rows})}}};
}

Arguments attention(const Row& row) {
    const TensorInfo keys = row.tensor({row["batch"], row["kv_heads"], row["keys"], row["size"]});
    return {{{Attention::q, row.tensor({row["batch"], row["heads"], row["queries"], row["size"]})},
             {Attention::k, keys},
             {Attention::v, keys}},
            {{"is_causal", row.flag("causal") ? "true" : "false"}}};
}

Operands lone_src(const Row& row) { return {{Slot::src, row.tensor(row.list("shape"))}}; }

Arguments along_axis(const Row& row) { return {lone_src(row), {{"axis", row.text("axis")}}}; }

Arguments reduce(const Row& row) { return {lone_src(row), {{"axes", row.text("axis")}}}; }

Arguments permute(const Row& row) {
    return {lone_src(row), {{"perm", fmt::format("{}", fmt::join(row.list("perm"), ","))}}};
}

Arguments concatenate(const Row& row) {
    constexpr std::int64_t most_inputs = 1024;
    if (row["inputs"] > most_inputs)
        throw InputError{fmt::format("\"inputs\" may be at most {}", most_inputs)};
    Operands inputs;
    for (std::int64_t i = 0; i < row["inputs"]; ++i)
        inputs.add(Slot::src[i], row.tensor(row.list("shape")));
    return {inputs, {{"axis", row.text("axis")}}};
}

Arguments gemm_blockwise(const Row& row) {
    const std::int64_t blocks = row["k"] / std::max<std::int64_t>(row["block"], 1);
    return {{{Slot::a, row.tensor({row["m"], row["k"]})},
             {Slot::b, TensorInfo{{row["n"], blocks, row["block"] / 2}, DataType::u8}.as_constant()},
             {BlockwiseSlots::scales, row.constant({row["n"], blocks})}},
            {{"block_size", row.text("block")}}};
}

Arguments pool2d(const Row& row) {
    Arguments arguments = windowed(row, row.list("shape"));
    arguments.options.emplace_back("kernel_shape", row.text("kernel", 2));
    return arguments;
}

/// Any operator. `inputs` names the fields that are shapes, and `integers` those of them that are s64.
Arguments spelt_out(const Workload& workload) try {
    const Row row{workload};
    const auto integers = workload.fields.value("integers", std::vector<std::string>{});
    Arguments arguments;
    for (const std::string& name : workload.fields.at("inputs").get<std::vector<std::string>>()) {
        const Dims shape = row.list(name.c_str());
        const bool is_weights = name == "weights" || name == "recurrence";
        arguments.inputs.add(Slot{name}, std::ranges::count(integers, name) > 0 ? TensorInfo{shape, DataType::s64}
                                         : is_weights                           ? row.constant(shape)
                                                                                : row.tensor(shape));
    }
    for (const auto& [name, text] : workload.fields.value("options", std::map<std::string, std::string>{}))
        arguments.options.emplace_back(name, text);
    return arguments;
} catch (const nlohmann::json::exception&) {
    throw InputError{R"("inputs" and "integers" take lists of names, and "options" an object of texts)"};
}

const std::map<std::string_view, Arguments (*)(const Row&)> translators{
    {"attention", attention},
    {"concatenate", concatenate},
    {"conv2d", conv2d},
    {"deconv2d", deconv2d},
    {"gemm", gemm},
    {"gemm_blockwise", gemm_blockwise},
    {"gemm_lowp", gemm},
    {"l2_normalize", along_axis},
    {"locally_connected", locally_connected},
    {"lstm", lstm},
    {"permute", permute},
    {"pool2d", pool2d},
    {"reduce", reduce},
    {"softmax", along_axis},
};

} // namespace

bool is_one_call(const Workload& workload) {
    return std::ranges::none_of(
        std::array{"vision/", "network/", "model/", "llm/", "llm_provider/", "provider/", "provider_no_io/"},
        [&](const char* family) { return workload.name.starts_with(family); });
}

OperatorCall call_of(const Workload& workload) {
    const auto translator = translators.find(workload.op);
    const bool is_spelt_out = workload.name.starts_with("operators/");
    if (!is_spelt_out && translator == translators.end())
        throw InputError{fmt::format("this format has no rows for '{}'", workload.op)};
    auto [operands, texts] = is_spelt_out ? spelt_out(workload) : translator->second(Row{workload});
    for (const char* option : {"math", "activation"})
        if (workload.fields.contains(option))
            texts.emplace_back(option, workload.fields.at(option));

    const Declaration& declaration = find_operator(workload.op);
    const std::any options = declaration.parse(texts);
    const Operands outputs = declaration.infer(operands, options);
    return {&declaration, is_spelt_out ? operands.add(outputs) : operands.add(Slot::dst, outputs.at(Slot::dst)),
            options};
}

} // namespace cleat::tools
