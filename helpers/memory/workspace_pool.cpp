#include <cleat/workspace_pool.hpp>

#include "helpers/arithmetic.hpp"
#include "helpers/device/fork.hpp"
#include "helpers/device/opencl.hpp"
#include "helpers/text.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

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

/// Work that failed has a negative status, and is over too.
bool is_over(const cl::Event& work) { return query<CL_EVENT_COMMAND_EXECUTION_STATUS>(work) <= CL_COMPLETE; }

/// Adds an event for all that the queue has taken. To wait is the last resort: the queue may itself be waiting for
/// something that the caller does next. `work` has room for it.
void cover(cl_command_queue queue, std::vector<cl::Event>& work) noexcept {
    cl::Event marker;
    if (clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker()) == CL_SUCCESS)
        work.push_back(std::move(marker));
    else
        clFinish(queue);
    clFlush(queue);
}

} // namespace

struct WorkspacePool::State {
    struct Workspace {
        cl::Buffer buffer;
        /// Between them they cover all its runs. While the workspace is lent, its lease alone touches them.
        std::vector<cl::Event> work{};
        bool lent = false;
    };

    /// Call with the mutex held.
    std::optional<std::size_t> take_free() {
        for (std::size_t index = 0; index < workspaces.size(); ++index) {
            Workspace& workspace = workspaces[index];
            if (workspace.lent || !std::ranges::all_of(workspace.work, is_over))
                continue;
            workspace.work.clear();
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
    : state_{make_driver_state<State>()} {
    if (buffers.empty())
        refuse("WorkspacePool: it needs at least one workspace");
    for (std::size_t index = 0; index < buffers.size(); ++index) {
        if (buffers[index] == nullptr || std::ranges::count(buffers, buffers[index]) > 1)
            refuse("WorkspacePool: buffer {} is null or listed twice", index);
        cl::Buffer buffer = retained<cl::Buffer>(buffers[index]);
        cl_context owner = nullptr;
        check(buffer.getInfo(CL_MEM_CONTEXT, &owner), "clGetMemObjectInfo");
        if (owner != context.handle())
            refuse("WorkspacePool: buffer {} belongs to another OpenCL context", index);
        state_->workspaces.push_back({std::move(buffer)});
    }
}

WorkspacePool::WorkspacePool(const Context& context, std::size_t count, std::size_t size)
    : state_{make_driver_state<State>()} {
    if (count == 0)
        refuse("WorkspacePool: it needs at least one workspace");
    for (std::size_t index = 0; index < count; ++index) // OpenCL has no empty buffers.
        state_->workspaces.push_back({allocate_buffer(context.handle(), std::max<std::size_t>(size, 1))});
}

WorkspacePool::Lease WorkspacePool::acquire() const {
    check_not_forked();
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
    check_not_forked();
    const std::lock_guard lock{state_->mutex};
    if (const auto index = state_->take_free())
        return Lease{state_, *index};
    return std::nullopt;
}

WorkspacePool::Lease::~Lease() {
    if (pool_ == nullptr || is_forked())
        return;
    const std::lock_guard lock{pool_->mutex};
    pool_->workspaces[index_].lent = false;
    pool_->returned.notify_all();
}

void WorkspacePool::Lease::run(const Operator& op, cl_command_queue queue, const ITensorPack& pack,
                               const RunOptions& options) {
    if (pool_ == nullptr)
        refuse("WorkspacePool: the lease has been moved from");
    check_not_forked();
    State::Workspace& workspace = pool_->workspaces[index_];
    std::vector<cl_event> wait_for{options.wait_for.begin(), options.wait_for.end()};
    for (const cl::Event& earlier : workspace.work)
        wait_for.push_back(earlier());
    workspace.work.reserve(workspace.work.size() + 1);

    cl::Event done, for_caller;
    try {
        op.run(queue, LeasedPack{pack, op.workspace(), workspace.buffer()},
               {.prepared = options.prepared, .wait_for = wait_for, .event = &done(), .allocate = options.allocate});
        check(clFlush(queue), "clFlush");
        if (options.event != nullptr)
            for_caller = retained<cl::Event>(done());
    } catch (const std::exception& failure) {
        // A run that failed midway has enqueued some launches, and they still write to the workspace.
        const auto* error = dynamic_cast<const Error*>(&failure);
        if (error == nullptr || error->code() != ErrorCode::invalid_pack)
            cover(queue, workspace.work);
        throw;
    }
    workspace.work.clear();
    workspace.work.push_back(std::move(done));
    if (options.event != nullptr)
        *options.event = std::exchange(for_caller(), nullptr);
}

} // namespace cleat
