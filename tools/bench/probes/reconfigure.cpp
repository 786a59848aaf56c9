#include "probes/probes.hpp"

#include "problems/random_gemm.hpp"

#include <cleat/nn/layer_norm.hpp>
#include <cleat/tensor/binary.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <future>
#include <set>

namespace cleat::bench {
namespace {

constexpr std::int64_t largest_batch = 64;
constexpr std::array run_batches{2, 3, 4, 6, 8, 12, 16, 24, 32, 48};
constexpr int timed_sweeps = 7;

/// The case at some small batch size.
OperatorCall small_call_of(Workload workload) {
    // These two have no rows of their own, so they take the shapes of MiniLM.
    const TensorInfo tokens{{1, 128, 384}, parse_data_type(workload.type)};
    const TensorInfo row = TensorInfo{{tokens.shape.back()}, tokens.type}.as_constant();
    if (workload.op == "layer_norm")
        return {&LayerNorm::declaration(), {{Slot::src, tokens}, {Slot::scale, row}, {Slot::bias, row}}, {}};
    if (workload.op == "binary")
        return {&Binary::declaration(), {{Slot::a, tokens}, {Slot::b, row}}, {}};

    if (workload.fields.contains("shape"))
        workload.fields["shape"][0] = 1;
    // In a product, the batch also says whether B is constant.
    workload.fields["batch"] = std::min(workload.fields.value("batch", 1), 2);
    return call_of(workload);
}

OperatorCall with_batch(const OperatorCall& call, std::int64_t batch) {
    Operands operands;
    for (auto [slot, info] : call.operands) {
        if (slot == Slot::dst)
            continue;
        if (!info.constant && call.declaration->name == "lstm")
            info = {{info.shape[0], batch, info.shape[2]}, info.type};
        else if (!info.constant)
            info.shape[0] = batch;
        operands.add(slot, info);
    }
    operands.add(Slot::dst, TensorInfo{call.declaration->infer(operands, call.options).at(Slot::dst)});
    return {call.declaration, operands, call.options};
}

/// For each call. A context remembers no shapes, so another sweep does the same work but for compiling.
std::vector<double> microseconds_to_configure(const std::vector<OperatorCall>& calls, const Context& context) {
    std::vector<std::vector<double>> samples(calls.size());
    for (int sweep = 0; sweep < timed_sweeps; ++sweep)
        for (std::size_t i = 0; i < calls.size(); ++i) {
            const Stopwatch watch;
            const Operator op = calls[i].configure(context);
            samples[i].push_back(watch.us());
        }
    std::vector<double> medians(calls.size());
    std::ranges::transform(samples, medians.begin(), median);
    return medians;
}

Context knowing_both_ends(const Device& device, const OperatorCall& call) {
    Context context{device.opencl(), device.device()};
    for (const std::int64_t batch : {std::int64_t{1}, largest_batch})
        std::ignore = with_batch(call, batch).configure(context);
    return context;
}

/// One case, configured once for every batch size.
struct Sweep {
    Sweep(const Device& device, const Workload& workload)
        : call{small_call_of(workload)}, settled{knowing_both_ends(device, call).without_compiling()},
          open{knowing_both_ends(device, call)} {
        const std::size_t known = settled.program_count();
        for (std::int64_t batch = 2; batch < largest_batch; ++batch) {
            const std::size_t programs = open.program_count();
            std::ignore = calls.emplace_back(with_batch(call, batch)).configure(settled);
            std::ignore = calls.back().configure(open);
            compiling += open.program_count() > programs ? 1 : 0;
        }
        if (settled.program_count() != known)
            throw std::runtime_error{"a context that may not compile has compiled"};
    }

