#include "support/image.hpp"

#include "common/elements.hpp"

#include <cstring>
#include <numeric>

namespace cleat::test {
namespace {

/// Visits each element's offset, in logical order.
template <class Visit>
void for_each_offset(const TensorInfo& info, Visit visit) {
    for_each_index(info.shape, [&](const Dims& index) {
        visit(std::inner_product(index.begin(), index.end(), info.strides.begin(), std::int64_t{0}));
    });
}

} // namespace

void scatter(const HostTensor& tensor, const TensorInfo& info, std::byte* image) {
    auto value = tensor.values.begin();
    for_each_offset(info, [&](std::size_t offset) { tools::store_element(info.type, image, offset, *value++); });
}

HostTensor gather(const TensorInfo& info, const std::byte* image) {
    HostTensor tensor{info.type, info.shape, {}};
    for_each_offset(
        info, [&](std::size_t offset) { tensor.values.push_back(tools::load_element(info.type, image, offset)); });
    return tensor;
}

void copy_elements(const TensorInfo& info, const std::byte* from, std::byte* to) {
    const std::size_t size = size_of(info.type);
    for_each_offset(info, [&](std::size_t offset) { std::memcpy(to + offset * size, from + offset * size, size); });
}

} // namespace cleat::test
