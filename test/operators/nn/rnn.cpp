#include "reference/gated_unit.hpp"

#include <cleat/nn/rnn.hpp>

namespace cleat::test::rnn_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<RnnOptions>();
    return gated_unit(problem, {options.direction, false, options.clip, options.activations}, 1);
}

std::string random_case(Draw& draw) {
    return gated_unit_case(1, draw.pick({1, 2}), {draw.between(1, 6), draw.size(9), draw.size(20)}, draw.size(20),
                           draw.float_type());
}

const RegisteredSuite suite{{
    .name = "rnn",
    .reference = reference,
    .contract = {gated_unit_case(1, 2, {3, 2, 5}, 4) + "status=s64[2]"},
    .edges =
        {
            "src=f32[2,1,1]:is[1] weights=f32[1,1,1]:is[2] recurrence=f32[1,1,1]:is[3] activations=relu "
            "dst=f32[2,1,1,1]:is[2,8]",
            gated_unit_case(1, 1, {4, 2, 5}, 4) + "direction=reverse clip=0.5",
            gated_unit_case(1, 1, {0, 2, 5}, 4),
            gated_unit_case(1, 1, {3, 0, 5}, 4),
        },
    .features = {gated_unit_case(1, 2, {3, 2, 5}, 4) + "activations=softsign,relu"},
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[2,1,3] weights=f32[1,1,2] recurrence=f32[1,1,1] dst=f32[2,1,1,1]", "weights"},
            {"src=f32[2,1,3] weights=f32[1,1,3] recurrence=f32[1,4,1] dst=f32[2,1,1,1]", "recurrence"},
            {"src=f32[2,1,3] weights=f32[1,1,3] recurrence=f32[1,1,1] dst=f32[2,1,1,1] activations=relu,relu,relu",
             "activations"},
        },
}};

} // namespace
} // namespace cleat::test::rnn_test
