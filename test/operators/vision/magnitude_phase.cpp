#include "reference/vision/gradient.hpp"
#include "support/suite.hpp"

namespace cleat::test::magnitude_phase_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<MagnitudePhaseOptions>();
    const Gradient gradient{problem[MagnitudePhase::gx], problem[MagnitudePhase::gy]};
    return {{MagnitudePhase::magnitude, expected_as(gradient.x.type, magnitude_of(gradient, options.norm))},
            {MagnitudePhase::phase, expected_as(DataType::u8, phase_of(gradient, options.signed_phase))}};
}

std::string random_case(Draw& draw) {
    const char* const type = draw.pick({"s16", "s32"});
    const Dims shape = draw.shape(draw.pick({1, 2, 2, 3}), 5000);
    const char* const wanted = draw.pick({"magnitude=? phase=?", "magnitude=? phase=? norm=l1 signed_phase=1"});
    return fmt::format("gx={0}[{1}]:in[-{2},{2}] gy={0}[{1}]:in[-{2},{2}] {3}", type, commas(shape),
                       std::int64_t{1} << draw.between(1, type == std::string_view{"s16"} ? 15 : 31), wanted);
}

/// No gradient, then the eight directions at multiples of 45 degrees.
std::string compass(std::string_view type, std::int64_t length, std::string_view rest) {
    return fmt::format("gx={0}[9]:is[0,{1},{1},0,-{1},-{1},-{1},0,{1}] gy={0}[9]:is[0,0,{1},{1},{1},0,-{1},-{1},-{1}] "
                       "magnitude=? {2}",
                       type, length, rest);
}
constexpr std::string_view degrees = "phase=u8[9]:is[0,0,45,90,135,180,45,90,135]";
constexpr std::string_view steps = "phase=u8[9]:is[0,0,32,64,96,128,160,192,224] norm=l1 signed_phase=1";

/// Every pair of the type's extremes and of the numbers round 0: the lists have coprime lengths.
std::string extremes(std::string_view type, std::int64_t most, std::string_view rest) {
    const std::string list = commas({-most - 1, -most, -1, 0, 1, most - 1, most});
    return fmt::format("gx={0}[7,8]:is[{1}] gy={0}[7,8]:is[{1},2] magnitude=? phase=? {2}", type, list, rest);
}

const RegisteredSuite suite{{
    .name = "magnitude_phase",
    .reference = reference,
    .contract =
        {
            "gx=s16[3,19] gy=s16[3,19] magnitude=? phase=?",
            "gx=s32[2,16] gy=s32[2,16] magnitude=? phase=? norm=l1 signed_phase=1",
        },
    .edges =
        {
            compass("s16", 1, degrees),
            compass("s16", 32767, degrees),
            compass("s16", 7, steps),
            compass("s32", 2147483647, degrees),
            compass("s32", 16777217, steps),
            extremes("s16", 32767, ""),
            extremes("s16", 32767, "norm=l1 signed_phase=1"),
            extremes("s32", 2147483647, ""),
            extremes("s32", 2147483647, "norm=l1 signed_phase=1"),
            // With n = k k, the length of (n, k) is just under n + 1/2, and that of (n - 1, k) just over n - 1/2.
            "gx=s16[2]:is[32761,32760] gy=s16[2]:is[181] magnitude=s16[2]:is[32761] phase=?",
            "gx=s32[2]:is[2147395600,2147395599] gy=s32[2]:is[46340] magnitude=s32[2]:is[2147395600] phase=?",
            "gx=s16[73,331] gy=s16[73,331] magnitude=? phase=?",
            "gx=s32[73,331] gy=s32[73,331] magnitude=? phase=?",
            "gx=s16[] gy=s16[] magnitude=? phase=?",
            "gx=s16[3,0] gy=s16[3,0] magnitude=? phase=?",
        },
    .features = {"gx=s16[757] gy=s16[757] magnitude=?", "gx=s16[757] gy=s16[757] phase=? signed_phase=1"},
    .random_case = random_case,
    .refusals =
        {
            {"gx=s16[4] gy=s16[4]", "magnitude"},
            {"gx=f32[4] gy=f32[4] phase=u8[4]", "gx"},
            {"gx=s16[4] gy=s32[4] phase=u8[4]", "gy"},
            {"gx=s16[4] gy=s16[1] phase=u8[4]", "gy"},
            {"gx=s16[4] gy=s16[4] magnitude=s32[4]", "magnitude"},
            {"gx=s16[4] gy=s16[4] phase=s16[4]", "phase"},
            {"gx=s16[4] gy=s16[4] phase=u8[5]", "phase"},
        },
}};

} // namespace
} // namespace cleat::test::magnitude_phase_test
