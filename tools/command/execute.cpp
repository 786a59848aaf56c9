// `cleat run` and `cleat explain`.
#include "command/subcommands.hpp"

#include "command/quantization.hpp"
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
    for (const Call::Output& output : call.outputs) {
        const TensorInfo& info = call.operands.at(output.slot);
        files.push_back(
            stage_npy(output.path, info.shape, info.type, download(queue, buffers.at(output.slot), info.bytes())));
    }
    for (StagedFile& file : files)
        file.commit();

    // A .npy file cannot say what its integers stand for.
    for (const Call::Output& output : call.outputs)
        if (const Quantization& chosen = call.operands.at(output.slot).quantization;
            !chosen.empty() && !output.has_given_quantization)
            fmt::print(stderr, "cleat: note: {} is quantized as {}\n", output.path.string(),
                       format_quantization(chosen));
}

void explain(const CallArguments& arguments, std::string_view device) {
    const Call call{arguments, Purpose::explain};
    const Runtime runtime{select_device(device)};
    fmt::print("{}", call.configure(runtime.context).describe());
}

} // namespace cleat::tools
