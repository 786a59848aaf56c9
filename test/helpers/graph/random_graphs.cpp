// Random graphs give the same results fused and unfused.
#include "random/random.hpp"
#include "support/case.hpp"
#include "support/catch.hpp"
#include "support/fixture.hpp"
#include "support/network.hpp"
#include "support/oracle.hpp"
#include "support/threads.hpp"

#include <algorithm>

namespace cleat::test::random_graphs_test {
namespace {

/// Every step is smooth or has a bounded slope, so that rounding stays small.
class RandomGraph : public Network {
public:
    /// Unless it `branches`, no step is dead.
    RandomGraph(std::uint64_t index, int steps, bool branches = true)
        : random_{"graph", index}, type_{pick({"f32", "f32", "f16"})} {
        tensors_.push_back(leaf({size(), 4 * size(), size(), pick({3, 8, 16})}));
        for (int i = 0; i < steps; ++i)
            tensors_.push_back(grown(branches && chance(4) ? any() : tensors_.back()));
        sequence.output(step("copy", {tensors_.back()}));
        if (chance(2))
            sequence.output(step("unary kind=tanh", {any()}));
    }

private:
    template <class T>
    T pick(std::initializer_list<T> choices) {
        return choices.begin()[random_.between(0, std::ssize(choices) - 1)];
    }
    bool chance(int one_in) { return random_.between(1, one_in) == 1; }
    std::int64_t size() { return random_.between(1, 3); }
    Name any() { return tensors_[random_.between(0, std::ssize(tensors_) - 1)]; }
    Name leaf(const Dims& dims, bool constant = false) {
        return input(fmt::format("{}[{}]{}", type_, commas(dims), constant ? ":const" : ""));
    }

    /// An earlier tensor of this shape, or else a new one that broadcasts to it.
    Name partner(Dims dims) {
        for (int attempt = 0; attempt < 3; ++attempt)
            if (const Name other = any(); shape(other) == dims)
                return other;
        for (std::int64_t& extent : dims)
            extent = chance(2) ? 1 : extent;
        return leaf(dims, chance(2));
    }

    Name product(const Name& x, std::int64_t columns) {
        const std::int64_t k = shape(x).back();
        return step(fmt::format("gemm alpha={}", 2.0 / static_cast<double>(k)), {x, leaf({k, columns}, !chance(4))});
    }

    Name attention(const Name& x) {
        const Name keys = step("permute perm=0,1,3,2", {product(x, shape(x).back())});
        Name scores = step("unary kind=linear alpha=0.25", {step("gemm", {x, keys})});
        if (chance(2))
            scores = step("binary", {scores, partner(shape(scores))});
        return step("gemm", {step("softmax", {scores}), product(x, 8)});
    }

    Name half_rolled(const Name& x, std::size_t axis) {
        return shape(x)[axis] < 2 ? x : rolled(x, axis, shape(x)[axis] / 2);
    }

    Name grown(const Name& x) {
        const Dims dims = shape(x);
        const auto axis = static_cast<std::size_t>(random_.between(0, 3));
        switch (random_.between(0, 19)) {
        case 0:
        case 1:
        case 2: return step(fmt::format("unary kind={}", pick({"relu", "tanh", "sigmoid", "gelu", "abs"})), {x});
        case 3:
        case 4:
        case 5: return step(fmt::format("binary kind={}", pick({"add", "sub", "mul", "max"})), {x, partner(dims)});
        case 6: return step("where", {step("compare kind=less", {leaf({dims[3]}), leaf(dims)}), x, partner(dims)});
        case 7: return step("permute perm=" + commas(random_.permutation(4)), {x});
        case 8: return reshaped(step("copy", {x}), {dims[1], dims[0], dims[3], dims[2]});
        case 9: return sliced(x, axis, dims[axis] / 2, (dims[axis] + 1) / 2);
        case 10: return step(fmt::format("concatenate axis={}", axis), {x, step("unary kind=tanh", {x})});
        case 11: return product(x, pick({5, 8, 16}));
        case 12: return step("binary kind=mul", {step("unary kind=sigmoid", {product(x, 8)}), product(x, 8)});
        case 13:
            return step("unary kind=linear alpha=0.2",
                        {step("conv2d pads=1,1,1,1", {x, leaf({8, dims[1], 3, 3}, true)})});
        case 14: return step(fmt::format("reduce kind={} axes={}", pick({"mean", "max"}), axis), {x});
        case 15: return step(fmt::format("softmax axis={}", axis), {x});
        case 16: return step("layer_norm epsilon=0.5", {x, leaf({dims[3]}, true)});
        case 17: return half_rolled(x, axis);
        case 18: return half_rolled(step("permute perm=2,0,1,3", {half_rolled(x, 1)}), axis);
        default: return attention(x);
        }
    }

