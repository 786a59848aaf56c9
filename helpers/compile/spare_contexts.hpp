// NVIDIA's driver builds one program at a time in an OpenCL context, so building side by side takes several.
#pragma once

#include "helpers/device/opencl.hpp"

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

namespace cleat::detail {

/// Lends contexts to build in: the caller's own, and spare ones, which last as long as it does. Thread-safe.
class SpareContexts {
public:
    /// A context takes about this long to create, so it does not pay while the driver finds its work in its own cache.
    static constexpr std::chrono::milliseconds patience{100};

    /// The device must outlive it.
    SpareContexts(const cl::Context& own, const cl::Device& device, std::size_t most);

    /// Waits for a context that no other thread is building in.
    cl::Program build_in_one(const std::function<cl::Program(const cl::Context&)>& build);

private:
    cl::Context borrow();
    void give_back(cl::Context context);

    const cl::Device& device_;
    std::mutex mutex_;
    std::condition_variable returned_;
    std::vector<cl::Context> idle_;
    std::size_t left_to_create_;
};

} // namespace cleat::detail
