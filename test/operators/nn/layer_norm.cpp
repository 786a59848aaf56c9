#include "operators/nn/norm_suite.hpp"

namespace cleat::test::layer_norm_test {
namespace {

Expectations reference(const Problem& problem) { return norm_reference(problem, less_mean); }

const RegisteredSuite suite{
    norm_suite("layer_norm", reference,
               {
                   "src=f32[2]:is[1,7] scale=f32[2]:is[5,10] bias=f32[2]:is[1,2] epsilon=16 dst=f32[2]:is[-2,8]",
                   "src=f32[2]:is[16383,16385] scale=f32[2]:is[1] bias=f32[2]:is[0] epsilon=3 dst=f32[2]:is[-0.5,0.5]",
                   // The sum is beyond the range of the type.
                   "src=f32[4]:is[3e38,1e38] scale=f32[4]:is[1] bias=f32[4]:is[0] dst=f32[4]:is[1,-1]",
               })};

} // namespace
} // namespace cleat::test::layer_norm_test
