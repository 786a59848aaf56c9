#pragma once

#include <cleat/operator.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace cleat {

/// Joins configured operators into one, by wiring their slots to named tensors.
///
///     Sequence sequence{context};
///     sequence.input("x", x, Slot::src);
///     const Slot weights = sequence.input("w", w);
///     sequence.append(gemm, {{Slot::a, "x"}, {Slot::b, "w"}, {Slot::dst, "logits"}});
///     sequence.append(softmax, {{Slot::src, "logits"}, {Slot::dst, "y"}});
///     sequence.output("y", Slot::dst);
///     const Operator network = sequence.build();
///
/// A tensor that is neither an input nor an output lives in the Temporary workspace, overlaid with those whose lives
/// it does not meet. A call that throws leaves the sequence as it was. Not thread-safe; the operator it builds is.
class Sequence {
public:
    using Wiring = std::vector<std::pair<Slot, std::string>>;

    explicit Sequence(const Context& context, std::string name = "sequence");
    Sequence(Sequence&&) noexcept;
    Sequence& operator=(Sequence&&) noexcept;
    ~Sequence();

    /// Declares a tensor that the pack supplies, and returns its slot: the given one, or else `input0`, `input1`, ...
    Slot input(const std::string& name, const TensorInfo& info, Slot slot = {});
    /// Has the pack supply a tensor that an operator has written, and returns its slot: by default `output0`, ...
    Slot output(const std::string& name, Slot slot = {});
    /// Names another view of an existing tensor, `offset` bytes into it: a free reshape, transpose or slice.
    void alias(const std::string& name, const std::string& of, const TensorInfo& info, std::uint64_t offset = 0);

    /// Wires every input and output of `op`. An output with a new name makes that tensor. The operator's descriptors
    /// must agree with those of the tensors they meet.
    void append(const Operator& op, const Wiring& wiring);

    /// The descriptor of a named tensor, from which to configure its readers.
    [[nodiscard]] TensorInfo info(const std::string& name) const;
    [[nodiscard]] Operator build() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace cleat
