#include "reference/axes.hpp"
#include "reference/quantized/quantization.hpp"
#include "reference/status.hpp"

#include <cleat/tensor/gather.hpp>

namespace cleat::test::gather_test {
namespace {

/// `dims` with `count` of them, from `first` on, replaced by `others`.
Dims spliced(Dims dims, std::int64_t first, std::int64_t count, const Dims& others) {
    dims.insert(dims.erase(dims.begin() + first, dims.begin() + first + count), others.begin(), others.end());
    return dims;
}

Expectations reference(const Problem& problem) {
    const HostTensor &src = problem[Slot::src], &indices = problem[Slot::indices];
    const std::int64_t axis = axis_of(src.shape, problem.options<GatherOptions>().axis);
    const std::int64_t index_rank = std::ssize(indices.shape);
    const auto size = static_cast<double>(src.shape[axis]);

    const auto element = [&](const Dims& index) -> double {
        const double chosen = indices[Dims{index.begin() + axis, index.begin() + axis + index_rank}];
        if (chosen < -size || chosen >= size)
            return Affine{problem.operands.at(Slot::src)}.zero_point;
        return src[spliced(index, axis, index_rank, {static_cast<std::int64_t>(chosen < 0 ? chosen + size : chosen)})];
    };
    return {{Slot::dst, tabulate(src.type, spliced(src.shape, axis, 1, indices.shape), element)},
            {Slot::status, first_fault(indices, [&](double index) { return index < -size || index >= size; })}};
}

std::string random_case(Draw& draw) {
    const char* const type = draw.any_type();
    const Dims shape = draw.shape(draw.pick({1, 2, 3, 5}), 1000), indices = draw.shape(draw.pick({0, 1, 2, 3}), 60);
    const std::int64_t axis = draw.permutation(shape.size()).front();
    return fmt::format("src={0}[{1}] indices={2}[{3}]:in[-{4},{4}] axis={5}", type, commas(shape),
                       draw.pick({"s32", "s64"}), commas(indices), shape[axis] + 2, axis);
}

const RegisteredSuite suite{{
    .name = "gather",
    .reference = reference,
    .contract = {"src=f32[5,16] indices=s64[2,7]:in[-8,8] status=s64[2]",
                 "src=u8[3,7]:q[0.5,9] indices=s32[37]:in[-10,10] axis=1"},
    .edges =
        {
            "src=f32[3,2]:is[1,2,3,4,5,6] indices=s64[2]:is[2,0] dst=f32[2,2]:is[5,6,1,2]",
            "src=f32[2,3]:is[1,2,3,4,5,6] indices=s64[]:is[-1] axis=-1 dst=f32[2]:is[3,6]",
            "src=f32[3]:is[1,2,3] indices=s32[6]:is[-4,-3,2,3,2147483647,-2147483648] dst=f32[6]:is[0,1,3,0,0,0]",
            // Their low 32 bits are in range.
            "src=f32[3]:is[1,2,3] indices=s64[6]:is[4294967296,4294967297,4294967295,-4294967295,9223372036854775807,"
            "-9223372036854775808] dst=f32[6]:is[0]",
            // Its offset, 2^32, would wrap to 0.
            "src=f32[2,16] indices=s32[1]:is[268435456] dst=f32[1,16]:is[0]",
            "src=f32[2]:is[nan,inf] indices=s64[3]:is[2,-3,1] dst=f32[3]:is[0,0,inf]",
            "src=u8[2]:q[1,128]:is[129] indices=s32[2]:is[0,2] dst=u8[2]:q[1,128]:is[129,128]",
            "src=f32[0,3] indices=s64[2]:is[0,-1] dst=f32[2,3]:is[0]",
            "src=f32[4,3] indices=s64[2,0]",
            "src=f32[3]:is[1,2,3] indices=s64[1]:is[2] dst=f32[1]:is[3]",
            // Lines whose indices differ, each longer than what a CPU's work-item takes.
            "src=f32[17,9] indices=s32[2,300]:in[-9,9] axis=1",
            "src=f32[3] indices=s64[1]:is[3] status=s64[2]:is[0,3]",
            "src=f32[3] indices=s64[2,2]:t:is[-3,-4,3,2] status=s64[2]:is[1,-4]",
            "src=f32[3] indices=s64[2]:is[-3,2] status=s64[2]:is[-1,0]",
            "src=f32[3] indices=s64[2]:is[0,4294967296] status=s64[2]:is[1,4294967296]",
            "src=f32[0] indices=s64[]:is[0] status=s64[2]:is[0,0]",
            "src=f32[4,0] indices=s64[2]:is[1,4] status=s64[2]:is[1,4]",
            "src=f32[4] indices=s64[0] status=s64[2]:is[-1,0]",
            // More than one work-group searches, and few of them find one.
            "src=f32[9999] indices=s64[70001]:in[0,9999.3] status=s64[2]",
            "src=f32[4,0] indices=s64[2]:is[1]",
            "src=f32[11] indices=s64[757]:in[-12,12]",
            "src=f16[100,64]:const indices=s64[3,19]:in[0,100]",
            "src=s64[3,5,7] indices=s32[4]:in[-5,5] axis=1",
            "src=f32[2,3,2,3,2] indices=s64[2,1,3,2]:in[-3,3] axis=2",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[] indices=s64[2] dst=f32[2]", "axis"},
            {"src=f32[4,3] indices=s64[2] dst=f32[2,3] axis=2", "axis"},
            {"src=f32[4,3] indices=s64[2] dst=f32[2,3] axis=-3", "axis"},
            {"src=f32[4,3] indices=f32[2] dst=f32[2,3]", "indices"},
            {"src=f32[4,3] indices=s64[2] dst=f32[2,3] status=s32[2]", "status"},
            {"src=f32[4,3] indices=u8[2] dst=f32[2,3]", "indices"},
            {"src=f32[1,1,1,1,1] indices=s64[1,1,1,1,1] dst=f32[1]", "8"},
            {"src=f32[4,3] indices=s64[2] dst=f32[4,2]", "dst"},
            {"src=f32[4,3] indices=s64[2] dst=s32[2,3]", "dst"},
            {"src=u8[4,3]:q[1,2] indices=s64[2] dst=u8[2,3]:q[1,3]", "dst"},
            {"src=f16[4,1024] indices=s64[2097153] dst=f16[2097153,1024]", "2147483647"},
        },
}};

} // namespace
} // namespace cleat::test::gather_test
