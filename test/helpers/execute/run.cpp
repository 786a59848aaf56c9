// What `run` does with packs, queues and events, beyond the contract suite.
#include "spy/spy.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"
#include "support/oracle.hpp"

#include <algorithm>
#include <cstring>

namespace cleat::test::run_test {
namespace {

TEST_CASE("a buffer or queue from another context is refused", "[run]") {
    const Operator op = configured("softmax src=f32[3,37]");
    const Fixture fixture{op, random_inputs(op)};
    const tools::Runtime stranger{runtime().device};
    const cl::Buffer foreign = stranger.allocate(4096);
    for (const Slot& slot : {Slot::src, Slot::dst})
        check_refused(ErrorCode::invalid_pack, {slot.name(), "context"},
                      [&] { op.run(queue()(), TensorPack{fixture.pack()}.add(slot, {foreign()})); });
    check_refused(ErrorCode::invalid_pack, {"queue"}, [&] { op.run(stranger.make_queue()(), fixture.pack()); });
    check_refused(ErrorCode::invalid_pack, {"queue"}, [&] { op.run(nullptr, fixture.pack()); });
}

TEST_CASE("tensors may touch and inputs may coincide", "[run]") {
    const Operator difference = configured("binary a=f32[4] b=f32[4] kind=sub");
    std::array<float, 8> values{1, 2, 3, 4, 9, 9, 9, 9};
    const cl::Buffer buffer = runtime().upload(std::as_bytes(std::span{values}));
    difference.run(queue()(), TensorPack{{Slot::a, {buffer()}}, {Slot::b, {buffer()}}, {Slot::dst, {buffer(), 16}}});
    queue().enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof values, values.data());
    CHECK(values == std::array<float, 8>{1, 2, 3, 4, 0, 0, 0, 0});
}

TEST_CASE("an output cannot take over an input that is laid out differently", "[run]") {
    const cl::Buffer buffer = runtime().allocate(4096);
    const TensorPack pack{{Slot::src, {buffer()}}, {Slot::dst, {buffer()}}};
    const Operator op = configured("unary src=f32[4,4]:t dst=f32[4,4] kind=relu");
    check_refused(ErrorCode::invalid_pack, {"src", "dst"}, [&] { op.run(queue()(), pack); });
}

TEST_CASE("one operator follows its weights from run to run", "[run]") {
    const Operator dot = configured("gemm a=f32[1,2] b=f32[2,1]");
    const auto run_with = [&](double first, double second) {
        const HostTensors inputs{{Slot::a, {DataType::f32, {1, 2}, {1, 2}}},
                                 {Slot::b, {DataType::f32, {2, 1}, {first, second}}}};
        return Fixture{dot, inputs}.run(queue()).at(Slot::dst).values;
    };
    CHECK(run_with(3, 4) == std::vector{11.0});
    CHECK(run_with(5, 6) == std::vector{17.0});
}

TEST_CASE("a runtime can answer from its own tables", "[run]") {
    struct Table final : ITensorPack {
        cl::Buffer buffer = runtime().allocate(128);
        Tensor find(Slot slot) const override { return slot == Slot::dst ? Tensor{buffer(), 64} : Tensor{}; }
    } const table;
    configured("fill dst=u8[3] value=7").run(queue()(), table);
    CHECK(tools::download(queue(), table.buffer, 3, 64) == std::vector(3, std::byte{7}));
}

TEST_CASE("an operator with nothing to do still gives an event that waits its turn", "[run]") {
    const Operator op = configured("softmax src=f32[0,5]");
    const cl::CommandQueue unordered = runtime().make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    Gate gate;
    cl::Event done;
    {
        const Spy spy;
        op.run(unordered(), TensorPack{});
        CHECK(spy.commands.empty());
        op.run(unordered(), TensorPack{}, {.wait_for = gate.events(), .event = &done()});
        CHECK(spy.events_held == 1);
    }
    CHECK(done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() != CL_COMPLETE);
    gate.open();
    unordered.flush();
    done.wait();
}

// Host tensors are doubles, which cannot tell one NaN from another or hold every s64.
TEST_CASE("moving elements within one type keeps every bit", "[run]") {
    constexpr std::size_t side = 64;
    for (const DataType type : {DataType::f16, DataType::f32, DataType::s64}) {
        const std::size_t size = size_of(type);
        Random random{"bits"};
        std::vector<std::byte> bytes(side * side * size), transposed(bytes.size());
        std::ranges::generate(bytes, [&] { return static_cast<std::byte>(random.between(0, 255)); });
        for (std::size_t i = 0; i < side * side; ++i)
            std::memcpy(&transposed[(i % side * side + i / side) * size], &bytes[i * size], size);

        for (const auto& [name, expected] : {std::pair{"copy", &bytes}, std::pair{"permute", &transposed}}) {
            const std::string line = fmt::format("{0} src={1}[{2},{2}]", name, to_string(type), side);
            const cl::Buffer src = runtime().upload(bytes), dst = runtime().allocate(bytes.size());
            configured(line).run(queue()(), TensorPack{{Slot::src, {src()}}, {Slot::dst, {dst()}}});
            INFO(line);
            CHECK(std::ranges::equal(tools::download(queue(), dst, bytes.size()), *expected));
        }
    }
}

} // namespace
} // namespace cleat::test::run_test
