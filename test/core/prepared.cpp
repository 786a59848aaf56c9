#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/network.hpp"
#include "support/rig.hpp"
#include "support/spy.hpp"
#include "support/threads.hpp"
#include "support/trial.hpp"

namespace cleat::test {
namespace {

using enum MemoryLifetime;

struct Fixture {
    Operator op = small_network();
    HostTensors inputs = random_inputs(op);
    HostTensors expected = Rig{op, inputs}.run(queue());

    /// Without the memory that a `Prepared` stands in for.
    [[nodiscard]] Rig rig_for_running(const HostTensors& tensors) const {
        std::vector<Slot> absent = workspace_slots(op, {Prepare, Persistent});
        absent.insert(absent.end(), op.unused_after_prepare().begin(), op.unused_after_prepare().end());
        return {op, tensors, {.absent = absent}};
    }
};

TEST_CASE_METHOD(Fixture, "a Prepared outlives the caller's handles and saves its launches", "[prepared]") {
    REQUIRE(op.stats().prepare_launches > 0);
    for (const std::vector<Slot>& absent : {std::vector<Slot>{}, workspace_slots(op)}) {
        const Prepared prepared = op.prepare(queue()(), Rig{op, inputs, {.separate = true, .absent = absent}}.pack());
        const Rig rig = rig_for_running(inputs);
        {
            const Spy spy;
            op.run(queue()(), rig.pack(), {.prepared = &prepared, .allocate = false});
            CHECK(spy.slow_calls.empty());
            CHECK(spy.commands.size() == op.stats().run_launches);
        }
        CHECK(identical(rig.collect(queue()), expected));
    }
}

TEST_CASE_METHOD(Fixture, "a Prepared releases all that it holds", "[prepared]") {
    const Rig rig{op, inputs, {.absent = workspace_slots(op)}};
    const Spy spy;
    {
        const Prepared prepared = op.prepare(queue()(), rig.pack());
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
    const Rig rig{first, inputs};
    const Prepared prepared = first.prepare(queue()(), rig.pack());
    CHECK(identical(Rig{second, inputs}.run(queue(), {.prepared = &prepared}), rig.run(queue())));
}

TEST_CASE_METHOD(Fixture, "another queue may use a Prepared at once", "[prepared]") {
    const cl::CommandQueue first = runtime().make_queue(), second = runtime().make_queue();
    const Rig preparing{op, inputs}, running = rig_for_running(inputs);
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

TEST_CASE_METHOD(Fixture, "one operator serves two sets of weights", "[prepared]") {
    HostTensors negated = inputs;
    for (double& weight : negated.at(Slot::weights).values)
        weight = -weight;
    const Prepared first = op.prepare(queue()(), Rig{op, inputs}.pack());
    const Prepared second = op.prepare(queue()(), Rig{op, negated}.pack());
    const HostTensors other = Rig{op, negated}.run(queue());
    CHECK(!identical(other, expected));
    CHECK(identical(rig_for_running(inputs).run(queue(), {.prepared = &first}), expected));
    CHECK(identical(rig_for_running(negated).run(queue(), {.prepared = &second}), other));
}

TEST_CASE_METHOD(Fixture, "threads share a Prepared", "[prepared][threads]") {
    std::vector<HostTensors> alone, together(thread_count);
    for (int thread = 0; thread < thread_count; ++thread)
        alone.push_back(Rig{op, random_inputs(op, thread)}.run(queue()));
    const Prepared prepared = op.prepare(queue()(), Rig{op, inputs}.pack());
    in_threads([&](int thread) {
        together[thread] =
            rig_for_running(random_inputs(op, thread)).run(runtime().make_queue(), {.prepared = &prepared});
    });
    for (int thread = 0; thread < thread_count; ++thread)
        CHECK(identical(together[thread], alone[thread]));
}

TEST_CASE_METHOD(Fixture, "prepare and run name the memory they lack", "[prepared]") {
    const Slot persistent = workspace_slots(op, {Persistent}).at(0);
    for (const Slot& slot : {Slot::weights, persistent}) {
        const Rig rig{op, inputs, {.absent = {slot}}};
        check_refused(ErrorCode::invalid_pack, {slot.name()},
                      [&] { static_cast<void>(op.prepare(queue()(), rig.pack(), {.allocate = false})); });
        check_refused(ErrorCode::invalid_pack, {slot.name()},
                      [&] { op.run(queue()(), rig.pack(), {.allocate = false}); });
    }
}

TEST_CASE_METHOD(Fixture, "a run may not write over what was prepared", "[prepared]") {
    const Rig rig{op, inputs};
    const Prepared prepared = op.prepare(queue()(), rig.pack());
    const Slot persistent = workspace_slots(op, {Persistent}).at(0);
    const TensorPack pack = TensorPack{rig.pack()}.add(Slot::dst, rig.pack().find(persistent));
    check_refused(ErrorCode::invalid_pack, {"dst"}, [&] { op.run(queue()(), pack, {.prepared = &prepared}); });
    queue().finish();
}

TEST_CASE("a Prepared from a differently configured operator is refused", "[prepared]") {
    // Their packed weights are of one size, and mean different things.
    const Operator wide = configured("conv2d src=f32[2,8,5,5]:last weights=f32[8,8,1,3]:const");
    const Operator tall = configured("conv2d src=f32[2,8,5,5]:last weights=f32[8,8,3,1]:const");
    const Prepared prepared = wide.prepare(queue()(), Rig{wide, random_inputs(wide)}.pack());
    const Rig rig{tall, random_inputs(tall)};
    check_refused(ErrorCode::invalid_pack, {"Prepared"},
                  [&] { tall.run(queue()(), rig.pack(), {.prepared = &prepared}); });
    queue().finish();
}

} // namespace
} // namespace cleat::test
