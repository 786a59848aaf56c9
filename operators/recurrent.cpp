#include "operators/recurrent.hpp"

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/activation.hpp"
#include "kernels/reduce/status.hpp"
#include "operators/checks.hpp"
#include "operators/product.hpp"

namespace cleat::detail {

void check_activations(const std::vector<UnaryKind>& activations, std::int64_t functions, Direction direction) {
    checked_choice("direction", direction);
    if (const std::int64_t count = std::ssize(activations);
        count != functions && count != functions * directions_of(direction))
        refuse("activations must be {0} functions, or {0} for each direction, got {1}", functions, count);
    for (const UnaryKind kind : activations)
        checked_choice("activations", kind);
}

Operands with_length_status(Operands outputs, const Operands& operands) {
    check_type(operands, RecurrentSlots::lengths, DataType::s32);
    check_shape(operands, RecurrentSlots::lengths, {operands.at(Slot::src).shape[1]});
    if (operands.find(Slot::status) != nullptr && operands.find(RecurrentSlots::lengths) == nullptr)
        refuse("status needs lengths");
    return with_status(std::move(outputs), operands);
}

void launch_length_status(Builder& builder) {
    const auto steps = static_cast<std::uint64_t>(builder.operand(Slot::src).info.shape[0]);
    launch_status(builder, builder.operand(RecurrentSlots::lengths), {0, steps + 1});
}

SlotInfo length_status_slot() {
    return status_slot("length out of range", "s64 [2]: the place and value of the first bad length, or -1");
}

std::vector<SlotInfo> gated_unit_inputs() {
    return {{Slot::src, "[T,N,I]"},
            {Slot::weights, "[D,G H,I]"},
            {Slot::recurrence, "[D,G H,H]"},
            {Slot::bias, "[D,2 G H]: that of the input, then that of the state", optional},
            {RecurrentSlots::lengths, "[N]: from that step on, a stream keeps its state and its dst is 0", optional},
            {RecurrentSlots::h0, "[D,N,H]; by default 0", optional}};
}

std::vector<SlotInfo> gated_unit_outputs() {
    return {{Slot::dst, "[T,D,N,H]"},
            {RecurrentSlots::h, "[D,N,H]: the last state", optional, {RecurrentSlots::h0}},
            length_status_slot()};
}

Operands infer_gated_unit(const Operands& operands, const GatedUnit& unit) {
    checked_choice("math", unit.math);
    const DataType type = common_float_type(operands, Slot::src, {RecurrentSlots::lengths, Slot::status});
    check_activations(unit.activations, unit.functions(), unit.direction);
    check_magnitude("clip", unit.clip);
    const Dims& src = with_rank(operands, Slot::src, 3, "[T,N,I]").shape;
    const std::int64_t cells = with_rank(operands, Slot::recurrence, 3, "[D,G H,H]").shape[2];
    check_range("the columns of recurrence", cells, 1, max_elements / 6);
    const std::int64_t directions = directions_of(unit.direction), rows = unit.gates * cells;
    check_shape(operands, Slot::recurrence, {directions, rows, cells});
    check_shape(operands, Slot::weights, {directions, rows, src[2]});
    check_shape(operands, Slot::bias, {directions, 2 * rows});
    check_shape(operands, RecurrentSlots::h0, {directions, src[1], cells});
    check_descriptor({{directions, src[0], src[1], rows}, DataType::f32}, "the product of src and weights", true);
    return with_length_status({{Slot::dst, {{src[0], directions, src[1], cells}, type}},
                               {RecurrentSlots::h, {{directions, src[1], cells}, type}}},
                              operands);
}

void build_gated_unit(Builder& builder, const GatedUnit& unit) {
    launch_length_status(builder);
    if (builder.operand(Slot::src).info.shape[1] > 0)
        launch_gru(builder, unit);
}

} // namespace cleat::detail
