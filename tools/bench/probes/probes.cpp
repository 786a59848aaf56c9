#include "probes/probes.hpp"

#include "network.hpp"

#include <fmt/core.h>

namespace cleat::bench {
namespace {

constexpr std::size_t planned_tensors = 10'000;

Runner small_softmax(const Device& device) {
    const nlohmann::json fields{{"shape", {8, 128}}, {"axis", 1}};
    return make_problem({.name = "", .op = "softmax", .type = "f32", .groups = {}, .fields = fields}).build(device, "");
}

} // namespace

std::vector<Probe> all_probes(std::span<const Workload> workloads) {
    std::vector<Probe> probes;
    const auto add = [&](const std::string& name, auto report_as, auto measure) {
        probes.push_back(
            {name, [=](const Device& device, Report& report) { (report.*report_as)(name, measure(device)); }});
    };

    for (const std::int64_t batch : {1, 32})
        add(fmt::format("arena/resnet50/f32/b{}", batch), &Report::arena,
            [=](const Device& device) -> Operator { return resnet50_runner(device, DataType::f32, batch).op(); });
    add("overhead/softmax", &Report::overhead,
        [](const Device& device) { return measure_overhead(device, small_softmax(device)); });
    add("overhead/resnet50", &Report::overhead,
        [](const Device& device) { return measure_overhead(device, resnet50_runner(device, DataType::f32, 1)); });
    for (const DataType type : {DataType::f32, DataType::f16})
        add(fmt::format("startup/resnet50/{}", to_string(type)), &Report::startup,
            [=](const Device& device) { return measure_startup(device, type); });
    for (const auto& row : reconfiguration_rows(workloads))
        add(row.first, &Report::reconfiguration,
            [cases = row.second](const Device& device) { return measure_reconfiguration(device, cases); });
    for (const int percent : {0, 1, 100})
        add(fmt::format("planner/{}%-long-lived", percent), &Report::planning, [=](const Device& /*device*/) {
            return std::pair{measure_planning(planned_tensors, percent / 100.0),
                             measure_planning(10 * planned_tensors, percent / 100.0)};
        });
    return probes;
}

} // namespace cleat::bench
