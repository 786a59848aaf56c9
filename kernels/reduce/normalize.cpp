#include "kernels/reduce/normalize.hpp"

#include "helpers/arithmetic.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "kernels/movement/copy.hpp"
#include "kernels/reduce/lines.hpp"

#include <algorithm>

namespace cleat::detail {
namespace {

/// The most values that a work-item holds.
constexpr std::int64_t max_values_per_item = 64;

/// The vectors that it holds when the line allows: enough loads in flight, at no cost in occupancy.
std::int64_t usually_held(const Lines& lines) { return std::min<std::int64_t>(32 / lines.config.lanes, 16); }

Lines lines_of(const Device& device, bool cpu, const Normalization& job) {
    std::size_t widest = std::max(size_of(job.src.info.type), size_of(job.dst.info.type));
    for (const View& operand : job.epilogue.expression.operands)
        widest = std::max(widest, std::min(size_of(operand.info.type), sizeof(float)));
    KernelConfig config = KernelConfig::of(device, cpu, widest);
    if (cpu) // Two registers of AVX2 to a vector overlap their long chains of arithmetic.
        config = {.cpu = true, .group_size = 1, .lanes = 16};
    // A weight that is the same all along is read as one value.
    const auto row = [](const View& view) { return view && view.info.strides[0] != 0 ? view : View{}; };
    const Lines lines{config, job.src, job.dst, job.axis, true, {row(job.scale), row(job.bias)}};
    if (cpu || lines.lanes_along || lines.config.lanes <= 4)
        return lines;
    config.lanes = 4; // Across the lines, each lane's statistics take registers too.
    return {config, job.src, job.dst, job.axis, true};
}

NormalizeArgs args_of(const Normalization& job, const Lines& lines) {
    const auto step = [&](const View& row) { return row ? lines.config.lane_stride(row.info, 0) : LaneStride{}; };
    return {
        .lines = lines.args,
        // Softmax takes no notice of a zero point. The cap leaves room to change the base of the exponential.
        .beta = std::min(job.beta * job.src.info.quantization.scale(), 0x1p126F),
        .epsilon = job.epsilon,
        .scale_step = step(job.scale),
        .bias_step = step(job.bias),
        .has_bias = job.bias ? 1 : 0,
        .dst = quant_params_of(job.dst.info),
        .prologue = {},
        .epilogue = {},
    };
}

ProgramSource program_of(const Normalization& job, const Lines& lines, std::string_view file) {
    const View& scale = job.scale ? job.scale : job.src;
    return lines.program(file)
        .define("SRC_TYPE", to_string(job.src.info.type))
        .define("SCALE_TYPE", to_string(scale.info.type))
        .define("BIAS_TYPE", to_string((job.bias ? job.bias : scale).info.type))
        .define("DST_TYPE", to_string(job.dst.info.type))
        .define("KIND", job.kind);
}

/// The launch that writes the results.
void launch_last(Builder& builder, const Normalization& job, const Lines& lines, ProgramSource program,
                 KernelCall call) {
    NormalizeArgs args = args_of(job, lines);
    args.prologue =
        job.prologue.bind(program, call.operands, "PROLOGUE", lines.config, lines.lanes_in(job.src, false), 0);
    args.epilogue =
        job.epilogue.bind(program, call.operands, "EPILOGUE", lines.config, lines.lanes_in(job.dst, true), 0);
    builder.launch(program, call, args);
}

/// What the kernel cannot take of the prologue and the epilogue gets launches of its own.
template <void (*Build)(Builder&, const Normalization&), Target For, bool TakesPrologue = false>
void build_fused(Builder& builder, const Normalization& fused) {
    if (!fused.prologue && !fused.epilogue)
        return Build(builder, fused);
    const Lines lines = lines_of(builder.device(), For == Target::cpu, fused);
    Normalization job = fused;
    if (job.prologue && !(TakesPrologue && job.prologue.is_linear_along(lines.lanes_in(job.src, false), 0)))
        launch_elementwise(builder, std::exchange(job.prologue, {}).expression, fused.prologue.tensor);
    if (job.epilogue.is_linear_along(lines.lanes_in(job.dst, true), 0))
        return Build(builder, job);
    launch_with_epilogue_apart(builder, std::exchange(job.epilogue, {}), [&](const View& results) {
        job.dst = results;
        build_best(builder, normalization_variants(), job);
    });
}

bool fits(const Lines& lines, std::int64_t held) { return lines.vectors <= lines.largest_team * held; }

/// Returns the work-groups that give each line one team.
std::int64_t form_teams(Lines& lines, std::int64_t held) {
    const std::int64_t team = lines.team_for(held);
    lines.cut(team, team * held);
    return lines.groups_for(team);
}

MaybeRejection check_whole(const Device& device, const Normalization& job) {
    const Lines lines = lines_of(device, false, job);
    return fits(lines, max_values_per_item / lines.config.lanes) ? MaybeRejection{}
                                                                 : cannot("a line does not fit in registers");
}

void build_whole(Builder& builder, const Normalization& job) {
    Lines lines = lines_of(builder.device(), false, job);
    // While all its work-items can run at once, a launch takes as long as one of them does.
    const bool is_small = fits(lines, 1) && lines.groups_for(lines.team_for(1)) <= 4 * builder.device().compute_units;
    std::int64_t held = is_small ? 1 : usually_held(lines);
    while (!fits(lines, held))
        held *= 2;
    const std::int64_t groups = form_teams(lines, held);
    const View kept = job.prologue && builder.fusion().keeps_src ? job.src : View{};
    launch_last(builder, job, lines, program_of(job, lines, "reduce/normalize_gpu.cl").define("VECTORS_PER_ITEM", held),
                {"normalize_lines", groups, {job.prologue ? View{} : job.src, job.scale, job.bias}, {job.dst, kept}});
}

std::int64_t held_in_cooperation(const Lines& lines) {
    return fits(lines, usually_held(lines)) ? 1 : usually_held(lines);
}

MaybeRejection check_cooperative(const Device& device, const Normalization& job) {
    const Lines lines = lines_of(device, false, job);
    const std::int64_t segments = ceil_div(lines.vectors, lines.largest_team * held_in_cooperation(lines));
    if (!lines.lanes_along || segments > lines.config.group_size)
        return cannot("strided lines, or more segments than a work-group has work-items");
    return device.has_forward_progress && !device.runs_on_cpu() && segments <= device.compute_units
               ? MaybeRejection{}
               : would_be_slow("the work-groups of a line may not all run at once");
}

void build_cooperative(Builder& builder, const Normalization& job) {
    Lines lines = lines_of(builder.device(), false, job);
    const std::int64_t held = held_in_cooperation(lines);
    lines.cut(lines.largest_team, lines.largest_team * held);
    const std::int64_t groups = std::int64_t{lines.args.starts.count} * lines.args.segments.value;
    const View published = builder.scratch({{groups, 4}, DataType::s32});
    launch_fill(builder, published, -1);
    launch_last(builder, job, lines,
                program_of(job, lines, "reduce/normalize_cooperative.cl").define("VECTORS_PER_ITEM", held),
                {"normalize_cooperative", groups, {job.src, job.scale, job.bias}, {published, job.dst}});
}

void build_split(Builder& builder, const Normalization& job) {
    Lines lines = lines_of(builder.device(), false, job);
    const std::int64_t held = usually_held(lines);
    const std::int64_t groups = form_teams(lines, held);
    const std::int64_t segments = lines.args.segments.value;
    const std::int64_t summary = 3 * (lines.lanes_along ? 1 : lines.config.lanes);
    const View parts = builder.scratch({{lines.args.starts.count, segments, summary}, DataType::f32});
    const View summaries = builder.scratch({{lines.args.starts.count, summary}, DataType::f32});

    const ProgramSource program = program_of(job, lines, "reduce/normalize_gpu.cl").define("VECTORS_PER_ITEM", held);
    const NormalizeArgs args = args_of(job, lines);
    builder.launch(program, {"summarize_segments", groups * segments, {job.src}, {parts}}, args);
    builder.launch(program, {"merge_segments", groups, {parts}, {summaries}}, args);
    launch_last(builder, job, lines, program,
                {"normalize_segments", groups * segments, {job.src, job.scale, job.bias, summaries}, {job.dst}});
}

void build_cpu(Builder& builder, const Normalization& job) {
    const Lines lines = lines_of(builder.device(), true, job);
    // A GPU reserves the private arrays for every work-item that it could hold.
    const std::int64_t held = builder.device().kind == Device::Kind::cpu ? 512 : 2;
    // Starting a work-item costs as much as dozens of vectors do.
    const std::int64_t groups = ceil_div(lines.args.starts.count, ceil_div(128, lines.vectors));
    launch_last(builder, job, lines, program_of(job, lines, "reduce/normalize_cpu.cl").define("HELD", held),
                {"normalize_cpu", groups, {job.src, job.scale, job.bias}, {job.dst}});
}

} // namespace

const Variants<Normalization>& normalization_variants() {
    static const Variants<Normalization> all{
        {"gpu", build_fused<build_whole, Target::gpu, true>, check_whole},
        {"gpu-cooperative", build_fused<build_cooperative, Target::gpu>, check_cooperative},
        {"gpu-split", build_fused<build_split, Target::gpu>},
        {"cpu", build_fused<build_cpu, Target::cpu>}};
    return all;
}

void launch_normalization(Builder& builder, Normalization job) {
    job.prologue = {builder.fusion().prologue, builder.operand(Slot::src)};
    job.epilogue = {builder.fusion().epilogue, builder.operand(Slot::dst)};
    build_best(builder, normalization_variants(), job);
}

} // namespace cleat::detail
