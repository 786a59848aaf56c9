// Each OpenCL call fails in its turn. That must give an Error, leak nothing, and leave all that was involved usable.
#include "spy/faults.hpp"
#include "spy/spy.hpp"
#include "support/catch.hpp"
#include "support/fixture.hpp"
#include "support/oracle.hpp"

#include <cleat/host.hpp>
#include <cleat/nn/gemm.hpp>
#include <cleat/nn/softmax.hpp>
#include <cleat/program_store.hpp>
#include <cleat/sequence.hpp>
#include <cleat/workspace_pool.hpp>

namespace cleat::test::faults_test {
namespace {

using enum MemoryLifetime;
using Maker = Operator (*)(const Context&);

Operator simple(const Context& context) { return configured("softmax src=f32[6,8]", context); }

/// Three launches or more, and slots of two lifetimes, from few programs. The variant always packs its weights.
Operator composite(const Context& context) {
    Sequence sequence{context.with_variant("cpu")};
    sequence.input("x", {{6, 8}, DataType::f32});
    sequence.input("w", TensorInfo{{8, 8}, DataType::f32}.as_constant());
    sequence.append<Gemm>({{Slot::a, "x"}, {Slot::b, "w"}, {Slot::dst, "scores"}});
    sequence.append<Softmax>({{Slot::src, "scores"}, {Slot::dst, "y"}});
    sequence.output("y");
    return sequence.build();
}

/// An operator on the shared context, and what it gives when nothing fails.
struct Sample {
    explicit Sample(Maker make) : op{make(runtime().context)} {}

    [[nodiscard]] bool is_right(const HostTensors& outputs) const { return identical(outputs, expected); }
    [[nodiscard]] bool is_matched_by(const Operator& other) const {
        return is_right(Fixture{other, inputs}.run(queue()));
    }

    Operator op;
    HostTensors inputs = random_inputs(op);
    HostTensors expected = Fixture{op, inputs}.run(queue());
};

/// One of the ways to call `prepare` or `run`. A plain call has its whole workspace in the pack, and no events.
struct Call {
    const Sample& sample;
    const cl::CommandQueue& queue;
    bool is_plain;
    cl::Event start = marker();
    cl::Event done{};
    Fixture fixture{sample.op, sample.inputs, {.absent = is_plain ? std::vector<Slot>{} : workspace_slots(sample.op)}};

