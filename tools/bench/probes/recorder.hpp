// Records the OpenCL calls that some code makes, to make them again with nothing in between.
#pragma once

#include "common/opencl.hpp"

#include <cstddef>
#include <functional>
#include <vector>

namespace cleat::bench {

/// Every `clSetKernelArg` and `clEnqueueNDRangeKernel`, in order. The handles in it are borrowed.
class Recording {
public:
    struct Argument {
        cl_kernel kernel;
        cl_uint index;
        std::size_t size;
        std::vector<std::byte> value; ///< Empty for a null pointer.
    };
    struct Launch {
        std::vector<Argument> arguments{}; ///< Those set since the launch before.
        cl_kernel kernel = nullptr;
        cl_uint rank = 0;
        /// Each is empty for a null pointer.
        std::vector<std::size_t> offset{}, global{}, local{};
    };

    /// Runs `work`, and records the calls it makes on this thread.
    explicit Recording(const std::function<void()>& work);

    [[nodiscard]] std::size_t launches() const { return launches_.size(); }
    void replay(cl_command_queue queue) const;

private:
    std::vector<Launch> launches_;
};

} // namespace cleat::bench
