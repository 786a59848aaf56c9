#include "kernels/rnn/gru.hpp"

#include "cl_kernels/args/gru.h"
#include "helpers/tensor/layout.hpp"
#include "kernels/activation.hpp"
#include "kernels/gemm/matmul.hpp"
#include "kernels/movement/copy.hpp"

#include <algorithm>
#include <limits>

namespace cleat::detail {

namespace {

/// Both directions take each step together.
void launch_steps(Builder& builder, const GatedUnit& unit, const View& h) {
    const View src = builder.operand(Slot::src), weights = builder.operand(Slot::weights),
               recurrence = builder.operand(Slot::recurrence);
    const View bias = builder.operand(Slot::bias), lengths = builder.operand(RecurrentSlots::lengths),
               dst = builder.operand(Slot::dst);
    const std::int64_t steps = src.info.shape[0], directions = h.info.shape[0], batch_size = h.info.shape[1],
                       cells = h.info.shape[2], rows = unit.gates * cells;

    const View projection = builder.scratch({{directions, steps, batch_size, rows}, DataType::f32});
    const Dims& by = weights.info.strides;
    launch_matmul(builder,
                  {.a = src.as(broadcast_to(src.info, followed_by({directions}, 1, src.info.shape))),
                   .b = weights.restrided({directions, steps, src.info.shape[2], rows}, {by[0], 0, by[2], by[1]}),
                   .dst = projection,
                   .math = unit.math});

    GruArgs args{to_uint(h.info.elements()),
                 fast_divisor(cells),
                 fast_divisor(batch_size),
                 to_int(steps),
                 unit.direction == Direction::reverse ? 1 : 0,
                 unit.clip == 0 ? std::numeric_limits<float>::infinity() : unit.clip,
                 {},
                 {},
                 lengths ? to_uint(lengths.info.strides[0]) : 0,
                 {}};
    std::ranges::transform(bias.info.strides, args.bias_strides, to_uint);
    std::ranges::transform(dst.info.strides, args.dst_strides, to_uint);
    const KernelConfig config = KernelConfig::one_lane(builder);
    const bool resets_first = unit.gates > 1 && !unit.linear_before_reset;
    ProgramSource program = config.program("rnn/gru.cl")
                                .define("TYPE", to_string(dst.info.type))
                                .define("GATES", unit.gates)
                                .define("RESETS_FIRST", resets_first ? 1 : 0);
    constexpr std::array names{"GATE_0", "CANDIDATE_0", "GATE_1", "CANDIDATE_1"};
    for (std::size_t i = 0; i < names.size(); ++i) {
        const DeviceFunction function =
            device_function({unit.activations[(unit.gates == 1 ? i / 2 : i) % unit.activations.size()]});
        program.define(names[i], function.name);
        args.functions[i] = function.args;
    }

    const View sums = builder.scratch({{directions, batch_size, rows}, DataType::f32});
    const View reset = resets_first ? builder.scratch(h.info) : View{},
               counters = builder.scratch({h.info.shape, DataType::s32});
    const auto multiply = [&](const View& state, std::int64_t first, std::int64_t count) {
        const View part = recurrence.slice(1, first, count);
        launch_matmul(builder, {.a = state, .b = part.as(transposed(part.info)), .dst = sums.slice(2, first, count)});
    };
    launch_fill(builder, counters, 0);
    builder.repeat(steps, [&] {
        multiply(h, 0, resets_first ? 2 * cells : rows);
        if (resets_first) {
            builder.launch(
                program, {"reset_state", config.groups_for(args.count), {projection, sums, bias, counters, h}, {reset}},
                args);
            multiply(reset, 2 * cells, cells);
        }
        builder.launch(
            program,
            {"update_state", config.groups_for(args.count), {projection, sums, bias, lengths}, {counters, h, dst}},
            args);
    });
}

} // namespace

void launch_gru(Builder& builder, const GatedUnit& unit) {
    const Dims shape = builder.operand(Slot::dst).info.shape;
    const View h = builder.scratch({{shape.begin() + 1, shape.end()}, DataType::f32});
    const View h0 = builder.operand(RecurrentSlots::h0), last = builder.operand(RecurrentSlots::h);
    h0 ? launch_copy(builder, h0, h) : launch_fill(builder, h, 0);
    if (shape[0] > 0)
        launch_steps(builder, unit, h);
    if (last)
        launch_copy(builder, h, last);
}

} // namespace cleat::detail
