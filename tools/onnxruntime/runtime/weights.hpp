// A configuration's initializers and literals on the device. All shapes share what they have in common.
#pragma once

#include "onnxruntime/program/assembly.hpp"
#include "onnxruntime/runtime/engine.hpp"

namespace cleat::onnx {

struct Resident {
    cl::Buffer buffer;
    std::size_t offset;
};
using Residents = std::unordered_map<Slot, Resident>;

/// Immutable. As a pack, it has the constants that a prepared run reads.
class Weights final : public ITensorPack {
public:
    /// `others` are of the same subgraph.
    Weights(Engine& engine, const Assembly& assembly, std::span<const Weights* const> others);

    [[nodiscard]] Tensor find(Slot slot) const override;
    /// All that `find` has, as the sequence lists its inputs.
    [[nodiscard]] std::span<const TensorPack::Entry> in_order() const { return in_order_; }
    [[nodiscard]] const Prepared& prepared() const { return prepared_.value(); }
    /// How much it had to send to the device.
    [[nodiscard]] std::size_t uploaded_bytes() const { return uploaded_bytes_; }

private:
    Prepared load(const Engine& engine, const cl::CommandQueue& queue, const Assembly& assembly,
                  std::span<const Weights* const> others);
    Residents upload(const tools::Runtime& runtime, const cl::CommandQueue& queue, const Constants& constants,
                     std::span<const Slot> slots);

    Residents resident_;
    std::vector<TensorPack::Entry> in_order_;
    std::size_t uploaded_bytes_ = 0;
    std::optional<Prepared> prepared_;
};

} // namespace cleat::onnx
