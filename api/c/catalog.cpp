#include "c/keep_alive.hpp"
#include "c/status.hpp"

#include <algorithm>

using namespace cleat;
using namespace cleat::c;

namespace {

const cleat_slot_info* const* show_slots(KeepAlive& kept, const std::vector<SlotInfo>& slots) {
    return kept.list(slots, [&](const SlotInfo& one) {
        const auto flags = static_cast<std::uint32_t>(
            (one.optional ? CLEAT_SLOT_OPTIONAL : 0) | (one.numbered ? CLEAT_SLOT_NUMBERED : 0) |
            (one.per_axis ? CLEAT_SLOT_PER_AXIS : 0) | (one.is_state ? CLEAT_SLOT_STATE : 0));
        return kept.keep(cleat_slot_info{kept.text(one.slot.name()), kept.text(one.help), flags,
                                         kept.names(one.in_place_of), kept.text(one.fault)});
    });
}

const cleat_declaration* show_declaration(KeepAlive& kept, const Declaration& kind) {
    const auto show_option = [&](const OptionInfo& one) {
        return kept.keep(cleat_option_info{kept.text(one.name), kept.text(one.help), kept.text(one.syntax),
                                           kept.text(one.default_value)});
    };
    return kept.keep(cleat_declaration{
        .name = kept.text(kind.name),
        .summary = kept.text(kind.summary),
        .types = kept.text(kind.types),
        .workspace = kept.text(kind.workspace),
        .limits = kept.text(kind.limits),
        .inputs = show_slots(kept, kind.inputs),
        .outputs = show_slots(kept, kind.outputs),
        .options = kept.list(kind.options, show_option),
        .variants = kept.list(kind.variants, [&](std::string_view name) { return kept.text(name); }),
    });
}

/// In the order of `catalog()`.
const cleat_declaration* const* all_declarations() {
    struct Shown {
        KeepAlive kept;
        const cleat_declaration* const* list =
            kept.list(catalog(), [&](const Declaration* kind) { return show_declaration(kept, *kind); });
    };
    static const Shown shown;
    return shown.list;
}

} // namespace

cleat_status* cleat_catalog(const cleat_declaration* const** declarations) {
    return produce(declarations, all_declarations);
}

cleat_status* cleat_find_operator(const char* name, const cleat_declaration** declaration) {
    return produce(declaration, [&] {
        const std::span kinds = catalog();
        const Declaration& kind = find_operator(read_text(name, "the operator's name"));
        return all_declarations()[std::ranges::find(kinds, &kind) - kinds.begin()];
    });
}
