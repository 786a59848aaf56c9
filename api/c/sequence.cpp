#include <cleat/sequence.hpp>

#include "c/handles.hpp"
#include "c/status.hpp"

using namespace cleat;
using namespace cleat::c;

struct cleat_sequence {
    Sequence value;
    KeepAlive kept{};
};

namespace {

Sequence& read_sequence(cleat_sequence* sequence) { return required(sequence, "the sequence").value; }

const char* read_name(const char* tensor) { return read_text(tensor, "a tensor's name"); }

Sequence::Wiring read_wiring(const cleat_wire* wires, std::size_t count) {
    Sequence::Wiring wiring;
    for (const cleat_wire& wire : read_array(wires, count, "the array of wires"))
        wiring.emplace_back(read_slot(wire.slot), read_name(wire.tensor));
    return wiring;
}

} // namespace

cleat_status* cleat_sequence_create(const cleat_context* context, const char* name, cleat_sequence** sequence) {
    return produce(sequence, [&] {
        return new cleat_sequence{Sequence{required(context, "the context").value, read_text(name, "the name")}};
    });
}

cleat_status* cleat_sequence_input(cleat_sequence* sequence, const char* tensor, const cleat_tensor_info* info,
                                   const char* slot) {
    return guard([&] {
        const std::string name = read_name(tensor);
        read_sequence(sequence).input(name, read_info(info, name), read_slot(slot));
    });
}

cleat_status* cleat_sequence_state(cleat_sequence* sequence, const char* tensor, const cleat_tensor_info* info,
                                   const char* slot) {
    return guard([&] {
        const std::string name = read_name(tensor);
        read_sequence(sequence).state(name, read_info(info, name), read_slot(slot));
    });
}

cleat_status* cleat_sequence_output(cleat_sequence* sequence, const char* tensor, const char* slot) {
    return guard([&] { read_sequence(sequence).output(read_name(tensor), read_slot(slot)); });
}

cleat_status* cleat_sequence_alias(cleat_sequence* sequence, const char* tensor, const char* of,
                                   const cleat_tensor_info* info, uint64_t offset) {
    return guard([&] {
        const std::string name = read_name(tensor);
        read_sequence(sequence).alias(name, read_name(of), read_info(info, name), offset);
    });
}

cleat_status* cleat_sequence_append(cleat_sequence* sequence, const cleat_call* call, const cleat_wire* wires,
                                    size_t count) {
    return guard([&] {
        const auto [kind, outputs, options] = read_call(call);
        read_sequence(sequence).append(kind, read_wiring(wires, count), options, outputs);
    });
}

cleat_status* cleat_sequence_append_operator(cleat_sequence* sequence, const cleat_operator* op,
                                             const cleat_wire* wires, size_t count) {
    return guard(
        [&] { read_sequence(sequence).append(required(op, "the operator").value, read_wiring(wires, count)); });
}

cleat_status* cleat_sequence_get_info(cleat_sequence* sequence, const char* tensor, const cleat_tensor_info** info) {
    return produce(info, [&] {
        const TensorInfo found = read_sequence(sequence).info(read_name(tensor));
        return sequence->kept.info(found);
    });
}

cleat_status* cleat_sequence_build(const cleat_sequence* sequence, cleat_operator** op) {
    return cleat_sequence_build_with(sequence, 0, op);
}

cleat_status* cleat_sequence_build_with(const cleat_sequence* sequence, uint32_t flags, cleat_operator** op) {
    return produce(op, [&] {
        check_known(flags & ~(CLEAT_BUILD_NO_FUSION | CLEAT_BUILD_F32_FACTORS), nullptr, "the build's flags");
        return new cleat_operator{
            required(sequence, "the sequence")
                .value.build({
                    .fuse = (flags & CLEAT_BUILD_NO_FUSION) == 0,
                    .factors = (flags & CLEAT_BUILD_F32_FACTORS) != 0 ? FactorType::f32 : FactorType::model,
                })};
    });
}

void cleat_sequence_release(cleat_sequence* sequence) { delete sequence; }
