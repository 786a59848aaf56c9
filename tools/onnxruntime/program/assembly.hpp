#pragma once

#include <cleat/sequence.hpp>

#include "onnxruntime/program/program.hpp"

namespace cleat::onnx {

/// The slot of an input or an output. That of an input is the same at every shape.
inline Slot slot_of(std::size_t storage) { return Slot{"tensor"}[storage]; }

/// The host's memory of initializers and literals. A slot has the same bytes at every shape that has it.
using Constants = std::unordered_map<Slot, std::span<const std::byte>>;

struct Assembly {
    Operator sequence;
    Constants constants;
    std::optional<StreamedInput> streamed; ///< As it was built with.
};

/// One Sequence of the calls that lead to an output. It has slots only for the inputs and literals that they read.
Assembly assemble(const Context& context, const std::string& name, const Program& program, const BuildOptions& options);

} // namespace cleat::onnx
