#include "spy/spy.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"
#include "support/network.hpp"
#include "support/oracle.hpp"
#include "support/threads.hpp"

#include <cleat/workspace_pool.hpp>

namespace cleat::test::workspace_pool_test {
namespace {

using namespace std::chrono_literals;

struct PoolFixture {
    Operator op = small_network();
    std::size_t size = total_size(op.workspace(), MemoryLifetime::Temporary);
    WorkspacePool single{runtime().context, 1, size};

    [[nodiscard]] Fixture make_fixture(std::uint64_t data_set = 0) const {
        return {op, random_inputs(op, data_set), {.absent = workspace_slots(op, {MemoryLifetime::Temporary})}};
    }
    [[nodiscard]] HostTensors expected(std::uint64_t data_set = 0) const { return make_fixture(data_set).run(queue()); }
};

TEST_CASE_METHOD(PoolFixture, "a pool lends each workspace once", "[pool]") {
    const WorkspacePool pool{runtime().context, 2, size};
    const WorkspacePool::Lease kept = pool.acquire();
    {
        WorkspacePool::Lease second = WorkspacePool{pool}.acquire();
        CHECK(!pool.try_acquire());
        const WorkspacePool::Lease moved = std::move(second);
    }
    const auto again = pool.try_acquire();
    CHECK(again.has_value());
    CHECK(!pool.try_acquire());
}

TEST_CASE_METHOD(PoolFixture, "a workspace comes back when the device has finished with it", "[pool][threads]") {
    const cl::CommandQueue own = runtime().make_queue();
    const Fixture fixture = make_fixture();
    std::future<void> waiter;
    Gate gate;
    single.acquire().run(op, own(), fixture.pack(), {.wait_for = gate.events(), .allocate = false});
    CHECK(!single.try_acquire());

    waiter = std::async(std::launch::async, [&] { static_cast<void>(single.acquire()); });
    CHECK(waiter.wait_for(50ms) == std::future_status::timeout);
    gate.open();
    waiter.get();
    // Read through another queue, which waits for nothing.
    CHECK(identical(fixture.collect(queue()), expected()));
}

TEST_CASE_METHOD(PoolFixture, "one lease's runs take turns even on different queues", "[pool]") {
    const cl::CommandQueue first = runtime().make_queue(), second = runtime().make_queue();
    const Fixture early = make_fixture(0), late = make_fixture(1);
    WorkspacePool::Lease lease = single.acquire();
    Gate gate;
    cl::Event early_done;
    lease.run(op, first(), early.pack(), {.wait_for = gate.events(), .event = &early_done()});
    {
        const Spy spy;
        lease.run(op, second(), late.pack(), {.allocate = false});
        CHECK(spy.slow_calls.empty());
        CHECK(spy.commands.front().wait_for == std::vector{early_done()});
    }
    gate.open();
    CHECK(identical(late.collect(second), expected(1)));
    CHECK(identical(early.collect(first), expected(0)));
}

TEST_CASE_METHOD(PoolFixture, "eight threads share three workspaces", "[pool][threads]") {
    std::vector<HostTensors> alone;
    for (int thread = 0; thread < thread_count; ++thread)
        alone.push_back(expected(thread));
    const WorkspacePool pool{runtime().context, 3, size};
    std::array<int, thread_count> wrong{};
    in_threads([&](int thread) {
        const cl::CommandQueue own = runtime().make_queue();
        for (int round = 0; round < 10; ++round) {
            const Fixture fixture = make_fixture(thread);
            pool.acquire().run(op, own(), fixture.pack(), {.allocate = false});
            wrong.at(thread) += identical(fixture.collect(own), alone[thread]) ? 0 : 1;
        }
    });
    CHECK(wrong == std::array<int, thread_count>{});
}

TEST_CASE_METHOD(PoolFixture, "a lease outlives its pool and the caller's handle", "[pool]") {
    WorkspacePool::Lease lease = WorkspacePool{runtime().context, std::array{runtime().allocate(size)()}}.acquire();
    const Fixture fixture = make_fixture();
    lease.run(op, queue()(), fixture.pack(), {.allocate = false});
    CHECK(identical(fixture.collect(queue()), expected()));
}

TEST_CASE_METHOD(PoolFixture, "a refused run gives its workspace back", "[pool]") {
    const WorkspacePool small{runtime().context, 1, size - 1};
    const Fixture fixture = make_fixture();
    check_refused(ErrorCode::invalid_pack, {std::to_string(size), std::to_string(size - 1)},
                  [&] { small.acquire().run(op, queue()(), fixture.pack()); });
    CHECK(small.try_acquire().has_value());
}

TEST_CASE("a pool that could not work is refused", "[pool]") {
    const cl::Buffer buffer = runtime().allocate(64);
    const auto lend = [](const std::vector<cl_mem>& buffers) {
        static_cast<void>(WorkspacePool{runtime().context, buffers});
    };
    check_refused(ErrorCode::invalid_argument, {}, [] { static_cast<void>(WorkspacePool{runtime().context, 0, 64}); });
    check_refused(ErrorCode::invalid_argument, {}, [&] { lend({}); });
    check_refused(ErrorCode::invalid_argument, {}, [&] { lend({nullptr}); });
    check_refused(ErrorCode::invalid_argument, {}, [&] { lend({buffer(), buffer()}); });
}

} // namespace
} // namespace cleat::test::workspace_pool_test
