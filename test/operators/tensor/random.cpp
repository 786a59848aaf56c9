#include "contract/contract.hpp"
#include "reference/philox.hpp"

#include <cleat/tensor/random.hpp>

#include <numbers>

namespace cleat::test::random_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<RandomOptions>();
    const TensorInfo& dst = problem.operands.at(Slot::dst);
    const auto seed = [&](int index) {
        return static_cast<std::uint64_t>(std::llrint(problem[cleat::Random::seed](index)));
    };
    const auto element = [&](const Dims& index) {
        const auto place = static_cast<std::uint32_t>(position_of(index, dst.shape));
        const PhiloxWords words = philox(
            {place / 4, 0, static_cast<std::uint32_t>(seed(1)), static_cast<std::uint32_t>(seed(1) >> 32)}, seed(0));
        const auto uniform = [&](std::uint32_t word) { return (words[word] >> 8) * 0x1p-24; };
        const Real angle{2 * std::numbers::pi * uniform(place % 4 | 1), 1e-15};
        const Real normal = sqrt(-2 * log(1 - uniform(place & 2))) * (place % 2 == 0 ? cos(angle) : sin(angle));
        return options.offset +
               options.scale * (options.distribution == Distribution::normal ? normal : uniform(place % 4));
    };
    return {{Slot::dst, tabulate(dst.type, dst.shape, element)}};
}

std::string random_case(Draw& draw) {
    return fmt::format("seed=s64[2] dst={}[{}] distribution={} offset=-1 scale=3", draw.float_type(),
                       commas(draw.shape(draw.pick({1, 3}), 5000)), draw.pick({"uniform", "normal"}));
}

const RegisteredSuite suite{{
    .name = "random",
    .reference = reference,
    .contract = {"seed=s64[2] dst=f32[3,7] distribution=normal"},
    .edges = {"seed=s64[2] dst=f32[]", "seed=s64[2] dst=f32[0,3]", "seed=s64[2] dst=f32[5,7]:t scale=2"},
    .random_case = random_case,
    .refusals =
        {
            {"seed=s64[1] dst=f32[3]", "seed"},
            {"seed=s32[2] dst=f32[3]", "seed"},
            {"seed=s64[2] dst=s32[3]", "dst"},
            {"seed=s64[2] dst=f32[3] scale=inf", "scale"},
        },
}};

TEST_CASE("normal numbers fall under each bound as often as their distribution says", "[random]") {
    constexpr double count = 40000;
    with_case(parse_case("random seed=s64[2] shape=40000 distribution=normal"), "", [&](const Subject& subject) {
        const HostTensor numbers = Fixture{subject.op, Oracle{subject.test_case}.inputs()}.run(queue()).at(Slot::dst);
        for (const double bound : {-3.0, -1.0, 0.0, 0.5, 2.0}) {
            const double share = std::erfc(-bound / std::numbers::sqrt2) / 2;
            const auto under =
                static_cast<double>(std::ranges::count_if(numbers.values, [&](double x) { return x < bound; }));
            CHECK(std::abs(under - share * count) <= 5 * std::sqrt(count * share * (1 - share)));
        }
    });
}

} // namespace
} // namespace cleat::test::random_test
