#include "c/handles.hpp"
#include "c/status.hpp"

#include <cstring>

using namespace cleat;
using namespace cleat::c;

namespace {

static_assert(MemoryLifetime{CLEAT_TEMPORARY} == MemoryLifetime::Temporary &&
              MemoryLifetime{CLEAT_PREPARE} == MemoryLifetime::Prepare &&
              MemoryLifetime{CLEAT_PERSISTENT} == MemoryLifetime::Persistent);

cleat_operator_info show_operator(KeepAlive& kept, const Operator& op) {
    const auto show_need = [&](const MemoryInfo& need) {
        return kept.keep(cleat_memory_info{kept.text(need.slot.name()), static_cast<cleat_lifetime>(need.lifetime),
                                           need.size, need.alignment});
    };
    return {
        .name = kept.text(op.name()),
        .inputs = kept.operands(op.inputs()),
        .outputs = kept.operands(op.outputs()),
        .workspace = kept.list(op.workspace(), show_need),
        .unused_after_prepare = kept.names(op.unused_after_prepare()),
        .temporary_size = total_size(op.workspace(), MemoryLifetime::Temporary),
        .states = kept.names(op.states()),
    };
}

} // namespace

cleat_operator::cleat_operator(Operator configured) : value{std::move(configured)}, info{show_operator(kept, value)} {}

cleat_status* cleat_configure(const cleat_context* context, const cleat_call* call, cleat_operator** op) {
    return produce(op, [&] {
        const auto [kind, operands, options] = read_call(call);
        return new cleat_operator{kind.configure(required(context, "the context").value, operands, options)};
    });
}

const cleat_operator_info* cleat_operator_get_info(const cleat_operator* op) {
    return op != nullptr ? &op->info : nullptr;
}

cleat_status* cleat_operator_describe(const cleat_operator* op, char** text) {
    return produce(text, [&] {
        const std::string description = required(op, "the operator").value.describe();
        return std::strcpy(new char[description.size() + 1], description.c_str());
    });
}

void cleat_text_release(char* text) { delete[] text; }

void cleat_operator_release(cleat_operator* op) { delete op; }
