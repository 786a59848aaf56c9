#include "workloads.hpp"

#include "common/errors.hpp"

#include <fmt/core.h>

#include <fstream>

namespace cleat::bench {
namespace {

using OrderedJson = nlohmann::ordered_json;

std::string operator_of(const std::string& family, const OrderedJson& fields, const std::string& type) {
    if (family == "network")
        return fields.at("name");
    if (family == "gemm" && type == "s8")
        return "gemm_lowp";
    return fields.value("op", family);
}

void add_family(std::vector<Workload>& rows, const std::string& family, const OrderedJson& content) {
    const auto types = content.value("types", std::vector<std::string>{""});
    const auto batches = content.value("batches", std::vector<int>{0});
    OrderedJson shared = content;
    for (const char* key : {"types", "batches", "cases"})
        shared.erase(key);

    for (const std::string& type : types)
        for (const int batch : batches)
            for (OrderedJson fields : content.at("cases")) {
                fields.update(shared);
                std::string suffix = type.empty() ? "" : "/" + type;
                if (batch != 0) {
                    fields["batch"] = batch;
                    suffix += fmt::format("/b{}", batch);
                }
                rows.push_back({.name = fmt::format("{}/{}{}", family, fields.at("name").get<std::string>(), suffix),
                                .group = family + suffix,
                                .op = operator_of(family, fields, type),
                                .type = type,
                                .fields = fields});
            }
}

} // namespace

std::vector<Workload> read_workloads(const std::filesystem::path& file) {
    std::ifstream stream{file};
    if (!stream)
        throw tools::InputError{file, "cannot be read"};
    try {
        const OrderedJson families = OrderedJson::parse(stream);
        std::vector<Workload> rows;
        for (const auto& [family, content] : families.items())
            if (family != "about")
                add_family(rows, family, content);
        return rows;
    } catch (const std::exception& error) {
        throw tools::InputError{file, error.what()};
    }
}

} // namespace cleat::bench
