#include "common/workloads/workloads.hpp"

#include "common/errors.hpp"
#include "common/files.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cleat::tools {
namespace {

using OrderedJson = nlohmann::ordered_json;

std::string operator_of(const std::string& family, const OrderedJson& fields, const std::string& type) {
    if (family == "network")
        return fields.at("name");
    if (family == "gemm" && type == "s8")
        return "gemm_lowp";
    return fields.value("op", family);
}

std::vector<std::string> groups_of(const std::string& family, const std::string& type, const std::string& batch) {
    if (family == "network")
        return {family};
    if (batch.empty())
        return {family + type};
    return {family + type, family + type + batch};
}

bool is_deeper_than(const nlohmann::json& value, int levels) {
    return value.is_structured() &&
           (levels == 0 || std::ranges::any_of(value, [&](auto& part) { return is_deeper_than(part, levels - 1); }));
}

/// `family_rows` multiplies a family's lists out, and copies its fields by recursion.
void check_extent(const nlohmann::json& families) {
    constexpr int most_levels = 16;
    constexpr std::size_t most_rows = 10'000;
    constexpr std::size_t most_bytes = 16 << 20;
    if (is_deeper_than(families, most_levels))
        throw InputError{"nested too deeply"};
    std::size_t rows = 0;
    std::size_t bytes = 0;
    for (const nlohmann::json& family : families) {
        const auto count = [&](const char* list) { return family.contains(list) ? family.at(list).size() : 1; };
        const std::size_t rounds =
            count("types") * (count("batches") + (family.contains("stages") ? count("stages") : 0));
        const std::size_t cases = family.contains("cases") ? family.at("cases").dump().size() : 0;
        rows += rounds * count("cases");
        const std::size_t shared = family.dump().size() - cases;
        bytes += rounds * (cases + count("cases") * shared);
    }
    if (rows > most_rows)
        throw InputError{fmt::format("it may have at most {} rows, got {}", most_rows, rows)};
    if (bytes > most_bytes)
        throw InputError{fmt::format("its rows may have at most {} bytes in all, got {}", most_bytes, bytes)};
}

} // namespace

std::vector<Workload> family_rows(const std::string& family, const OrderedJson& content) {
    const auto labels = content.value("types", std::vector<std::string>{""});
    // Each is the end of a name, and the fields that go with it.
    std::vector<std::pair<std::string, OrderedJson>> forms;
    for (const int batch : content.value("batches", std::vector<int>{}))
        forms.emplace_back(fmt::format("/b{}", batch), OrderedJson{{"batch", batch}});
    for (const std::string& stage : content.value("stages", std::vector<std::string>{}))
        forms.emplace_back("/" + stage, OrderedJson{{"stage", stage}});
    if (!content.contains("batches") && !content.contains("stages"))
        forms.emplace_back("", OrderedJson::object());
    OrderedJson shared = content;
    for (const char* key : {"types", "batches", "stages", "cases"})
        shared.erase(key);

    std::vector<Workload> rows;
    for (const std::string& label : labels)
        for (const auto& [suffix, form] : forms)
            for (OrderedJson fields : content.at("cases")) {
                if (std::ranges::count(fields.value("types", labels), label) == 0)
                    continue;
                fields.update(shared);
                const std::string type = label.substr(0, label.find('-'));
                if (type != label)
                    fields["math"] = label.substr(type.size() + 1);
                fields.update(form);
                const std::string name = fields.at("name");
                const std::string type_suffix = label.empty() ? "" : "/" + label;
                rows.push_back({.name = fmt::format("{}/{}{}{}", family, name, type_suffix, suffix),
                                .op = operator_of(family, fields, type),
                                .type = type,
                                .groups = groups_of(family, type_suffix, suffix),
                                .fields = fields});
            }
    return rows;
}

std::vector<Workload> read_workloads(const std::filesystem::path& file) {
    return parse_workloads(InputFile{file}.whole_text(max_workloads_bytes), file);
}

std::vector<Workload> parse_workloads(const std::string& text, const std::filesystem::path& file) {
    try {
        check_extent(nlohmann::json::parse(text)); // An ordered object copies its members, by recursion, as it grows.
        const OrderedJson families = OrderedJson::parse(text);
        std::vector<Workload> rows;
        for (const auto& [family, content] : families.items())
            if (family != "about")
                std::ranges::move(family_rows(family, content), std::back_inserter(rows));
        return rows;
    } catch (const std::exception& error) {
        throw InputError{file, error.what()};
    }
}

} // namespace cleat::tools
