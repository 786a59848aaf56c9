#include "reference/quantized/blockwise.hpp"
#include "support/oracle.hpp"

#include <cleat/llm/quantize_blockwise.hpp>

#include <algorithm>

namespace cleat::test::quantize_blockwise_test {
namespace {

/// The scale is the wanted one as its type holds it, and for that scale no code or zero point is nearer.
bool is_right(const QuantizedMatrix& result, std::int64_t row, std::int64_t block, const std::vector<double>& values) {
    const double scale = result.scales(row, block), top = result.format.bits == 4 ? 15 : 255;
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
        return std::isnan(scale);
    const double least = std::min(std::ranges::min(values), 0.0), most = std::max(std::ranges::max(values), 0.0);
    const double wanted =
        result.zero_points != nullptr ? (most - least) / top : (most > -least ? most : least) / (-(top + 1) / 2);
    const bool is_subnormal = result.scales.type == DataType::f16 && std::abs(wanted) < 0x1p-14;
    if (!accepts(result.scales.type, {wanted, std::abs(wanted) * 0x1p-20 + (is_subnormal ? 0x1p-24 : 0)}, scale) ||
        (scale == 0) != (wanted == 0))
        return false;

    const auto is_nearest = [&](double code, double exact) {
        return std::abs(code - std::clamp(exact, 0.0, top)) <= 0.5 + 1e-4;
    };
    const double zero = result.zero_point(row, block), divisor = scale == 0 ? 1 : scale;
    for (std::int64_t i = 0; i < std::ssize(values); ++i)
        if (!is_nearest(result.code(row, block * result.format.block_size + i), values[i] / divisor + zero))
            return false;
    return result.zero_points == nullptr || is_nearest(zero, -least / divisor);
}

OutputChecker checker(const Problem& problem) {
    return [src = problem[Slot::src], format = problem.options<BlockwiseOptions>()](const HostTensors& outputs) {
        const QuantizedMatrix result{outputs, Slot::dst, format};
        for_each_index(result.scales.shape, [&](const Dims& at) {
            std::vector<double> values;
            for (std::int64_t k = at[1] * format.block_size; std::ssize(values) < format.block_size; ++k)
                values.push_back(k < src.shape[1] ? src(at[0], k) : 0);
            if (!is_right(result, at[0], at[1], values))
                throw std::runtime_error{
                    fmt::format("block {} of row {} is wrong, with scale {}", at[1], at[0], result.scales[at])};
        });
    };
}

std::string random_case(Draw& draw) {
    return fmt::format("src={}[{},{}] bits={} block_size={}{}", draw.float_type(), draw.between(1, 9), draw.size(600),
                       draw.pick({4, 8}), draw.pick({16, 32, 256}), draw.pick({"", " zero_points=?"}));
}

const RegisteredSuite suite{{
    .name = "quantize_blockwise",
    .checker = checker,
    .contract = {"src=f32[3,90] zero_points=?", "src=f32[2,32] bits=8 block_size=16"},
    .edges =
        {
            "src=f32[1,16]:is[-4,1] block_size=16 dst=u8[1,1,8]:is[160] scales=f32[1,1]:is[0.5]",
            "src=f32[2,32]:is[0] zero_points=?",
            "src=f32[3,16]:is[nan,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,inf] "
            "zero_points=?",
            "src=f32[2,32]:in[-3e38,3e38] zero_points=?",
            "src=f32[4,32]:in[-1e-7,1e-7] scales=f16[4,1]",
            "src=f32[0,32]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[32] dst=u8[1,1,16] scales=f32[1,1]", "src"},
            {"src=u8[1,32] dst=u8[1,1,16] scales=f32[1,1]", "src"},
            {"src=f32[1,32] dst=u8[1,1,16] scales=s32[1,1]", "scales"},
            {"src=f32[1,32] dst=u8[1,1,16] scales=f32[1,1] zero_points=f32[1,1]", "zero_points"},
            {"src=f32[1,32] dst=u8[1,1,16] scales=f32[1,1] bits=3", "bits"},
        },
}};

} // namespace
} // namespace cleat::test::quantize_blockwise_test
