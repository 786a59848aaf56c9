#include "reference/status.hpp"
#include "support/suite.hpp"

#include <cleat/llm/rotary_embedding.hpp>

namespace cleat::test::rotary_embedding_test {
namespace {

Expectations reference(const Problem& problem) {
    const HostTensor &src = problem[Slot::src], &cos = problem[RotaryEmbedding::cos],
                     &sin = problem[RotaryEmbedding::sin];
    const HostTensor* const positions = problem.find(Slot::positions);
    const bool interleaved = problem.options<RotaryEmbeddingOptions>().interleaved;
    const bool counts_on = positions != nullptr && positions->shape.size() == 1;
    const std::int64_t pairs = cos.shape.back();
    const auto is_bad = [&](double position) {
        return position < 0 ||
               position + static_cast<double>(counts_on ? src.shape[2] - 1 : 0) >= static_cast<double>(cos.shape[0]);
    };
    const auto element = [&](const Dims& at) -> Real {
        const std::int64_t b = at[0], h = at[1], s = at[2], i = at[3];
        if (i >= 2 * pairs)
            return src[at];
        const std::int64_t pair = interleaved ? i / 2 : i % pairs;
        const bool is_first = interleaved ? i % 2 == 0 : i < pairs;
        Dims angle{b, s, pair};
        if (positions != nullptr) {
            const double position = counts_on ? (*positions)(b) : (*positions)(b, s);
            if (is_bad(position))
                return 0;
            angle = {static_cast<std::int64_t>(position) + (counts_on ? s : 0), pair};
        }
        const Real x = src(b, h, s, interleaved ? 2 * pair : pair),
                   y = src(b, h, s, interleaved ? 2 * pair + 1 : pair + pairs);
        return is_first ? x * cos[angle] - y * sin[angle] : x * sin[angle] + y * cos[angle];
    };
    return {{Slot::dst, tabulate(src.type, src.shape, element)},
            {Slot::status, first_fault(positions != nullptr ? *positions : HostTensor{}, is_bad)}};
}

std::string random_case(Draw& draw) {
    const char* const type = draw.float_type();
    const std::int64_t batch = draw.between(1, 3), tokens = draw.between(1, 9), pairs = draw.between(1, 20);
    const std::string angles = fmt::format("{}[20,{}]", type, pairs);
    return fmt::format(
        "src={}[{},{},{},{}] cos={} sin={} positions=s32[{}]:in[0,21] rotary_embedding_dim={} interleaved={}", type,
        batch, draw.between(1, 4), tokens, 2 * pairs + draw.between(0, 3), angles, angles,
        commas(draw.between(0, 1) == 0 ? Dims{batch} : Dims{batch, tokens}), 2 * pairs, draw.between(0, 1));
}

Refusal refusal(std::string_view change, const char* culprit) {
    return {fmt::format("src=f32[2,3,4,8] cos=f32[9,4] sin=f32[9,4] positions=s32[2] dst=f32[2,3,4,8] {}", change),
            culprit};
}

const RegisteredSuite suite{{
    .name = "rotary_embedding",
    .reference = reference,
    .mixes_floats = true,
    .contract = {"src=f32[2,2,3,8] cos=f32[9,4] sin=f32[9,4] positions=s32[2]:is[6,0] status=s64[2]",
                 "src=f32[2,2,3,7] cos=f32[2,3,2] sin=f32[2,3,2] rotary_embedding_dim=4 interleaved=1"},
    .edges =
        {
            "src=f32[1,1,1,4]:is[1,2,3,4] cos=f32[1,1,2]:is[0,1] sin=f32[1,1,2]:is[1,0] dst=f32[1,1,1,4]:is[-3,2,1,4]",
            "src=f32[1,1,1,4]:is[1,2,3,4] cos=f32[1,1,2]:is[0,1] sin=f32[1,1,2]:is[1,0] interleaved=1 "
            "dst=f32[1,1,1,4]:is[-2,1,3,4]",
            "src=f32[2,1,3,4] cos=f32[5,2] sin=f32[5,2] positions=s32[2]:is[2,3] status=s64[2]:is[1,3]",
            "src=f32[1,1,3,4] cos=f32[5,2] sin=f32[5,2] positions=s64[1,3]:is[4,4294967296,-1] "
            "status=s64[2]:is[1,4294967296]",
            "src=f32[1,1,2,4] cos=f32[0,2] sin=f32[0,2] positions=s32[1]:is[0] dst=f32[1,1,2,4]:is[0]",
            "src=f32[1,2,0,4] cos=f32[5,2] sin=f32[5,2] positions=s32[1]:is[0]",
            // Heads that lie side by side, as a projection leaves them.
            "src=f32[1,9,70,64]:strides[0,64,960,1] cos=f32[99,32] sin=f32[99,32] positions=s32[1]:is[29]",
        },
    .random_case = random_case,
    .refusals =
        {
            refusal("src=f32[2,4,24]", "src"),
            refusal("rotary_embedding_dim=10", "rotary_embedding_dim"),
            refusal("rotary_embedding_dim=3", "even"),
            refusal("cos=f32[9,8]", "cos"),
            refusal("sin=f32[8,4]", "sin"),
            refusal("positions=s32[2,3]", "positions"),
            refusal("positions=u8[2]", "positions"),
            {"src=f32[1,1,1,2] cos=f32[1,1,1] sin=f32[1,1,1] dst=f32[1,1,1,2] status=s64[2]", "positions"},
        },
}};

} // namespace
} // namespace cleat::test::rotary_embedding_test