    OperatorCall call;
    Context settled, open;
    std::vector<OperatorCall> calls;
    std::size_t compiling = 0;
};

/// Of the settled context's operator over the open one's, for each of `run_batches`. Their results must agree.
std::vector<double> relative_speeds(const Device& device, const Sweep& sweep) {
    TensorPack inputs;
    std::vector<cl::Buffer> buffers;
    for (const auto& [slot, info] : with_batch(sweep.call, largest_batch).operands) {
        // Small weights keep a recurrence from magnifying its roundings.
        const double limit = unit_roundoff(info.type) == 0 ? 127 : info.constant ? 0.05 : 1;
        if (slot != Slot::dst)
            inputs.add(slot, {buffers.emplace_back(device.write(HostTensor::random(info, buffers.size(), limit)))()});
    }

    std::vector<double> speeds;
    for (const std::int64_t batch : run_batches) {
        const OperatorCall call = with_batch(sweep.call, batch);
        const Operator stand_in = call.configure(sweep.settled), best = call.configure(sweep.open);
        if (stand_in.launches() == best.launches()) {
            speeds.push_back(1);
            continue;
        }
        const Runner ours{device, stand_in, inputs, buffers}, theirs{device, best, inputs, buffers};
        speeds.push_back(device.time([&] { theirs.run(); }) / device.time([&] { ours.run(); }));
        const HostTensor expected = theirs.results().at("dst");
        const std::vector<Sample> samples =
            take_samples(expected.info().shape, [&](const Dims& at) { return Expected{expected.at(at)}; });
        check_peer(samples, values_at(samples, ours.results().at("dst")), expected.info().type);
    }
    return speeds;
}

} // namespace

std::map<std::string, std::vector<Workload>> reconfiguration_rows(std::span<const Workload> workloads) {
    const std::set<std::string> operators{"conv2d", "deconv2d", "gemm",   "gemm_lowp",
                                          "lstm",   "pool2d",   "reduce", "softmax"};
    std::map<std::string, std::vector<Workload>> rows;
    const auto add = [&](const std::string& op, const std::string& type, const nlohmann::json& fields) {
        rows[fmt::format("reconfigure/{}/{}", op, type)].push_back({"", op, type, {}, fields});
    };
    for (const auto& [name, op, type, groups, fields] : workloads) {
        const bool repeats_a_shape = op == "conv2d" && fields.value("batch", 1) > 1;
        if (!operators.contains(op) || repeats_a_shape || fields.contains("math") || type == "bf16" ||
            name.starts_with(random_gemm_family))
            continue;
        add(op, type, fields);
        if (op == "conv2d" && type == "f32")
            add(op, "s8", fields);
    }
    for (const char* op : {"binary", "layer_norm"})
        for (const char* type : {"f32", "f16"})
            add(op, type, {});
    return rows;
}

Figure measure_reconfiguration(const Device& device, std::span<const Workload> cases) {
    std::vector<std::shared_future<Sweep>> sweeps;
    for (const Workload& workload : cases)
        sweeps.emplace_back(std::async(std::launch::async, [&] { return Sweep{device, workload}; }));
    // The host must be idle while a sweep is timed.
    std::ranges::for_each(sweeps, &std::shared_future<Sweep>::wait);

    std::vector<double> us, speeds;
    std::size_t sizes = 0, compiling = 0;
    for (const std::shared_future<Sweep>& future : sweeps) {
        const Sweep& sweep = future.get();
        for (const Context& context : {sweep.settled, sweep.open})
            std::ranges::copy(microseconds_to_configure(sweep.calls, context), std::back_inserter(us));
        std::ranges::copy(relative_speeds(device, sweep), std::back_inserter(speeds));
        sizes += sweep.calls.size();
        compiling += sweep.compiling;
    }
    Figure figure{fmt::format("{:.1f} µs", median(us)), fmt::format("at most {:.1f} µs", std::ranges::max(us))};
    if (compiling > 0)
        figure.detail += fmt::format("; runs at {:.2f} (at worst {:.2f}) of the best, which compiles at {} of {} sizes",
                                     geometric_mean(speeds), std::ranges::min(speeds), compiling, sizes);
    return figure;
}

} // namespace cleat::bench
