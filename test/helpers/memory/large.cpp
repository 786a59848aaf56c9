// Sizes and offsets past 31 and 32 bits. Hidden, because they take up to 9 GB: ask for [large] on a large GPU.
#include "support/catch.hpp"
#include "support/device.hpp"

#include <cleat/sequence.hpp>
#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/fill.hpp>
#include <cleat/tensor/reduce.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace cleat::test::large_test {
namespace {

constexpr std::size_t four_gib = std::size_t{1} << 32;

template <class T>
T element_at(const cl::Buffer& buffer, std::size_t offset) {
    T value{};
    queue().enqueueReadBuffer(buffer, CL_TRUE, offset, sizeof value, &value);
    return value;
}

template <class T>
void set_element(const cl::Buffer& buffer, std::size_t offset, T value) {
    queue().enqueueWriteBuffer(buffer, CL_TRUE, offset, sizeof value, &value);
}

void run(const std::string& line, const TensorPack& pack) { configured(line).run(queue()(), pack); }

TEST_CASE("a tensor may lie past 4 GiB in its buffer", "[.][large]") {
    constexpr std::size_t offset = four_gib + 16, columns = 1024, rows = max_elements / columns;
    const std::string tensor = fmt::format("f16[{},{}]", rows, columns);
    const cl::Buffer buffer = runtime().allocate(offset + 2 * rows * columns);
    run("fill dst=" + tensor, {{Slot::dst, {buffer(), 0}}});
    run("softmax src=" + tensor, {{Slot::src, {buffer(), 0}}, {Slot::dst, {buffer(), offset}}});

    constexpr std::uint16_t one_in_1024 = 0x1400;
    for (const std::size_t row : {std::size_t{0}, rows / 2, rows / 2 + 1, rows - 1}) {
        std::vector<std::uint16_t> halves(columns);
        queue().enqueueReadBuffer(buffer, CL_TRUE, offset + 2 * row * columns, 2 * columns, halves.data());
        CHECK(std::ranges::count(halves, one_in_1024) == columns);
    }
    CHECK(element_at<std::uint16_t>(buffer, offset - four_gib) == 0);
}

TEST_CASE("a tensor may have as many elements as the limit", "[.][large]") {
    constexpr std::size_t count = max_elements;
    const std::string tensor = fmt::format("u8[{}]", count);
    const cl::Buffer src = runtime().allocate(count), dst = runtime().allocate(count + 1), one = runtime().allocate(8);
    const TensorPack both{{Slot::src, {src(), 0}}, {Slot::dst, {dst(), 0}}};
    const auto position_in_dst = [&](const char* kind) {
        INFO(kind);
        run(fmt::format("reduce src={} kind={}", tensor, kind), {{Slot::src, {dst(), 0}}, {Slot::dst, {one(), 0}}});
        return element_at<std::size_t>(one, 0);
    };
    // One peak and one pit. An element that is left unwritten is a deeper pit.
    run("fill value=7 dst=" + tensor, {{Slot::dst, {src(), 0}}});
    set_element<std::uint8_t>(src, count - 1, 9);
    set_element<std::uint8_t>(src, 1, 5);

    const auto check_moved = [&](const char* name, std::size_t peak, std::size_t pit) {
        INFO(name);
        run("fill dst=" + tensor, {{Slot::dst, {dst(), 0}}});
        set_element<std::uint8_t>(dst, count, 0);
        run(fmt::format("{} src={}", name, tensor), both);
        CHECK(position_in_dst("argmax") == peak);
        CHECK(position_in_dst("argmin") == pit);
        CHECK(element_at<std::uint8_t>(dst, count) == 0);
    };
    check_moved("copy", count - 1, 1);
    check_moved("pad pads=-1,1 mode=edge", count - 2, 0);
    check_moved("reverse", 0, count - 2);
}

TEST_CASE("strides may span as many elements as the limit", "[.][large]") {
    constexpr std::size_t stride = max_elements - 1;
    const cl::Buffer wide = runtime().allocate((stride + 1) * sizeof(float)), pair = runtime().allocate(8);
    set_element(wide, 0, 3.0F);
    set_element(wide, stride * sizeof(float), 4.0F);
    run(fmt::format("copy src=f32[2]:strides[{}] dst=f32[2]", stride),
        {{Slot::src, {wide(), 0}}, {Slot::dst, {pair(), 0}}});
    CHECK(element_at<std::array<float, 2>>(pair, 0) == std::array{3.0F, 4.0F});
}

TEST_CASE("a sequence's arena may pass 4 GiB", "[.][large]") {
    // Five tensors of 1.25 GiB live at once, so one starts past 4 GiB and another lies across that mark.
    const TensorInfo part{{5 << 26}, DataType::s32};
    Sequence sequence{runtime().context};
    for (int digit = 1, weight = 1; digit <= 5; ++digit, weight *= 10)
        sequence.append<Fill>({{Slot::dst, std::to_string(digit)}}, {.value = 1.0 * digit * weight},
                              {{Slot::dst, part}});
    for (const char* other : {"2", "3", "4", "5"})
        sequence.append<Binary>({{Slot::a, "1"}, {Slot::b, other}, {Slot::dst, "1"}});
    sequence.append<Reduce>({{Slot::src, "1"}, {Slot::dst, "least"}}, {.kind = ReduceKind::min});
    sequence.append<Reduce>({{Slot::src, "1"}, {Slot::dst, "most"}}, {.kind = ReduceKind::max});
    const cl::Buffer results = runtime().allocate(32);
    const TensorPack pack{{sequence.output("least"), {results(), 0}}, {sequence.output("most"), {results(), 16}}};

    const Operator op = sequence.build();
    REQUIRE(op.workspace().size() == 1);
    REQUIRE(op.workspace().front().size >= 5 * part.bytes());
    op.run(queue()(), pack);
    CHECK(element_at<std::int32_t>(results, 0) == 54321);
    CHECK(element_at<std::int32_t>(results, 16) == 54321);
}

} // namespace
} // namespace cleat::test::large_test
