#include "spy/spy.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"
#include "support/network.hpp"
#include "support/oracle.hpp"
#include "support/threads.hpp"

namespace cleat::test::prepared_test {
namespace {

using enum MemoryLifetime;

struct SmallNetwork {
    Operator op = small_network();
    HostTensors inputs = random_inputs(op);
    HostTensors expected = Fixture{op, inputs}.run(queue());
};

/// Without the memory that a `Prepared` stands in for.
Fixture fixture_for_running(const Operator& op, const HostTensors& tensors) {
    std::vector<Slot> absent = workspace_slots(op, {Prepare, Persistent});
    absent.insert(absent.end(), op.unused_after_prepare().begin(), op.unused_after_prepare().end());
    return {op, tensors, {.absent = absent}};
}

HostTensors with_negated_weights(HostTensors inputs) {
    for (double& weight : inputs.at(Slot::weights).values)
        weight = -weight;
    return inputs;
}

TEST_CASE_METHOD(SmallNetwork, "a Prepared outlives the caller's handles and saves its launches", "[prepared]") {
    REQUIRE(op.stats().prepare_launches > 0);
    for (const std::vector<Slot>& absent : {std::vector<Slot>{}, workspace_slots(op)}) {
        const Prepared prepared =
            op.prepare(queue()(), Fixture{op, inputs, {.separate = true, .absent = absent}}.pack());
        const Fixture fixture = fixture_for_running(op, inputs);
        {
            const Spy spy;
            op.run(queue()(), fixture.pack(), {.prepared = &prepared, .allocate = false});
            CHECK(spy.slow_calls.empty());
            CHECK(spy.commands.size() == op.stats().run_launches);
        }
        CHECK(identical(fixture.collect(queue()), expected));
    }
}

TEST_CASE_METHOD(SmallNetwork, "a Prepared releases all that it holds", "[prepared]") {
    const Fixture fixture{op, inputs, {.absent = workspace_slots(op)}};
    const Spy spy;
    {
        const Prepared prepared = op.prepare(queue()(), fixture.pack());
        CHECK(spy.buffers_held > 0);
    }
    CHECK(spy.buffers_held == 0);
    CHECK(spy.events_held == 0);
    queue().finish();
}

TEST_CASE("the order of the operands makes no difference to a Prepared", "[prepared]") {
    const Operator first = configured("conv2d src=f32[2,8,5,5]:last weights=f32[8,8,3,3]:const");
    const Operator second = configured("conv2d weights=f32[8,8,3,3]:const src=f32[2,8,5,5]:last");
    const HostTensors inputs = random_inputs(first);
    const Fixture fixture{first, inputs};
    const Prepared prepared = first.prepare(queue()(), fixture.pack());
    CHECK(identical(Fixture{second, inputs}.run(queue(), {.prepared = &prepared}), fixture.run(queue())));
}

TEST_CASE_METHOD(SmallNetwork, "another queue may use a Prepared at once", "[prepared]") {
    const cl::CommandQueue first = runtime().make_queue(), second = runtime().make_queue();
    const Fixture preparing{op, inputs}, running = fixture_for_running(op, inputs);
    Gate gate;
    cl::Event ready;
    const Prepared prepared = op.prepare(first(), preparing.pack(), {.wait_for = gate.events(), .event = &ready()});
    {
        const Spy spy;
        op.run(second(), running.pack(), {.prepared = &prepared});
        CHECK(spy.commands.front().wait_for == std::vector{ready()});
    }
    gate.open();
    CHECK(identical(running.collect(second), expected));
}

TEST_CASE_METHOD(SmallNetwork, "one operator serves two sets of weights", "[prepared]") {
    const HostTensors negated = with_negated_weights(inputs);
    const Prepared first = op.prepare(queue()(), Fixture{op, inputs}.pack());
    const Prepared second = op.prepare(queue()(), Fixture{op, negated}.pack());
    const HostTensors other = Fixture{op, negated}.run(queue());
    CHECK(!identical(other, expected));
    CHECK(identical(fixture_for_running(op, inputs).run(queue(), {.prepared = &first}), expected));
    CHECK(identical(fixture_for_running(op, negated).run(queue(), {.prepared = &second}), other));
}

TEST_CASE_METHOD(SmallNetwork, "threads share a Prepared", "[prepared][threads]") {
    std::vector<HostTensors> alone, together(thread_count);
    for (int thread = 0; thread < thread_count; ++thread)
        alone.push_back(Fixture{op, random_inputs(op, thread)}.run(queue()));
    const Prepared prepared = op.prepare(queue()(), Fixture{op, inputs}.pack());
    in_threads([&](int thread) {
        together[thread] =
            fixture_for_running(op, random_inputs(op, thread)).run(runtime().make_queue(), {.prepared = &prepared});
    });
    for (int thread = 0; thread < thread_count; ++thread)
        CHECK(identical(together[thread], alone[thread]));
}

TEST_CASE_METHOD(SmallNetwork, "prepare and run name the memory they lack", "[prepared]") {
    const Slot persistent = workspace_slots(op, {Persistent}).at(0);
    for (const Slot& slot : {Slot::weights, persistent}) {
        const Fixture fixture{op, inputs, {.absent = {slot}}};
        check_refused(ErrorCode::invalid_pack, {slot.name()},
                      [&] { static_cast<void>(op.prepare(queue()(), fixture.pack(), {.allocate = false})); });
        check_refused(ErrorCode::invalid_pack, {slot.name()},
                      [&] { op.run(queue()(), fixture.pack(), {.allocate = false}); });
    }
}

TEST_CASE_METHOD(SmallNetwork, "a run may not write over what was prepared", "[prepared]") {
    const Fixture fixture{op, inputs};
    const Prepared prepared = op.prepare(queue()(), fixture.pack());
    const Slot persistent = workspace_slots(op, {Persistent}).at(0);
    const TensorPack pack = TensorPack{fixture.pack()}.add(Slot::dst, fixture.pack().find(persistent));
    check_refused(ErrorCode::invalid_pack, {"dst"}, [&] { op.run(queue()(), pack, {.prepared = &prepared}); });
    queue().finish();
}

TEST_CASE("a Prepared from a differently configured operator is refused", "[prepared]") {
    // Their packed weights are of one size, and mean different things.
    const Operator wide = configured("conv2d src=f32[2,8,5,5]:last weights=f32[8,8,1,3]:const");
    const Operator tall = configured("conv2d src=f32[2,8,5,5]:last weights=f32[8,8,3,1]:const");
    const Prepared prepared = wide.prepare(queue()(), Fixture{wide, random_inputs(wide)}.pack());
    const Fixture fixture{tall, random_inputs(tall)};
    check_refused(ErrorCode::invalid_pack, {"Prepared"},
                  [&] { tall.run(queue()(), fixture.pack(), {.prepared = &prepared}); });
    queue().finish();
}

TEST_CASE_METHOD(SmallNetwork, "another batch size adopts the very buffers of a Prepared", "[prepared][adopt]") {
    const Operator other = small_network(3);
    const HostTensors other_inputs = random_inputs(other, 1);
    const Fixture preparing{op, inputs, {.separate = true}};
    std::optional<Prepared> adopted;
    {
        const Prepared prepared = op.prepare(queue()(), preparing.pack());
        const Fixture fixture{other, other_inputs};
        check_refused(ErrorCode::invalid_pack, {"Prepared"},
                      [&] { other.run(queue()(), fixture.pack(), {.prepared = &prepared}); });
        const Spy spy;
        adopted = other.adopt(prepared);
        CHECK((spy.slow_calls.empty() && spy.commands.empty()));
    }
    REQUIRE(adopted);
    const auto run = [&] {
        return fixture_for_running(other, other_inputs).run(queue(), {.prepared = &*adopted, .allocate = false});
    };
    CHECK(identical(run(), Fixture{other, other_inputs}.run(queue())));

    // Preparing other weights into the first one's memory shows through.
    const Slot persistent = workspace_slots(op, {Persistent}).at(0);
    const Fixture negated{op, with_negated_weights(inputs)};
    static_cast<void>(
        op.prepare(queue()(), TensorPack{negated.pack()}.add(persistent, preparing.pack().find(persistent))));
    CHECK(identical(run(), Fixture{other, with_negated_weights(other_inputs)}.run(queue())));
}

TEST_CASE_METHOD(SmallNetwork, "an adopted Prepared still waits for the preparation", "[prepared][adopt]") {
    const Operator other = small_network(3);
    const HostTensors other_inputs = random_inputs(other);
    const cl::CommandQueue first = runtime().make_queue(), second = runtime().make_queue();
    const Fixture preparing{op, inputs}, running = fixture_for_running(other, other_inputs);
    Gate gate;
    cl::Event ready;
    const Prepared adopted =
        other.adopt(op.prepare(first(), preparing.pack(), {.wait_for = gate.events(), .event = &ready()})).value();
    {
        const Spy spy;
        other.run(second(), running.pack(), {.prepared = &adopted});
        CHECK(spy.commands.front().wait_for == std::vector{ready()});
    }
    gate.open();
    CHECK(identical(running.collect(second), Fixture{other, other_inputs}.run(queue())));
}

TEST_CASE_METHOD(SmallNetwork, "threads adopt one Prepared for their own batch sizes", "[prepared][adopt][threads]") {
    std::vector<Operator> networks;
    for (int thread = 0; thread < thread_count; ++thread)
        networks.push_back(small_network(2 + thread % 2));
    std::vector<HostTensors> together(thread_count);
    const Prepared prepared = op.prepare(queue()(), Fixture{op, inputs}.pack());
    in_threads([&](int thread) {
        const Operator& network = networks[thread];
        const Prepared adopted = network.adopt(prepared).value();
        together[thread] = fixture_for_running(network, random_inputs(network, thread))
                               .run(runtime().make_queue(), {.prepared = &adopted});
    });
    for (int thread = 0; thread < thread_count; ++thread)
        CHECK(identical(together[thread],
                        Fixture{networks[thread], random_inputs(networks[thread], thread)}.run(queue())));
}

TEST_CASE("a Prepared is adopted only if the weights would be packed alike", "[prepared][adopt]") {
    const auto adopts = [](const Operator& owner, const Operator& other) {
        const Prepared prepared = owner.prepare(queue()(), Fixture{owner, random_inputs(owner)}.pack());
        queue().finish();
        const std::optional<Prepared> adopted = other.adopt(prepared);
        const HostTensors inputs = random_inputs(other);
        if (adopted)
            CHECK(identical(fixture_for_running(other, inputs).run(queue(), {.prepared = &*adopted}),
                            Fixture{other, inputs}.run(queue())));
        return adopted.has_value();
    };
    const auto conv = [](std::string_view weights, const Context& context = runtime().context) {
        return configured(fmt::format("conv2d src=f32[2,8,5,5]:last weights=f32{}", weights), context);
    };
    const Operator wide = conv("[8,8,1,3]:const");
    CHECK(adopts(wide, conv("[8,8,1,3]:const activation=relu")));
    for (const char* weights : {"[8,8,1,2]:const", "[7,8,1,3]:const", "[8,8,1,3]:last:const", "[8,8,1,3]"}) {
        INFO(weights);
        CHECK(!adopts(wide, conv(weights)));
    }
    const Context& context = runtime().context;
    CHECK(!adopts(conv("[8,8,1,3]:const", context.with_variant("cpu")),
                  conv("[8,8,1,3]:const", context.with_variant("gpu-128x64"))));
    const tools::Runtime stranger{runtime().device};
    CHECK(!adopts(wide, conv("[8,8,1,3]:const", stranger.context)));

    const auto product = [](int rows, std::string_view scales) {
        return configured(fmt::format(
            "gemm_lowp a=u8[{0},2]:q[0.5,128] b=s8[2,3]:scales[1,{1}]:const dst=u8[{0},3]:q[0.125,100]", rows, scales));
    };
    CHECK(adopts(product(1, "1,0.5,0.25"), product(2, "1,0.5,0.25")));
    CHECK(!adopts(product(1, "1,0.5,0.25"), product(1, "1,0.5,0.125")));
}

} // namespace
} // namespace cleat::test::prepared_test
