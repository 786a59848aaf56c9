#pragma once

#include <cleat/tensor_info.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace cleat::bench {

/// A dense tensor in host memory, in any order of axes. Immutable; copies share the bytes.
class HostTensor {
public:
    HostTensor(TensorInfo info, std::vector<std::byte> bytes);
    /// The type of `info` is that of the values.
    template <class T>
    [[nodiscard]] static HostTensor of(const TensorInfo& info, const std::vector<T>& values) {
        const auto bytes = std::as_bytes(std::span{values});
        return {info, {bytes.begin(), bytes.end()}};
    }
    /// Uniform in `[-limit, limit)`.
    [[nodiscard]] static HostTensor random(const TensorInfo& info, std::uint64_t seed, double limit = 1);

    [[nodiscard]] const TensorInfo& info() const { return info_; }
    [[nodiscard]] std::span<const std::byte> bytes() const { return *bytes_; }
    [[nodiscard]] double at(const Dims& index) const;
    /// By its position in memory.
    [[nodiscard]] double element(std::int64_t position) const;

private:
    TensorInfo info_;
    std::shared_ptr<const std::vector<std::byte>> bytes_;
};

/// By the name of their slot.
using Tensors = std::map<std::string, HostTensor>;

} // namespace cleat::bench