    Random random_;
    const char* type_;
    std::vector<Name> tensors_;
};

TEST_CASE("short random graphs give the same results fused and unfused", "[random_graphs][small]") {
    for (int index = 0; index < 6 * effort(); ++index)
        CHECK_NOTHROW(check_fusion(RandomGraph{static_cast<std::uint64_t>(2 * index), 4}));
}

TEST_CASE("long random graphs give the same results fused and unfused", "[random_graphs]") {
    for (int index = 0; index < 3 * effort(); ++index)
        CHECK_NOTHROW(check_fusion(RandomGraph{static_cast<std::uint64_t>(2 * index + 1), 12}));
}

TEST_CASE("random graphs give the same results with their input streamed", "[random_graphs][streaming]") {
    int streamed = 0;
    for (int index = 0; index < 6 * effort(); ++index) // Those of the short ones, which have many of the programs.
        streamed += check_streaming(RandomGraph{static_cast<std::uint64_t>(2 * index), 4}, 3).parts > 1 ? 1 : 0;
    CHECK(streamed > 0);
}

/// Mostly of steps that rearrange rows, with rows of several lengths.
Network random_moves(std::uint64_t index) {
    Random random{"moves", index};
    Network net{runtime().context.with_variant(index % 2 == 0 ? "gpu" : "")};
    const std::string type = index % 3 == 0 ? "f16" : "f32";
    Network::Name x = net.input(type + "[2,4,6,16]");
    for (int i = 0; i < 8; ++i) {
        const Dims dims = net.shape(x);
        const auto axis = static_cast<std::size_t>(random.between(0, 3));
        const std::int64_t by = dims[axis] / 2;
        switch (by == 0 ? 0 : random.between(0, 7)) {
        case 0: x = net.step("layer_norm", {x, net.input(fmt::format("{}[{}]:const", type, dims[3]))}); break;
        case 1: x = net.step("binary", {x, net.input(fmt::format("{}[{}]", type, commas(dims)))}); break;
        case 2: x = net.reshaped(net.step("permute perm=2,1,0,3", {x}), dims); break;
        case 3: x = net.reshaped(net.step("copy", {x}), dims[3] == 16 ? Dims{4, 6, 4, 8} : Dims{2, 4, 6, 16}); break;
        default: x = net.rolled(x, axis, by);
        }
    }
    net.sequence.output(net.step("copy", {x}));
    return net;
}

TEST_CASE("random rearrangements give the same results fused and unfused", "[random_graphs]") {
    for (int index = 0; index < 6 * effort(); ++index)
        CHECK_NOTHROW(check_fusion(random_moves(static_cast<std::uint64_t>(index))));
}

/// Each run finds other values in the caches, and its neighbours on the device.
void check_megakernels(const Operator& op) {
    const auto one_by_one = [](std::size_t /*launch*/, cl_event /*event*/) {};
    in_threads([&](int thread) {
        const cl::CommandQueue own = runtime().make_queue();
        const HostTensors inputs = random_inputs(op, thread);
        const HostTensors expected = Fixture{op, inputs}.run(own, {.on_launch = one_by_one});
        const Fixture fixture{op, inputs, {.placement = 1}};
        for (int round = 0; round < 8; ++round)
            if (!identical(fixture.run(own), expected))
                throw std::runtime_error{op.describe()};
    });
}

TEST_CASE("megakernels give the bits of their parts", "[random_graphs][megakernels]") {
    if (!runtime().context.has(Capability::wgmma))
        return;
    int merged = 0;
    for (int index = 0; index < 6 * effort(); ++index) {
        const Operator op = RandomGraph{static_cast<std::uint64_t>(1000 + index), 24, false}.sequence.build();
        merged += op.stats().run_launches + op.stats().prepare_launches < op.launches().size() ? 1 : 0;
        CHECK_NOTHROW(check_megakernels(op));
    }
    CHECK(merged > 0);
}

TEST_CASE("launches that read only inputs go first, and run at once", "[random_graphs][megakernels]") {
    if (!runtime().context.has(Capability::wgmma))
        return;
    Network network{fresh_context()}; // Only a build that compiles makes new megakernels.
    std::string chain = network.input("f32[6,40]");
    for (int i = 0; i < 18; ++i) {
        chain = network.step(i % 2 == 0 ? "softmax axis=1" : "softmax axis=0", {chain});
        if (i % 6 == 5) // Through a temporary each, which must not share memory.
            network.sequence.output(
                network.step("softmax axis=1", {network.step("softmax axis=0", {network.input("f32[6,40]")})}));
    }
    network.sequence.output(chain);
    const Operator op = network.sequence.build();
    const std::string launches = op.describe();
    CHECK_THAT(launches.substr(launches.find("the next")),
               Catch::StartsWith("the next 5 in one launch")); // With a fill.
    CHECK_NOTHROW(check_megakernels(op));
}

} // namespace
} // namespace cleat::test::random_graphs_test
