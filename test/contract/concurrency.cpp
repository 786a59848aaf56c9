// Threads, queues and events.
#include "contract/contract.hpp"
#include "spy/spy.hpp"
#include "support/threads.hpp"

namespace cleat::test {
namespace {

void serves_threads(const Subject& subject) {
    std::vector<Oracle> oracles;
    std::vector<HostTensors> alone;
    for (int thread = 0; thread < thread_count; ++thread) {
        const Oracle& oracle = oracles.emplace_back(subject.test_case, thread);
        oracle.check(alone.emplace_back(Fixture{subject.op, oracle.inputs()}.run(queue())));
    }
    in_threads([&](int thread) {
        const cl::CommandQueue own = runtime().make_queue();
        for (std::uint64_t round = 0; round < 4; ++round) {
            // Half the rounds let the operator allocate.
            const FixtureOptions options{.placement = round * thread_count + thread,
                                         .absent = round % 2 ? workspace_slots(subject.op) : std::vector<Slot>{}};
            if (!identical(Fixture{subject.op, oracles[thread].inputs(), options}.run(own), alone[thread]))
                throw std::runtime_error{fmt::format("thread {} got other bits than a lone run", thread)};
        }
    });
}

void orders_its_work(const Subject& subject) {
    const Oracle oracle{subject.test_case};
    // A device need not have such queues. On its plain ones, the order needs no chain of events.
    const cl_command_queue_properties out_of_order =
        runtime().device.getInfo<CL_DEVICE_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    const cl::CommandQueue unordered = runtime().make_queue(out_of_order);
    const Fixture fixture{subject.op, oracle.inputs()};
    Gate gate;
    cl::Event done;
    {
        // A missing dependency seldom loses its race, so look at the dependencies themselves as well.
        const Spy spy;
        subject.op.run(unordered(), fixture.pack(), {.wait_for = gate.events(), .event = &done(), .allocate = false});
        CHECK(spy.slow_calls.empty());
        if (out_of_order != 0) {
            CHECK(spy.all_follow(gate.events().front()));
            CHECK(spy.all_lead_to(done()));
        }
        CHECK(spy.events_held == 1);
    }
    CHECK(done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_RUNNING);
    gate.open();
    unordered.flush();
    done.wait();
    oracle.check(fixture.collect(queue()));

    const Fixture unwatched{subject.op, oracle.inputs()};
    {
        const Spy spy;
        subject.op.run(unordered(), unwatched.pack());
        CHECK(spy.events_held == 0);
    }
    unordered.finish();
    oracle.check(unwatched.collect(queue()));
}

const ContractTest concurrency_tests[]{
    {"serves eight threads at once", "[threads]",
     [](const Declaration& d) { for_each_contract_case(d, serves_threads); }},
    {"is right on an out-of-order queue", "", [](const Declaration& d) { for_each_contract_case(d, orders_its_work); }},
};

} // namespace
} // namespace cleat::test
