#include "kernels/normalize.hpp"

#include "cl_kernels/args/normalize.h"
#include "helpers/arithmetic.hpp"
#include "helpers/memory/layout.hpp"
#include "kernels/arguments.hpp"

#include <algorithm>
#include <bit>

namespace cleat::detail {
namespace {

/// The values that a work-item holds: few for short lines, where more would only cost registers.
constexpr std::int64_t fewest_held = 16;
constexpr std::int64_t most_held = 64;

/// The lines of a job, and which way vectors lie in them.
struct Lines {
    Lines(const Device& device, bool cpu, const Normalization& job)
        : shape{KernelShape::of(device, cpu, size_of(job.src.info.type))} {
        const Dims others = axes_up_to(job.src.info.rank(), {job.axis});
        const std::vector<TensorInfo> starts =
            simplified({select_axes(job.dst.info, others), select_axes(job.src.info, others)});
        const TensorInfo dst = with_last_axis(starts[0], job.dst.info, job.axis);
        const TensorInfo src = with_last_axis(starts[1], job.src.info, job.axis);
        const std::size_t along = src.rank() - 1;
        lanes_along = src.shape[along - 1] == 1 || src.strides[along] <= src.strides[along - 1];
        if (cpu)
            shape.group_size = 1;
        else // Across the lines, statistics take registers too.
            shape = (lanes_along ? shape : KernelShape::of(device, cpu, sizeof(float)))
                        .narrowed_to_fit({job.src.as(src), job.dst.as(dst)}, lanes_along ? along : along - 1);

        KernelShape across = shape;
        across.lanes = lanes_along ? 1 : shape.lanes;
        args = {.lines = sweep_over(starts, across),
                .length = to_int(src.shape[along]),
                .dst_step = shape.step(dst, along),
                .src_step = shape.step(src, along),
                .team_shift = 0,
                .segments = divisor(1),
                .beta = job.beta};
        vectors = ceil_div(src.shape[along], lanes_along ? shape.lanes : 1);
        // Across the lines, a work-group must be wide enough to read whole cache lines.
        const std::int64_t narrowest = std::min<std::int64_t>(std::bit_ceil(args.lines.chunks.value), 32 / shape.lanes);
        largest_team = std::max<std::int64_t>(shape.group_size / (lanes_along ? 1 : narrowest), 1);
    }

    static TensorInfo with_last_axis(TensorInfo starts, const TensorInfo& whole, std::int64_t axis) {
        starts.shape.push_back(whole.shape[axis]);
        starts.strides.push_back(whole.strides[axis]);
        return starts;
    }

    [[nodiscard]] ProgramSource program(const Normalization& job, std::string_view file) const {
        return shape.program(file)
            .define("TYPE", to_string(job.src.info.type))
            .define("KIND", job.kind)
            .define("LANES_ALONG", lanes_along ? 1 : 0);
    }

    [[nodiscard]] bool fit_at(std::int64_t held) const { return vectors <= largest_team * held; }

    /// Picks the smallest team that holds a line at `held` vectors a member, or else the largest.
    /// Returns the work-groups that give each line one team.
    std::int64_t form_teams(std::int64_t held) {
        const auto wanted = static_cast<std::uint64_t>(std::min(ceil_div(vectors, held), largest_team));
        args.team_shift = std::countr_zero(std::bit_ceil(wanted));
        args.segments = divisor(ceil_div(vectors, held << args.team_shift));
        return shape.groups_for(std::int64_t{args.lines.count} << args.team_shift);
    }

    KernelShape shape;
    bool lanes_along;
    NormalizeArgs args;
    std::int64_t vectors; ///< To a line.
    std::int64_t largest_team;
};

Verdict judge_whole(const Device& device, const Normalization& job) {
    const Lines lines{device, false, job};
    return lines.fit_at(most_held / lines.shape.lanes) ? Verdict{} : cannot("a line does not fit in registers");
}

void build_whole(Builder& builder, const Normalization& job) {
    Lines lines{builder.device(), false, job};
    std::int64_t held = fewest_held / lines.shape.lanes;
    while (!lines.fit_at(held))
        held *= 2;
    const std::int64_t groups = lines.form_teams(held);
    builder.launch(lines.program(job, "normalize_gpu.cl").define("HELD", held),
                   {"normalize_lines", groups, {job.src}, {job.dst}}, lines.args);
}

void build_split(Builder& builder, const Normalization& job) {
    Lines lines{builder.device(), false, job};
    const std::int64_t held = fewest_held / lines.shape.lanes;
    const std::int64_t groups = lines.form_teams(held);
    const std::int64_t segments = lines.args.segments.value;
    const std::int64_t summary = lines.lanes_along ? 2 : 2 * lines.shape.lanes;
    const View parts = builder.scratch({{lines.args.lines.count, segments, summary}, DataType::f32});
    const View summaries = builder.scratch({{lines.args.lines.count, summary}, DataType::f32});

    const ProgramSource program = lines.program(job, "normalize_gpu.cl").define("HELD", held);
    builder.launch(program, {"summarize_segments", groups * segments, {job.src}, {parts}}, lines.args);
    builder.launch(program, {"merge_segments", groups, {parts}, {summaries}}, lines.args);
    builder.launch(program, {"normalize_segments", groups * segments, {job.src, summaries}, {job.dst}}, lines.args);
}

void build_cpu(Builder& builder, const Normalization& job) {
    const Lines lines{builder.device(), true, job};
    builder.launch(lines.program(job, "normalize_cpu.cl"),
                   {"normalize_cpu", lines.args.lines.count, {job.src}, {job.dst}}, lines.args);
}

} // namespace

const Variants<Normalization>& normalization_variants() {
    static const Variants<Normalization> all{
        {"gpu", build_whole, judge_whole}, {"gpu-split", build_split, any_job}, {"cpu", build_cpu, any_job}};
    return all;
}

} // namespace cleat::detail
