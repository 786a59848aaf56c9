#include "common/workloads.hpp"

#include "common/errors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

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

} // namespace

std::vector<Workload> family_rows(const std::string& family, const OrderedJson& content) {
    const auto labels = content.value("types", std::vector<std::string>{""});
    const auto batches = content.value("batches", std::vector<int>{0});
    OrderedJson shared = content;
    for (const char* key : {"types", "batches", "cases"})
        shared.erase(key);

    std::vector<Workload> rows;
    for (const std::string& label : labels)
        for (const int batch : batches)
            for (OrderedJson fields : content.at("cases")) {
                if (std::ranges::count(fields.value("types", labels), label) == 0)
                    continue;
                fields.update(shared);
                const std::string type = label.substr(0, label.find('-'));
                if (type != label)
                    fields["math"] = label.substr(type.size() + 1);
                if (batch != 0)
                    fields["batch"] = batch;
                const std::string name = fields.at("name");
                const std::string type_suffix = label.empty() ? "" : "/" + label;
                const std::string batch_suffix = batch == 0 ? "" : fmt::format("/b{}", batch);
                rows.push_back({.name = fmt::format("{}/{}{}{}", family, name, type_suffix, batch_suffix),
                                .op = operator_of(family, fields, type),
                                .type = type,
                                .groups = groups_of(family, type_suffix, batch_suffix),
                                .fields = fields});
            }
    return rows;
}

std::vector<Workload> read_workloads(const std::filesystem::path& file) {
    std::ifstream stream{file};
    if (!stream)
        throw InputError{file, "cannot be read"};
    try {
        const OrderedJson families = OrderedJson::parse(stream);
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
