#include "reference/axes.hpp"
#include "reference/quantized/quantization.hpp"

#include <cleat/tensor/pad.hpp>

#include <algorithm>
#include <optional>

namespace cleat::test::pad_test {
namespace {

/// Which of `size` elements stands at `position`, which may be outside them. None if it is the constant.
std::optional<std::int64_t> repeated(PadMode mode, std::int64_t position, std::int64_t size) {
    const std::int64_t last = size - 1;
    while (position < 0 || position > last) {
        if (mode == PadMode::constant)
            return std::nullopt;
        if (mode == PadMode::edge || size == 1)
            position = std::clamp<std::int64_t>(position, 0, last);
        else if (mode == PadMode::wrap)
            position += position < 0 ? size : -size;
        else
            position = position < 0 ? -position : 2 * last - position;
    }
    return position;
}

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<PadOptions>();
    const TensorInfo& info = problem.operands.at(Slot::src);
    const double constant = info.quantization.empty()
                                ? options.constant_value
                                : Affine{info}.quantize(static_cast<float>(options.constant_value));
    const Dims axes = axes_of(info.shape, options.axes);

    Expected dst = tabulate(info.type, info.shape, [&](const Dims& index) { return problem[Slot::src][index]; });
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const std::int64_t axis = axes[i], before = options.pads[i], after = options.pads[axes.size() + i];
        const std::int64_t first = std::max<std::int64_t>(-before, 0);
        const std::int64_t kept = dst.shape[axis] - first - std::max<std::int64_t>(-after, 0);
        Dims shape = dst.shape;
        shape[axis] += before + after;
        dst = tabulate(info.type, shape, [&](Dims index) -> Real {
            const auto source = repeated(options.mode, index[axis] - before - first, kept);
            if (!source)
                return constant;
            index[axis] = first + *source;
            return dst[index];
        });
    }
    return {{Slot::dst, std::move(dst)}};
}

std::string random_case(Draw& draw) {
    const char* const type = draw.any_type();
    const Dims shape = draw.shape(draw.pick({1, 2, 3, 4}), 1000), axes = draw.axes(shape.size());
    Dims pads;
    for (std::size_t i = 0; i < 2 * axes.size(); ++i) {
        const std::int64_t most_cropped = (shape[axes[i % axes.size()]] - 1) / 2;
        pads.push_back(std::max<std::int64_t>(draw.pick({-2, 0, 0, 1, 2, 4}), -most_cropped));
    }
    const char* const mode = draw.pick({"constant", "constant constant_value=77", "reflect", "edge", "wrap"});
    return fmt::format("src={}[{}] axes={} pads={} mode={}", type, commas(shape), commas(axes), commas(pads), mode);
}

const RegisteredSuite suite{{
    .name = "pad",
    .reference = reference,
    .contract = {"src=f32[3,37] pads=1,-2,2,5 constant_value=1.5", "src=u8[2,3,16] axes=1 pads=4,2 mode=reflect"},
    .edges =
        {
            "src=f32[3]:is[1,2,3] pads=2,1 constant_value=9 dst=f32[6]:is[9,9,1,2,3,9]",
            "src=f32[3]:is[1,2,3] pads=2,1 mode=edge dst=f32[6]:is[1,1,1,2,3,3]",
            // Pads longer than the tensor go on repeating it.
            "src=f32[3]:is[1,2,3] pads=5,5 mode=reflect dst=f32[13]:is[2,1,2,3,2,1,2,3,2,1,2,3,2]",
            "src=f32[3]:is[1,2,3] pads=4,4 mode=wrap dst=f32[11]:is[3,1,2,3,1,2,3,1,2,3,1]",
            "src=f32[1]:is[7] pads=3,3 mode=reflect dst=f32[7]:is[7]",
            // What is cropped is not repeated.
            "src=f32[4]:is[1,2,3,4] pads=-2,3 mode=wrap dst=f32[5]:is[3,4,3,4,3]",
            "src=f32[4]:is[1,2,3,4] pads=3,-2 mode=reflect dst=f32[5]:is[2,1,2,1,2]",
            "src=f32[2]:is[1,2] pads=-2,3 constant_value=9 dst=f32[3]:is[9]",
            // The constant is a real value.
            "src=u8[1]:q[0.5,128]:is[129] pads=1,1 dst=u8[3]:q[0.5,128]:is[128,129,128]",
            "src=s8[1]:q[0.5,-10]:is[1] pads=1,1 constant_value=1.25 dst=s8[3]:q[0.5,-10]:is[-8,1,-8]",
            "src=u8[1]:q[0.5,128]:is[1] pads=1,1 constant_value=1000 dst=u8[3]:q[0.5,128]:is[255,1,255]",
            "src=s64[3,5] pads=1,1,1,1 constant_value=-4294967297",
            "src=f16[2,8,5,5]:last axes=-1,2 pads=1,2,3,0 constant_value=-0.1",
            "src=bf16[2,8,5,5]:last axes=-1,2 pads=1,2,3,0 constant_value=-1e30",
            "src=f32[0,3] pads=2,0,1,1 constant_value=5 dst=f32[3,4]:is[5]",
            "src=f32[0,3] pads=0,1,0,1 mode=edge",
            "src=f32[2,19,290] axes=1,2 pads=2,5,1,3 mode=reflect",
            "src=f32[2,3] pads=-1,0,-1,0",
            "src=f32[]",
            "src=f32[757,1] pads=0,0,0,0",
            "src=f32[3,16] pads=0,3,0,5",
            "src=f32[2,1,2,3,2,1,2,3] pads=1,0,0,1,0,2,-1,1,0,1,1,0,1,0,1,1 mode=wrap",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=u8[2]:q[1,0] dst=u8[3] pads=1,0 constant_value=300", "constant_value"},
            {"src=f32[2,3] dst=f32[2,3] pads=0,0", "pads"},
            {"src=f32[2,3] dst=f32[2,3] pads=0,0,0,0 axes=1", "pads"},
            {"src=f32[3] dst=f32[0] pads=-2,-2", "pads"},
            {"src=f32[3] dst=f32[3] pads=-4,4", "pads"},
            {"src=f32[3] dst=f32[3] pads=9223372036854775807,9223372036854775807", "pads"},
            {"src=f32[3] dst=f32[3] pads=-9223372036854775808,-9223372036854775808", "pads"},
            {"src=f32[0] dst=f32[2] pads=1,1 mode=edge", "mode"},
            {"src=f32[2] dst=f32[1] pads=-2,1 mode=wrap", "mode"},
            {"src=f32[2,3] dst=f32[2,3] pads=0,0 axes=2", "axes"},
            {"src=f32[2,3] dst=f32[2,3] pads=0,0,0,0 axes=1,-1", "axes"},
            {"src=u8[3] dst=u8[5] pads=1,1 constant_value=256", "constant_value"},
            {"src=s32[3] dst=s32[5] pads=1,1 constant_value=0.5", "constant_value"},
            {"src=f32[3] dst=f32[3] pads=1,1", "dst"},
            {"src=f32[3] dst=f16[5] pads=1,1", "dst"},
            {"src=u8[3]:q[1,2] dst=u8[5]:q[2,2] pads=1,1", "dst"},
        },
}};

} // namespace
} // namespace cleat::test::pad_test
