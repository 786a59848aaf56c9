#include "operators/nn/norm_suite.hpp"

namespace cleat::test::rms_norm_test {
namespace {

Expectations reference(const Problem& problem) {
    return norm_reference(problem, [](Line line) { return line; });
}

const RegisteredSuite suite{
    norm_suite("rms_norm", reference,
               {
                   "src=f32[2]:is[1,7] scale=f32[2]:is[12,6] bias=f32[2]:is[1,2] epsilon=11 dst=f32[2]:is[3,9]",
                   "src=f32[4]:is[3e38] scale=f32[4]:is[1] bias=f32[4]:is[0] dst=f32[4]:is[1]",
               })};

} // namespace
} // namespace cleat::test::rms_norm_test
