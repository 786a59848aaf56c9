#include "onnxruntime/program/assembly.hpp"

#include "onnxruntime/text.hpp"

#include <cleat/sequence.hpp>

namespace cleat::onnx {

Operator assemble(const Context& context, const std::string& name, const Program& program) {
    const auto name_of = [&](std::size_t storage) { return text("{}#{}", program.storages[storage].name, storage); };
    const std::vector<std::size_t> readers = program.count_readers();
    Sequence sequence{context, name};
    for (std::size_t storage = 0; storage < readers.size(); ++storage)
        if (readers[storage] > 0 && program.storages[storage].origin != Storage::Origin::call)
            sequence.input(name_of(storage), program.storages[storage].info, slot_of(storage));

    std::size_t views = 0;
    for (const Call& call : program.calls) {
        if (!is_live(call, readers))
            continue;
        Sequence::Wiring wiring;
        for (const auto& [slot, value, blamed_node] : call.inputs) {
            const std::string& view = wiring.emplace_back(slot, text("{}.{}", name_of(value.storage), views++)).second;
            sequence.alias(view, name_of(value.storage), value.info, value.first * size_of(value.info.type));
        }
        for (const Argument& output : call.outputs)
            wiring.emplace_back(output.slot, name_of(output.value.storage));
        sequence.append(*call.kind, wiring, call.options, descriptors_of(call.outputs));
    }
    for (const Value& output : program.outputs)
        sequence.output(name_of(output.storage), slot_of(output.storage));
    for (const Check& check : program.checks)
        sequence.output(name_of(check.storage), slot_of(check.storage));
    return sequence.build();
}

} // namespace cleat::onnx
