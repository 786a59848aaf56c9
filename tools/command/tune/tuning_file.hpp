// The tuning file that `cleat tune` and `cleat check` add to.
#pragma once

#include <cleat/tuning.hpp>

#include <filesystem>
#include <functional>

namespace cleat::tools {

[[nodiscard]] Tuning load_or_empty(const std::filesystem::path& file);
/// Throws if it is damaged or cannot be written, so that this is known before a long search and not after it.
void check_updatable(const std::filesystem::path& file);
/// The file is read anew, because a search on another device may be adding to it.
void update_tuning(const std::filesystem::path& file, const std::function<void(Tuning&)>& change);

} // namespace cleat::tools
