// `cleat run` and `cleat explain`.
#include "command/subcommands.hpp"

#include "command/drawing.hpp"
#include "command/quantization.hpp"
#include "common/device.hpp"
#include "common/errors.hpp"
#include "common/status.hpp"

#include <fmt/core.h>

#include <unordered_map>

namespace cleat::tools {

void run(const CallArguments& arguments, std::string_view device) {
    Call call{arguments, Purpose::run};
    const Runtime runtime{select_device(device), ProgramStore::in_user_cache()};

    std::unordered_map<Slot, cl::Buffer> buffers;
    for (auto& [slot, file] : call.inputs)
        buffers[slot] = runtime.upload(file.value().read(call.operands.at(slot).type));
    for (const Call::Output& output : call.outputs)
        if (!buffers.contains(output.slot)) // A state is an input too.
            buffers[output.slot] = runtime.allocate(call.operands.at(output.slot).bytes());
    TensorPack pack;
    for (const auto& [slot, buffer] : buffers)
        pack.add(slot, {buffer()});

    const cl::CommandQueue queue = runtime.make_queue();
    call.configure(runtime.context).run(queue(), pack);
    if (call.status != nullptr) {
        StatusWords words{};
        queue.enqueueReadBuffer(buffers.at(call.status->slot), CL_TRUE, 0, sizeof words, words.data());
        if (const std::optional<std::string> fault = fault_in(*call.status, words))
            throw InputError{fmt::format("{}: {}", call.declaration.name, *fault)};
    }

    // No file appears until all are written.
    const ReadOperand read = [&](Slot slot) {
        return download(queue, buffers.at(slot), call.operands.at(slot).bytes());
    };
    std::erase_if(call.outputs, [](const Call::Output& output) { return output.path.empty(); });
    std::vector<StagedFile> files;
    for (const Call::Output& output : call.outputs)
        files.push_back(stage_output(output.path, call.operands.at(output.slot), read(output.slot)));
    if (call.drawing)
        files.push_back(stage_png(*call.drawing, draw(call, read)));
    commit_all(files);

    // A file cannot say what its integers stand for.
    for (const Call::Output& output : call.outputs)
        if (const Quantization& chosen = call.operands.at(output.slot).quantization;
            !chosen.empty() && !output.has_given_quantization)
            fmt::print(stderr, "cleat: note: {} is quantized as {}\n", output.path.string(),
                       format_quantization(chosen));
}

void explain(const CallArguments& arguments, std::string_view device) {
    const Call call{arguments, Purpose::explain};
    const Runtime runtime{select_device(device), ProgramStore::in_user_cache()};
    fmt::print("{}", call.configure(runtime.context).describe());
}

} // namespace cleat::tools
