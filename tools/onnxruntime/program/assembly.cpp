#include "onnxruntime/program/assembly.hpp"

#include <cleat/operators.hpp>

#include "onnxruntime/program/evaluator.hpp"
#include "onnxruntime/text.hpp"

#include <map>

namespace cleat::onnx {

namespace {

class Assembler {
public:
    Assembler(const Context& context, const std::string& name, const Program& program)
        : program_{program}, sequence_{context, name}, tensors_(program.storages.size()) {}

    void append(const Call& call) {
        wiring_.resize(call.inputs.size() + call.outputs.size());
        auto next = wiring_.begin();
        const auto wire = [&](Slot slot, const std::string& name) {
            next->first = slot;
            next++->second = name;
        };
        for (const Argument& input : call.inputs)
            wire(input.slot, view_of(input.value, call.is_one_of<Binary, Compare, Copy, Unary, Where>()));
        Operands outputs;
        for (const Argument& output : call.outputs) {
            wire(output.slot, tensor_of(output.value.storage));
            TensorInfo info = output.value.info;
            info.constant = false; // The graph compiler knows what is worth folding.
            outputs.add(output.slot, std::move(info));
        }
        sequence_.append(*call.kind, wiring_, call.options, outputs);
    }

    void output(std::size_t storage) {
        if (!program_.storages[storage].is_state)
            sequence_.output(tensor_of(storage), slot_of(storage));
    }

    Assembly finish(const BuildOptions& options) && {
        return {sequence_.build(options), std::move(constants_), options.streamed};
    }

private:
    /// Declares it, if it is an input or a literal that no call has read yet.
    const std::string& tensor_of(std::size_t index) {
        std::string& name = tensors_[index];
        const Storage& storage = program_.storages[index];
        if (!name.empty())
            return name;
        name = text("{}#{}", storage.name, index); // No name of another kind has a #.
        if (storage.origin == Storage::Origin::call)
            return name;
        if (storage.is_state) {
            sequence_.state(name, storage.info, slot_of(index));
            return name;
        }
        if (!storage.is_fixed()) {
            sequence_.input(name, storage.info, slot_of(index));
            return name;
        }

        // A literal differs from shape to shape, so it is known by what it holds.
        const std::string_view bytes{reinterpret_cast<const char*>(storage.data()), storage.info.bytes()};
        Slot slot = slot_of(index);
        if (storage.origin == Storage::Origin::literal) {
            slot = Slot{text("{:016x}", std::hash<std::string>{}(std::string{bytes} + to_string(storage.info)))};
            name = "literal " + to_string(slot);
        }
        if (constants_.try_emplace(slot, std::as_bytes(std::span{bytes})).second)
            sequence_.input(name, storage.info.as_constant(), slot);
        return name;
    }

    /// The graph compiler sees no memory, so a number that it may want in an expression is a `fill`.
    const std::string& tensor_of(long double number, DataType type) {
        const std::vector<std::byte> bytes = bytes_of({number}, type);
        const auto [known, is_new] = numbers_.try_emplace({type, bytes}, "number " + std::to_string(numbers_.size()));
        if (is_new)
            sequence_.append<Fill>({{Slot::dst, known->second}}, {number},
                                   {{Slot::dst, TensorInfo{{}, type}.as_constant()}});
        return known->second;
    }

    /// The name lasts until the next call.
    const std::string& view_of(const Value& value, bool may_inline) {
        const Storage& storage = program_.storages[value.storage];
        const std::optional<long double> number = may_inline ? fixed_number(program_, value) : std::nullopt;
        if (!number && value.first == 0 && value.info == storage.info)
            return tensor_of(value.storage);
        TensorInfo info = value.info;
        info.constant = storage.is_fixed();
        if (number)
            return alias(tensor_of(*number, info.type), info.with_strides(Dims(info.rank(), 0)));
        return alias(tensor_of(value.storage), info, value.first * size_of(info.type));
    }

    const std::string& alias(const std::string& of, const TensorInfo& info, std::uint64_t offset = 0) {
        last_view_ = "view " + std::to_string(views_++);
        sequence_.alias(last_view_, of, info, offset);
        return last_view_;
    }

    const Program& program_;
    Sequence sequence_;
    std::vector<std::string> tensors_; ///< By storage.
    std::map<std::pair<DataType, std::vector<std::byte>>, std::string> numbers_;
    Constants constants_;
    std::size_t views_ = 0;
    std::string last_view_;
    /// All calls share it, so that its names keep their memory.
    Sequence::Wiring wiring_;
};

} // namespace

Assembly assemble(const Context& context, const std::string& name, const Program& program,
                  const BuildOptions& options) {
    const std::vector<std::size_t> readers = program.count_readers();
    Assembler assembler{context, name, program};
    for (const Call& call : program.calls)
        if (is_live(call, readers))
            assembler.append(call);
    for (const Value& output : program.outputs)
        assembler.output(output.storage);
    for (const Check& check : program.checks)
        assembler.output(check.storage);
    return std::move(assembler).finish(options);
}

} // namespace cleat::onnx
