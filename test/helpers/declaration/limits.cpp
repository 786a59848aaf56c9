// Each stated limit, from both sides. Those of slot names, concatenate and pictures are with their own tests.
#include "contract/contract.hpp"
#include "support/errors.hpp"

namespace cleat::test::limits_test {
namespace {

struct Limit {
    /// A case, with `{0}` for the number.
    const char* line;
    /// The last number that is taken, and the first that is not.
    std::int64_t inside, outside;
    /// What the refusal must mention.
    const char* word;

    [[nodiscard]] Case at(std::int64_t number) const { return parse_case(fmt::format(fmt::runtime(line), number)); }
};

void check_edge(const Limit& limit) {
    INFO(limit.line);
    CHECK(limit.at(limit.inside).completed().validate().message().empty());
    const Status past = limit.at(limit.outside).validate();
    INFO(past.message());
    CHECK(past.code() == ErrorCode::invalid_argument);
    CHECK(mentions(past.message(), limit.word));
}

TEST_CASE("the limits on a tensor are exact", "[limits][validation]") {
    for (const Limit& limit : std::initializer_list<Limit>{
             {"copy src=u8[{0}]", max_elements, max_elements + 1, "2147483647"},
             {"copy src=s64[{0}]", max_elements, max_elements + 1, "2147483647"},
             {"copy src=u8[0,{0}]", max_elements, max_elements + 1, "2147483647"},
             {"copy src=u8[65536,{0}]:strides[0,0]", 32767, 32768, "2147483647"},
             {"copy src=f32[2]:strides[{0}]", max_elements - 1, max_elements, "2147483647"},
             {"copy src=f32[2] dst=f32[2]:strides[{0}]", max_elements - 1, max_elements, "2147483647"},
             {"copy src=u8[2,2]:strides[{0},1]", max_elements - 2, max_elements - 1, "2147483647"},
             {"concatenate src0=u8[{0}] src1=u8[1]", max_elements - 1, max_elements, "2147483647"},
             {"pad src=u8[1] pads=1,{0}", max_elements - 2, max_elements - 1, "2147483647"},
         })
        check_edge(limit);
}

TEST_CASE("the limit on rank is exact", "[limits]") {
    static_assert(max_rank == 8);
    // No two axes can be merged.
    with_case(parse_case("permute src=f32[2,3,2,3,2,3,2,3] perm=7,5,3,1,6,4,2,0"), "", check_result);
    with_case(parse_case("binary a=f32[2,1,2,1,2,1,2,1] b=f32[3,1,3,1,3,1,3]"), "", check_result);
    with_case(parse_case("reduce src=f32[2,3,2,3,2,3,2,3] axes=0,2,4,6"), "", check_result);
    CHECK(mentions(parse_case("copy src=f32[1,1,1,1,1,1,1,1,1]").validate().message(), "the limit is 8"));

    CHECK(parse_case("gather src=f32[1,1,1,1,1] indices=s32[1,1,1,1]").completed().validate().ok());
    CHECK(mentions(parse_case("gather src=f32[1,1,1,1,1] indices=s32[1,1,1,1,1]").validate().message(), "8"));
}

TEST_CASE("the operators' own limits are exact", "[limits][validation]") {
    for (const Limit& limit : std::initializer_list<Limit>{
             {"deconv2d src=f32[1,1,1,1] weights=f32[1,1,1,1] strides=1,{0}", 4096, 4097, "4096"},
             {"pool2d src=f32[1,1,5,5] kernel_shape=3,3 dilations=2,2 pads=0,0,0,{0}", 4, 5, "pads"},
             {"gaussian_pyramid src=u8[4,4] levels={0}", 32, 33, "levels"},
             {"image_convolution src=u8[4,4] matrix={0}", 32767, 32768, "matrix"},
             {"image_convolution src=u8[4,4] matrix={0}", -32768, -32769, "matrix"},
             {"hog_descriptor src=u8[16,16] bins={0}", 48, 49, "bins"},
             {"hog_descriptor src=u8[16,16] cell=1 block={0}", 128, 129, "block"},
             {"hog_detector descriptor=f32[1,{0},9] model=f32[10] cell=1 block=1 block_stride=1 window=1 "
              "window_stride=1",
              65535, 65536, "65535"},
             {"hog_multi_detection src=u8[128,{0}] model0=f32[3781]", 65535, 65536, "65535"},
             {"hog_multi_detection src=u8[{0},64] model0=f32[3781]", 65535, 65536, "65535"},
             {"hog_multi_detection src=u8[128,64] model0=f32[3781] levels={0}", 256, 257, "levels"},
             {"optical_flow old=u8[9,9] new=u8[9,9] points=f32[1,2] levels={0}", 32, 33, "levels"},
             {"optical_flow old=u8[9,9] new=u8[9,9] points=f32[1,2] window={0}", 63, 64, "window"},
             {"optical_flow old=u8[9,9] new=u8[9,9] points=f32[1,2] iterations={0}", 1000, 1001, "iterations"},
         })
        check_edge(limit);
}

TEST_CASE("operators are right at their limits", "[limits]") {
    for (const char* line : {
             "deconv2d src=f32[1,1,2,2] weights=f32[1,1,2,2] strides=64,64",
             "gaussian_pyramid src=u8[7,19] levels=32",
             // The largest sum that does not wrap.
             "gemm_lowp a=u8[1,33025]:is[255] b=u8[33025,1]:is[255] dst=s32[1,1]:is[2147450625]",
         })
        with_case(parse_case(line), "", check_result);
}

} // namespace
} // namespace cleat::test::limits_test
