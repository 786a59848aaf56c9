// What the recurrent operators share.
#pragma once

#include <cleat/declaration.hpp>

#include "kernels/rnn/gru.hpp"

namespace cleat::detail {

/// There are `functions` of them, or that many for each direction.
void check_activations(const std::vector<UnaryKind>& activations, std::int64_t functions, Direction direction);

/// Checks the optional `lengths`, and returns `outputs` with the status that may tell of them.
Operands with_length_status(Operands outputs, const Operands& operands);
void launch_length_status(Builder& builder);
SlotInfo length_status_slot();

// Of Gru and Rnn.
std::vector<SlotInfo> gated_unit_inputs();
std::vector<SlotInfo> gated_unit_outputs();
Operands infer_gated_unit(const Operands& operands, const GatedUnit& unit);
void build_gated_unit(Builder& builder, const GatedUnit& unit);

} // namespace cleat::detail
