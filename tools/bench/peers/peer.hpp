// What ours is compared with. Each peer runs at its best, rotates through as many sets of operands as ours, and throws
// if it misses the samples.
#pragma once

#include "problems/problem.hpp"

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

namespace cleat::bench {

struct Peer {
    /// Its version and settings.
    std::string about;
    /// Nothing for a row that the peer does not do.
    std::function<std::optional<Measurement>(const Workload&, const Problem&)> measure;
    /// If it compiles networks: does so for these rows side by side, and waits. Nothing may be timed meanwhile.
    std::function<void(std::span<const Workload>)> compile{};
};

/// Why one of the functions below has no peer to give. That is no failure.
struct PeerAbsent : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// For rows bound by memory: a copy that moves as many bytes.
[[nodiscard]] Peer copy_peer(const Device& device);
/// For a product with an activation: ours without it.
[[nodiscard]] Peer plain_peer(const Device& device);
[[nodiscard]] Peer clblast_peer(const Device& device);
[[nodiscard]] Peer openblas_peer(const Device& device);
/// One of the scripts beside this file, run by the interpreter `python`.
[[nodiscard]] Peer python_peer(const Device& device, const std::string& python, const std::filesystem::path& script,
                               const std::map<std::string, std::string>& provider_options = {});

} // namespace cleat::bench
