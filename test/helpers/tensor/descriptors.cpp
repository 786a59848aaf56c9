// The parts of the API that need no device.
#include "support/catch.hpp"
#include "support/errors.hpp"

#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/gemm.hpp>
#include <cleat/nn/pool2d.hpp>
#include <cleat/nn/softmax.hpp>
#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/fill.hpp>
#include <cleat/tensor/unary.hpp>

#include <algorithm>
#include <random>

namespace cleat::test::descriptors_test {
namespace {

using enum DataType;

TEST_CASE("Dims follows a vector through random changes, within and past the largest rank", "[descriptors]") {
    std::mt19937 random{1};
    std::vector<std::int64_t> expected;
    Dims dims;
    for (std::int64_t turn = 0; turn < 3000; ++turn) {
        const auto change = random() % 7, count = random() % 12, place = random() % (expected.size() + 1);
        const auto apply = [&](auto& list) {
            const auto at = list.begin() + static_cast<std::ptrdiff_t>(place);
            switch (change) {
            case 0: list.push_back(turn); break;
            case 1: list.resize(count, turn); break;
            case 2: list.insert(at, count / 3, turn); break;
            case 3: list.insert(at, {turn, -turn}); break;
            case 4: list.erase(at, at + std::min<std::ptrdiff_t>(list.end() - at, 2)); break;
            case 5: list.assign(count, turn); break;
            default: list.clear();
            }
        };
        const std::strong_ordering order = expected <=> std::vector<std::int64_t>{turn - 3, 0};
        REQUIRE(((dims <=> Dims{turn - 3, 0}) == order));
        apply(expected);
        apply(dims);
        const std::vector<std::int64_t> converted = dims;
        REQUIRE(converted == expected);
        REQUIRE(dims == expected);
    }
    CHECK_THROWS_AS(dims.at(dims.size()), std::out_of_range);
}

TEST_CASE("a descriptor knows its layout and its span", "[descriptors]") {
    const TensorInfo dense{{2, 3, 4, 5}, f16};
    CHECK(dense.strides == Dims{60, 20, 5, 1});
    CHECK(TensorInfo::channels_last(dense.shape, f16).strides == Dims{60, 1, 15, 3});
    CHECK(dense.elements() == 120);
    CHECK(dense.bytes() == 240);
    CHECK(dense.with_strides({100, 0, 10, 2}).bytes() == 2 * (100 + 30 + 8 + 1));
    CHECK(TensorInfo{}.bytes() == 4);
    CHECK(TensorInfo{{3, 0}, f32}.bytes() == 0);

    const TensorInfo absurd{Dims(4, std::int64_t{1} << 32), s64};
    CHECK(absurd.elements() == INT64_MAX);
    CHECK(absurd.bytes() >= std::size_t{INT64_MAX});
}

TEST_CASE("descriptors and types have names", "[descriptors]") {
    const TensorInfo info{{2, 3}, f32};
    CHECK(to_string(info) == "f32[2,3]");
    CHECK(mentions(to_string(info.with_strides({1, 2})), "[1,2]"));
    CHECK(mentions(to_string(info.with_alignment(4)), "4"));
    CHECK(mentions(to_string(info.as_constant()), "constant"));
    for (const DataType type : {f32, f16, bf16, u8, s8, s16, s32, s64})
        CHECK(parse_data_type(to_string(type)) == type);
    check_refused(ErrorCode::invalid_argument, {"f64"}, [] { static_cast<void>(parse_data_type("f64")); });
}

TEST_CASE("a slot holds up to sixteen characters", "[descriptors]") {
    CHECK(Slot::src[12] == Slot{"src12"});
    CHECK(Slot{"sixteen_letters_"}.name() == "sixteen_letters_");
    check_refused(ErrorCode::invalid_argument, {"seventeen_letters"},
                  [] { static_cast<void>(Slot{"seventeen_letters"}); });
}

TEST_CASE("adding a slot again replaces it", "[descriptors]") {
    Operands operands{{Slot::a, {}}, {Slot::b, {}}};
    operands.add(Slot::a, {{7}, u8});
    CHECK(operands.size() == 2);
    CHECK(operands.at(Slot::a).shape == Dims{7});
    check_refused(ErrorCode::invalid_argument, {"bias"}, [&] { static_cast<void>(operands.at(Slot::bias)); });

    constexpr std::size_t count = 3 * TensorPack::inline_capacity;
    TensorPack pack;
    for (const std::size_t base : {100, 200})
        for (std::size_t i = 0; i < count; ++i)
            pack.add(Slot::src[i], {nullptr, base + i});
    for (std::size_t i = 0; i < count; ++i)
        CHECK(pack.find(Slot::src[i]).offset == 200 + i);
    CHECK(pack.find(Slot::dst) == Tensor{});
}

TEST_CASE("inferred outputs are laid out like their input", "[descriptors]") {
    const auto src = TensorInfo::channels_last({2, 8, 6, 6}, f16);
    CHECK(Conv2d::infer(src, {{4, 8, 3, 3}, f16}) == TensorInfo::channels_last({2, 4, 4, 4}, f16));
    CHECK(Pool2d::infer(src, {.kernel_shape = {2, 2}}) == TensorInfo::channels_last({2, 8, 5, 5}, f16));
    CHECK(Unary::infer(src.as_constant()) == src);
    CHECK(Binary::infer(src, {{8, 1, 1}, f16}) == src);
    CHECK(Softmax::infer(TensorInfo{{2, 3}, f32}.with_strides({10, 2})) == TensorInfo{{2, 3}, f32});
}

TEST_CASE("the limit on elements is exact", "[descriptors]") {
    CHECK(Fill::validate(TensorInfo{{max_elements}, u8}).ok());
    CHECK(mentions(Fill::validate(TensorInfo{{max_elements + 1}, u8}).message(), std::to_string(max_elements)));
}

TEST_CASE("the catalog is sorted and helps with misspellings", "[options]") {
    CHECK(std::ranges::is_sorted(catalog(), {}, &Declaration::name));
    CHECK(&find_operator("softmax") == &Softmax::declaration());
    check_refused(ErrorCode::invalid_argument, {"sofmax", "softmax"},
                  [] { static_cast<void>(find_operator("sofmax")); });
    check_refused(ErrorCode::invalid_argument, {"stride", "strides"}, [] {
        static_cast<void>(Conv2d::declaration().parse({{"stride", "2,2"}}));
    });
}

template <class Type>
auto parse(const OptionTexts& texts) {
    return std::any_cast<typename Type::Options>(Type::declaration().parse(texts));
}

TEST_CASE("each option's text reaches its own field", "[options]") {
    const auto conv = parse<Conv2d>({{"strides", "2,3"},
                                     {"pads", "4,5,6,7"},
                                     {"dilations", "8,9"},
                                     {"group", "10"},
                                     {"activation", "clip,-1,6.5"}});
    CHECK(conv.strides == Dims{2, 3});
    CHECK(conv.pads == Dims{4, 5, 6, 7});
    CHECK(conv.dilations == Dims{8, 9});
    CHECK(conv.group == 10);
    CHECK(conv.activation.kind == UnaryKind::clip);
    CHECK(conv.activation.alpha == -1.0F);
    CHECK(conv.activation.beta == 6.5F);

    const auto gemm = parse<Gemm>({{"alpha", "2.5e-1"}, {"trans_a", "true"}, {"trans_b", "0"}});
    CHECK(gemm.alpha == 0.25F);
    CHECK(gemm.beta == 1);
    CHECK((gemm.trans_a && !gemm.trans_b));

    CHECK(parse<Pool2d>({{"kind", "l2"}}).kind == PoolKind::l2);
    CHECK(parse<Softmax>({{"beta", "3"}}).beta == 3);
    // No vector of ONNX's has these, and a reference sees only the parsed kind.
    using enum UnaryKind;
    for (const auto& [text, kind] :
         std::initializer_list<std::pair<const char*, UnaryKind>>{{"relu6", relu6},
                                                                  {"silu", silu},
                                                                  {"gelu", gelu},
                                                                  {"gelu_tanh", gelu_tanh},
                                                                  {"mish", mish},
                                                                  {"scaled_tanh", scaled_tanh},
                                                                  {"linear", linear},
                                                                  {"square", square},
                                                                  {"rsqrt", rsqrt}})
        CHECK(parse<Unary>({{"kind", text}}).kind == kind);
}

TEST_CASE("malformed options are refused by name", "[options]") {
    for (const auto& option : OptionTexts{{"group", ""},
                                          {"group", "1.5"},
                                          {"group", "99999999999999999999"},
                                          {"strides", "2,,2"},
                                          {"strides", "2,"},
                                          {"activation", "rulu"},
                                          {"activation", "clip,0,6,7"},
                                          {"activation", "clip,low"}}) {
        INFO(option.second);
        check_refused(ErrorCode::invalid_argument, {option.first}, [&] { parse<Conv2d>({option}); });
    }
    check_refused(ErrorCode::invalid_argument, {"alpha"}, [] { parse<Gemm>({{"alpha", "0,04"}}); });
    check_refused(ErrorCode::invalid_argument, {"trans_a"}, [] { parse<Gemm>({{"trans_a", "2"}}); });
    check_refused(ErrorCode::invalid_argument, {"kind", "mean", "avg"}, [] { parse<Pool2d>({{"kind", "mean"}}); });
}

TEST_CASE("options that no text could give are refused too", "[options]") {
    const TensorInfo info{{4}, f32};
    const Operands operands{{Slot::src, info}, {Slot::dst, info}};
    CHECK(Softmax::declaration().validate(operands).ok());
    CHECK(Softmax::declaration().validate(operands, GemmOptions{}).code() == ErrorCode::invalid_argument);
    CHECK(mentions(Unary::validate(operands, {.kind = static_cast<UnaryKind>(99)}).message(), "kind"));
    CHECK(mentions(Unary::validate(operands, {.activation = {UnaryKind::relu, 1}}).message(), "activation"));
}

} // namespace
} // namespace cleat::test::descriptors_test
