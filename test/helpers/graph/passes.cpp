// What the compiler makes of each pattern. `check_fusion` compares the results, and these count the launches.
#include "support/catch.hpp"
#include "support/fixture.hpp"
#include "support/network.hpp"
#include "support/oracle.hpp"

#include <cleat/llm/cache_append.hpp>
#include <cleat/nn/attention.hpp>

#include <algorithm>
#include <set>

namespace cleat::test::passes_test {
namespace {

struct Compiled : Network {
    std::size_t launches_for(const Name& result) {
        sequence.output(result);
        op = check_fusion(*this);
        UNSCOPED_INFO(op->describe());
        return op->stats().run_launches;
    }
    [[nodiscard]] bool runs(std::string_view kernel) const {
        return std::ranges::any_of(op.value().launches(), [&](const LaunchInfo& launch) {
            return !launch.in_prepare && launch.kernel.starts_with(kernel);
        });
    }
    Name linear(const Name& x, std::string_view type, std::int64_t columns) {
        const Name weights = input(fmt::format("{}[{},{}]:const", type, shape(x).back(), columns));
        return step("binary",
                    {step("gemm alpha=0.25", {x, weights}), input(fmt::format("{}[{}]:const", type, columns))});
    }

    std::optional<Operator> op;
};

TEST_CASE_METHOD(Compiled, "element-wise steps, casts and broadcasts take one launch", "[passes][small]") {
    const Name x = input("f16[3,5,7]"), row = input("f32[7]");
    const Name wide = step("copy dst=f32[3,5,7]", {x}), gate = step("unary kind=sigmoid", {row});
    const Name gated = step("binary kind=mul", {wide, gate}), is_less = step("compare kind=less", {wide, row});
    CHECK(launches_for(step("copy dst=f16[3,5,7]", {step("where", {is_less, gated, wide})})) == 1);
    CHECK(op->workspace().empty());
    CHECK(op->describe().find("compare + ") != std::string::npos);
}

TEST_CASE_METHOD(Compiled, "dead, repeated and constant steps take no launch", "[passes]") {
    const Name x = input("f32[4,8]"), w = step("softmax", {input("f32[4,8]:const")});
    step("softmax axis=0", {x});
    const Name twice = step("binary", {step("softmax", {x}), step("softmax", {x})});
    CHECK(launches_for(step("binary kind=mul", {twice, w})) == 1);
    CHECK(op->stats().prepare_launches == 1);
}

TEST_CASE_METHOD(Compiled, "a repeated chain of steps is done once, unless an activation's slope differs", "[passes]") {
    const std::string slope = GENERATE("0.5", "0.25");
    const Name x = input("f32[4,8]"), w = input("f32[8,8]");
    const auto branch = [&](const std::string& its_slope) {
        return step("gemm", {step("gemm activation=leaky_relu," + its_slope, {x, w}), w});
    };
    const Name first = branch("0.5"), second = branch(slope);
    launches_for(step("binary kind=mul", {first, second}));
    std::set<std::string> products;
    for (const Choice& choice : op->choices())
        if (choice.step.find("gemm") != std::string::npos)
            products.insert(choice.step);
    CHECK(products.size() == (slope == "0.5" ? 2 : 4));
}

TEST_CASE_METHOD(Compiled, "a chain becomes the epilogue of a product", "[passes][small]") {
    const std::string type = GENERATE("f32", "f16");
    const Name x = input(type + "[2,9,16]"), y = linear(x, type, 16);
    const Name swish = step("binary kind=mul", {y, step("unary kind=sigmoid", {y})});
    CHECK(launches_for(step("binary", {swish, x})) == 1);
}

TEST_CASE_METHOD(Compiled, "convolutions take their epilogues, and pass images on channels-last", "[passes][small]") {
    const Name x = input("f32[1,8,6,6]:last"), scale = input("f32[8,1,1]:const");
    const Name first = step("conv2d pads=1,1,1,1", {x, input("f32[8,8,3,3]:const")});
    const Name hard = step("unary kind=tanh", {step("binary kind=mul", {first, scale})});
    const Name second = step("conv2d pads=1,1,1,1 group=8", {hard, input("f32[8,1,3,3]:const")});
    const Name sum = step("unary kind=relu", {step("binary", {second, x})});
    CHECK(launches_for(step("pool2d kind=avg", {sum})) == 3);
}

TEST_CASE("on a GPU a residual sum shares its norm's launch, also if others read it", "[passes][small]") {
    Compiled net{Network{runtime().context.with_variant("gpu")}, {}};
    const auto sum = net.step("binary", {net.input("f32[5,24]"), net.input("f32[5,24]")});
    const auto normed = net.step("layer_norm", {sum, net.input("f32[24]:const")});
    CHECK(net.launches_for(net.step("binary", {net.step("softmax axis=0", {normed}), sum})) == 2);
}

TEST_CASE_METHOD(Compiled, "a reduction takes the steps on both its sides", "[passes][small]") {
    const Name difference = step("binary kind=sub", {input("f32[6,20]"), input("f32[20]")});
    const Name sum = step("reduce axes=1", {step("unary kind=abs", {difference})});
    CHECK(launches_for(step("unary kind=sqrt", {sum})) == 1);
}

TEST_CASE_METHOD(Compiled, "a norm that is spelled out is found", "[passes]") {
    const Name x = input("f32[3,16]");
    const bool centres = GENERATE(true, false);
    const Name centred = centres ? step("binary kind=sub", {x, step("reduce kind=mean axes=-1", {x})}) : x;
    const Name variance = step("reduce kind=mean axes=-1", {step("binary kind=mul", {centred, centred})});
    const Name root = step("unary kind=sqrt", {step("binary", {variance, step("fill value=1e-5 shape=1", {})})});
    const Name normed = step("binary kind=div", {centred, root});
    CHECK(launches_for(step("binary kind=mul", {normed, input("f32[16]:const")})) == 1);
    CHECK(runs("normalize"));
}

TEST_CASE_METHOD(Compiled, "permutes, slices and concatenations become addressing", "[passes][small]") {
    const Name x = step("permute perm=1,0,2", {input("f32[4,3,16]")});
    const Name left = step("unary kind=tanh", {sliced(x, 2, 8, 8)}), right = step("softmax", {x});
    CHECK(launches_for(step("concatenate axis=2", {left, right})) == 2);
}

/// As in Swin, on an image of `[2,4,4,16]`.
struct Windows : Compiled {
    Name swapped(const Name& x) {
        return reshaped(step("permute perm=0,1,3,2,4,5", {reshaped(x, {2, 2, 2, 2, 2, 16})}), {2, 4, 4, 16});
    }
};

TEST_CASE("on a GPU the norms beside rolls and windows read through a table", "[passes][small]") {
    Windows net{{Network{runtime().context.with_variant("gpu")}, {}}};
    const std::string type = GENERATE("f32", "f16");
    const auto normed = [&](const Network::Name& x) {
        return net.step("layer_norm", {x, net.input(type + "[16]:const")});
    };
    const auto x = net.input(type + "[2,4,4,16]");
    const auto windows = net.swapped(net.rolled(net.rolled(normed(x), 1, 1), 2, 3));
    const auto mixed = net.step("softmax axis=2", {windows});
    const auto sum = net.step("binary", {x, net.rolled(net.rolled(net.swapped(mixed), 1, 3), 2, 1)});
    CHECK(net.launches_for(normed(sum)) == 3);
}

TEST_CASE_METHOD(Windows, "rolls and windows take one launch, or that of the chain after them", "[passes][small]") {
    const Name x = sliced(input("f32[3,4,4,16]"), 0, 1, 2), moved = rolled(swapped(rolled(x, 1, 3)), 2, 1);
    CHECK(launches_for(GENERATE(true, false) ? step("binary", {sliced(moved, 1, 1, 1), x}) : moved) == 1);
}

TEST_CASE_METHOD(Windows, "rows that are gathered may be rolled in rows of another length", "[passes]") {
    const Name rows = reshaped(rolled(rolled(input("f32[2,4,4,16]"), 1, 1), 2, 1), {4, 4, 4, 8});
    CHECK(launches_for(rolled(rolled(rows, 1, 3), 2, 2)) == 2);
}

TEST_CASE_METHOD(Compiled, "what repeats along an axis is computed once", "[passes][small]") {
    const Name ones = step("fill value=1 shape=300,1", {});
    const Name rows = step("binary", {ones, step("unary kind=tanh", {input("f32[8]")})});
    const Name x = step("binary kind=mul", {rows, input("f32[300,8]")});
    sequence.output(x);
    launches_for(step("binary kind=sub", {rows, x}));
    CHECK(op->stats().intermediate_bytes == 8 * sizeof(float));
}

TEST_CASE_METHOD(Compiled, "an encoder's layer takes seven launches", "[passes]") {
    const std::string type = GENERATE("f32", "f16");
    const Name x = input(type + "[2,12,32]"), mask = input(type + "[2,1,1,12]");
    const auto heads = [&](const char* permute) {
        return step(permute, {reshaped(linear(x, type, 32), {2, 12, 2, 16})});
    };
    const auto add_and_norm = [&](const Name& a, const Name& b) {
        return step("layer_norm", {step("binary", {a, b}), input(type + "[32]:const"), input(type + "[32]:const")});
    };
    const Name q = heads("permute perm=0,2,1,3"), k = heads("permute perm=0,2,3,1"), v = heads("permute perm=0,2,1,3");
    const Name scores = step("binary", {step("unary kind=linear alpha=0.25", {step("gemm", {q, k})}), mask});
    const Name mixed = step("permute perm=0,2,1,3", {step("gemm", {step("softmax", {scores}), v})});
    const Name attended = add_and_norm(linear(reshaped(mixed, {2, 12, 32}), type, 32), x);
    const Name hidden = step("unary kind=gelu", {linear(attended, type, 64)});
    CHECK(launches_for(add_and_norm(linear(hidden, type, 32), attended)) == 7);
    CHECK(runs("attention"));
}

TEST_CASE_METHOD(Compiled, "scores that others read stay in memory", "[passes]") {
    const Name weights = step("softmax", {step("gemm trans_b=true", {input("f32[2,5,8]"), input("f32[2,7,8]")})});
    sequence.output(weights);
    launches_for(step("gemm", {weights, input("f32[2,7,8]")}));
    CHECK(!runs("attention"));
}

TEST_CASE_METHOD(Compiled, "a narrow float that feeds a sum does not overflow", "[passes]") {
    const Name large = step("unary kind=linear alpha=0 beta=300", {input("f16[2,8]")});
    const Name mean = step("reduce kind=mean axes=1", {step("binary kind=mul", {large, large})});
    const Slot result = sequence.output(step("unary kind=sqrt", {mean}));
    const Operator built = sequence.build({.fuse = GENERATE(true, false)});
    CHECK(Fixture{built, random_inputs(built)}.run(queue()).at(result).values == std::vector{300.0, 300.0});
}

TEST_CASE_METHOD(Compiled, "a decoder's rotations and appends take one launch", "[passes][small]") {
    const std::string rotate = GENERATE("rotary_embedding", "rotary_embedding interleaved=true rotary_embedding_dim=8");
    const std::string table = rotate.ends_with("=8") ? "f32[12,4]" : "f32[12,8]";
    const Name cos = input(table), sin = input(table);
    const Name positions = step("fill value=5 dst=s32[2]", {}), lengths = step("fill value=8 dst=s32[2]", {});
    const auto cached = [&](const Name& cache, const Name& entries) {
        sequence.state(cache, {{2, 2, 12, 16}, DataType::f32});
        sequence.append<CacheAppend>({{Slot::src, entries}, {Slot::positions, positions}, {CacheAppend::cache, cache}});
        return cache;
    };
    const Name k = cached("keys", step(rotate, {input("f32[2,2,3,16]"), cos, sin, positions}));
    const Name v = cached("values", input("f32[2,2,3,16]"));
    const Name q = step(rotate, {input("f32[2,4,3,16]"), cos, sin, positions});
    sequence.append<Attention>(
        {{Attention::q, q}, {Attention::k, k}, {Attention::v, v}, {Attention::lengths, lengths}, {Slot::dst, "heads"}});
    CHECK(launches_for("heads") == 2);
    CHECK(op->states().size() == 2);
}

} // namespace
} // namespace cleat::test::passes_test
