// Quantization in descriptors, and on its way through a Sequence.
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"

#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/deconv2d.hpp>
#include <cleat/nn/gemm_lowp.hpp>
#include <cleat/nn/pool2d.hpp>
#include <cleat/nn/softmax.hpp>
#include <cleat/sequence.hpp>
#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/concatenate.hpp>
#include <cleat/tensor/copy.hpp>
#include <cleat/tensor/permute.hpp>

#include <limits>

namespace cleat::test::quantization_test {
namespace {

using enum DataType;

const TensorInfo bytes{{2, 3}, u8};

Status as_input(const TensorInfo& src) { return Copy::validate(src, {src.shape, f32}); }

TEST_CASE("quantizations are equal if they mean the same", "[quantization]") {
    CHECK(Quantization{{0.5F}} == Quantization{{0.5F}, {0}});
    CHECK(Quantization{{0.5F}, {3}, 0} == Quantization{{0.5F}, {3}, 1});
    CHECK(Quantization{{0.5F, 2}, {3}} == Quantization{{0.5F, 2}, {3, 3}});
    CHECK(Quantization{{0.5F}, {3}} != Quantization{{0.5F}, {4}});
    CHECK(Quantization{{0.5F}} != Quantization{{0.25F}});
    CHECK(Quantization{{0.5F}} != Quantization{});
    CHECK(Quantization{{0.5F, 2}, {}, 0} != Quantization{{0.5F, 2}, {}, 1});
    CHECK(Quantization{{0.5F, 2}} != Quantization{{0.5F, 2, 3}});
    CHECK(bytes.quantized(0.5F) != bytes);
}

TEST_CASE("a descriptor keeps and shows its quantization", "[quantization]") {
    const TensorInfo info = bytes.quantized(0.25F, 17).with_strides({1, 2}).with_alignment(4).as_constant();
    CHECK(info.quantization.scales == std::vector{0.25F});
    CHECK(info.quantization.zero_points == std::vector{17});
    CHECK(mentions(to_string(info), "0.25"));
    CHECK(mentions(to_string(info), "17"));
}

TEST_CASE("malformed quantization is refused", "[quantization]") {
    const auto check_malformed = [](const TensorInfo& src) {
        INFO(to_string(src));
        CHECK(as_input(src).code() == ErrorCode::invalid_argument);
        CHECK(mentions(as_input(src).message(), "src"));
    };
    using Limits = std::numeric_limits<float>;
    for (const float scale : {0.0F, -1.0F, Limits::infinity(), Limits::quiet_NaN()}) {
        check_malformed(bytes.quantized(scale));
        check_malformed(bytes.quantized({{1, 1, scale}, {}, 1}));
    }
    for (const DataType type : {f32, f16, bf16, s64})
        check_malformed(TensorInfo{{2, 3}, type}.quantized(1));
    for (const auto& [type, lowest, highest] : {std::tuple{u8, 0, 255}, {s8, -128, 127}, {s16, -32768, 32767}}) {
        const TensorInfo info{{2, 3}, type};
        CHECK(as_input(info.quantized({{1}, {lowest, highest}})).ok());
        check_malformed(info.quantized(1, lowest - 1));
        check_malformed(info.quantized({{1}, {0, highest + 1}}));
    }
    check_malformed(bytes.quantized({{}, {3}}));
    check_malformed(bytes.quantized({{1, 2}, {}, 1}));
    check_malformed(bytes.quantized({{1, 2, 3}, {1, 2}, 1}));
    check_malformed(bytes.quantized({{1, 2, 3}, {}, 2}));
    check_malformed(bytes.quantized({{1, 2}, {}, -3}));
    check_malformed(TensorInfo{{}, u8}.quantized({{1, 2}}));
}

TEST_CASE("inferred outputs have the quantization that their operators promise", "[quantization]") {
    const TensorInfo x = TensorInfo{{1, 1, 3, 3}, s8}.quantized(0.5F, 3), y = x.quantized(2, -7);
    CHECK(Binary::infer(x, y) == x);
    CHECK(Permute::infer(x).quantization == x.quantization);
    CHECK(Pool2d::infer(x).quantization == x.quantization);
    CHECK(Copy::infer(x) == x);
    CHECK(Concatenate::infer({{Slot::src[0], y}, {Slot::src[1], x}}).at(Slot::dst).quantization == y.quantization);

    CHECK(Softmax::infer(x) == x.quantized(1.0F / 256, -128));
    CHECK(Softmax::infer(x, {.log = true}) == x.quantized(16.0F / 256, 127));
    CHECK(Softmax::infer(bytes) == bytes.quantized(1.0F / 256, 0));
    CHECK(Softmax::infer(bytes, {.log = true}) == bytes.quantized(16.0F / 256, 255));

    for (const TensorInfo& sums : {GemmLowp::infer(x, y), Conv2d::infer(x, y), Deconv2d::infer(x, y)})
        CHECK(sums.type == s32);
}

TEST_CASE("a sequence quantizes, multiplies and dequantizes", "[quantization]") {
    const Operator quantize = configured("copy src=f32[1,2] dst=u8[1,2]:q[0.5,128]");
    const Operator multiply =
        configured("gemm_lowp a=u8[1,2]:q[0.5,128] b=s8[2,3]:scales[1,1,0.5,0.25]:const dst=u8[1,3]:q[0.125,100]");
    Sequence sequence{runtime().context};
    sequence.input("x", quantize.inputs().at(Slot::src), Slot::src);
    sequence.input("w", multiply.inputs().at(Slot::b), Slot::b);
    sequence.append(quantize, {{Slot::src, "x"}, {Slot::dst, "a"}});
    sequence.append(multiply, {{Slot::a, "a"}, {Slot::b, "w"}, {Slot::dst, "product"}});

    const Sequence::Wiring last{{Slot::src, "product"}, {Slot::dst, "y"}};
    const Operator misreading = configured("copy src=u8[1,3]:q[0.125,99] dst=f32[1,3]");
    check_refused(ErrorCode::invalid_argument, {"product"}, [&] { sequence.append(misreading, last); });
    sequence.append(configured("copy src=u8[1,3]:q[0.125,100] dst=f32[1,3]"), last);
    sequence.output("y", Slot::dst);

    const HostTensors inputs{{Slot::src, {f32, {1, 2}, {1.5, -2}}}, {Slot::b, {s8, {2, 3}, {1, 2, 3, 4, 5, 6}}}};
    CHECK(run_prepared(sequence.build(), inputs).at(Slot::dst).values == std::vector{-6.5, -3.5, -1.875});
}

TEST_CASE("a Prepared is refused by an operator with other scales", "[quantization]") {
    const Operator first = configured("copy src=u8[2,3]:scales[1,1,2,3] dst=f32[2,3]");
    const Operator second = configured("copy src=u8[2,3]:scales[1,1,2,4] dst=f32[2,3]");
    const Fixture fixture{first, {{Slot::src, {u8, {2, 3}, {1, 1, 1, 2, 2, 2}}}}};
    const Prepared prepared = first.prepare(queue()(), fixture.pack());
    check_refused(ErrorCode::invalid_pack, {"copy"},
                  [&] { second.run(queue()(), fixture.pack(), {.prepared = &prepared}); });
    CHECK(fixture.run(queue(), {.prepared = &prepared}).at(Slot::dst).values == std::vector<double>{1, 2, 3, 2, 4, 6});
}

} // namespace
} // namespace cleat::test::quantization_test
