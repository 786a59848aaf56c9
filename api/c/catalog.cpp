#include "c/shelf.hpp"
#include "c/status.hpp"

#include <algorithm>

using namespace cleat;
using namespace cleat::c;

namespace {

const cleat_slot_info* const* show_slots(Shelf& shelf, const std::vector<SlotInfo>& slots) {
    return shelf.list(slots, [&](const SlotInfo& one) {
        const auto flags = static_cast<std::uint32_t>((one.optional ? CLEAT_SLOT_OPTIONAL : 0) |
                                                      (one.numbered ? CLEAT_SLOT_NUMBERED : 0) |
                                                      (one.per_axis ? CLEAT_SLOT_PER_AXIS : 0));
        return shelf.keep(cleat_slot_info{shelf.text(one.slot.name()), shelf.text(one.help), flags,
                                          shelf.names(one.in_place_of), shelf.text(one.fault)});
    });
}

const cleat_declaration* show_declaration(Shelf& shelf, const Declaration& kind) {
    const auto show_option = [&](const OptionInfo& one) {
        return shelf.keep(cleat_option_info{shelf.text(one.name), shelf.text(one.help), shelf.text(one.syntax),
                                            shelf.text(one.default_value)});
    };
    return shelf.keep(cleat_declaration{
        .name = shelf.text(kind.name),
        .summary = shelf.text(kind.summary),
        .types = shelf.text(kind.types),
        .workspace = shelf.text(kind.workspace),
        .limits = shelf.text(kind.limits),
        .inputs = show_slots(shelf, kind.inputs),
        .outputs = show_slots(shelf, kind.outputs),
        .options = shelf.list(kind.options, show_option),
        .variants = shelf.list(kind.variants, [&](std::string_view name) { return shelf.text(name); }),
    });
}

/// In the order of `catalog()`.
const cleat_declaration* const* all_declarations() {
    struct Shown {
        Shelf shelf;
        const cleat_declaration* const* list =
            shelf.list(catalog(), [&](const Declaration* kind) { return show_declaration(shelf, *kind); });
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
