// `cleat run` and `cleat explain`.
#include "command/subcommands.hpp"

#include "common/device.hpp"

#include <fmt/core.h>

#include <unordered_map>

namespace cleat::tools {

void run(const CallArguments& arguments, std::string_view device) {
    Call call{arguments, Purpose::run};
    const Runtime runtime{select_device(device)};

    std::unordered_map<Slot, cl::Buffer> buffers;
    for (auto& [slot, file] : call.inputs)
        buffers[slot] = runtime.upload(file.value().read(call.operands.at(slot).type));
    for (const Call::Output& output : call.outputs)
        buffers[output.slot] = runtime.allocate(call.operands.at(output.slot).bytes());
    TensorPack pack;
    for (const auto& [slot, buffer] : buffers)
        pack.add(slot, {buffer()});

    const cl::CommandQueue queue = runtime.make_queue();
    call.configure(runtime.context).run(queue(), pack);

    // No file appears until all are written.
    std::vector<StagedFile> files;
    for (const auto& [slot, path] : call.outputs) {
        const TensorInfo& info = call.operands.at(slot);
        files.push_back(stage_npy(path, info.shape, info.type, download(queue, buffers.at(slot), info.bytes())));
    }
    for (StagedFile& file : files)
        file.commit();
}

void explain(const CallArguments& arguments, std::string_view device) {
    const Call call{arguments, Purpose::explain};
    const Runtime runtime{select_device(device)};
    fmt::print("{}", call.configure(runtime.context).describe());
}

} // namespace cleat::tools
