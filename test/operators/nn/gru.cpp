#include "reference/gated_unit.hpp"

#include <cleat/nn/gru.hpp>

namespace cleat::test::gru_test {
namespace {

Expectations reference(const Problem& problem) { return gated_unit(problem, problem.options<GruOptions>(), 3); }

std::string random_case(Draw& draw) {
    return gated_unit_case(3, draw.pick({1, 2}), {draw.between(1, 6), draw.size(9), draw.size(20)}, draw.size(20),
                           draw.float_type()) +
           draw.pick({"", "linear_before_reset=1"});
}

const RegisteredSuite suite{{
    .name = "gru",
    .reference = reference,
    .contract = {gated_unit_case(3, 2, {3, 2, 5}, 4) + "status=s64[2]"},
    .edges =
        {
            "src=f32[1,1,1]:is[1] weights=f32[1,3,1]:is[0,0,1] recurrence=f32[1,3,1] dst=f32[1,1,1,1]:is[0.38079708]",
            gated_unit_case(3, 1, {4, 2, 5}, 4) + "direction=reverse clip=0.5 linear_before_reset=1",
            gated_unit_case(3, 1, {0, 2, 5}, 4),
            gated_unit_case(3, 1, {3, 0, 5}, 4),
        },
    .features = {gated_unit_case(3, 2, {3, 2, 5}, 4) + "activations=hard_sigmoid,softsign,sigmoid,relu"},
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[2,1,3] weights=f32[1,3,2] recurrence=f32[1,3,1] dst=f32[2,1,1,1]", "weights"},
            {"src=f32[2,1,3] weights=f32[1,3,3] recurrence=f32[1,4,1] dst=f32[2,1,1,1]", "recurrence"},
            {"src=f32[2,1,3] weights=f32[1,3,3] recurrence=f32[1,3,1] dst=f32[2,1,1,1] activations=relu,relu,relu",
             "activations"},
        },
}};

} // namespace
} // namespace cleat::test::gru_test
