#include "examples/resnet50/server.hpp"

#include "common/elements.hpp"

#include <utility>

namespace resnet50 {
namespace {

using cleat::Slot;
using cleat::tools::Runtime;

cleat::WorkspacePool make_pool(const Runtime& runtime, std::size_t count, std::size_t size) {
    std::vector<cl::Buffer> buffers(count);
    std::vector<cl_mem> handles;
    for (cl::Buffer& buffer : buffers) {
        buffer = runtime.allocate(size);
        handles.push_back(buffer());
    }
    return {runtime.context, handles}; // The pool retains them.
}

} // namespace

Server::Server(const Runtime& runtime, Network built, std::size_t arena_count)
    : network{std::move(built)}, arena_size{total_size(network.op.workspace(), cleat::MemoryLifetime::Temporary)},
      arenas{make_pool(runtime, arena_count, arena_size)} {}

Worker::Worker(const Runtime& runtime, const Server& server)
    : server_{server}, logits_info_{server.network.op.outputs().at(Slot::dst)}, queue_{runtime.make_queue()},
      picture_{runtime.allocate(server.network.op.inputs().at(Slot::src).bytes())},
      logits_{runtime.allocate(logits_info_.bytes())}, pack_{server.network.constants} {
    pack_.add(Slot::src, {picture_()}).add(Slot::dst, {logits_()});
}

std::vector<float> Worker::classify(std::span<const float> picture) {
    const Network& network = server_.network;
    const std::vector<std::byte> input = cleat::tools::from_floats(picture, logits_info_.type);
    queue_.enqueueWriteBuffer(picture_, CL_TRUE, 0, input.size(), input.data());
    // The lease ends with this line, and its arena goes back to the pool when the device is done with it.
    server_.arenas.acquire().run(network.op, queue_(), pack_, {.prepared = &network.prepared, .allocate = false});
    return cleat::tools::to_floats(cleat::tools::download(queue_, logits_, logits_info_.bytes()), logits_info_.type);
}

} // namespace resnet50
