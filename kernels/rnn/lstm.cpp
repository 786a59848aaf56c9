#include "kernels/rnn/lstm.hpp"

#include "cl_kernels/args/lstm.h"
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/activation.hpp"
#include "kernels/gemm/matmul.hpp"
#include "kernels/movement/copy.hpp"

#include <algorithm>
#include <bit>

namespace cleat::detail {
namespace {

CellArgs cell_args(const Recurrence& job, const KernelConfig& config) {
    const auto row = [&](const View& view) {
        return view ? OptionalRow{1, config.lane_stride(view.info, 0)} : OptionalRow{};
    };
    return {
        .batch_size = to_int(job.batch_size()),
        .cells = to_int(job.cells()),
        .outputs = to_int(job.outputs()),
        .steps = to_int(job.steps()),
        .backwards = job.backwards ? 1 : 0,
        .first_step = to_int(job.first_step),
        .clip = job.clip,
        .cell_clip = job.cell_clip,
        .gate = device_function({job.gate_function}).args,
        .candidate = device_function({job.candidate_function}).args,
        .cell = device_function({job.cell_function}).args,
        .bias = row(job.bias),
        .peephole = row(job.peephole),
        .norm_weights = row(job.norm_weights),
        .lengths = row(job.lengths),
        .dst_step_stride = to_uint(job.dst.info.strides[0]),
        .dst_batch_stride = to_uint(job.dst.info.strides[1]),
        .dst = config.lane_stride(job.dst.info, 2),
    };
}

ProgramSource cell_program(const Recurrence& job, const KernelConfig& config, std::string_view file) {
    return config.program(file)
        .define("TYPE", to_string(job.dst.info.type))
        .define("GATES", job.gates)
        .define("LAYER_NORM", job.norm_weights ? 1 : 0)
        .define("GATE_FUNCTION", device_function({job.gate_function}).name)
        .define("CANDIDATE_FUNCTION", device_function({job.candidate_function}).name)
        .define("CELL_FUNCTION", device_function({job.cell_function}).name);
}

std::vector<View> and_parameters(std::vector<View> reads, const Recurrence& job) {
    reads.insert(reads.end(), {job.bias, job.peephole, job.norm_weights, job.lengths});
    return reads;
}

void load_state(Builder& builder, const View& given, const View& state) {
    given ? launch_copy(builder, given, state) : launch_fill(builder, state, 0);
}

void save_state(Builder& builder, const View& state, const View& wanted) {
    if (wanted)
        launch_copy(builder, state, wanted);
}

/// For each step, a product and the fused gates.
void build_stepwise(Builder& builder, const Recurrence& job) {
    KernelConfig config = KernelConfig::of(builder, sizeof(float));
    (config.cpu ? config.group_size : config.lanes) = 1;
    const auto rows_of = [&](std::int64_t width) {
        return builder.scratch({{job.batch_size(), width}, DataType::f32});
    };
    const View h = rows_of(job.outputs());
    const View c = rows_of(job.cells());
    const View sums = rows_of(job.gates * job.cells());
    const View hidden = job.projection ? rows_of(job.cells()) : h;
    const View projected = job.projection ? rows_of(job.outputs()) : View{};
    const ProgramSource program =
        cell_program(job, config, "rnn/lstm_step.cl").define("PROJECTED", job.projection ? 1 : 0);

    const View step_counters = builder.scratch({{job.batch_size()}, DataType::s32});
    const CellArgs args = cell_args(job, config);

    load_state(builder, job.h0, h);
    load_state(builder, job.c0, c);
    launch_fill(builder, step_counters, 0);
    builder.repeat(job.steps(), [&] {
        launch_matmul(builder, {.a = h, .b = job.recurrence.as(transposed(job.recurrence.info)), .dst = sums});
        builder.launch(program,
                       {"lstm_gates",
                        job.batch_size(),
                        and_parameters({sums, job.input_projection}, job),
                        {step_counters, c, hidden, job.dst}},
                       args);
        if (!job.projection)
            return;
        launch_matmul(builder,
                      {.a = hidden,
                       .b = job.projection.as(transposed(job.projection.info)),
                       .bias = for_every_batch(job.projection_bias),
                       .dst = projected,
                       .stage = {{expression_of({UnaryKind::clip, -job.projection_clip, job.projection_clip})}}});
        builder.launch(program,
                       {"lstm_emit", job.batch_size(), and_parameters({projected}, job), {step_counters, h, job.dst}},
                       args);
    });
    save_state(builder, h, job.h);
    save_state(builder, c, job.c);
}

/// The work-items that share a cell.
constexpr std::int64_t chain_team = 32;

MaybeRejection check_chained(const Device& device, const Recurrence& job) {
    if (job.projection || job.norm_weights)
        return cannot("a projection or layer norm needs all cells at once");
    if (job.cells() > 16 * chain_team)
        return cannot("the weights of more than 512 cells do not fit in registers");
    if (!device.has_forward_progress)
        return cannot("work-groups that wait for each other could hang this device");
    if (device.runs_on_cpu())
        return only_if_forced("a work-group that waits keeps a whole core busy");
    return job.batch_size() > 64 ? would_be_slow("a step of so large a batch outlasts a launch") : MaybeRejection{};
}

void build_chained(Builder& builder, const Recurrence& job) {
    const std::int64_t cells = job.cells();
    const std::int64_t state_size = job.batch_size() * 2 * cells;
    const View chain = builder.scratch({{CHAIN_HEADER + (job.steps() + 1) * state_size}, DataType::s32});
    const auto state = [&](std::int64_t iteration, std::int64_t part) {
        View view = chain.restrided({job.batch_size(), cells}, {2 * cells, 1},
                                    CHAIN_HEADER + iteration * state_size + part * cells);
        view.info.type = DataType::f32;
        return view;
    };
    launch_fill(builder, chain, -1);
    load_state(builder, job.h0, state(0, 0));
    load_state(builder, job.c0, state(0, 1));

    // As many tiles of the batch as give each compute unit one work-group of a step.
    const KernelConfig config{.cpu = false, .group_size = largest_group(builder.device(), chain_team), .lanes = 1};
    const std::int64_t chain_cells = config.group_size / chain_team;
    const std::int64_t rows = job.batch_size() == 1 ? 1 : 4;
    const std::int64_t slices = ceil_div(cells, chain_cells);
    const std::int64_t wanted_tiles = std::max<std::int64_t>(builder.device().compute_units / slices, 1);
    const std::int64_t batch_tile = round_up(ceil_div(job.batch_size(), wanted_tiles), rows);
    const ChainArgs args{
        .cell = cell_args(job, config),
        .recurrence_row_stride = to_uint(job.recurrence.info.strides[0]),
        .recurrence_column_stride = to_uint(job.recurrence.info.strides[1]),
        .slices = fast_divisor(slices),
        .batch_tiles = fast_divisor(ceil_div(job.batch_size(), batch_tile)),
        .batch_tile = to_int(batch_tile),
    };
    builder.launch(
        cell_program(job, config, "rnn/lstm_chained.cl")
            .define("CELLS", chain_cells)
            .define("ROWS", rows)
            .define("WEIGHTS_PER_ITEM", std::bit_ceil(to_uint(std::max<std::int64_t>(ceil_div(cells, chain_team), 4)))),
        {"lstm_chained",
         job.steps() * slices * args.batch_tiles.value,
         and_parameters({job.input_projection, job.recurrence}, job),
         {chain, job.dst}},
        args);
    save_state(builder, state(job.steps(), 0), job.h);
    save_state(builder, state(job.steps(), 1), job.c);
}

} // namespace

const Variants<Recurrence>& recurrence_variants() {
    static const Variants<Recurrence> all{
        {"gpu-chained", build_chained, check_chained}, {"gpu", build_stepwise}, {"cpu", build_stepwise}};
    return all;
}

} // namespace cleat::detail
