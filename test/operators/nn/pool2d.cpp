#include "reference/quantized/quantization.hpp"
#include "reference/window.hpp"

#include <cleat/nn/pool2d.hpp>

#include <limits>

namespace cleat::test::pool2d_test {
namespace {

/// All that any kind of pooling wants to know of one window.
struct Summary {
    Real largest = -std::numeric_limits<double>::infinity();
    std::int64_t winner = -1;
    Sum sum, squares;
    double count = 0;

    void add(Real x, std::int64_t position) {
        if (winner < 0 || x.value > largest.value || (std::isnan(x.value) && !std::isnan(largest.value))) {
            largest = x;
            winner = position;
        }
        sum.add(x);
        squares.add(x.value * x.value);
    }
};

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<Pool2dOptions>();
    const Array<Real> src = dequantized(problem, Slot::src);
    const Dims kernel = options.kernel_shape.empty() ? Dims{src.shape[2], src.shape[3]} : options.kernel_shape;
    const Window rows{options, 0, src.shape[2], kernel[0]}, columns{options, 1, src.shape[3], kernel[1]};

    const auto summarize = [&](const Dims& index) {
        Summary summary;
        for_each_index(kernel, [&](const Dims& tap) {
            const std::int64_t y = rows.at(index[2], tap[0]), x = columns.at(index[3], tap[1]);
            const bool inside = rows.inside(y) && columns.inside(x);
            if (inside) {
                const std::size_t position = position_of({index[0], index[1], y, x}, src.shape);
                summary.add(src.values[position], static_cast<std::int64_t>(position));
            }
            if (inside || (options.count_include_pad && rows.inside_padding(y) && columns.inside_padding(x)))
                ++summary.count;
        });
        return summary;
    };
    const auto value = [&](const Dims& index) -> Real {
        const Summary summary = summarize(index);
        if (options.kind == PoolKind::max)
            return summary.largest;
        if (summary.count == 0)
            return 0;
        return options.kind == PoolKind::avg ? summary.sum.total() / summary.count
                                             : sqrt(summary.squares.total() / summary.count);
    };
    const auto winner = [&](const Dims& index) { return static_cast<double>(summarize(index).winner); };
    const Dims shape{src.shape[0], src.shape[1], rows.outputs(options.ceil_mode), columns.outputs(options.ceil_mode)};
    return {{Slot::dst, quantized(problem, Slot::dst, tabulate(src.type, shape, value))},
            {Slot::indices, tabulate(DataType::s64, shape, winner)}};
}

std::string random_case(Draw& draw) {
    const bool is_quantized = draw.chance(0.3);
    std::string text = draw.pick({"kind=max", "kind=max indices=?", "kind=avg", is_quantized ? "kind=avg" : "kind=l2"});
    Dims src{draw.between(1, 3), draw.size(40)}, kernel, strides, dilations, pads(4);
    for (const std::size_t axis : {0, 1}) {
        kernel.push_back(draw.between(1, 5));
        strides.push_back(draw.between(1, 4));
        dilations.push_back(draw.between(0, 3) == 0 ? 2 : 1);
        const std::int64_t reach = (kernel.back() - 1) * dilations.back() + 1;
        pads[axis] = draw.between(0, reach - 1);
        pads[axis + 2] = draw.between(0, reach - 1);
        src.push_back(std::max<std::int64_t>(reach - pads[axis] - pads[axis + 2], 1) + draw.between(0, 16));
    }
    if (draw.between(0, 5) > 0) {
        text += fmt::format(" kernel_shape={} strides={} dilations={} pads={} ceil_mode={}", commas(kernel),
                            commas(strides), commas(dilations), commas(pads), draw.between(0, 1));
        text += fmt::format(" count_include_pad={}", draw.between(0, 1));
    }
    const char* const type = is_quantized ? draw.byte_type() : draw.float_type();
    text += fmt::format(" src={}[{}]{}", type, commas(src), draw.pick({"", ":last"}));
    return is_quantized ? text + draw.quantization(type) : text;
}

const RegisteredSuite suite{{
    .name = "pool2d",
    .reference = reference,
    .mixes_floats = true,
    .contract =
        {
            "src=f32[2,3,7,5] indices=? kernel_shape=3,2 strides=2,1 pads=1,0,1,1",
            "src=f32[1,8,5,5]:last kind=avg kernel_shape=3,3 strides=2,2 pads=1,1,1,1",
            "src=f32[2,8,7,7]:last kind=avg",
            "src=u8[1,5,4,3]:last:q[0.1,131] kind=avg kernel_shape=3,2 pads=1,1,1,0 count_include_pad=1 "
            "dst=u8[1,5,4,3]:last:q[0.07,100]",
        },
    .edges =
        {
            "src=f32[1,1,2,2]:is[1,4,3,2] kernel_shape=3,3 strides=2,2 ceil_mode=1 dst=f32[1,1,1,1]:is[4]",
            "src=f32[1,1,8,8]:is[1] kind=avg kernel_shape=3,3 strides=3,4 ceil_mode=1 dst=f32[1,1,3,2]:is[1]",
            // Declared padding counts, and the overhang of ceil_mode does not.
            "src=f32[1,1,1,4]:is[6] kind=avg kernel_shape=1,3 strides=1,2 pads=0,1,0,1 ceil_mode=1 count_include_pad=1 "
            "dst=f32[1,1,1,3]:is[4,6,3]",
            "src=f32[1,1,2,4]:is[1,2,5,nan,2,2,9,0] kernel_shape=2,2 strides=2,2 dst=f32[1,1,1,2]:is[2,nan] "
            "indices=s64[1,1,1,2]:is[1,3]",
            "src=f32[1,1,1,3]:is[nan,7,nan] kernel_shape=1,2 dst=f32[1,1,1,2]:is[nan]",
            "src=f32[1,2,2,2]:is[-inf] dst=f32[1,2,1,1]:is[-inf] indices=s64[1,2,1,1]:is[0,4]",
            "src=f32[1,2,3,3]:in[-9,-1] kernel_shape=3,3 pads=2,2,2,2",
            // A window that meets only padding.
            "src=f32[1,1,1,1] kernel_shape=1,2 dilations=1,2 pads=0,1,0,1 dst=f32[1,1,1,1]:is[-inf] "
            "indices=s64[1,1,1,1]:is[-1]",
            "src=f32[1,1,1,1] kind=avg kernel_shape=1,2 dilations=1,2 pads=0,1,0,1 dst=f32[1,1,1,1]:is[0]",
            "src=f32[0,3,4,4] kernel_shape=2,2 indices=?",
            "src=f32[2,0,4,4] kind=avg",
            "src=f32[1,1,1,1]",
            "src=f32[1,757,2,3]:last kernel_shape=2,2",
            "src=f32[1,3,2,757] kernel_shape=2,3 indices=?",
            "src=f32[2,64,29,29]:last kernel_shape=3,3 strides=2,2 pads=1,1,1,1",
            "src=f32[2,3,129,257] kind=avg",
            "src=f32[2,3,65,67] indices=?",
            "src=f32[2,5,9,8] kind=l2 kernel_shape=2,3 dilations=2,2 strides=2,3 pads=1,1,0,0 ceil_mode=1",
            // Squares beyond the range of f32.
            "src=f32[1,1,2,2]:is[3e30,-3e30,4e-30,4e-30] kind=l2 kernel_shape=1,2 dst=f32[1,1,2,1]:is[3e30,4e-30]",
            "src=f16[2,16,9,9]:last:in[1,1.01] kernel_shape=3,3 indices=?", // full of ties
            "src=f16[1,16,7,7]:last:is[60000] kind=avg dst=f16[1,16,1,1]:is[60000]",
            // Padding that counts is the real value 0, and padding that does not is not the zero point either.
            "src=u8[1,1,2,2]:is[137]:q[1,128] kind=avg kernel_shape=3,3 pads=1,1,1,1 count_include_pad=1 "
            "dst=u8[1,1,2,2]:q[1,128]:is[132]",
            "src=u8[1,1,2,2]:is[1,2,3,4]:q[1,128] kernel_shape=3,3 pads=1,1,1,1 dst=u8[1,1,2,2]:q[1,128]:is[4]",
            "src=u8[1,1,1,1]:q[1,128] kernel_shape=1,2 dilations=1,2 pads=0,1,0,1 dst=u8[1,1,1,1]:q[1,128]:is[0]",
            "src=u8[1,1,1,1]:q[1,128] kind=avg kernel_shape=1,2 dilations=1,2 pads=0,1,0,1 "
            "dst=u8[1,1,1,1]:q[1,77]:is[77]",
            "src=u8[1,1,1,3]:is[100,131,255]:q[2,128] kernel_shape=1,1 dst=u8[1,1,1,3]:q[0.5,10]:is[0,22,255]",
            "src=u8[1,2,301,301]:is[255]:q[0.3,0] kind=avg dst=u8[1,2,1,1]:q[0.3,0]:is[255]",
            "src=s8[2,32,9,9]:last:q[0.3,-7] kernel_shape=3,3 strides=2,2 pads=1,1,1,1 indices=?",
            "src=s8[2,32,7,7]:last:q[0.3,-7] kind=avg dst=s8[2,32,1,1]:q[0.07,20]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[3,4,4] dst=f32[3,1,1]", "src"},
            {"src=s32[1,3,4,4] dst=s32[1,3,1,1]", "src"},
            {"src=f32[1,3,0,4] dst=f32[1,3,1,1]", "src"},
            {"src=f32[1,3,4,4] dst=f32[1,3,2,2]", "dst"},
            {"src=f32[1,3,4,4] dst=u8[1,3,1,1]", "dst"},
            {"src=f32[1,3,4,4] dst=f32[1,3,1,1] indices=s32[1,3,1,1]", "indices"},
            {"src=f32[1,3,4,4] dst=f32[1,3,1,1] indices=s64[1,3,1,1] kind=avg", "indices"},
            {"src=f32[1,3,4,4] dst=f32[1,3,3,3] kernel_shape=2,2,2", "kernel_shape"},
            {"src=f32[1,3,4,4] dst=f32[1,3,5,3] kernel_shape=0,2", "kernel_shape"},
            {"src=f32[1,3,4,4] dst=f32[1,3,0,3] kernel_shape=5,2", "src"},
            {"src=f32[1,3,4,4] dst=f32[1,3,3,3] kernel_shape=2,2 strides=0,1", "strides"},
            {"src=f32[1,3,4,4] dst=f32[1,3,3,3] kernel_shape=2,2 strides=-4,1", "strides"},
            {"src=f32[1,3,4,4] dst=f32[1,3,3,3] kernel_shape=2,2 dilations=1,0", "dilations"},
            {"src=f32[1,3,4,4] dst=f32[1,3,5,3] kernel_shape=2,2 pads=2,0,0,0", "pads"},
            {"src=f32[1,3,4,4] dst=f32[1,3,2,3] kernel_shape=2,2 pads=-1,0,0,0", "pads"},
            {"src=u8[1,3,4,4]:q[1,0] dst=u8[1,3,1,1]:q[1,0] kind=l2", "l2"},
            {"src=u8[1,3,4,4]:q[1,0] dst=f32[1,3,1,1]", "dst"},
            {"src=s16[1,3,4,4]:q[1,0] dst=s16[1,3,1,1]:q[1,0]", "src"},
        },
}};

} // namespace
} // namespace cleat::test::pool2d_test
