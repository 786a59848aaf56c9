#include "kernels/normalize.hpp"

#include "cl_kernels/args/normalize.h"
#include "helpers/arithmetic.hpp"
#include "helpers/memory/layout.hpp"
#include "kernels/arguments.hpp"

#include <algorithm>
#include <bit>

namespace cleat::detail {
namespace {

/// The vectors that a work-item holds: few for short lines, where more would only cost registers.
constexpr std::int64_t fewest_held = 4;
constexpr std::int64_t most_held = 8;

/// The lines of a job, and which way vectors lie in them.
struct Lines {
    Lines(const Normalization& job, const KernelShape& shape) : length{job.src.info.shape[job.axis]} {
        const Dims others = axes_up_to(job.src.info.rank(), {job.axis});
        const std::vector<TensorInfo> starts =
            simplified({select_axes(job.dst.info, others), select_axes(job.src.info, others)});
        lanes_along = starts[1].shape.back() == 1 || job.src.info.strides[job.axis] <= starts[1].strides.back();

        KernelShape across = shape;
        across.lanes = lanes_along ? 1 : shape.lanes;
        args = {.lines = sweep_over(starts, across),
                .length = to_int(length),
                .dst_step = shape.step(job.dst.info, job.axis),
                .src_step = shape.step(job.src.info, job.axis),
                .team_shift = 0,
                .segments = divisor(1),
                .beta = job.beta};
        // Vectors across the lines are dense only if they stay aligned all along them.
        for (const auto& [step, view] : {std::pair{&args.lines.steps[0], &job.dst}, {&args.lines.steps[1], &job.src}})
            if (!shape.cpu && length > 1 && view->info.strides[job.axis] % across.lanes != 0)
                step->dense = 0;

        vectors = lanes_along ? ceil_div(length, shape.lanes) : length;
        // Across the lines, a work-group must be wide enough to read whole cache lines.
        const unsigned narrowest = lanes_along ? 1 : std::min(std::bit_ceil(args.lines.chunks.value), 8U);
        largest_team = std::max<std::int64_t>(shape.group_size / narrowest, 1);
    }

    [[nodiscard]] ProgramSource program(const Normalization& job, const KernelShape& shape,
                                        std::string_view file) const {
        return shape.program(file)
            .define("TYPE", to_string(job.src.info.type))
            .define("KIND", job.kind)
            .define("LANES_ALONG", lanes_along ? 1 : 0);
    }

    /// Picks the smallest team that holds a line at `held` vectors a member, or else the largest.
    /// Returns the work-groups that give each line one team.
    std::int64_t form_teams(const KernelShape& shape, std::int64_t held) {
        const auto wanted = static_cast<std::uint64_t>(std::min(ceil_div(vectors, held), largest_team));
        args.team_shift = std::countr_zero(std::bit_ceil(wanted));
        args.segments = divisor(ceil_div(vectors, held << args.team_shift));
        return shape.groups_for(std::int64_t{args.lines.count} << args.team_shift);
    }

    std::int64_t length;
    bool lanes_along;
    NormalizeArgs args;
    std::int64_t vectors; ///< To a line.
    std::int64_t largest_team;
};

KernelShape gpu_shape(const Device& device, const Normalization& job) {
    return KernelShape::of(device, false, size_of(job.src.info.type));
}

Verdict judge_whole(const Device& device, const Normalization& job) {
    const Lines lines{job, gpu_shape(device, job)};
    return lines.vectors > lines.largest_team * most_held ? cannot("a line does not fit in registers") : Verdict{};
}

void build_whole(Builder& builder, const Normalization& job) {
    const KernelShape shape = gpu_shape(builder.device(), job);
    Lines lines{job, shape};
    const std::int64_t held = lines.vectors > lines.largest_team * fewest_held ? most_held : fewest_held;
    const std::int64_t groups = lines.form_teams(shape, held);
    builder.launch(lines.program(job, shape, "normalize_gpu.cl").define("HELD", held),
                   {"normalize_lines", groups, {job.src}, {job.dst}}, lines.args);
}

void build_split(Builder& builder, const Normalization& job) {
    const KernelShape shape = gpu_shape(builder.device(), job);
    Lines lines{job, shape};
    const std::int64_t groups = lines.form_teams(shape, fewest_held);
    const std::int64_t segments = lines.args.segments.value;
    const std::int64_t summary = lines.lanes_along ? 2 : 2 * shape.lanes;
    const View parts = builder.scratch({{lines.args.lines.count, segments, summary}, DataType::f32});
    const View summaries = builder.scratch({{lines.args.lines.count, summary}, DataType::f32});

    const ProgramSource program = lines.program(job, shape, "normalize_gpu.cl").define("HELD", fewest_held);
    builder.launch(program, {"summarize_segments", groups * segments, {job.src}, {parts}}, lines.args);
    builder.launch(program, {"merge_segments", groups, {parts}, {summaries}}, lines.args);
    builder.launch(program, {"normalize_segments", groups * segments, {job.src, summaries}, {job.dst}}, lines.args);
}

void build_cpu(Builder& builder, const Normalization& job) {
    KernelShape shape = KernelShape::of(builder.device(), true, size_of(job.src.info.type));
    shape.group_size = 1;
    const Lines lines{job, shape};
    builder.launch(lines.program(job, shape, "normalize_cpu.cl"),
                   {"normalize_cpu", lines.args.lines.count, {job.src}, {job.dst}}, lines.args);
}

} // namespace

const Variants<Normalization>& normalization_variants() {
    static const Variants<Normalization> all{
        {"gpu", build_whole, judge_whole}, {"gpu-split", build_split, any_job}, {"cpu", build_cpu, any_job}};
    return all;
}

} // namespace cleat::detail
