// The search behind `cleat tune`, on an operator whose variants are wrong or slow to order.
#include "support/catch.hpp"
#include "support/device.hpp"

#include "command/tune/agreement.hpp"
#include "command/tune/search.hpp"
#include "common/elements.hpp"
#include "common/timing.hpp"

#include <cleat/nn/softmax.hpp>
#include <cleat/sequence.hpp>

#include <cmath>
#include <map>

namespace cleat::test {
namespace {

struct Behaviour {
    float beta = 1;
    /// Enough of them outweigh any noise.
    int repeats = 1;
};

constexpr Behaviour right{};
constexpr Behaviour wrong{.beta = 1.01F};
constexpr Behaviour slow{.repeats = 300};

/// A softmax with these variants. The one with the empty name is the built-in rule.
class Puppet final : public Declaration {
public:
    explicit Puppet(std::map<std::string, Behaviour> behaviours) : behaviours_{std::move(behaviours)} {
        name = "puppet";
        inputs = Softmax::declaration().inputs;
        outputs = Softmax::declaration().outputs;
        for (const auto& [variant, behaviour] : behaviours_)
            if (!variant.empty())
                variants.emplace_back(variant);
    }

    [[nodiscard]] std::any parse(const OptionTexts& /*texts*/) const override { return {}; }

private:
    [[nodiscard]] Operands infer_outputs(const Operands& operands, const std::any& /*options*/) const override {
        return Softmax::infer(operands);
    }

    [[nodiscard]] Operator build(const Context& context, const Operands& operands,
                                 const std::any& /*options*/) const override {
        const auto [beta, repeats] = behaviours_.at(context.variant());
        const Operator softmax = Softmax::configure(runtime().context, operands, {.beta = beta});
        Sequence sequence{context, "puppet"};
        sequence.input("x", operands.at(Slot::src), Slot::src);
        // Named for the variant, so that no two have the same launches.
        for (int i = 0; i < repeats; ++i)
            sequence.append(softmax, {{Slot::src, "x"}, {Slot::dst, context.variant() + std::to_string(i)}});
        sequence.output(context.variant() + "0", Slot::dst);
        return sequence.build({.fuse = false}); // Or it would drop the repeats.
    }

    std::map<std::string, Behaviour> behaviours_;
};

using Names = std::vector<std::string>;

/// A search among variants for this kind of device. The first letter of a name is its family.
struct Searched {
    explicit Searched(std::map<std::string, Behaviour> behaviours) {
        const Puppet puppet{std::move(behaviours)};
        const Target own = tools::kind_of(runtime().device) == "CPU" ? Target::cpu : Target::gpu;
        std::vector<Variant> variants;
        for (const std::string_view name : puppet.variants)
            variants.push_back({name, name.substr(0, 1), own});
        const TensorInfo rows{{3, 37}, DataType::f32};
        const tools::SearchOutcome outcome =
            tools::search_variants(runtime(), {{&puppet, {{Slot::src, rows}, {Slot::dst, rows}}, {}}, ""}, variants,
                                   [](std::string_view /*variant*/, std::string_view /*news*/) {});
        winner = outcome.winner ? outcome.winner->context().variant() : "";
        dropped = {outcome.wrong.begin(), outcome.wrong.end()};
    }

    std::string winner;
    Names dropped;
};

TEST_CASE("the fastest right variant wins, and a wrong one is dropped", "[tuning]") {
    const Searched search{{{"", slow}, {"a", wrong}, {"b", slow}, {"c", right}}};
    CHECK(search.winner == "c");
    CHECK(search.dropped == Names{"a"});
}

TEST_CASE("tiles of one kernel cannot vouch for each other", "[tuning]") {
    const Searched search{{{"", right}, {"a1", wrong}, {"a2", wrong}, {"b", slow}, {"c", slow}}};
    CHECK(search.winner.empty());
    CHECK(search.dropped == Names{"a1", "a2"});
}

TEST_CASE("a wrong default loses to a slower variant", "[tuning]") {
    const Searched search{{{"", wrong}, {"a", slow}, {"b", slow}}};
    CHECK(!search.winner.empty());
    CHECK(search.dropped == Names{"default"});
}

TEST_CASE("a variant that nothing confirms is never chosen", "[tuning]") {
    CHECK(Searched{{{"", slow}, {"a", right}}}.winner.empty());
    CHECK(Searched{{{"", slow}, {"a", right}, {"b", {.beta = 2}}}}.dropped == Names{"a", "b"});
}

TEST_CASE("a gain within the noise is none", "[tuning]") {
    const std::vector<double> steady{100, 101, 99, 100, 100};
    CHECK(tools::clearly_faster({90, 91, 500, 89, 90}, steady));
    CHECK_FALSE(tools::clearly_faster({98, 98, 98, 98, 98}, steady));
    CHECK_FALSE(tools::clearly_faster({60, 120, 80, 105, 70}, steady));
    CHECK_FALSE(tools::clearly_faster(steady, {95, 300, 100, 200, 250}));
}

TEST_CASE("results agree within what their types allow", "[tuning]") {
    const auto agree = [](const TensorInfo& dst, float actual, float expected, bool permits_tf32 = false) {
        const auto results = [&](float last) {
            return tools::Results{{Slot::dst, tools::from_floats(std::vector{100.0F, last}, dst.type)}};
        };
        return !tools::find_difference({{nullptr, {{Slot::dst, dst}}, {}}, "", permits_tf32}, results(actual),
                                       results(expected));
    };
    const auto two = [](DataType type) { return TensorInfo{{2}, type}; };
    CHECK(agree(two(DataType::f32), 0.001F, 0));
    CHECK_FALSE(agree(two(DataType::f32), 100.1F, 100));
    CHECK(agree(two(DataType::f32), 100.1F, 100, true));
    CHECK(agree(two(DataType::f16), 100.25F, 100));
    CHECK_FALSE(agree(two(DataType::f16), 101, 100));
    CHECK(agree(two(DataType::bf16), 101, 100));
    CHECK_FALSE(agree(two(DataType::f32), NAN, 100));
    CHECK_FALSE(agree(two(DataType::f32), 100, INFINITY));
    CHECK_FALSE(agree(two(DataType::s32).quantized(0.5F), 100'001, 100'000));
    CHECK(agree(two(DataType::u8).quantized(0.5F), 101, 100));
    CHECK_FALSE(agree(two(DataType::u8).quantized(0.5F), 102, 100));
}

} // namespace
} // namespace cleat::test
