// The tensor-core variants, on any device. Where they run on their twins, the contract suite leaves them out, and these
// few cases check their indexing. Each costs a CPU several seconds, so each has several purposes.
#include "contract/contract.hpp"
#include "support/errors.hpp"

#include <cleat/nn/gemm.hpp>

#include <algorithm>
#include <array>
#include <sstream>

namespace cleat::test {
namespace {

/// One tile for each instruction. The others differ from them only in their sizes.
constexpr std::array small_tiles{"wgmma-64x64", "mma-64x64"};

void check_takes(const std::string& line, std::string_view variant) {
    INFO(line << " under " << variant);
    CHECK(with_case(parse_case(line), variant, check_result));
}

/// Under the small tiles, and under all others that the device has the instructions for.
void check_all(std::initializer_list<const char*> lines) {
    for (const std::string_view variant : Gemm::declaration().variants)
        if (is_for_tensor_cores(variant) && (!runs_on_twins(variant) || std::ranges::count(small_tiles, variant) > 0))
            for (const char* line : lines)
                check_takes(line, variant);
}

double error_of(const std::string& line, std::string_view variant) {
    double error = NAN;
    with_case(parse_case(line), variant, [&](const Subject& subject) { error = rms_error(subject); });
    return error;
}

// K is nine steps and a bit, which goes twice round a ring of four stages.
TEST_CASE("every tensor-core tile covers a ragged product", "[tensor_cores]") {
    for (const std::string_view variant : Gemm::declaration().variants) {
        if (!is_for_tensor_cores(variant))
            continue;
        std::istringstream name{std::string{variant.substr(variant.find('-') + 1)}};
        std::int64_t m = 0, n = 0;
        char times = 0;
        REQUIRE(!(name >> m >> times >> n).fail());
        check_takes(fmt::format("gemm a=f16[{0},584] b=f16[584,{1}] c=f16[{0},{1}] alpha=0.5", m + 9, n + 24), variant);
    }
}

TEST_CASE("tensor cores take 16-bit factors either way round", "[tensor_cores]") {
    check_all({
        "gemm a=bf16[2,200,72] b=bf16[88,200] c=bf16[88] trans_a=1 trans_b=1 activation=relu",
        // Both factors are packed, and no vector of the results is whole.
        "gemm a=f16[67,131]:align[2] b=f16[131,69]:const c=f16[67,1] beta=-2",
        "gemm a=f16[9,2056] b=f16[2056,24] c=f16[9,24] alpha=0.5", // Deep enough to be split.
        "gemm a=f16[8,8]:is[60000] b=f16[8,8]:is[2,2,2,2,2,2,2,2,-2,-2,-2,-2,-2,-2,-2,-2] dst=f16[8,8]:is[0]",
    });
}

TEST_CASE("tensor cores take f32 under either math", "[tensor_cores]") {
    check_all({
        "gemm a=f32[70,164] b=f32[164,72] math=tf32",
        "gemm a=f32[70,85] b=f32[85,72]:const math=split",
        // Both keep the range of f32, and under tf32 an infinity stays in its row.
        "gemm a=f32[8,12]:in[-1e30,1e30] b=f32[12,8]:in[-1e-25,1e-25] math=split",
        "gemm a=f32[2,3]:is[1,2,3,inf,1,1] b=f32[3,8]:is[1] math=tf32",
        "gemm a=f32[8,1]:is[3.4028234e38] b=f32[1,8]:is[0.5] math=tf32",
    });
}

TEST_CASE("tensor cores take bytes in any mix", "[tensor_cores]") {
    check_all({
        "gemm_lowp a=s8[70,656] b=s8[72,656] trans_b=1",
        "gemm_lowp a=u8[70,661]:q[0.01,131] b=u8[661,72]:scales[1,0.01,0.03,0.02]:zeros[120] "
        "bias=s32[72]:in[-9000,9000] dst=s8[70,72]:q[1,-3]",
        "gemm_lowp a=s8[5,4100] b=u8[4100,8]:q[1,255]", // One zero point alone, and deep enough to be split.
    });
}

TEST_CASE("tensor cores convolve", "[tensor_cores]") {
    check_all({
        "conv2d src=f16[2,48,9,8]:last weights=f16[144,24,3,3]:const bias=f16[144] residual=f16[2,144,5,7]:last "
        "group=2 strides=2,1 dilations=1,2 pads=1,2,1,1 activation=relu",
        "conv2d src=f16[1,3,19,17] weights=f16[24,3,7,7] strides=2,2 pads=3,3,3,3", // Few channels are padded.
        "deconv2d src=f16[1,16,5,6]:last weights=f16[16,24,4,4] bias=f16[24] strides=2,2 pads=1,1,1,1",
        // Padding is the zero point, of the image and of its channels.
        "conv2d src=u8[2,21,6,7]:last:q[0.02,131] weights=s8[24,21,3,3]:scales[0,0.01,0.03,0.02]:zeros[-7] "
        "dst=u8[2,24,6,7]:last:q[0.5,120] pads=1,1,1,1",
    });
}

TEST_CASE("split is as accurate as f32 and tf32 is not", "[tensor_cores]") {
    const std::string line = "gemm a=f32[24,1024] b=f32[1024,24]";
    // Summed in order. A kernel that splits K errs less, so it is no fair yardstick.
    const double plain = error_of(line, "cpu");
    for (const char* variant : small_tiles) {
        INFO(variant);
        CHECK(error_of(line + " math=split", variant) < 2 * plain);
        CHECK(error_of(line + " math=tf32", variant) > 100 * plain);
    }
}

TEST_CASE("f32 stays off tensor cores unless math allows them", "[tensor_cores]") {
    for (const char* line :
         {"gemm a=f32[1024,1024] b=f32[1024,1024]", "conv2d src=f32[8,128,28,28]:last weights=f32[128,128,1,1]:const",
          "deconv2d src=f32[8,128,28,28]:last weights=f32[128,128,2,2]:const strides=2,2",
          "lstm src=f32[32,64,256] weights=f32[1,1024,256] recurrence=f32[1,1024,256]"}) {
        INFO(line);
        const Case test_case = parse_case(line);
        const Operator op = configured(line);
        CHECK(!variants_in(op).empty());
        CHECK(!methods_of(op).tensor_cores);
        // Unasked, nothing runs on twins.
        CHECK(methods_of(configured(line + std::string{" math=tf32"})).tensor_cores == !runs_on_twins("mma-64x64"));
        for (const std::string_view variant : test_case.declaration->variants)
            if (is_for_tensor_cores(variant))
                check_refused(ErrorCode::unsupported, {variant, "math"}, [&] {
                    static_cast<void>(configured(line, runtime().context.with_variant(std::string{variant})));
                });
    }
}

// Oclgrind takes seconds for each step. The twins of mma have barriers of their own, which would hide a race.
TEST_CASE("tensor cores stay inside buffers of exact size", "[tensor_cores][small]") {
    const std::pair<const char*, const char*> cases[]{
        {"wgmma-64x64", "gemm a=f32[5,100] b=f32[100,8] math=tf32"},
        {"wgmma-64x64", "conv2d src=u8[1,3,2,2]:last:q[1,131] weights=s8[5,3,2,2]:q[1,-7] pads=1,0,0,1"},
        {"mma-64x64", "gemm a=f16[5,24] b=f16[24,8] c=f16[5,8]"},
    };
    for (const auto& [variant, line] : cases)
        CHECK(with_case(parse_case(line), variant, [](const Subject& subject) {
            check_run(subject.op, Trial{subject.test_case}, {.separate = true});
        }));
}

} // namespace
} // namespace cleat::test
