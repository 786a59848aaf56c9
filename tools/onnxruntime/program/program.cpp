#include "onnxruntime/program/program.hpp"

#include "common/status.hpp"
#include "onnxruntime/program/views.hpp"

#include <cleat/tensor/copy.hpp>

#include <algorithm>

namespace cleat::onnx {
namespace {

Value add(Program& program, Storage storage) {
    const TensorInfo& info = program.storages.emplace_back(std::move(storage)).info;
    return {program.storages.size() - 1, 0, info};
}

Operands operands_of(const Arguments& inputs, const Operands& outputs) {
    Operands all = descriptors_of(inputs);
    for (auto [slot, info] : outputs) {
        info.constant = false; // Only a Sequence knows of constant outputs.
        all.add(slot, std::move(info));
    }
    return all;
}

} // namespace

const Value* Call::input(Slot slot) const {
    const auto found = std::ranges::find(inputs, slot, &Argument::slot);
    return found != inputs.end() ? &found->value : nullptr;
}

std::string Call::blamed_node() const {
    const auto suspect = std::ranges::find_if(inputs, [](const Argument& one) { return !one.blamed_node.empty(); });
    return suspect != inputs.end() ? suspect->blamed_node : "";
}

Operands Call::operands() const { return operands_of(inputs, descriptors_of(outputs)); }

void check_call(const Declaration& kind, const Arguments& inputs, const Operands& outputs, const std::any& options) {
    if (const Status status = kind.validate(operands_of(inputs, outputs), options); !status)
        throw Error{status.code(), status.message()};
}

Operands descriptors_of(const Arguments& arguments) {
    Operands operands;
    for (const Argument& argument : arguments)
        operands.add(argument.slot, argument.value.info);
    return operands;
}

Value Program::input(std::string name, const HostTensor& tensor) {
    return add(*this, {.origin = Storage::Origin::input,
                       .name = std::move(name),
                       .info = tensor.info,
                       .lent = tensor.data,
                       .is_state = tensor.is_state,
                       .is_on_device = tensor.on_device.buffer != nullptr});
}

Value Program::opaque(std::string name, const TensorInfo& info) {
    return add(*this, {Storage::Origin::opaque, std::move(name), info});
}

Value Program::literal(const TensorInfo& info, std::span<const std::byte> bytes) {
    return add(*this, {Storage::Origin::literal, "literal", info, nullptr, {bytes.begin(), bytes.end()}});
}

std::vector<Value> Program::call(const std::string& name, const Declaration& kind, Arguments inputs,
                                 const Operands& outputs, std::any options) {
    const bool constant = std::ranges::all_of(inputs, [](const Argument& input) { return input.value.info.constant; });
    Call made{&kind, std::move(inputs), {}, std::move(options)};
    std::vector<Value> results;
    for (auto [slot, info] : outputs) {
        info.constant = constant;
        results.push_back(
            add(*this, {.origin = Storage::Origin::call, .name = name, .info = info, .writer = calls.size()}));
        made.outputs.push_back({slot, results.back()});
    }
    calls.push_back(std::move(made));
    return results;
}

Value Program::update(const Declaration& kind, Arguments inputs, Argument state, std::any options) {
    Storage& storage = storages[state.value.storage];
    storage.info.constant = state.value.info.constant = false;
    check_call(kind, inputs, {{state.slot, state.value.info}}, options);
    storage.writer = calls.size();
    calls.push_back({&kind, std::move(inputs), {std::move(state)}, std::move(options)});
    return calls.back().result();
}

void Program::output(const std::string& name, Value value) {
    const Storage& storage = storages[value.storage];
    const TensorInfo dense{value.info.shape, value.info.type};
    if ((storage.origin != Storage::Origin::call && !storage.is_state) || storage.info.constant ||
        !covers(value, storage.info, dense) || std::ranges::count(outputs, value.storage, &Value::storage) > 0) {
        value.info.constant = false;
        value = call(name, Copy::declaration(), {{Slot::src, value}}, {{Slot::dst, dense}}, CopyOptions{}).front();
    }
    outputs.push_back(std::move(value));
}

void Program::add_checks() {
    const std::vector<std::size_t> readers = count_readers();
    for (std::size_t index = 0; index < calls.size(); ++index) {
        Call& call = calls[index];
        if (call.blamed_node().empty() || !is_live(call, readers))
            continue;
        if (const SlotInfo* status = tools::find_status(*call.kind, call.operands(), call.options)) {
            const Value words = add(*this, {Storage::Origin::call, "status", tools::status_info(), nullptr, {}, index});
            call.outputs.push_back({status->slot, words});
            checks.push_back({words.storage, status, call.blamed_node()});
        }
    }
}

const Call* Program::writer_of(const Value& value) const {
    const Storage& storage = storages[value.storage];
    return storage.origin == Storage::Origin::call ? &calls[storage.writer] : nullptr;
}

std::vector<std::size_t> Program::count_readers() const {
    std::vector<std::size_t> readers(storages.size());
    for (const Value& value : outputs)
        ++readers[value.storage];
    for (const Check& check : checks)
        ++readers[check.storage];
    for (auto later = calls.rbegin(); later != calls.rend(); ++later)
        if (is_live(*later, readers))
            for (const Argument& argument : later->inputs)
                ++readers[argument.value.storage];
    return readers;
}

bool is_live(const Call& call, const std::vector<std::size_t>& readers) {
    return std::ranges::any_of(call.outputs, [&](const Argument& output) { return readers[output.value.storage] > 0; });
}

} // namespace cleat::onnx
