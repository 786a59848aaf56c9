// Between host tensors and their images: the bytes that a descriptor describes, gaps and all.
#pragma once

#include "reference/array.hpp"

#include <cstddef>

namespace cleat::test {

void scatter(const HostTensor& tensor, const TensorInfo& info, std::byte* image);
[[nodiscard]] HostTensor gather(const TensorInfo& info, const std::byte* image);
/// Copies the elements' bytes and not the gaps.
void copy_elements(const TensorInfo& info, const std::byte* from, std::byte* to);

} // namespace cleat::test
