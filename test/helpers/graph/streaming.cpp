// A sequence starts on one part of a batch before the next has arrived. `check_streaming` compares the results.
#include "support/catch.hpp"
#include "support/network.hpp"

#include <fmt/format.h>

namespace cleat::test::streaming_test {
namespace {

std::size_t persistent_bytes(const Operator& op) { return total_size(op.workspace(), MemoryLifetime::Persistent); }

TEST_CASE_METHOD(Network, "the parts of a batch repeat the first steps, and share their weights", "[streaming]") {
    const std::int64_t batch = GENERATE(4, 5), parts = GENERATE(2, 9);
    // The weights have as many filters as there are pictures, which must not make them a batch.
    const Name x = input(fmt::format("f32[{},8,6,6]", batch)), w = input(fmt::format("f32[{},8,3,3]:const", batch));
    const Name pooled = step("pool2d kernel_shape=2,2", {step("conv2d pads=1,1,1,1", {x, w})});
    sequence.output(step("softmax axis=0", {pooled}));
    const Operator whole = sequence.build();
    const auto [op, asked_for] = check_streaming(*this, parts);
    CHECK(asked_for == std::min(batch, parts));
    CHECK(op.stats().run_launches - 1 == (whole.stats().run_launches - 1) * std::min(batch, parts));
    CHECK(persistent_bytes(op) == persistent_bytes(whole));
}

TEST_CASE_METHOD(Network, "a transformer's first layer is streamed, with its class token and its mask", "[streaming]") {
    const Name x = input("f32[4,5,16]"), mask = input("f32[4,1,1,6]");
    const auto linear = [&](const Name& of) { return step("gemm alpha=0.25", {of, input("f32[16,16]:const")}); };
    const Name tokens = step("concatenate axis=1", {step("unary kind=tanh", {input("f32[4,1,16]")}), linear(x)});
    const Name normed = step("layer_norm", {tokens, input("f32[16]:const")});
    const Name heads = reshaped(linear(reshaped(normed, {24, 16})), {4, 1, 6, 16});
    const Name attended = reshaped(step("attention", {heads, heads, heads, mask}), {4, 6, 16});
    sequence.output(step("binary", {linear(attended), tokens}));
    const Operator op = check_streaming(*this, 2).op;
    INFO(op.describe());
    CHECK(op.stats().run_launches >= sequence.build().stats().run_launches + 5);
}

TEST_CASE_METHOD(Network, "a first step that mixes the samples waits for them all", "[streaming]") {
    const Name x = input("f32[4,4]");
    SECTION("a norm over them") { sequence.output(step("layer_norm axis=0", {x, input("f32[4,4]:const")})); }
    SECTION("a product that sums over them") { sequence.output(step("gemm", {input("f32[4,4]"), x})); }
    SECTION("a product of them with each other") { sequence.output(step("gemm trans_b=true", {x, x})); }
    SECTION("a transposition") { sequence.output(step("unary kind=tanh", {step("permute perm=1,0", {x})})); }
    SECTION("a sample that all use") { sequence.output(step("binary", {x, sliced(x, 0, 3, 1)})); }
    CHECK(check_streaming(*this, 2).parts == 1);
}

TEST_CASE_METHOD(Network, "only an input can be streamed", "[streaming]") {
    sequence.output(step("unary kind=tanh", {input("f32[4,4]")}), Slot::dst);
    CHECK_THROWS_WITH(sequence.build({.streamed = StreamedInput{Slot::dst, 2}}),
                      Catch::Contains("slot 'dst' cannot be streamed"));
}

TEST_CASE_METHOD(Network, "layers with the same weights keep one packed copy", "[streaming]") {
    const Name x = input("f32[24,32]"), w = input("f32[32,32]:const");
    const Name first = step("softmax", {step("gemm", {x, w})});
    sequence.output(first);
    const std::size_t one_layer = persistent_bytes(sequence.build());
    sequence.output(step("softmax", {step("gemm", {first, w})}));
    CHECK(persistent_bytes(check_fusion(*this)) == one_layer);
}

} // namespace
} // namespace cleat::test::streaming_test
