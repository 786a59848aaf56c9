#pragma once

#include <cleat/tensor_pack.hpp>

#include "helpers/device/opencl.hpp"
#include "helpers/memory/plan.hpp"

namespace cleat::detail {

/// The memory of one workspace slot during one call: the caller's if the pack has any, however unfit, and otherwise a
/// new buffer. OpenCL keeps that alive after the handler is gone, until the work enqueued on it has finished.
class AuxTensorHandler {
public:
    AuxTensorHandler(const Region& region, const ITensorPack& pack, cl_context context, bool may_allocate);

    [[nodiscard]] Tensor tensor() const { return tensor_; }

private:
    cl::Buffer owned_;
    Tensor tensor_;
};

} // namespace cleat::detail
