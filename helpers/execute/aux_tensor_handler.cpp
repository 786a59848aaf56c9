#include "helpers/execute/aux_tensor_handler.hpp"

#include "helpers/text.hpp"

namespace cleat::detail {

AuxTensorHandler::AuxTensorHandler(const Region& region, const ITensorPack& pack, cl_context context, bool may_allocate)
    : tensor_{pack.find(region.slot)} {
    if (tensor_.buffer != nullptr)
        return;
    if (!may_allocate)
        fail(ErrorCode::invalid_pack, "workspace slot {} ({} bytes) is missing from the pack, and allocation is off",
             region.label, region.size);
    owned_ = allocate_buffer(context, region.size);
    tensor_ = {owned_(), 0};
}

} // namespace cleat::detail
