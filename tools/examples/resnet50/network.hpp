// ResNet-50 as one cleat operator, with the device memory that all its runs share.
#pragma once

#include "common/device.hpp"
#include "examples/resnet50/weights.hpp"

#include <cleat/operator.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace resnet50 {

struct NetworkOptions {
    cleat::DataType type = cleat::DataType::f32;
    std::int64_t batch = 1;
    std::int64_t size = 224; ///< The pictures' height and width.
};

/// Immutable, so any number of threads may run it, each with its own pictures, logits and Temporary workspace.
struct Network {
    /// From `Slot::src`, channels-last `[batch,3,size,size]`, to the logits in `Slot::dst`, `[batch,classes]`.
    cleat::Operator op;
    cleat::Prepared prepared;
    /// The constants that `op` still reads after `prepare`. Copy this pack and add `src` and `dst`.
    cleat::TensorPack constants;
    /// What keeps those constants alive.
    std::vector<cl::Buffer> buffers;
    /// The bytes of the originals that were freed after `prepare`.
    std::size_t freed_bytes = 0;
};

/// The operator alone, for which only the shapes of the weights matter.
[[nodiscard]] cleat::Operator configure_network(const cleat::Context& context, const Weights& weights,
                                                const NetworkOptions& options = {});

/// Configures the network, uploads the weights, prepares them, waits for that, and frees what is no longer needed.
[[nodiscard]] Network build_network(const cleat::tools::Runtime& runtime, const Weights& weights,
                                    const NetworkOptions& options = {});

} // namespace resnet50
