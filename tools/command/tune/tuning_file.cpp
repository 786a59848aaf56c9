#include "command/tune/tuning_file.hpp"

#include "common/files.hpp"

namespace cleat::tools {
namespace {

StagedFile stage_tuning(const std::filesystem::path& file, const Tuning& tuning) {
    const std::string json = tuning.to_json();
    return {file, {std::as_bytes(std::span{json})}};
}

} // namespace

Tuning load_or_empty(const std::filesystem::path& file) {
    std::error_code ignored;
    return std::filesystem::exists(file, ignored) ? Tuning::load(file) : Tuning{};
}

void check_updatable(const std::filesystem::path& file) { stage_tuning(file, load_or_empty(file)); }

void update_tuning(const std::filesystem::path& file, const std::function<void(Tuning&)>& change) {
    const UpdateLock lock{file};
    Tuning tuning = load_or_empty(file);
    change(tuning);
    stage_tuning(file, tuning).commit();
}

} // namespace cleat::tools
