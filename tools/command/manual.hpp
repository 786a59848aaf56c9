// The wording that `cleat ops` uses both on a terminal and in Markdown.
#pragma once

#include <cleat/declaration.hpp>

#include <string>
#include <vector>

namespace cleat::tools {

struct Entry {
    std::string term;
    std::string text;
};

/// Each slot's name, with its help and what else its declaration says.
[[nodiscard]] std::vector<Entry> slot_entries(const std::vector<SlotInfo>& slots);
/// Types, variants, workspace and limits: those that the operator states.
[[nodiscard]] std::vector<Entry> note_entries(const Declaration& declaration);

} // namespace cleat::tools
