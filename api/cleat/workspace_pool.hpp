#pragma once

#include <cleat/operator.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

namespace [[gnu::visibility("default")]] cleat {

/// Lends Temporary workspaces to concurrent runs of any operators. Thread-safe; copies share the workspaces.
///
///     pool.acquire().run(network, queue, pack, {.prepared = &prepared, .allocate = false});
///
/// Each workspace is its own buffer, because OpenCL leaves writes to one buffer from two queues undefined.
class WorkspacePool {
    struct State;

public:
    /// One workspace. The pool takes it back once the lease is gone and the device has finished its last run.
    class Lease {
    public:
        Lease(Lease&&) noexcept = default;
        Lease& operator=(Lease&&) = delete;
        ~Lease();

        /// `op.run` with the Temporary slots taken from this workspace, after the lease's earlier runs. Flushes the
        /// queue, so that the workspace comes back without further help.
        void run(const Operator& op, cl_command_queue queue, const ITensorPack& pack, const RunOptions& options = {});

    private:
        friend class WorkspacePool;
        Lease(std::shared_ptr<State> pool, std::size_t index) : pool_{std::move(pool)}, index_{index} {}
        std::shared_ptr<State> pool_;
        std::size_t index_;
    };

    /// Lends the caller's buffers, which it retains. Each needs `total_size(op.workspace(), Temporary)` bytes.
    WorkspacePool(const Context& context, std::span<const cl_mem> buffers);
    /// Allocates `count` workspaces of `size` bytes.
    WorkspacePool(const Context& context, std::size_t count, std::size_t size);

    /// Waits until a workspace is free.
    [[nodiscard]] Lease acquire() const;
    /// Nothing if none is free now.
    [[nodiscard]] std::optional<Lease> try_acquire() const;

private:
    std::shared_ptr<State> state_;
};

} // namespace cleat
