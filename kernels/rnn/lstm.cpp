#include "kernels/rnn/lstm.hpp"

#include "cl_kernels/args/lstm.h"
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/activation.hpp"
#include "kernels/gemm/matmul.hpp"
#include "kernels/mma.hpp"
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

MaybeRejection check_any_chain(const Device& device, const Recurrence& job) {
    if (job.projection || job.norm_weights)
        return cannot("a projection or layer norm needs all cells at once");
    if (!device.has_forward_progress)
        return cannot("work-groups that wait for each other could hang this device");
    return device.runs_on_cpu() ? only_if_forced("a work-group that waits keeps a whole core busy") : MaybeRejection{};
}

constexpr std::string_view too_large_a_batch = "a step of so large a batch outlasts a launch";

MaybeRejection check_chained(const Device& device, const Recurrence& job) {
    if (job.cells() > 512)
        return cannot("the weights of more than 512 cells do not fit in registers");
    if (const MaybeRejection rejection = check_any_chain(device, job))
        return rejection;
    return job.batch_size() > 64 ? would_be_slow(too_large_a_batch) : MaybeRejection{};
}

MaybeRejection check_mma_chained(const Device& device, const Recurrence& job) {
    if (job.dst.info.type == DataType::f32)
        return cannot("f32, under any math");
    if (job.cells() > 1024 || job.cells() % 4 != 0)
        return cannot("more than 1024 cells, or not a multiple of 4");
    if (job.gate_function != UnaryKind::sigmoid || job.cell_function != UnaryKind::tanh)
        return cannot("activations that may take the state out of the range of 16 bits");
    if (const MaybeRejection rejection = check_any_chain(device, job))
        return rejection;
    if (!device.has_mma)
        return only_if_forced("the device has no such tensor cores");
    if (job.batch_size() == 1 && job.cells() <= 512)
        return would_be_slow("one sequence");
    return job.batch_size() > 256 ? would_be_slow(too_large_a_batch) : MaybeRejection{};
}

/// What a work-group multiplies at a time.
struct ChainTile {
    std::int64_t cells, rows;
};

/// As many parts of the batch as give each compute unit one tile.
std::int64_t batch_tile_of(const Device& device, const Recurrence& job, ChainTile tile) {
    const std::int64_t parts = std::max<std::int64_t>(device.compute_units / ceil_div(job.cells(), tile.cells), 1);
    return round_up(ceil_div(job.batch_size(), parts), tile.rows);
}

void launch_chain(Builder& builder, const Recurrence& job, ProgramSource program, ChainTile tile) {
    const std::int64_t cells = job.cells(), state_size = job.batch_size() * cells;
    const View chain = builder.scratch({{CHAIN_HEADER + (job.steps() + 1) * state_size}, DataType::s32});
    const View c = builder.scratch({{job.batch_size(), cells}, DataType::f32});
    const auto h = [&](std::int64_t iteration) {
        View view = chain.restrided({job.batch_size(), cells}, {cells, 1}, CHAIN_HEADER + iteration * state_size);
        view.info.type = DataType::f32;
        return view;
    };
    launch_fill(builder, chain, -1);
    load_state(builder, job.h0, h(0));
    load_state(builder, job.c0, c);

    const std::int64_t units = builder.device().compute_units, slices = ceil_div(cells, tile.cells);
    const std::int64_t batch_tile = batch_tile_of(builder.device(), job, tile);
    const std::int64_t tiles = slices * ceil_div(job.batch_size(), batch_tile);
    const ChainArgs args{
        .cell = cell_args(job, {.cpu = false, .group_size = 1, .lanes = 1}),
        .recurrence_row_stride = to_uint(job.recurrence.info.strides[0]),
        .recurrence_column_stride = to_uint(job.recurrence.info.strides[1]),
        .slices = fast_divisor(slices),
        .tiles = to_int(tiles),
        .batch_tile = to_int(batch_tile),
        // About as long as it would take to do all the tiles alone.
        .patience = to_int(std::min(4 * job.steps() * tiles, max_elements)),
    };
    program.define("CELLS", tile.cells)
        .define("ROWS", tile.rows)
        .define("PADDED_K", std::max<std::int64_t>(std::bit_ceil(to_uint(cells)), 128));
    builder.launch(program,
                   {"lstm_chained",
                    job.steps() > 0 ? std::min(tiles, units) : 0,
                    and_parameters({job.input_projection, job.recurrence}, job),
                    {chain, c, job.dst}},
                   args);
    save_state(builder, h(job.steps()), job.h);
    save_state(builder, c, job.c);
}

constexpr std::int64_t items_per_cell = 32;
constexpr std::array<std::int64_t, 3> chained_rows{1, 4, 8};

ChainTile chained_tile(const Device& device, std::size_t form) {
    return {largest_group(device, items_per_cell) / items_per_cell, chained_rows[form]};
}

std::vector<Estimate> evaluate_chained(const Device& device, const Recurrence& job) {
    const RecurrenceProfile& costs = device.gpu->recurrence;
    std::vector<Estimate> estimates;
    for (std::size_t form = 0; form < chained_rows.size(); ++form) {
        const ChainTile tile = chained_tile(device, form);
        const auto rows = static_cast<double>(batch_tile_of(device, job, tile));
        const bool fits = tile.rows <= 4 || device.has_mma;
        estimates.push_back({fits ? check_chained(device, job) : cannot("too little local memory"),
                             rows * (costs.exchange / static_cast<double>(tile.rows) + costs.row)});
    }
    return estimates;
}

void build_chained(Builder& builder, const Recurrence& job, std::size_t form) {
    const ChainTile tile = chained_tile(builder.device(), form);
    const KernelConfig config{.cpu = false, .group_size = tile.cells * items_per_cell, .lanes = 1};
    launch_chain(builder, job, cell_program(job, config, "rnn/lstm_chained.cl").define("USE_MMA", 0), tile);
}

void build_mma_chained(Builder& builder, const Recurrence& job) {
    const std::string_view type = to_string(job.dst.info.type);
    ProgramSource program = cell_program(job, {.cpu = false, .group_size = 256, .lanes = 1}, "rnn/lstm_chained.cl");
    define_mma(program, job.dst.info.type, !builder.device().has_mma).define("A_TYPE", type).define("B_TYPE", type);
    launch_chain(builder, job, program.define("USE_MMA", 1), {16, 8});
}

} // namespace

const Variants<Recurrence>& recurrence_variants() {
    static const Variants<Recurrence> all{
        {"mma-chained", build_mma_chained, check_mma_chained},
        {forms_of("gpu-chained", chained_rows.size()), build_chained, evaluate_chained},
        {"gpu", build_stepwise},
        {"cpu", build_stepwise}};
    return all;
}

} // namespace cleat::detail
