#include <cleat/workspace_pool.hpp>

#include "helpers/arithmetic.hpp"
#include "helpers/runtime/opencl.hpp"
#include "helpers/text.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace cleat {

using namespace detail;

namespace {

/// The pool asks events for their status instead of registering callbacks: some drivers deliver those milliseconds
/// late, and they would run our code on the driver's threads after the host has unloaded it.
constexpr std::chrono::microseconds poll_interval{50};

/// The caller's pack, with the Temporary slots laid end to end in one buffer.
class LeasedPack final : public ITensorPack {
public:
    LeasedPack(const ITensorPack& rest, const MemoryRequirements& needs, cl_mem buffer) : rest_{rest} {
        std::size_t end = 0;
        for (const MemoryInfo& need : needs)
            if (need.lifetime == MemoryLifetime::Temporary) {
                const std::size_t offset = round_up(end, need.alignment);
                leased_.add(need.slot, {buffer, offset});
                end = offset + need.size;
            }
    }

    [[nodiscard]] Tensor find(Slot slot) const override {
        const Tensor leased = leased_.find(slot);
        return leased.buffer != nullptr ? leased : rest_.find(slot);
    }

private:
    const ITensorPack& rest_;
    TensorPack leased_;
};

} // namespace

struct WorkspacePool::State {
    struct Workspace {
        cl::Buffer buffer;
        /// While the workspace is lent, its lease alone touches this.
        cl::Event last_work{};
        bool lent = false;
    };

    /// Call with the mutex held.
    std::optional<std::size_t> take_free() {
        for (std::size_t index = 0; index < workspaces.size(); ++index) {
            Workspace& workspace = workspaces[index];
            if (workspace.lent)
                continue;
            // Work that failed has a negative status, and is over too.
            if (workspace.last_work() != nullptr &&
                query<CL_EVENT_COMMAND_EXECUTION_STATUS>(workspace.last_work) > CL_COMPLETE)
                continue;
            workspace.last_work = {};
            workspace.lent = true;
            return index;
        }
        return std::nullopt;
    }

    std::vector<Workspace> workspaces;
    std::mutex mutex;
    std::condition_variable returned;
};

WorkspacePool::WorkspacePool(const Context& context, std::span<const cl_mem> buffers)
    : state_{std::make_shared<State>()} {
    if (buffers.empty())
        refuse("WorkspacePool: it needs at least one workspace");
    for (std::size_t index = 0; index < buffers.size(); ++index) {
        if (buffers[index] == nullptr || std::ranges::count(buffers, buffers[index]) > 1)
            refuse("WorkspacePool: buffer {} is null or listed twice", index);
        const cl::Buffer buffer{buffers[index], true};
        if (query<CL_MEM_CONTEXT>(buffer)() != context.handle())
            refuse("WorkspacePool: buffer {} belongs to another OpenCL context", index);
        state_->workspaces.push_back({buffer});
    }
}

WorkspacePool::WorkspacePool(const Context& context, std::size_t count, std::size_t size)
    : state_{std::make_shared<State>()} {
    if (count == 0)
        refuse("WorkspacePool: it needs at least one workspace");
    for (std::size_t index = 0; index < count; ++index) // OpenCL has no empty buffers.
        state_->workspaces.push_back({allocate_buffer(context.handle(), std::max<std::size_t>(size, 1))});
}

WorkspacePool::Lease WorkspacePool::acquire() const {
    std::unique_lock lock{state_->mutex};
    for (;;) {
        if (const auto index = state_->take_free())
            return {state_, *index};
        if (std::ranges::all_of(state_->workspaces, &State::Workspace::lent))
            state_->returned.wait(lock);
        else
            state_->returned.wait_for(lock, poll_interval);
    }
}

std::optional<WorkspacePool::Lease> WorkspacePool::try_acquire() const {
    const std::lock_guard lock{state_->mutex};
    if (const auto index = state_->take_free())
        return Lease{state_, *index};
    return std::nullopt;
}

WorkspacePool::Lease::~Lease() {
    if (pool_ == nullptr)
        return;
    const std::lock_guard lock{pool_->mutex};
    pool_->workspaces[index_].lent = false;
    pool_->returned.notify_all();
}

void WorkspacePool::Lease::run(const Operator& op, cl_command_queue queue, const ITensorPack& pack,
                               const RunOptions& options) {
    if (pool_ == nullptr)
        refuse("WorkspacePool: the lease has been moved from");
    State::Workspace& workspace = pool_->workspaces[index_];
    std::vector<cl_event> wait_for{options.wait_for.begin(), options.wait_for.end()};
    if (workspace.last_work() != nullptr)
        wait_for.push_back(workspace.last_work());

    cl::Event done;
    try {
        op.run(queue, LeasedPack{pack, op.workspace(), workspace.buffer()},
               {.prepared = options.prepared, .wait_for = wait_for, .event = &done(), .allocate = options.allocate});
    } catch (const Error& error) {
        // A driver that failed midway has taken some launches, and they still write to the workspace.
        if (error.code() != ErrorCode::invalid_pack)
            clFinish(queue);
        throw;
    }
    workspace.last_work = done;
    check(clFlush(queue), "clFlush");
    if (options.event != nullptr)
        *options.event = std::exchange(done(), nullptr);
}

} // namespace cleat
