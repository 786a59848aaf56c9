// A host that still holds cleat's objects in statics when `main` returns must exit cleanly. They are constructed before
// the driver is loaded, and so destroyed after the driver's own statics.
#include "common/device.hpp"

#include <cleat/tensor/fill.hpp>
#include <cleat/workspace_pool.hpp>

#include <optional>

namespace {

std::optional<cleat::Operator> op;
std::optional<cleat::Prepared> prepared;
std::optional<cleat::WorkspacePool> pool;

} // namespace

int main() {
    using namespace cleat;
    const tools::Runtime runtime{tools::select_device()};
    const cl::CommandQueue queue = runtime.make_queue();
    const cl::Buffer buffer = runtime.allocate(1);
    const TensorPack pack{{Slot::dst, {buffer()}}};

    op = Fill::configure(runtime.context, TensorInfo{{1}, DataType::u8}, {.value = 7});
    prepared = op->prepare(queue(), pack);
    pool.emplace(runtime.context, 1, 64);
    pool->acquire().run(*op, queue(), pack, {.prepared = &*prepared});
    return tools::download(queue, buffer, 1).front() == std::byte{7} ? 0 : 1;
}
