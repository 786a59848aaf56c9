#include "contract/contract.hpp"
#include "reference/philox.hpp"

#include <cleat/llm/sample.hpp>

#include <algorithm>
#include <numeric>

namespace cleat::test::sample_test {
namespace {

/// By sorting. `slack` is added to top_p.
double least_taking_part(std::vector<double> logits, const SampleOptions& options, double slack) {
    std::ranges::sort(logits, std::greater{});
    if (options.top_k > 0 && options.top_k < std::ssize(logits))
        std::erase_if(logits, [last = logits[options.top_k - 1]](double logit) { return logit < last; });
    std::vector<double> masses;
    for (const double logit : logits)
        masses.push_back(logit == logits[0] ? 1 : std::exp((logit - logits[0]) / options.temperature));
    std::partial_sum(masses.begin(), masses.end(), masses.begin());
    const auto enough = std::ranges::lower_bound(masses, (options.top_p + slack) * masses.back());
    return options.top_p == 1 || enough == masses.end() ? logits.back() : logits[enough - masses.begin()];
}

/// Rounding may decide between close scores, and whether a logit at the edge of top_p takes part.
bool may_draw(const Problem& problem, std::int64_t row, std::int64_t token) {
    const auto& options = problem.options<SampleOptions>();
    const HostTensor& all = problem[Sample::logits];
    const std::vector<double> logits{&all(row, 0), &all(row, 0) + all.shape[1]};
    if (const auto nan = std::ranges::find_if(logits, [](double x) { return std::isnan(x); }); nan != logits.end())
        return token == nan - logits.begin();
    if (options.temperature == 0)
        return token == std::ranges::max_element(logits) - logits.begin();

    const auto score = [&](std::int64_t word) {
        const auto step = static_cast<std::uint64_t>(static_cast<std::int64_t>(problem[Sample::step](row)));
        const PhiloxWords bits = philox({static_cast<std::uint32_t>(word), 0, static_cast<std::uint32_t>(step),
                                         static_cast<std::uint32_t>(step >> 32)},
                                        static_cast<std::int64_t>(problem[Sample::seed](row)));
        return Real{logits[word]} - options.temperature * Real{std::log(-std::log1p(-(bits[0] + 0.5) * 0x1p-32)), 1e-5};
    };
    constexpr double slack = 1e-5;
    if (token < 0 || token >= all.shape[1] || logits[token] < least_taking_part(logits, options, slack))
        return false;
    const double surely = least_taking_part(logits, options, -slack);
    const Real own = score(token);
    for (std::int64_t word = 0; word < all.shape[1]; ++word)
        if (const Real other = score(word);
            logits[word] >= surely && other.value > own.value && !(other.value - own.value <= other.error + own.error))
            return false;
    return true;
}

OutputChecker checker(const Problem& problem) {
    return [problem](const HostTensors& outputs) {
        const HostTensor& tokens = outputs.at(Slot::dst);
        for (std::int64_t row = 0; row < tokens.shape[0]; ++row)
            if (!may_draw(problem, row, static_cast<std::int64_t>(tokens(row))))
                throw std::runtime_error{fmt::format("row {} cannot draw {}", row, tokens(row))};
    };
}

std::string drawn(std::int64_t rows, std::int64_t words, std::string_view rest) {
    return fmt::format("seed=s64[{0}] step=s32[{0}] logits=f32[{0},{1}]{2}", rows, words, rest);
}

std::string random_case(Draw& draw) {
    const std::int64_t words = draw.size(3000) + 20;
    return drawn(draw.between(1, 9), words,
                 fmt::format(":in[-6,6] temperature={} top_k={} top_p={}", draw.pick({0.0, 0.3, 1.0, 4.0}),
                             draw.pick({0, 1}) * draw.between(1, 20), draw.pick({1.0, 0.9, 0.3})));
}

const RegisteredSuite suite{{
    .name = "sample",
    .checker = checker,
    .contract = {drawn(3, 37, ":in[-4,4] temperature=0.8 top_k=9 top_p=0.9"), "logits=f32[2,19] temperature=0"},
    .edges =
        {
            "logits=f32[2,3]:is[1,5,5,-inf,-inf,-inf] temperature=0 dst=s64[2]:is[1,0]",
            drawn(2, 3, ":is[1,nan,5,0,0,inf] top_k=2 top_p=0.5 dst=s64[2]:is[1,2]"),
            drawn(40, 4, ":is[-inf,-inf,-1e30,-inf] dst=s64[40]:is[2]"),
            drawn(40, 4, ":is[0.1,0.3,0.2,0] top_k=3 top_p=0 dst=s64[40]:is[1]"),
            drawn(40, 4, ":is[-0.1,0,-0,-1] top_k=1 top_p=0.99"), // Ties, between zeros.
            drawn(2, 50257, ":in[-9,9] top_k=5000 top_p=0.95"),
            drawn(0, 5, ""),
        },
    .random_case = random_case,
    .refusals =
        {
            {"logits=f32[5] dst=s64[1] temperature=0", "logits"},
            {"logits=s32[1,5] dst=s64[1] temperature=0", "logits"},
            {"logits=f32[1,0] dst=s64[1] temperature=0", "logits"},
            {"logits=f32[1,5] dst=s32[1] temperature=0", "dst"},
            {"logits=f32[1,5] dst=s64[1]", "seed"},
            {drawn(2, 5, " dst=s64[2] step=s32[1]"), "step"},
            {drawn(2, 5, " dst=s64[2] temperature=-1"), "temperature"},
            {drawn(2, 5, " dst=s64[2] top_k=-1"), "top_k"},
            {drawn(2, 5, " dst=s64[2] top_p=1.5"), "top_p"},
        },
}};

TEST_CASE("the reference of sample has the generator that its authors published", "[sample]") {
    CHECK(philox({}, 0) == PhiloxWords{0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8});
}

TEST_CASE("sample draws each token as often as its probability says", "[sample]") {
    constexpr std::int64_t draws = 20000;
    // At this temperature the odds are 1 : 2 : 3 : 4, and the top 0.8 leave the first out.
    const Case test_case =
        parse_case("sample " + drawn(draws, 4, ":is[0,1.386294,2.197225,2.772589] temperature=2 top_k=3 top_p=0.8"));
    with_case(test_case, "", [&](const Subject& subject) {
        const HostTensor tokens = Fixture{subject.op, Oracle{subject.test_case}.inputs()}.run(queue()).at(Slot::dst);
        for (const double token : {0, 1, 2, 3}) {
            const double share = token == 0 ? 0 : (token + 1) / 9, expected = share * draws;
            CHECK(std::abs(static_cast<double>(std::ranges::count(tokens.values, token)) - expected) <=
                  5 * std::sqrt(expected * (1 - share)));
        }
    });
}

} // namespace
} // namespace cleat::test::sample_test
