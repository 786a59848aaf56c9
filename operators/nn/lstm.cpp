#include <cleat/nn/lstm.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/activation.hpp"
#include "kernels/gemm/matmul.hpp"
#include "kernels/rnn/lstm.hpp"
#include "operators/checks.hpp"
#include "operators/product.hpp"
#include "operators/recurrent.hpp"

#include <algorithm>
#include <limits>

namespace cleat {

using namespace detail;

namespace {

/// The input's product is taken for as many steps at once as make this many sums, which bounds the workspace.
constexpr std::int64_t sums_at_once = 1 << 24;

std::int64_t gates_of(const LstmOptions& options) { return options.cifg ? 3 : 4; }

void check_options(const LstmOptions& options) {
    check_activations(options.activations, 3, options.direction);
    check_magnitude("clip", options.clip);
    check_magnitude("cell_clip", options.cell_clip);
    check_magnitude("projection_clip", options.projection_clip);
}

Operands infer_lstm(const Operands& operands, const LstmOptions& options) {
    checked_choice("math", options.math);
    const DataType type = common_float_type(operands, Slot::src, {Lstm::lengths, Slot::status});
    check_options(options);
    const Dims& src = with_rank(operands, Slot::src, 3, "[T,N,I]").shape;
    const std::int64_t rows = with_rank(operands, Slot::weights, 3, "[D,G H,I]").shape[1];
    const std::int64_t gates = gates_of(options);
    if (rows == 0 || rows % gates != 0)
        refuse("weights must have a positive multiple of {} rows, one block to a gate, got {}", gates, rows);

    const std::int64_t directions = directions_of(options.direction);
    const std::int64_t batch_size = src[1];
    const std::int64_t cells = rows / gates;
    const bool projects = operands.find(Lstm::projection) != nullptr;
    const std::int64_t outputs = projects ? with_rank(operands, Lstm::projection, 3, "[D,P,H]").shape[1] : cells;
    if (outputs == 0)
        refuse("projection must have at least one row");
    if (!projects && operands.find(Lstm::projection_bias) != nullptr)
        refuse("projection_bias needs a projection");

    check_shape(operands, Slot::weights, {directions, rows, src[2]});
    check_shape(operands, Lstm::projection, {directions, outputs, cells});
    check_shape(operands, Lstm::projection_bias, {directions, outputs});
    check_shape(operands, Slot::recurrence, {directions, rows, outputs});
    check_shape(operands, Slot::bias, {directions, 2 * rows});
    check_shape(operands, Lstm::peephole, {directions, rows - cells});
    check_shape(operands, Lstm::norm_weights, {directions, rows});
    check_shape(operands, Lstm::h0, {directions, batch_size, outputs});
    check_shape(operands, Lstm::c0, {directions, batch_size, cells});
    check_descriptor({{batch_size, rows}, DataType::f32}, "one step's product of src and weights", true);
    return with_length_status({{Slot::dst, {{src[0], directions, batch_size, outputs}, type}},
                               {Lstm::h, {{directions, batch_size, outputs}, type}},
                               {Lstm::c, {{directions, batch_size, cells}, type}}},
                              operands);
}

float bound_of(float clip) { return clip == 0 ? std::numeric_limits<float>::infinity() : clip; }

/// For all steps, and without its `input_projection`.
Recurrence recurrence_of(const Builder& builder, const LstmOptions& options, std::int64_t direction) {
    const auto own = [&](Slot slot) { return builder.operand(slot).at(0, direction); };
    const auto functions = std::span{options.activations}.subspan(3 * direction % options.activations.size());
    return {
        .input_projection = {},
        .recurrence = own(Slot::recurrence),
        .bias = own(Slot::bias),
        .peephole = own(Lstm::peephole),
        .norm_weights = own(Lstm::norm_weights),
        .projection = own(Lstm::projection),
        .projection_bias = own(Lstm::projection_bias),
        .lengths = builder.operand(Lstm::lengths),
        .h0 = own(Lstm::h0),
        .c0 = own(Lstm::c0),
        .dst = builder.operand(Slot::dst).at(1, direction),
        .h = own(Lstm::h),
        .c = own(Lstm::c),
        .first_step = 0,
        .gates = gates_of(options),
        .backwards = options.direction == Direction::reverse || direction == 1,
        .gate_function = functions[0],
        .candidate_function = functions[1],
        .cell_function = functions[2],
        .clip = bound_of(options.clip),
        .cell_clip = bound_of(options.cell_clip),
        .projection_clip = bound_of(options.projection_clip),
    };
}

/// In as many parts as the workspace calls for, each of which hands its state to the next.
void launch_direction(Builder& builder, const Recurrence& whole, const View& weights, Math math) {
    const std::int64_t batch_size = whole.batch_size(), rows = weights.info.shape[0];
    const std::int64_t longest = std::max<std::int64_t>(sums_at_once / (batch_size * rows), 1);
    Recurrence part = whole;
    std::int64_t done = 0;
    do {
        const std::int64_t steps = std::min(longest, whole.steps() - done);
        part.first_step = whole.backwards ? whole.steps() - done - steps : done;
        done += steps;
        const bool is_last = done == whole.steps();
        part.dst = whole.dst.slice(0, part.first_step, steps);
        part.h = is_last ? whole.h : builder.scratch({{batch_size, whole.outputs()}, DataType::f32});
        part.c = is_last ? whole.c : builder.scratch({{batch_size, whole.cells()}, DataType::f32});
        part.input_projection = builder.scratch({{steps, batch_size, rows}, DataType::f32});
        launch_matmul(builder, {.a = builder.operand(Slot::src).slice(0, part.first_step, steps),
                                .b = as_factor(weights, true, part.input_projection),
                                .dst = part.input_projection,
                                .math = math});
        build_best(builder, recurrence_variants(), part);
        part.h0 = part.h;
        part.c0 = part.c;
    } while (done < whole.steps());
}

void build_lstm(Builder& builder, const LstmOptions& options) {
    const Dims shape = builder.operand(Slot::src).info.shape;
    launch_length_status(builder);
    for (std::int64_t direction = 0; direction < directions_of(options.direction) && shape[1] > 0; ++direction)
        launch_direction(builder, recurrence_of(builder, options, direction),
                         builder.operand(Slot::weights).at(0, direction), options.math);
}

} // namespace

const Declaration& Lstm::declaration() {
    static const Defined<Options> lstm{{
        .name = "lstm",
        .summary = "LSTM over a sequence or one step, with CIFG, peepholes, projection and layer norm",
        .types = "f32, f16 or bf16, the same throughout, and s32 lengths. State is f32 between steps.",
        .workspace =
            "The input's product, N G H floats for each step but no more than 64 MiB at a time, and the state; "
            "the chained variants keep h of those steps. Packed weights as for gemm.",
        .limits = "There are G gates: i, o, f, g, or with cifg o, f, g. P is H unless there is a projection. A length "
                  "outside [0, T] is an error, which status reports.",
        .inputs = {{Slot::src, "[T,N,I]"},
                   {Slot::weights, "[D,G H,I]"},
                   {Slot::recurrence, "[D,G H,P]"},
                   {Slot::bias, "[D,2 G H]: two halves, summed", optional},
                   {lengths, "[N]: from that step on, a stream keeps its state and its dst is 0", optional},
                   {h0, "[D,N,P]; by default 0", optional},
                   {c0, "[D,N,H]; by default 0", optional},
                   {peephole, "[D,(G - 1) H]", optional},
                   {projection, "[D,P,H]", optional},
                   {projection_bias, "[D,P]", optional},
                   {norm_weights, "[D,G H]: turns layer norm on", optional}},
        .outputs = {{Slot::dst, "[T,D,N,P]"},
                    {h, "[D,N,P]: the last state", optional, {h0}},
                    {c, "[D,N,H]: the last cell state", optional, {c0}},
                    length_status_slot()},
        .options = {{"direction", &Options::direction, "bidirectional makes D 2"},
                    {"cifg", &Options::cifg, "the input gate is 1 - f"},
                    {"clip", &Options::clip, "on what enters each gate's activation; 0 for none"},
                    {"cell_clip", &Options::cell_clip, "on the cell state; 0 for none"},
                    {"projection_clip", &Options::projection_clip, "on the projection; 0 for none"},
                    {"activations", &Options::activations, "for i, o and f; for g; for the cell on its way out"},
                    {"math", &Options::math, math_help}},
        .variants = names_of(recurrence_variants()),
        .infer = infer_lstm,
        .build = build_lstm,
    }};
    return lstm;
}

} // namespace cleat
