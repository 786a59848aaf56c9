#include "support/layouts.hpp"

#include <algorithm>
#include <numeric>

namespace cleat::test {
namespace {

Dims axes_of(const TensorInfo& info) {
    Dims axes(info.rank());
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

} // namespace

TensorInfo stored_as(TensorInfo info, const Dims& order, std::int64_t gap) {
    std::int64_t stride = 1;
    for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
        info.strides[*axis] = stride;
        stride = stride * std::max<std::int64_t>(info.shape[*axis], 1) + gap;
    }
    return info;
}

TensorInfo gapped(const TensorInfo& info, std::int64_t gap) {
    Dims order = axes_of(info);
    std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return info.strides[a] > info.strides[b]; });
    return stored_as(info, order, gap);
}

TensorInfo transposed(const TensorInfo& info) {
    Dims order = axes_of(info);
    std::swap(order.at(info.rank() - 2), order.back());
    return stored_as(info, order);
}

TensorInfo reversed(const TensorInfo& info) {
    const Dims order = axes_of(info);
    return stored_as(info, {order.rbegin(), order.rend()});
}

TensorInfo spread(TensorInfo info) {
    for (std::int64_t& stride : info.strides)
        stride *= 2;
    return info;
}

TensorInfo unaligned(const TensorInfo& info) { return info.with_alignment(size_of(info.type)); }

} // namespace cleat::test
