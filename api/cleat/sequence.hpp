#pragma once

#include <cleat/declaration.hpp>

#include <any>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace [[gnu::visibility("default")]] cleat {

/// The type in which products, convolutions, attention and LSTMs read the f16 or bf16 values that other steps compute.
enum class FactorType {
    model, ///< The narrow one that is declared, as tensor cores need.
    f32,
};

/// An input that is still on its way to the device as a run starts. See `RunOptions::before_reading`.
struct StreamedInput {
    Slot slot;
    /// Where they can, the first steps take its batch, which is its first axis, in so many parts.
    std::int64_t parts = 1;
};

struct BuildOptions {
    /// Otherwise each step keeps its own launches, which helps to find a fault.
    bool fuse = true;
    FactorType factors = FactorType::model;
    std::optional<StreamedInput> streamed{};
};

/// Joins operators into one, by wiring their slots to named tensors.
///
///     Sequence sequence{context};
///     sequence.input("x", x, Slot::src);
///     const Slot weights = sequence.input("w", w);
///     sequence.append<Gemm>({{Slot::a, "x"}, {Slot::b, "w"}, {Slot::dst, "logits"}}, {.trans_b = true});
///     sequence.append<Softmax>({{Slot::src, "logits"}, {Slot::dst, "y"}});
///     sequence.output("y", Slot::dst);
///     const Operator network = sequence.build();
///
/// A tensor that is neither an input nor an output lives in the Temporary workspace, overlaid with those whose lives
/// it does not meet. A call that throws leaves the sequence as it was. Not thread-safe; the operator it builds is.
class Sequence {
public:
    using Wiring = std::vector<std::pair<Slot, std::string>>;

    /// The first on NVIDIA's driver has another thread load the compiler meanwhile.
    explicit Sequence(const Context& context, std::string name = "sequence");
    Sequence(Sequence&&) noexcept;
    Sequence& operator=(Sequence&&) noexcept;
    ~Sequence();

    /// Declares a tensor that the pack supplies, and returns its slot: the given one, or else `input0`, `input1`, ...
    Slot input(const std::string& name, const TensorInfo& info, Slot slot = {});
    /// Declares one that steps may both read and write, such as a cache. Its slot is by default `state0`, ...
    Slot state(const std::string& name, const TensorInfo& info, Slot slot = {});
    /// Has the pack supply a tensor that an operator has written, and returns its slot: by default `output0`, ...
    Slot output(const std::string& name, Slot slot = {});
    /// Names another view of an existing tensor, `offset` bytes into it: a free reshape, transpose or slice.
    void alias(const std::string& name, const std::string& of, const TensorInfo& info, std::uint64_t offset = 0);

    /// Validates an operator on the wired tensors, and leaves it to `build` to configure. An output with a new name
    /// makes that tensor, with its descriptor from `outputs` or else inferred. If those are marked constant, the
    /// inputs must be too, and the operator runs once, in `prepare`.
    void append(const Declaration& kind, const Wiring& wiring, const std::any& options = {},
                const Operands& outputs = {});
    template <class Op>
    void append(const Wiring& wiring, const typename Op::Options& options = {}, const Operands& outputs = {}) {
        append(Op::declaration(), wiring, options, outputs);
    }
    /// The same for one that is configured already, such as another sequence. Its descriptors must agree with those of
    /// the tensors they meet.
    void append(const Operator& op, const Wiring& wiring);

    /// The descriptor of a named tensor.
    [[nodiscard]] TensorInfo info(const std::string& name) const;
    /// Compiles the graph: folds constants, drops dead and repeated steps, chooses layouts and fuses. A narrow float
    /// that passes to an element-wise step, a norm or a reduction stays in f32. The programs compile on several
    /// threads.
    [[nodiscard]] Operator build(const BuildOptions& options = {}) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace cleat
