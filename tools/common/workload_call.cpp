#include "command/tune/benchmark_rows.hpp"

#include "common/errors.hpp"
#include "common/workloads.hpp"

#include <cleat/tensor_info.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace cleat::tools {
namespace {

/// The fields of one row, and the words that they become.
class Row {
public:
    explicit Row(const Workload& workload) : workload_{workload} {}

    /// Small enough that no product of two overflows.
    [[nodiscard]] std::int64_t operator[](const char* key) const { return number(key, field(key)); }
    [[nodiscard]] std::int64_t value_or(const char* key, std::int64_t otherwise) const {
        return workload_.fields.contains(key) ? (*this)[key] : otherwise;
    }
    [[nodiscard]] std::vector<std::int64_t> list(const char* key) const {
        if (field(key).size() > max_rank)
            throw InputError{fmt::format("\"{}\" has {} axes; the limit is {}", key, field(key).size(), max_rank)};
        std::vector<std::int64_t> numbers;
        for (const nlohmann::json& item : field(key))
            numbers.push_back(number(key, item));
        return numbers;
    }

    [[nodiscard]] std::string input(std::string_view slot, const std::vector<std::int64_t>& shape) const {
        return fmt::format(" --in {0}=[{1}] --type {0}={2}", slot, fmt::join(shape, ","), workload_.type);
    }
    [[nodiscard]] std::string constant(std::string_view slot, const std::vector<std::int64_t>& shape) const {
        return fmt::format("{} --constant {}", input(slot, shape), slot);
    }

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

std::string window(const Row& row) {
    return fmt::format(" strides={0},{0} pads={1},{1},{1},{1} --channels-last src,dst", row["stride"], row["pad"]);
}

std::string windowed_images(const Row& row) {
    return window(row) + row.input("src", {row["batch"], row["in"], row["size"], row["size"]});
}

/// A lone B is a layer's weights. A batch of them is an activation.
std::string gemm(const Row& row) {
    const std::int64_t batch = row.value_or("batch", 1);
    return row.input("a", {batch, row["m"], row["k"]}) + row.input("b", {batch, row["k"], row["n"]}) +
           (batch == 1 ? " --constant b" : "");
}

std::string conv2d(const Row& row) {
    const std::int64_t group_in = row["in"] / std::max<std::int64_t>(row["groups"], 1);
    return fmt::format(" group={}", row["groups"]) + windowed_images(row) +
           row.constant("weights", {row["out"], group_in, row["kernel"], row["kernel"]});
}

std::string deconv2d(const Row& row) {
    return windowed_images(row) + row.constant("weights", {row["in"], row["out"], row["kernel"], row["kernel"]});
}

std::string locally_connected(const Row& row) {
    const std::int64_t span = row["size"] + 2 * row["pad"] - row["kernel"];
    const std::int64_t side = std::clamp<std::int64_t>(span / std::max<std::int64_t>(row["stride"], 1) + 1, 0, 1 << 30);
    return windowed_images(row) +
           row.constant("weights", {side * side, row["out"], row["in"], row["kernel"], row["kernel"]});
}

std::string lstm(const Row& row) {
    const std::int64_t gate_rows = 4 * row["hidden"];
    return row.input("src", {row["steps"], row["batch"], row["input"]}) +
           row.constant("weights", {1, gate_rows, row["input"]}) +
           row.constant("recurrence", {1, gate_rows, row["hidden"]}) + row.constant("bias", {1, 2 * gate_rows});
}

std::string along_axis(const Row& row) {
    return fmt::format(" axis={}", row["axis"]) + row.input("src", row.list("shape"));
}

std::string reduce(const Row& row) {
    return fmt::format(" axes={}", row["axis"]) + row.input("src", row.list("shape"));
}

std::string concatenate(const Row& row) {
    constexpr std::int64_t most_inputs = 1024;
    if (row["inputs"] > most_inputs)
        throw InputError{fmt::format("\"inputs\" may be at most {}", most_inputs)};
    std::string words = fmt::format(" axis={}", row["axis"]);
    for (std::int64_t i = 0; i < row["inputs"]; ++i)
        words += row.input(fmt::format("src{}", i), row.list("shape"));
    return words;
}

std::string permute(const Row& row) {
    return fmt::format(" perm={}", fmt::join(row.list("perm"), ",")) + row.input("src", row.list("shape"));
}

std::string pool2d(const Row& row) {
    return fmt::format(" kernel_shape={0},{0}", row["kernel"]) + window(row) + row.input("src", row.list("shape"));
}

const std::map<std::string_view, std::string (*)(const Row&)> translators{
    {"concatenate", concatenate},
    {"conv2d", conv2d},
    {"deconv2d", deconv2d},
    {"gemm", gemm},
    {"gemm_lowp", gemm},
    {"l2_normalize", along_axis},
    {"locally_connected", locally_connected},
    {"lstm", lstm},
    {"permute", permute},
    {"pool2d", pool2d},
    {"reduce", reduce},
    {"softmax", along_axis},
};

std::string call_of(const Workload& workload) {
    const auto translator = translators.find(workload.op);
    if (translator == translators.end())
        throw InputError{fmt::format("this format has no rows for '{}'; list its calls in a plain file", workload.op)};
    const std::string math = workload.fields.value("math", "");
    return workload.op + (math.empty() ? "" : " math=" + math) + translator->second(Row{workload});
}

bool is_one_call(const Workload& workload) {
    return std::ranges::none_of(std::array{"vision/", "network/", "provider/", "provider_no_io/"},
                                [&](const char* family) { return workload.name.starts_with(family); });
}

bool is_deeper_than(const nlohmann::json& value, int levels) {
    return value.is_structured() &&
           (levels == 0 || std::ranges::any_of(value, [&](auto& part) { return is_deeper_than(part, levels - 1); }));
}

/// The reader multiplies a family's lists out, and copies its fields by recursion. Bad syntax is left for it to report.
void check_extent(const std::filesystem::path& file, std::string_view text) {
    constexpr int most_levels = 16;
    constexpr std::size_t most_rows = 10'000;
    constexpr std::size_t most_bytes = 16 << 20;
    const auto families = nlohmann::json::parse(text, nullptr, false);
    if (is_deeper_than(families, most_levels))
        throw InputError{file, "nested too deeply"};
    std::size_t rows = 0;
    std::size_t bytes = 0;
    for (const nlohmann::json& family : families) {
        const auto count = [&](const char* list) { return family.contains(list) ? family.at(list).size() : 1; };
        const std::size_t rounds = count("types") * count("batches");
        const std::size_t cases = family.contains("cases") ? family.at("cases").dump().size() : 0;
        rows += rounds * count("cases");
        bytes +=
            rounds * (cases + count("cases") * (family.dump().size() - cases)); // Each row has the family's fields.
    }
    if (rows > most_rows)
        throw InputError{file, fmt::format("it may have at most {} rows, got {}", most_rows, rows)};
    if (bytes > most_bytes)
        throw InputError{file, fmt::format("its rows may have at most {} bytes in all, got {}", most_bytes, bytes)};
}

} // namespace

std::vector<CallLine> benchmark_lines(const std::filesystem::path& file, std::string_view text) {
    check_extent(file, text);
    std::vector<CallLine> lines;
    for (const Workload& workload : read_workloads(file))
        try {
            if (is_one_call(workload))
                lines.push_back({.name = workload.name, .place = workload.name, .text = call_of(workload)});
        } catch (const std::exception& error) {
            throw InputError{file, fmt::format("{}: {}", workload.name, error.what())};
        }
    return lines;
}

} // namespace cleat::tools
