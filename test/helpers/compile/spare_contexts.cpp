// Only NVIDIA's driver gains from them, but any can run them.
#include "helpers/compile/context_state.hpp"
#include "spy/faults.hpp"
#include "support/catch.hpp"
#include "support/context.hpp"
#include "support/threads.hpp"

#include <cleat/tensor/unary.hpp>

#include <array>
#include <latch>
#include <set>

namespace cleat::test::spare_contexts_test {
namespace {

using detail::ContextState;
using detail::SpareContexts;
namespace cl = detail::cl;

TEST_CASE("threads that compile at once each get a context, up to the limit", "[context][threads]") {
    const ContextState& state = ContextState::of(shared_context());
    SpareContexts spares{state.context, state.handle, 2};
    std::mutex mutex;
    std::set<cl_context> seen, in_use;
    bool was_shared = false;
    std::latch all_lent{3};
    in_threads([&](int /*thread*/) {
        spares.build_in_one([&](const cl::Context& context) {
            std::unique_lock lock{mutex};
            was_shared |= !in_use.insert(context()).second;
            if (seen.insert(context()).second)
                all_lent.count_down();
            lock.unlock();
            all_lent.wait();
            lock.lock();
            in_use.erase(context());
            return cl::Program{};
        });
    });
    CHECK_FALSE(was_shared);
    CHECK(seen.size() == 3);
    CHECK(seen.contains(shared_context().handle()));
}

TEST_CASE("a thread that cannot open a spare context waits for the caller's", "[context][faults][threads]") {
    const ContextState& state = ContextState::of(shared_context());
    for_each_fault([&](Faults& faults) {
        cl_context lent = nullptr;
        const auto note = [&](const cl::Context& context) {
            lent = context();
            return cl::Program{};
        };
        faults.allow_recovery();
        const bool has_ended = faults.inject([&] {
            SpareContexts spares{state.context, state.handle, 1};
            std::future<cl::Program> second;
            spares.build_in_one([&](const cl::Context& /*own*/) {
                second = std::async(std::launch::async, [&] { return spares.build_in_one(note); });
                second.wait_for(3 * SpareContexts::patience);
                return cl::Program{};
            });
            second.get();
        });
        CHECK((lent != nullptr) == has_ended);
    });
}

TEST_CASE("a program that is compiled in a spare context runs in the caller's", "[context][threads]") {
    const Context context{shared_context().handle(), shared_context().device()};
    ContextState& state = ContextState::of(context);
    const auto spares = state.compiler.allow_spare_contexts(1);
    const TensorInfo pair{{2}, DataType::f32};
    std::optional<Operator> op;
    spares->build_in_one([&](const cl::Context& /*own*/) { // So that one is taken.
        op = Unary::configure(context, pair, pair, {.kind = UnaryKind::neg});
        return cl::Program{};
    });
    std::array values{1.0F, -2.0F};
    const cl::Buffer buffer{state.context, CL_MEM_COPY_HOST_PTR, sizeof values, values.data()};
    const cl::CommandQueue queue{state.context, state.handle};
    op.value().run(queue(), TensorPack{{Slot::src, {buffer()}}, {Slot::dst, {buffer()}}});
    REQUIRE(queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof values, values.data()) == CL_SUCCESS);
    CHECK(values == std::array{-1.0F, 2.0F});
}

} // namespace
} // namespace cleat::test::spare_contexts_test
