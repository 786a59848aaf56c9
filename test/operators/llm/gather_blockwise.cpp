#include "reference/quantized/blockwise.hpp"
#include "reference/status.hpp"

#include <cleat/llm/gather_blockwise.hpp>

namespace cleat::test::gather_blockwise_test {
namespace {

Expectations reference(const Problem& problem) {
    const QuantizedMatrix table{problem.inputs, Slot::src, problem.options<BlockwiseOptions>()};
    const HostTensor& indices = problem[Slot::indices];
    const auto rows = static_cast<double>(table.codes.shape[0]);
    const auto is_bad = [&](double index) { return index < -rows || index >= rows; };
    const auto element = [&](const Dims& at) -> Real {
        const double index = indices[Dims{at.begin(), at.end() - 1}];
        return is_bad(index) ? 0 : table(static_cast<std::int64_t>(index < 0 ? index + rows : index), at.back());
    };
    Dims shape = indices.shape;
    shape.push_back(table.codes.shape[1] * table.format.block_size);
    return {{Slot::dst, tabulate(problem.operands.at(Slot::dst).type, shape, element)},
            {Slot::status, first_fault(indices, is_bad)}};
}

std::string random_case(Draw& draw) {
    const std::int64_t rows = draw.between(1, 20);
    return fmt::format("{0} indices={1}[{2}]:in[-{3},{3}]",
                       random_blocks(draw, "src", draw.float_type(), rows, draw.between(1, 500)),
                       draw.pick({"s32", "s64"}), commas(draw.shape(draw.pick({0, 1, 2}), 12)), rows + 2);
}

const RegisteredSuite suite{{
    .name = "gather_blockwise",
    .reference = reference,
    .contract = {"scales=f32[5,3] src=u8[5,3,16] zero_points=u8[5,2] indices=s64[2,3]:in[-7,7] status=s64[2]"},
    .edges =
        {
            "src=u8[2,1,8]:is[0,0,0,0,0,0,0,0,169,169,169,169,169,169,169,169] scales=f16[2,1]:is[1,0.5] block_size=16 "
            "indices=s32[]:is[-1] dst=f32[16]:is[0.5,1]",
            "src=u8[2,1,32] scales=f32[2,1] bits=8 indices=s64[3]:is[1,4294967296,2] status=s64[2]:is[1,4294967296]",
            "src=u8[0,1,16] scales=f32[0,1] indices=s32[1]:is[0] dst=f32[1,32]:is[0]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=u8[5,2,16] scales=f32[5,2] indices=f32[3] dst=f32[3,64]", "indices"},
            {"src=u8[5,2,16] scales=f32[5,2] indices=s32[1,1,1,1,1,1,1,1] dst=f32[64]", "indices"},
            {"src=u8[5,2,16] scales=f32[5,2] indices=s32[3] dst=f32[3,32]", "dst"},
            {"src=u8[5,2,16] scales=f32[5,2] indices=s32[3] dst=u8[3,64]", "dst"},
            {"src=u8[5,2,8] scales=f32[5,2] indices=s32[3] dst=f32[3,64]", "src"},
        },
}};

} // namespace
} // namespace cleat::test::gather_blockwise_test