    [[nodiscard]] cl::Event marker() const {
        cl::Event event;
        queue.enqueueMarkerWithWaitList(nullptr, &event);
        return event;
    }
    [[nodiscard]] RunOptions options(const Prepared* prepared = nullptr) {
        if (is_plain)
            return {.prepared = prepared, .allocate = false};
        return {.prepared = prepared, .wait_for = {&start(), 1}, .event = &done()};
    }
    /// Strikes, and then tries again. A call that failed gives no event, but may have enqueued some of its work.
    void insist(Faults& faults, const std::function<void()>& action) const {
        if (faults.inject(action))
            return;
        CHECK(done() == nullptr);
        queue.finish();
        action();
    }
    void check_result() const {
        CHECK((done() == nullptr) == is_plain);
        queue.finish();
        CHECK(sample.is_right(fixture.collect(queue)));
    }
};

void for_each_fault_of_each_call(const std::function<void(Faults&, const Operator&, Call&)>& scenario) {
    const auto allowed = runtime().device.getInfo<CL_DEVICE_QUEUE_PROPERTIES>();
    const cl::CommandQueue out_of_order = runtime().make_queue(allowed & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    for (const Maker make : {simple, composite}) {
        const Sample sample{make};
        for (const cl::CommandQueue* chosen : {&queue(), &out_of_order})
            for (const bool is_plain : {true, false}) {
                INFO(sample.op.name() << (chosen == &queue() ? ", in order" : ", out of order")
                                      << (is_plain ? "" : ", with allocation and events"));
                for_each_fault([&](Faults& faults) {
                    Call call{sample, *chosen, is_plain};
                    scenario(faults, sample.op, call);
                    call.check_result();
                });
            }
    }
}

/// For one thread at a time.
class OneEntryStore final : public ProgramStore {
public:
    explicit OneEntryStore(std::vector<std::byte> initial = {}) : entry{std::move(initial)} {}
    std::vector<std::byte> load(const std::string& /*key*/) override { return entry; }
    void save(const std::string& /*key*/, std::span<const std::byte> bytes) override {
        entry.assign(bytes.begin(), bytes.end());
    }

    std::vector<std::byte> entry;
};

TEST_CASE("making a context survives each fault", "[faults]") {
    for_each_fault([](Faults& faults) { faults.inject([] { std::ignore = fresh_context(); }); });
    for_each_fault(
        [](Faults& faults) { faults.inject([] { std::ignore = fresh_context(std::make_shared<OneEntryStore>()); }); });
}

void check_configure(Maker make) {
    const Sample sample{make};
    for_each_fault([&](Faults& faults) {
        const Context context = fresh_context();
        faults.allow_recovery_after("clCreateContext"); // What fails in a spare context is built again in our own.
        faults.inject([&] { make(context); });
        CHECK(sample.is_matched_by(make(context)));
    });
}

TEST_CASE("configure survives each fault", "[faults]") { check_configure(simple); }

TEST_CASE("a sequence's build survives each fault", "[faults][threads]") { check_configure(composite); }

TEST_CASE("a fault while a program is stored or loaded leaves no bad entry", "[faults]") {
    const Sample sample{simple};
    const auto filled = std::make_shared<OneEntryStore>();
    simple(fresh_context(filled));
    REQUIRE(!filled->entry.empty());

    for (const std::vector<std::byte>& entry : {std::vector<std::byte>{}, filled->entry})
        for_each_fault([&](Faults& faults) {
            const auto store = std::make_shared<OneEntryStore>(entry);
            const Context context = fresh_context(store);
            faults.allow_recovery(); // It may compile what it failed to load, and need not save.
            faults.inject([&] { simple(context); });
            CHECK(sample.is_matched_by(simple(fresh_context(store))));
        });
}

TEST_CASE("run survives each fault", "[faults]") {
    for_each_fault_of_each_call([](Faults& faults, const Operator& op, Call& call) {
        call.insist(faults, [&] { op.run(call.queue(), call.fixture.pack(), call.options()); });
    });
}

TEST_CASE("prepare survives each fault", "[faults]") {
    for_each_fault_of_each_call([](Faults& faults, const Operator& op, Call& call) {
        std::optional<Prepared> prepared;
        call.insist(faults, [&] { prepared = op.prepare(call.queue(), call.fixture.pack(), call.options()); });
        op.run(call.queue(), call.fixture.pack(), {.prepared = &prepared.value()});
    });
}

TEST_CASE("adopt, and a run from a Prepared, survive each fault", "[faults]") {
    for_each_fault_of_each_call([](Faults& faults, const Operator& op, Call& call) {
        const Prepared prepared = op.prepare(call.queue(), call.fixture.pack());
        call.insist(faults, [&] {
            const Prepared adopted = op.adopt(prepared).value();
            op.run(call.queue(), call.fixture.pack(), call.options(&adopted));
        });
    });
}

TEST_CASE("making a buffer survives each fault", "[faults]") {
    const Context& context = runtime().context;
    for_each_fault([&](Faults& faults) { faults.inject([&] { clReleaseMemObject(create_buffer(context, 64)); }); });
}

TEST_CASE("making a pool survives each fault", "[faults][pool]") {
    const cl::Buffer first = runtime().allocate(64), second = runtime().allocate(64);
    for_each_fault([&](Faults& faults) {
        faults.inject([&] {
            const WorkspacePool allocated{runtime().context, 2, 64};
            const WorkspacePool lent{runtime().context, std::array{first(), second()}};
        });
    });
}

TEST_CASE("a pool loses no workspace to a fault", "[faults][pool]") {
    for_each_fault_of_each_call([](Faults& faults, const Operator& op, Call& call) {
        const WorkspacePool pool{runtime().context, 1, total_size(op.workspace(), Temporary)};
        const Fixture earlier{op, call.sample.inputs};
        pool.acquire().run(op, call.queue(), earlier.pack()); // So that the pool has an event to ask about.
        call.queue.finish();
        call.insist(faults,
                    [&] { pool.try_acquire().value().run(op, call.queue(), call.fixture.pack(), call.options()); });
        call.queue.finish();
        CHECK(pool.try_acquire().has_value());
    });
}

TEST_CASE("a run that fails midway keeps its workspace until the device is done, and does not block",
          "[faults][pool]") {
    const Sample sample{composite};
    const Fixture fixture{sample.op, sample.inputs};
    const WorkspacePool pool{runtime().context, 1, total_size(sample.op.workspace(), Temporary)};
    int partial_runs = 0;
    bool has_ended = false;
    for (int first = 0; !has_ended; ++first) {
        INFO("failing call " << first);
        Gate gate;
        const Spy spy;
        has_ended = Faults{first, Faults::Extent::one_call}.inject(
            [&] { pool.try_acquire().value().run(sample.op, queue()(), fixture.pack(), {.wait_for = gate.events()}); });
        if (!spy.commands.empty() && !spy.commands.front().wait_for.empty()) {
            partial_runs += has_ended ? 0 : 1;
            CHECK(!pool.try_acquire());
        }
        gate.open();
        queue().finish();
        REQUIRE(pool.try_acquire().has_value());
    }
    CHECK(partial_runs > 0);
}

} // namespace
} // namespace cleat::test::faults_test
