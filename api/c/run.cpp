// The calls that enqueue, and the pool that lends them workspaces.
#include <cleat/workspace_pool.hpp>

#include "c/handles.hpp"
#include "c/status.hpp"

#include <optional>

using namespace cleat;
using namespace cleat::c;

struct cleat_prepared {
    /// Empty only while `cleat_prepare` runs.
    std::optional<Prepared> value;
};

struct cleat_pool {
    WorkspacePool value;
};

struct cleat_lease {
    WorkspacePool::Lease value;
};

namespace {

TensorPack read_pack(const cleat_tensor* tensors, std::size_t count) {
    TensorPack pack;
    for (const cleat_tensor& tensor : read_array(tensors, count, "the pack"))
        pack.add(read_slot(tensor.slot), {tensor.buffer, tensor.offset});
    return pack;
}

RunOptions read_options(const cleat_run_options* options) {
    if (options == nullptr)
        return {};
    check_known(options->flags & ~CLEAT_RUN_NO_ALLOCATION, options->reserved, "the run's options");
    return {
        .prepared = options->prepared != nullptr ? &*options->prepared->value : nullptr,
        .wait_for = read_array(options->wait_for, options->wait_count, "the wait list"),
        .event = options->event,
        .allocate = (options->flags & CLEAT_RUN_NO_ALLOCATION) == 0,
    };
}

} // namespace

cleat_status* cleat_prepare(const cleat_operator* op, cl_command_queue queue, const cleat_tensor* pack, size_t count,
                            const cleat_run_options* options, cleat_prepared** prepared) {
    return produce(prepared, [&] {
        auto handle = std::make_unique<cleat_prepared>(); // First, so that nothing fails once the event is out.
        handle->value =
            required(op, "the operator").value.prepare(queue, read_pack(pack, count), read_options(options));
        return handle.release();
    });
}

cleat_status* cleat_adopt(const cleat_operator* op, const cleat_prepared* prepared, cleat_prepared** adopted) {
    return produce(adopted, [&] {
        auto shared = required(op, "the operator").value.adopt(*required(prepared, "the prepared value").value);
        return shared ? new cleat_prepared{std::move(shared)} : nullptr;
    });
}

void cleat_prepared_release(cleat_prepared* prepared) { delete prepared; }

cleat_status* cleat_run(const cleat_operator* op, cl_command_queue queue, const cleat_tensor* pack, size_t count,
                        const cleat_run_options* options) {
    return guard([&] { required(op, "the operator").value.run(queue, read_pack(pack, count), read_options(options)); });
}

cleat_status* cleat_pool_create(const cleat_context* context, size_t count, size_t size, cleat_pool** pool) {
    return produce(pool, [&] { return new cleat_pool{{required(context, "the context").value, count, size}}; });
}

cleat_status* cleat_pool_from_buffers(const cleat_context* context, const cl_mem* buffers, size_t count,
                                      cleat_pool** pool) {
    return produce(pool, [&] {
        const std::span lent = read_array(buffers, count, "the array of buffers");
        return new cleat_pool{{required(context, "the context").value, lent}};
    });
}

cleat_status* cleat_pool_acquire(const cleat_pool* pool, cleat_lease** lease) {
    return produce(lease, [&] { return new cleat_lease{required(pool, "the pool").value.acquire()}; });
}

cleat_status* cleat_pool_try_acquire(const cleat_pool* pool, cleat_lease** lease) {
    return produce(lease, [&] {
        auto taken = required(pool, "the pool").value.try_acquire();
        return taken ? new cleat_lease{std::move(*taken)} : nullptr;
    });
}

void cleat_pool_release(cleat_pool* pool) { delete pool; }

cleat_status* cleat_lease_run(cleat_lease* lease, const cleat_operator* op, cl_command_queue queue,
                              const cleat_tensor* pack, size_t count, const cleat_run_options* options) {
    return guard([&] {
        required(lease, "the lease")
            .value.run(required(op, "the operator").value, queue, read_pack(pack, count), read_options(options));
    });
}

void cleat_lease_release(cleat_lease* lease) { delete lease; }
