#include "reference/axes.hpp"
#include "reference/status.hpp"
#include "support/suite.hpp"

#include <cleat/llm/cache_append.hpp>

namespace cleat::test::cache_append_test {
namespace {

Expectations reference(const Problem& problem) {
    const HostTensor &src = problem[Slot::src], &positions = problem[Slot::positions],
                     &cache = problem[CacheAppend::cache];
    const std::int64_t axis = axis_of(src.shape, problem.options<CacheAppendOptions>().axis), count = src.shape[axis];
    const auto is_bad = [&](double position) {
        return position < 0 || position > static_cast<double>(cache.shape[axis] - count);
    };
    const auto element = [&](Dims index) -> double {
        const double kept = cache[index], position = positions(index[0]);
        if (is_bad(position))
            return kept;
        index[axis] -= static_cast<std::int64_t>(position);
        return index[axis] >= 0 && index[axis] < count ? src[index] : kept;
    };
    return {{CacheAppend::cache, tabulate(cache.type, cache.shape, element)},
            {Slot::status, first_fault(positions, is_bad)}};
}

std::string random_case(Draw& draw) {
    const char* const type = draw.any_type();
    const std::size_t rank = draw.pick({2, 3, 4});
    const Dims shape = draw.shape(rank, 600);
    const std::int64_t axis = draw.between(1, static_cast<std::int64_t>(rank) - 1), spare = draw.between(0, 9);
    Dims capacity = shape;
    capacity[axis] += spare;
    return fmt::format("src={0}[{1}] cache={0}[{2}] positions=s32[{3}]:in[-1.5,{4}] axis={5}", type, commas(shape),
                       commas(capacity), shape[0], spare + 2, axis);
}

Refusal refusal(std::string_view change, const char* culprit) {
    return {fmt::format("src=f32[2,3,4] positions=s32[2] cache=f32[2,9,4] {}", change), culprit};
}

const RegisteredSuite suite{{
    .name = "cache_append",
    .reference = reference,
    .contract = {"src=f32[2,2,3,8] positions=s32[2]:is[4,0] cache=f32[2,2,7,8] status=s64[2]",
                 "src=u8[3,2]:q[0.5,9] positions=s64[3]:in[0,5] cache=u8[3,5]:q[0.5,9] axis=1"},
    .edges =
        {
            // A full cache, and the last place in one.
            "src=f32[2,1,8] positions=s32[2]:is[3,4] cache=f32[2,4,8] status=s64[2]:is[1,4]",
            // The first token would fit.
            "src=f32[1,2,8] positions=s32[1]:is[3] cache=f32[1,4,8] status=s64[2]:is[0,3]",
            "src=f32[3,1,8] positions=s64[3]:is[0,4294967296,-1] cache=f32[3,4,8] status=s64[2]:is[1,4294967296]",
            "src=f32[2,2,1,16] positions=s32[2]:is[1,2] cache=f16[2,2,4,16]:is[nan]",
            // Its vectors are aligned at only some positions.
            "src=f32[2,8] positions=s32[2]:is[1,4] cache=f32[2,16] axis=1",
            "src=f32[9,1] positions=s32[9]:in[0,3] cache=f32[9,3]:t axis=1",
            "src=f32[2,0,8] positions=s32[2]:is[4,5] cache=f32[2,4,8] status=s64[2]:is[1,5]",
        },
    .random_case = random_case,
    .refusals =
        {
            refusal("axis=0", "axis"),
            refusal("axis=3", "axis"),
            refusal("cache=f32[2,2,4]", "cache"),
            refusal("cache=f32[2,9,5]", "cache"),
            refusal("cache=f32[2,9]", "cache"),
            refusal("cache=s32[2,9,4]", "cache"),
            refusal("src=u8[2,3,4]:q[1,2] cache=u8[2,9,4]:q[1,3]", "cache"),
            refusal("positions=f32[2]", "positions"),
            refusal("positions=s32[2,3]", "positions"),
        },
}};

} // namespace
} // namespace cleat::test::cache_append_test
