// What a row computes: its data, how cleat does it, and the right answer.
#pragma once

#include "common/workloads/workload_call.hpp"
#include "problems/check.hpp"
#include "runner.hpp"

#include <cleat/declaration.hpp>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cleat::bench {

using tools::call_of;
using tools::OperatorCall;
using tools::Workload;

/// What a row's rate counts.
enum class Rate { bytes, flops, frames };

/// What one contestant made of a problem.
struct Measurement {
    /// Of one call.
    double us = 0;
    /// Its `relative_error` at the samples.
    double error = 0;
    /// A peer leaves them out if it has been judged by samples.
    Tensors results{};
    /// Which of its paths a peer took, where that is in doubt.
    std::string path{};
    /// Of a run on the provider.
    std::size_t launches = 0;
    /// Of a language model: the device's memory that it holds, over its weights, caches and arena.
    double memory = 0;
};

struct Problem {
    /// Peers get the same values.
    Tensors inputs;
    /// The main one.
    TensorInfo output;
    /// An empty variant leaves the choice to cleat. Null for a network that nobody has built by hand.
    std::function<Runner(const Device&, const std::string& variant)> build;
    /// In its place, for a row that is more than one operator: times ours, and checks what it can without a peer.
    /// Nothing if the device is too small.
    std::function<std::optional<Measurement>(const Device&)> measure{};
    /// Nothing for a network.
    std::optional<OperatorCall> call{};
    std::vector<std::string_view> variants{};
    Math math = Math::f32;
    /// Of `dst`. They judge ours and the peers.
    std::vector<Sample> samples{};
    /// What a peer may compute in, if not in the type of the output.
    std::optional<DataType> peer_type{};
    /// In place of samples, these judge whole results. Each throws if they are wrong.
    std::function<void(const Tensors& ours)> check{};
    std::function<void(const Tensors& ours, const Tensors& peer)> compare{};
    /// Zero unless the problem is bound by arithmetic.
    double flops = 0;
    /// Whether it is a frame's pipeline, which no count of bytes or operations describes.
    bool pipeline = false;
    /// Whether it is a product whose rows do not all start on a multiple of 16 bytes, as cuBLAS's fast kernels need.
    bool unaligned = false;
    /// The part of `bytes()` that a run never reads, such as most of an embedding table.
    std::size_t idle_bytes = 0;
    /// How many sets of operands ours and each peer rotate through.
    std::size_t sets = 1;
    /// What they must outweigh, for a script that makes the operands itself.
    std::size_t cache_bytes = 0;
    /// Whether those are too few to leave the cache.
    bool cached = false;

    /// Each input read once and the output written once.
    [[nodiscard]] std::size_t bytes() const;
    [[nodiscard]] Rate rate() const { return pipeline ? Rate::frames : flops != 0 ? Rate::flops : Rate::bytes; }
};

/// The largest magnitudes of random inputs.
struct Limits {
    double variable = 1;
    double constant = variable;
};

/// A row that is one call, on random inputs. The caller adds the samples.
[[nodiscard]] Problem single(const Workload& row, Limits limits = {});

/// An operator on these inputs, with every output that it can give but the `unwanted`. The caller adds the checks.
[[nodiscard]] Problem on_inputs(const Declaration& declaration, const Tensors& inputs, const std::any& options,
                                Slot unwanted = {});

[[nodiscard]] bool is_vision(const Workload& workload);
[[nodiscard]] bool is_network(const Workload& workload);
/// Whether ours is a model in ONNX Runtime, on cleat's provider.
[[nodiscard]] bool is_provider_row(const Workload& workload);
/// Thread-safe.
[[nodiscard]] Problem make_problem(const Workload& workload);

} // namespace cleat::bench
