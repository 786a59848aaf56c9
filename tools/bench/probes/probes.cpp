#include "probes/probes.hpp"

#include "problems/makers.hpp"

#include <fmt/core.h>

namespace cleat::bench {
namespace {

Runner small_softmax(const Device& device) {
    const nlohmann::json fields{{"shape", {8, 128}}, {"axis", 1}};
    return make_problem({.name = "", .op = "softmax", .type = "f32", .groups = {}, .fields = fields}).build(device, "");
}

} // namespace

Figure measure_arena(const Operator& op) {
    const auto megabytes = [](std::size_t bytes) { return static_cast<double>(bytes) / 1e6; };
    return {fmt::format("{:.2f} MB", megabytes(total_size(op.workspace(), MemoryLifetime::Temporary))),
            fmt::format("{:.2f} live at once, {:.1f} in all", megabytes(op.stats().peak_live_bytes),
                        megabytes(op.stats().intermediate_bytes))};
}

std::vector<Probe> all_probes(std::span<const Workload> workloads) {
    std::vector<Probe> probes;
    const auto add = [&](const std::string& name, auto measure) { probes.push_back({name, measure}); };
    for (const std::int64_t batch : {1, 32})
        add(fmt::format("arena/resnet50/f32/b{}", batch),
            [=](const Device& device) { return measure_arena(resnet50_runner(device, DataType::f32, batch).op()); });
    add("overhead/softmax", [](const Device& device) { return measure_overhead(device, small_softmax(device)); });
    add("overhead/resnet50",
        [](const Device& device) { return measure_overhead(device, resnet50_runner(device, DataType::f32, 1)); });
    for (const DataType type : {DataType::f32, DataType::f16})
        add(fmt::format("startup/resnet50/{}", to_string(type)),
            [=](const Device& device) { return measure_startup(device, type); });
    for (const auto& row : reconfiguration_rows(workloads))
        add(row.first, [cases = row.second](const Device& device) { return measure_reconfiguration(device, cases); });
    for (const int percent : {0, 1, 100})
        add(fmt::format("planner/{}%-long-lived", percent),
            [=](const Device& /*device*/) { return measure_planning(percent / 100.0); });
    add("build/10000-steps", measure_building);
    return probes;
}

} // namespace cleat::bench
