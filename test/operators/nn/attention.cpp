#include "reference/status.hpp"
#include "support/suite.hpp"

#include <cleat/nn/attention.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace cleat::test::attention_test {
namespace {

/// The scores of one query, with -inf for the keys that it does not see.
std::vector<Real> scores_of(const Problem& problem, std::int64_t b, std::int64_t h, std::int64_t query) {
    const auto& options = problem.options<AttentionOptions>();
    const HostTensor &q = problem[Attention::q], &k = problem[Attention::k];
    const HostTensor *mask = problem.find(Attention::mask), *lengths = problem.find(Attention::lengths);
    const std::int64_t keys = k.shape[2], size = q.shape[3];
    const auto length = lengths ? std::clamp<std::int64_t>(std::llround((*lengths)(b)), 0, keys) : keys;
    const std::int64_t position = length - q.shape[2] + query;
    const Real scale = options.scale ? Real{*options.scale} : rounded(1 / std::sqrt(size));

    std::vector<Real> scores(keys, -HUGE_VAL);
    for (std::int64_t key = 0; key < length; ++key) {
        const double entry = mask ? (*mask)[{b, h, query, key}] : 0;
        if ((options.is_causal && key > position) ||
            (options.window > 0 && std::abs(key - position) >= options.window) ||
            (mask && mask->type == DataType::u8 && entry == 0))
            continue;
        Sum product{problem.products(Attention::q, Math::f32)};
        for (std::int64_t i = 0; i < size; ++i)
            product.add_product(q(b, h, query, i) * k(b, h / (q.shape[1] / k.shape[1]), key, i));
        Real score = scale * product.total();
        if (options.softcap > 0)
            score = options.softcap * tanh(score * rounded(1.0 / options.softcap));
        scores[key] = mask && mask->type != DataType::u8 ? score + entry : score;
    }
    return scores;
}

/// Tensor cores take a weight in the type of v, where the least ones are subnormal.
Real as_factor(Real weight, const Problem& problem) {
    if (!problem.methods.tensor_cores)
        return weight;
    const bool is_f16 = problem[Attention::v].type == DataType::f16;
    return {weight.value, weight.error + (is_f16 ? 0x1p-11 * weight.value + 0x1p-25 : 0x1p-8 * weight.value)};
}

Expectations reference(const Problem& problem) {
    const HostTensor &q = problem[Attention::q], &v = problem[Attention::v];
    const std::int64_t columns = v.shape[3], keys = v.shape[2];
    Expected dst{q.type, {q.shape[0], q.shape[1], q.shape[2], columns}, {}};
    for_each_index({q.shape[0], q.shape[1], q.shape[2]}, [&](const Dims& at) {
        const std::vector<Real> scores = scores_of(problem, at[0], at[1], at[2]);
        double largest = -HUGE_VAL; // Any reference gives the same quotient, so its own error does not count.
        for (const Real& score : scores)
            largest = std::max(largest, score.value);

        Sum total;
        std::vector<Sum> sums(columns, Sum{problem.products(Attention::v, Math::f32)});
        bool sees_any = false;
        for (std::int64_t key = 0; key < keys; ++key) {
            if (scores[key].value == -HUGE_VAL)
                continue;
            sees_any = true;
            const Real weight = exp(scores[key] - largest);
            total.add(weight);
            for (std::int64_t i = 0; i < columns; ++i)
                sums[i].add_product(as_factor(weight, problem) * v(at[0], at[1] / (q.shape[1] / v.shape[1]), key, i));
        }
        const double without_keys = problem.options<AttentionOptions>().safe_softmax ? 0 : NAN;
        for (const Sum& sum : sums)
            dst.values.push_back(sees_any ? sum.total() / total.total() : without_keys);
    });
    const HostTensor* const lengths = problem.find(Attention::lengths);
    const auto is_bad = [&](double length) { return length < 0 || length > static_cast<double>(keys); };
    return {{Slot::dst, dst}, {Slot::status, first_fault(lengths ? *lengths : HostTensor{}, is_bad)}};
}

std::string random_case(Draw& draw) {
    const char* const type = draw.float_type();
    const std::int64_t batch = draw.between(1, 2), shared = draw.between(1, 2), heads = shared * draw.between(1, 3);
    const std::int64_t queries = draw.between(1, 150), keys = draw.between(1, 200);
    const std::int64_t size = draw.pick({8, 24, 37, 64, 80}), value_size = draw.pick<std::int64_t>({size, size, 16});
    std::string text =
        fmt::format("q={0}[{1},{2},{4},{6}]:in[-2,2] k={0}[{1},{3},{5},{6}]:in[-2,2] v={0}[{1},{3},{5},{7}]", type,
                    batch, heads, shared, queries, keys, size, value_size);
    if (draw.chance(0.5))
        text += fmt::format(" mask={}[{}]{}", draw.chance(0.5) ? "u8" : type,
                            commas(draw.narrowed({batch, heads, queries, keys})), ":in[0,3]");
    if (draw.between(0, 2) == 0)
        text += fmt::format(" lengths=s32[{}]:in[0,{}]", batch, keys);
    return text + fmt::format(" is_causal={} window={}", draw.between(0, 1), draw.between(0, 1) * draw.between(1, 90));
}

std::string sized(std::int64_t queries, std::int64_t keys, std::int64_t size, std::string_view rest = "") {
    return fmt::format("q=f32[1,2,{0},{2}]:in[-2,2] k=f32[1,1,{1},{2}]:in[-2,2] v=f32[1,1,{1},{2}] {3}", queries, keys,
                       size, rest);
}

Refusal refusal(std::string_view change, const char* culprit) {
    return {fmt::format("q=f32[1,4,3,8] k=f32[1,2,5,8] v=f32[1,2,5,8] dst=f32[1,4,3,8] {}", change), culprit};
}

const RegisteredSuite suite{{
    .name = "attention",
    .reference = reference,
    .mixes_floats = true,
    .summed_again = Attention::v,
    .contract =
        {
            "q=f32[2,2,5,8] k=f32[2,1,7,8] v=f32[2,1,7,8] lengths=s32[2]:is[7,6] is_causal=1 status=s64[2]",
            "q=f32[1,2,3,5] k=f32[1,2,9,5] v=f32[1,2,9,3] mask=f32[3,9] scale=0.7",
        },
    .edges =
        {
            // With a past, one query sees all of it, and itself.
            "q=f32[1,1,1,8]:is[0] k=f32[1,1,4,8] v=f32[1,1,4,2]:is[1,1,2,2,3,3,6,6] is_causal=1 dst=f32[1,1,1,2]:is[3]",
            // A dirty cache, and a NaN in the future.
            "q=f32[1,1,1,8] k=f32[1,1,2,8]:is[1,1,1,1,1,1,1,1,nan,nan,nan,nan,nan,nan,nan,nan] "
            "v=f32[1,1,2,1]:is[5,nan] "
            "lengths=s32[1]:is[1] dst=f32[1,1,1,1]:is[5]",
            "q=f32[1,1,2,8] k=f32[1,1,2,8] v=f32[1,1,2,1]:is[5,nan] is_causal=1 dst=f32[1,1,2,1]:is[5,nan]",
            // Queries that see no key.
            sized(3, 1, 8, "is_causal=1"),
            sized(3, 1, 8, "is_causal=1 safe_softmax=0"),
            "q=f32[3,1,2,8] k=f32[3,1,4,8] v=f32[3,1,4,8] lengths=s32[3]:is[0,9,-1] status=s64[2]:is[1,9]",
            "q=f32[1,1,2,8] k=f32[1,1,0,8] v=f32[1,1,0,8] dst=f32[1,1,2,8]:is[0]",
            sized(0, 4, 8),
            // The lowest float hides a key, but not all keys.
            "q=f32[1,1,2,8]:is[0] k=f32[1,1,2,8] v=f32[1,1,2,1]:is[2,4] mask=f32[2,2]:is[0,-65280,-65280,-65280] "
            "dst=f32[1,1,2,1]:is[2,3]",
            "q=f32[1,1,4,8]:in[100,200] k=f32[1,1,70,8]:in[100,200] v=f32[1,1,70,8]:is[3] dst=f32[1,1,4,8]:is[3]",
            sized(130, 197, 32),
            sized(197, 197, 32, "is_causal=1"),
            sized(70, 300, 32, "is_causal=1 window=100"),
            sized(150, 150, 32, "window=20"),
            sized(1, 1000, 32),
            // With a past, one query sees all of it, and itself, in each head of a group.
            "q=f32[1,2,1,8]:is[0] k=f32[1,1,8,8] v=f32[1,1,8,1]:is[1,2,3,4,5,9,nan,nan] lengths=s32[1]:is[6] "
            "is_causal=1 dst=f32[1,2,1,1]:is[4]",
            // The keys are split, and some shares are empty.
            "q=f32[2,3,1,32] k=f32[2,1,1100,32] v=f32[2,1,1100,20] lengths=s32[2]:is[1027,70] "
            "mask=f32[3,1,1100]:is[0,-inf,1,2]",
            "q=f32[2,1,3,32] k=f32[2,1,2000,32] v=f32[2,1,2000,32] lengths=s32[2]:is[1999,2] is_causal=1 window=1100 "
            "safe_softmax=0",
            sized(67, 131, 32, "mask=f32[1,1,1,131]:is[0,-inf,1]"),
            // Few queries, with a mask, and values of an odd number of vectors.
            "q=f32[1,2,5,32] k=f32[1,2,150,32] v=f32[1,2,150,24] mask=f32[5,150] is_causal=1",
            "q=f32[1,2,5,32] k=f32[1,2,150,32] v=f32[1,2,150,48] mask=f32[5,150] is_causal=1",
            "q=f32[1,1,2,16] k=f32[1,1,2,16] "
            "v=f32[1,1,2,16]:is[5,5,5,5,5,5,5,5,5,5,5,5,5,5,5,5,nan,nan,nan,nan,nan,nan,"
            "nan,nan,nan,nan,nan,nan,nan,nan,nan,nan] is_causal=1",
            // Heads that lie side by side, as a projection leaves them.
            "q=f32[2,3,40,32]:strides[11520,32,288,1] k=f32[2,3,40,32]:strides[11520,32,288,1] v=f32[2,3,40,32]:t",
            sized(20, 70, 128),
            sized(9, 70, 256, "is_causal=1"),
        },
    .features = {sized(40, 70, 16, "softcap=2 mask=u8[40,70]:in[0,2]"),
                 sized(2, 3, 8, "mask=f32[2,3]:is[0,-3.4e38,0,-3.4e38,-3.4e38,-3.4e38]")},
    .random_case = random_case,
    .refusals =
        {
            refusal("q=f32[4,3,8]", "q"),
            refusal("k=f32[1,3,5,8]", "k"),
            refusal("k=f32[1,2,5,7]", "k"),
            refusal("v=f32[1,2,4,8]", "v"),
            refusal("v=s32[1,2,5,8]", "v"),
            refusal("q=f32[1,4,3,257] k=f32[1,2,5,257]", "256"),
            refusal("mask=f32[3,4]", "mask"),
            refusal("mask=s32[3,5]", "mask"),
            refusal("lengths=s32[2]", "lengths"),
            refusal("status=s64[2]", "lengths"),
            refusal("dst=f32[1,4,5,8]", "dst"),
            refusal("scale=0", "scale"),
            refusal("window=-1", "window"),
            refusal("softcap=-1", "softcap"),
        },
}};

} // namespace
} // namespace cleat::test::attention_test
