#include "support/suite.hpp"

#include <cleat/nn/pool3d.hpp>

namespace cleat::test::pool3d_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<Pool3dOptions>();
    const HostTensor& src = problem[Slot::src];
    const Dims sides{src.shape.begin() + 2, src.shape.end()},
        kernel = options.kernel_shape.empty() ? sides : options.kernel_shape, &pads = options.pads;
    Dims shape{src.shape[0], src.shape[1]};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::int64_t stride = options.strides[axis], slack = sides[axis] + pads[axis] + pads[3 + axis] -
                                                                   (kernel[axis] - 1) * options.dilations[axis] - 1;
        const std::int64_t last = (slack + (options.ceil_mode ? stride - 1 : 0)) / stride;
        shape.push_back(last * stride < sides[axis] + pads[axis] ? last + 1 : last);
    }
    const auto element = [&](const Dims& out) {
        Sum sum;
        Real greatest = -HUGE_VAL;
        double count = 0;
        for_each_index(kernel, [&](const Dims& tap) {
            Dims in = out;
            bool is_inside = true, is_padded = options.count_include_pad;
            for (std::size_t axis = 0; axis < 3; ++axis) {
                in[2 + axis] = out[2 + axis] * options.strides[axis] + tap[axis] * options.dilations[axis] - pads[axis];
                is_inside &= in[2 + axis] >= 0 && in[2 + axis] < sides[axis];
                is_padded &= in[2 + axis] < sides[axis] + pads[3 + axis];
            }
            count += is_inside || is_padded ? 1 : 0;
            if (is_inside) {
                greatest = max(greatest, src[in]);
                sum.add(options.kind == PoolKind::l2 ? src[in] * src[in] : src[in]);
            }
        });
        const Real mean = sum.total() / std::max(count, 1.0) / 1; // Each of the two passes divides.
        return options.kind == PoolKind::max   ? greatest
               : options.kind == PoolKind::avg ? mean
                                               : sqrt(sqrt(mean) * sqrt(mean));
    };
    return {{Slot::dst, tabulate(src.type, shape, element)}};
}

std::string random_case(Draw& draw) {
    const auto two = [&] { return draw.between(1, 2); };
    return fmt::format(
        "src={}[{}] kind={} kernel_shape=3,2,2 strides={} dilations={} pads={} ceil_mode={} count_include_pad={}",
        draw.float_type(), commas({two(), draw.size(9), draw.between(5, 8), draw.between(3, 6), 5}),
        draw.pick({"max", "avg", "l2"}), commas({two(), two(), two()}), commas({two(), two(), 1}),
        commas({two(), 0, 1, two() - 1, 1, 0}), two() - 1, two() - 1);
}

const RegisteredSuite suite{{
    .name = "pool3d",
    .reference = reference,
    .mixes_floats = true,
    .contract = {"src=f32[2,3,4,4,5] kind=avg kernel_shape=3,2,2 strides=2,2,2 pads=1,0,1,1,1,0 ceil_mode=1"},
    .edges =
        {
            "src=f32[1,1,2,2,2]:is[1,2,3,4,5,6,7,8] kind=avg dst=f32[1,1,1,1,1]:is[4.5]",
            "src=f32[1,1,3,1,1]:is[nan,2,1] kernel_shape=2,1,1 dst=f32[1,1,2,1,1]:is[nan,2]",
            "src=f32[0,2,3,3,3]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[1,2,3,3] dst=f32[1,2,1,1]", "src"},
            {"src=f32[1,1,3,3,3] dst=f32[1,1,4,3,3] kernel_shape=1,1,1 pads=1,0,0,0,0,0", "pads"},
            {"src=f32[1,1,3,3,3] dst=f32[1,1,3,3,3] kernel_shape=1,1", "kernel_shape"},
        },
}};

} // namespace
} // namespace cleat::test::pool3d_test
