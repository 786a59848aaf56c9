#include "spy/spy.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"
#include "support/network.hpp"
#include "support/oracle.hpp"

#include <cleat/sequence.hpp>

namespace cleat::test::sequence_test {
namespace {

const TensorInfo four{{4}, DataType::f32};
const Slot first_input{"input0"}, first_output{"output0"};

Operator increment() { return configured("unary src=f32[4] kind=linear beta=1"); }
Operator subtract() { return configured("binary a=f32[4] b=f32[4] kind=sub"); }
Sequence::Wiring from_to(std::string src, std::string dst) {
    return {{Slot::src, std::move(src)}, {Slot::dst, std::move(dst)}};
}

/// With one input, `x`.
Sequence started(const TensorInfo& x = four) {
    Sequence sequence{runtime().context};
    sequence.input("x", x);
    return sequence;
}

/// Runs an operator of one input.
HostTensors run_on(const Operator& op, std::vector<double> values) {
    const auto& [slot, info] = *op.inputs().begin();
    return Fixture{op, {{slot, {info.type, info.shape, std::move(values)}}}}.run(queue(), {.allocate = false});
}

std::vector<double> result_of(Sequence& sequence, const std::string& name, std::vector<double> x = {1, 2, 3, 4}) {
    const Slot slot = sequence.output(name);
    return run_on(sequence.build(), std::move(x)).at(slot).values;
}

TEST_CASE("a network gives the bits of its operators run one by one", "[sequence][small]") {
    const Operator network = small_network();
    const HostTensors inputs = random_inputs(network);
    const auto step = [](const std::string& line, const HostTensors& tensors) {
        return Fixture{configured(line), tensors}.run(queue()).at(Slot::dst);
    };
    const std::string conv = "conv2d src=f32[2,8,5,5]:last weights=f32[8,8,3,3]:const pads=1,1,1,1 activation=relu";
    HostTensor x = step(conv, inputs);
    x = step(conv + " residual=f32[2,8,5,5]:last",
             {{Slot::src, x}, {Slot::weights, inputs.at(Slot::weights)}, {Slot::residual, inputs.at(Slot::src)}});
    x = step("pool2d src=f32[2,8,5,5]:last kind=avg", {{Slot::src, x}});
    x = step("gemm a=f32[2,8] b=f32[8,16]:const", {{Slot::a, x}, {Slot::b, inputs.at(Slot::b)}});
    const HostTensors expected{{Slot::dst, step("softmax src=f32[2,16]", {{Slot::src, x}})}};

    CHECK(identical(Fixture{network, inputs}.run(queue(), {.allocate = false}), expected));
    CHECK(identical(Fixture{network, inputs, {.absent = workspace_slots(network)}}.run(queue()), expected));
    CHECK(identical(run_prepared(network, inputs), expected));
}

TEST_CASE("a network's event covers all its kernels", "[sequence]") {
    const Operator network = small_network();
    const HostTensors inputs = random_inputs(network);
    const cl::CommandQueue unordered = runtime().make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const Fixture fixture{network, inputs};
    Gate gate;
    cl::Event done;
    {
        const Spy spy;
        network.run(unordered(), fixture.pack(), {.wait_for = gate.events(), .event = &done()});
        CHECK(spy.commands.size() == network.stats().run_launches + network.stats().prepare_launches);
        CHECK((spy.all_follow(gate.events().front()) && spy.all_lead_to(done())));
        CHECK(spy.events_held == 1);
        CHECK(spy.slow_calls.empty());
    }
    gate.open();
    unordered.flush();
    done.wait();
    CHECK(identical(fixture.collect(queue()), Fixture{network, inputs}.run(queue())));
}

TEST_CASE("a sequence checks its last slot before its first launch", "[sequence]") {
    const Operator network = small_network();
    const Fixture fixture{network, random_inputs(network), {.absent = {Slot::dst}}};
    check_refused(ErrorCode::invalid_pack, {"network", "dst"}, [&] { network.run(queue()(), fixture.pack()); });
}

TEST_CASE("intermediates share memory unless their lives meet", "[sequence]") {
    constexpr std::size_t length = 10, bytes = 4096;
    const Operator step = configured("unary src=f32[1024] kind=linear beta=1");
    Sequence sequence = started(step.inputs().at(Slot::src));
    for (std::size_t i = 0; i < length; ++i)
        sequence.append(step, from_to(i == 0 ? "x" : std::to_string(i - 1), std::to_string(i)));
    sequence.append(configured("binary a=f32[1024] b=f32[1024] kind=sub"),
                    {{Slot::a, "9"}, {Slot::b, "0"}, {Slot::dst, "y"}});
    CHECK(result_of(sequence, "y", std::vector(1024, 5.0)) == std::vector(1024, 9.0));

    const Operator op = sequence.build({.fuse = false});
    CHECK(op.stats().run_launches == length + 1);
    CHECK(op.stats().intermediate_bytes == length * bytes);
    CHECK(op.stats().peak_live_bytes == 3 * bytes);
    CHECK(total_size(op.workspace(), MemoryLifetime::Temporary) == 3 * bytes);
}

TEST_CASE("slots are numbered unless named and an output may be read again", "[sequence]") {
    Sequence sequence{runtime().context};
    CHECK(sequence.input("x", four) == first_input);
    sequence.append(increment(), from_to("x", "y"));
    CHECK(sequence.output("y") == first_output);
    sequence.append(increment(), from_to("y", "z"));
    CHECK(sequence.output("z", Slot::dst) == Slot::dst);
    CHECK(sequence.info("z") == four);

    const Operator op = sequence.build();
    CHECK(op.workspace().empty());
    const HostTensors outputs = run_on(op, {1, 2, 3, 4});
    CHECK(outputs.at(first_output).values == std::vector<double>{2, 3, 4, 5});
    CHECK(outputs.at(Slot::dst).values == std::vector<double>{3, 4, 5, 6});
}

TEST_CASE("an alias slices for free and keeps its parent alive", "[sequence][small]") {
    const Operator step = configured("unary src=f32[8] kind=linear alpha=2");
    Sequence sequence = started(step.inputs().at(Slot::src));
    sequence.append(step, from_to("x", "doubled"));
    sequence.alias("tail", "doubled", {{4}, DataType::f32}, 16);
    sequence.alias("head of x", "x", four);
    // These would overwrite `doubled` if its life ended with its last use by that name.
    sequence.append(step, from_to("x", "other"));
    sequence.append(step, from_to("other", "never read"));
    sequence.append(subtract(), {{Slot::a, "tail"}, {Slot::b, "head of x"}, {Slot::dst, "difference"}});
    sequence.alias("transposed", "difference", TensorInfo{{2, 2}, DataType::f32}.with_strides({1, 2}));
    sequence.append(configured("copy src=f32[2,2]:t dst=f32[2,2]"), from_to("transposed", "y"));
    CHECK(result_of(sequence, "y", {1, 2, 3, 4, 10, 20, 30, 40}) == std::vector<double>{19, 57, 38, 76});
}

TEST_CASE("an alias of an alias adds the offsets", "[sequence]") {
    Sequence sequence = started({{12}, DataType::f32});
    sequence.alias("rest", "x", {{8}, DataType::f32}, 16);
    sequence.alias("end", "rest", four, 16);
    sequence.append(increment(), from_to("end", "y"));
    CHECK(result_of(sequence, "y", {0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4}) == std::vector<double>{2, 3, 4, 5});
}

TEST_CASE("sequences nest", "[sequence]") {
    Operator nested = increment();
    for (int depth = 0; depth < 3; ++depth) {
        Sequence twice{runtime().context};
        twice.input("x", four, Slot::src);
        twice.append(nested, from_to("x", "half way"));
        twice.append(nested, from_to("half way", "y"));
        twice.output("y", Slot::dst);
        nested = twice.build({.fuse = false});
    }
    CHECK(nested.stats().run_launches == 8);
    CHECK(run_on(nested, {1, 2, 3, 4}).at(Slot::dst).values == std::vector<double>{9, 10, 11, 12});
}

TEST_CASE("an output has no gaps that the sequence would write to", "[sequence]") {
    Sequence sequence = started(four);
    sequence.append(increment(), from_to("x", "y"));
    sequence.alias("ends", "y", TensorInfo{{2}, DataType::f32}.with_strides({3}));
    check_refused(ErrorCode::invalid_argument, {"ends"}, [&] { sequence.output("ends"); });
}

TEST_CASE("an output that a later step reads cannot be write-only", "[sequence]") {
    Sequence sequence = started(four);
    sequence.append(increment(), from_to("x", "y"));
    sequence.append(increment(), from_to("y", "z"));
    const Slot y = sequence.output("y"), z = sequence.output("z");
    const Operator op = sequence.build();
    const cl::Buffer plain = runtime().allocate(32), write_only{runtime().opencl, CL_MEM_WRITE_ONLY, 16};
    const TensorPack pack{{op.inputs().begin()->slot, {plain(), 0}}, {y, {write_only(), 0}}, {z, {plain(), 16}}};
    check_refused(ErrorCode::invalid_pack, {y.name()}, [&] { op.run(queue()(), pack); });
}

TEST_CASE("a constant that some launch still reads is not given up", "[sequence]") {
    const Operator conv = configured("conv2d src=f32[2,8,5,5]:last weights=f32[8,8,3,3]:const");
    REQUIRE(conv.unused_after_prepare() == std::vector{Slot::weights});
    Sequence sequence = started(conv.inputs().at(Slot::src));
    const Slot weights = sequence.input("w", conv.inputs().at(Slot::weights));
    sequence.append(conv, {{Slot::src, "x"}, {Slot::weights, "w"}, {Slot::dst, "y"}});
    sequence.output("y");
    CHECK(sequence.build().unused_after_prepare() == std::vector{weights});

    sequence.append(configured("copy src=f32[8,8,3,3]"), from_to("w", "copy of w"));
    sequence.output("copy of w");
    const Operator op = sequence.build();
    const HostTensors inputs = random_inputs(op);
    CHECK(op.unused_after_prepare().empty());
    CHECK(identical(run_prepared(op, inputs), Fixture{op, inputs}.run(queue())));
}

TEST_CASE("bad wiring is refused and leaves the sequence as it was", "[sequence]") {
    Sequence sequence = started();
    sequence.append(increment(), from_to("x", "y"));
    const auto refused = [](std::string_view culprit, const std::function<void()>& action) {
        check_refused(ErrorCode::invalid_argument, {culprit}, action);
    };
    const auto append = [&](const Operator& op, const Sequence::Wiring& wiring) {
        return [&sequence, op, wiring] { sequence.append(op, wiring); };
    };
    refused("x", [&] { sequence.input("x", four); });
    refused("input0", [&] { sequence.input("other", four, first_input); });
    refused("nowhere", [&] { sequence.output("nowhere"); });
    refused("x", [&] { sequence.output("x"); });
    refused("nowhere", [&] { static_cast<void>(sequence.info("nowhere")); });
    refused("nowhere", [&] { sequence.alias("view", "nowhere", four); });
    refused("y", [&] { sequence.alias("y", "x", four); });
    refused("view", [&] { sequence.alias("view", "x", four, 16); });
    refused("view", [&] { sequence.alias("view", "x", four, 0 - std::uint64_t{16}); });
    refused("view", [&] { sequence.alias("view", "x", {{2}, DataType::f32}, 4); });

    refused("nowhere", append(increment(), from_to("nowhere", "z")));
    refused("x", append(increment(), from_to("y", "x")));
    refused("dst", append(increment(), {{Slot::src, "y"}}));
    refused("b", append(subtract(), {{Slot::dst, "z"}, {Slot::a, "y"}}));
    refused("bias", append(increment(), {{Slot::src, "y"}, {Slot::dst, "z"}, {Slot::bias, "x"}}));
    refused("src", append(increment(), {{Slot::src, "y"}, {Slot::src, "x"}, {Slot::dst, "z"}}));
    for (const char* other : {"f32[3]", "f16[4]", "f32[4]:strides[2]", "f32[4]:const"})
        refused("y", append(configured(fmt::format("copy src={}", other)), from_to("y", "z")));
    const tools::Runtime stranger{runtime().device};
    refused("context", append(configured("copy src=f32[4]", stranger.context), from_to("y", "z")));

    refused("z", [&] { static_cast<void>(sequence.info("z")); });
    sequence.append(increment(), from_to("y", "z"));
    CHECK(result_of(sequence, "z") == std::vector<double>{3, 4, 5, 6});
    CHECK(sequence.build({.fuse = false}).stats().run_launches == 2);
}

TEST_CASE("an operator may not assume more alignment than an input promises", "[sequence]") {
    Sequence sequence = started(four.with_alignment(4));
    check_refused(ErrorCode::invalid_argument, {"x"}, [&] { sequence.append(increment(), from_to("x", "y")); });
}

} // namespace
} // namespace cleat::test::sequence_test
