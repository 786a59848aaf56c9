#include "reference/quantized/quantization.hpp"

#include <cleat/nn/softmax.hpp>

namespace cleat::test::softmax_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<SoftmaxOptions>();
    const Array<Real> src = dequantized(problem, Slot::src);
    const auto rank = static_cast<std::int64_t>(src.shape.size());
    const std::int64_t axis = (options.axis + rank) % rank;
    const std::int64_t length = src.shape[axis], step = TensorInfo{src.shape, src.type}.strides[axis];

    Expected dst{src.type, src.shape, std::vector<Real>(src.values.size())};
    Dims starts = src.shape;
    starts[axis] = std::min<std::int64_t>(length, 1);
    for_each_index(starts, [&](const Dims& start) {
        const Real* const x = &src.values[position_of(start, src.shape)];
        Real* const y = &dst.values[position_of(start, src.shape)];
        Real largest = x[0];
        for (std::int64_t i = 0; i < length; ++i)
            largest = max(largest, x[i * step]);
        Sum sum;
        for (std::int64_t i = 0; i < length; ++i) {
            const Real d = options.beta * (x[i * step] - largest), power = exp(d);
            sum.add(power);
            y[i * step] = options.log ? d : power;
        }
        const Real total = sum.total(), log_total = log(total);
        for (std::int64_t i = 0; i < length; ++i)
            y[i * step] = options.log ? y[i * step] - log_total : y[i * step] / total;
    });
    return {{Slot::dst, quantized(problem, Slot::dst, std::move(dst))}};
}

std::string random_case(Draw& draw) {
    const std::int64_t length = draw.size(draw.pick({8, 64, 1100, 5000, 70000}));
    Dims shape = draw.shape(draw.pick({0, 1, 1, 2, 3}), 1 + 30000 / length);
    const std::size_t axis = draw.chance(0.6) ? shape.size() : draw.permutation(shape.size() + 1).front();
    shape.insert(shape.begin() + static_cast<std::int64_t>(axis), length);
    const bool is_quantized = draw.chance(0.25);
    const char* const type = is_quantized ? draw.byte_type() : draw.float_type();
    const std::string values =
        is_quantized ? draw.quantization(type) : draw.pick({":in[-1,1]", ":in[-20,20]", ":in[990,1010]"});
    const char* const options = draw.pick({"", "log=1", "beta=0.3", "beta=2 log=1"});
    return fmt::format("src={}[{}]{} axis={} {}", type, commas(shape), values, axis, options);
}

const RegisteredSuite suite{{
    .name = "softmax",
    .reference = reference,
    .mixes_floats = true,
    .contract = {"src=f32[3,37]:in[-5,5]", "src=f32[2,5,8] axis=1 beta=0.5", "src=f32[2,1032] log=1",
                 "src=u8[3,21]:q[0.03,131]"},
    .edges =
        {
            "src=f32[3]:is[1,2,2] beta=3e38 dst=f32[3]:is[0,0.5,0.5]",
            "src=f32[2,4]:is[1e30] dst=f32[2,4]:is[0.25]",
            "src=f32[3]:is[-3e38,3e38,0] dst=f32[3]:is[0,1,0]",
            // Masked entries, as attention has them.
            "src=f32[2,5]:is[-inf,7,-inf,-inf,7] dst=f32[2,5]:is[0,0.5,0,0,0.5]",
            "src=f32[4,2]:is[-inf,1,-inf,2,3,-inf,4,5] axis=0 log=1",
            "src=f32[3,20000]:is[-inf,-inf,-inf,-inf,-inf,-inf,-inf,-inf,-inf,-inf,-inf,-inf,-inf,-inf,-inf,1]",
            "src=f32[2,3]:is[1,nan,2,0,0,0]",
            "src=f32[0,5]",
            "src=f32[5,0]",
            "src=f32[7,1] dst=f32[7,1]:is[1]",
            "src=f32[757,2]",
            "src=f32[257,31]:in[-1010,-990]",
            "src=f32[5,757]:in[-30,30]",
            "src=f32[33,1024]",
            "src=f32[3,1025]:in[-100,100] log=1",
            "src=f32[2,8193]",
            "src=f32[2,50257]:in[-10,10]",
            "src=f32[2000003]:in[-10,10]",
            "src=f32[300007,3]:in[-10,10] axis=0",
            "src=f32[2,21,13,17] axis=1",
            "src=f32[2,21,13,17]:last axis=-3",
            "src=f32[2,1,2,3,2,1,2,3] axis=3",
            "src=f16[9,1000]:in[-8,8]",
            "src=f16[3,1024]:is[0] dst=f16[3,1024]:is[0.0009765625]",
            "src=f16[131072]:is[0] log=1", // The sum is past the largest f16.
            "src=u8[2,4]:is[200]:q[0.1,3] dst=u8[2,4]:q[0.00390625,0]:is[64]",
            // A probability of 1 saturates, and so does the logarithm of one near 0.
            "src=u8[3]:is[0,255,9]:q[10,128] dst=u8[3]:q[0.00390625,0]:is[0,255,0]",
            "src=s8[3]:is[-128,127,126]:q[10,0] log=1 dst=s8[3]:q[0.0625,127]:is[-128,127,-33]",
            "src=s8[33,64]:q[0.05,-7] beta=0.7",
            "src=u8[2,20001]:q[0.02,0] dst=u8[2,20001]:q[0.000001,5]",
            "src=u8[2,5,13] axis=1",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[] dst=f32[]", "axis"},
            {"src=s32[2,3] dst=s32[2,3]", "src"},
            {"src=f32[2,3] dst=f32[3,2]", "dst"},
            {"src=f32[2,3] dst=u8[2,3]", "dst"},
            {"src=f32[2,3] dst=f32[2,3] axis=2", "axis"},
            {"src=f32[2,3] dst=f32[2,3] axis=-3", "axis"},
            {"src=f32[2,3] dst=f32[2,3] beta=0", "beta"},
            {"src=f32[2,3] dst=f32[2,3] beta=-1", "beta"},
            {"src=f16[2097153,1024] dst=f16[2097153,1024]", "2147483647"},
            {"src=s16[2,3]:q[1,0] dst=s16[2,3]:q[1,0]", "src"},
            {"src=u8[2,3]:q[1,0] dst=f32[2,3]", "dst"},
            {"src=f32[2,3] dst=u8[2,3]:q[1,0]", "dst"},
        },
}};

} // namespace
} // namespace cleat::test::softmax_test
