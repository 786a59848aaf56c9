#include "reference/axes.hpp"
#include "support/suite.hpp"

#include <cleat/index/top_k.hpp>

#include <algorithm>

namespace cleat::test::top_k_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<TopKOptions>();
    const HostTensor& src = problem[Slot::src];
    const std::int64_t axis = axis_of(src.shape, options.axis);
    Dims shape = src.shape, lines = src.shape;
    shape[axis] = options.k;
    lines[axis] = 1;
    Expected dst = tabulate(src.type, shape, [](const Dims&) { return 0; }), indices{DataType::s64, shape, dst.values};
    for_each_index(lines, [&](Dims index) {
        std::vector<std::pair<double, double>> line;
        for (; index[axis] < src.shape[axis]; ++index[axis])
            line.emplace_back(src[index], index[axis]);
        const auto is_less = [](double a, double b) { return a < b || (std::isnan(b) && !std::isnan(a)); };
        std::ranges::stable_sort(line, [&](auto a, auto b) {
            return options.largest ? is_less(b.first, a.first) : is_less(a.first, b.first);
        });
        for (index[axis] = 0; index[axis] < options.k; ++index[axis])
            std::tie(dst.values[position_of(index, shape)], indices.values[position_of(index, shape)]) =
                line[index[axis]];
    });
    return {{Slot::dst, dst}, {Slot::indices, indices}};
}

std::string random_case(Draw& draw) {
    const Dims shape = draw.shape(draw.pick({1, 2, 3}), 20000);
    const std::int64_t axis = draw.permutation(shape.size()).front();
    return fmt::format("src={}[{}] indices=? axis={} k={} largest={}", draw.any_type(), commas(shape), axis,
                       draw.between(1, shape[axis]), draw.between(0, 1));
}

const RegisteredSuite suite{{
    .name = "top_k",
    .reference = reference,
    .contract = {"src=f32[2,70] k=5 indices=?"},
    .edges =
        {
            "src=f32[6]:is[1,nan,-0,0,inf,1] k=6 dst=f32[6]:is[nan,inf,1,1,0,0] indices=s64[6]:is[1,4,0,5,2,3]",
            "src=f32[4]:is[2,-1,2,-inf] k=3 largest=0 indices=s64[3]:is[3,1,0]",
            "src=f32[50257] k=40 indices=?",
            "src=s64[3001,2]:in[-9,9] k=3001 axis=0 indices=?",
            "src=s32[2,33000]:in[-99,99] k=20000 indices=?",
            "src=f32[5] k=0",
            "src=f32[0,5] k=2",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[3] dst=f32[4] k=4", "k"},
            {"src=f32[3] dst=f32[1] k=-1", "k"},
            {"src=f32[] dst=f32[]", "axis"},
            {"src=f32[3] dst=f32[1] indices=s32[1]", "indices"},
        },
}};

} // namespace
} // namespace cleat::test::top_k_test
