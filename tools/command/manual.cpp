#include "command/manual.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cleat::tools {
namespace {

Entry slot_entry(const SlotInfo& slot) {
    Entry entry{slot.numbered ? fmt::format("{0}0, {0}1, ...", slot.slot.name()) : to_string(slot.slot),
                fmt::format("{}{}",
                            slot.optional   ? "(optional) "
                            : slot.is_state ? "(also read) "
                                            : "",
                            slot.help)};
    if (const bool names_its_axis = slot.help.find("quantized") != slot.help.npos; slot.per_axis && !names_its_axis)
        entry.text += "; may be quantized per axis";
    std::vector<std::string_view> inputs(slot.in_place_of.size());
    std::ranges::transform(slot.in_place_of, inputs.begin(), &Slot::name);
    if (!inputs.empty())
        entry.text += fmt::format("; may overwrite {}", fmt::join(inputs, " or "));
    return entry;
}

} // namespace

std::vector<Entry> slot_entries(const std::vector<SlotInfo>& slots) {
    std::vector<Entry> entries(slots.size());
    std::ranges::transform(slots, entries.begin(), slot_entry);
    return entries;
}

std::vector<Entry> note_entries(const Declaration& declaration) {
    std::vector<Entry> entries{{"Types", std::string{declaration.types}},
                               {"Variants", fmt::format("{}", fmt::join(declaration.variants, ", "))},
                               {"Workspace", std::string{declaration.workspace}},
                               {"Limits", std::string{declaration.limits}}};
    std::erase_if(entries, [](const Entry& entry) { return entry.text.empty(); });
    return entries;
}

} // namespace cleat::tools
