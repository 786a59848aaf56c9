#include "helpers/device/pocl_folder.hpp"

#include "helpers/text.hpp"

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

namespace cleat::detail {
namespace {

namespace fs = std::filesystem;

const char* unless_empty(const char* value) { return value != nullptr && *value != '\0' ? value : nullptr; }

/// By PoCL's own rule.
fs::path usual_folder() {
    if (const char* named = std::getenv("POCL_CACHE_DIR"))
        return named;
    if (const char* caches = unless_empty(std::getenv("XDG_CACHE_HOME")))
        return fs::path{caches} / "pocl/kcache";
    const char* home = std::getenv("HOME");
    return home != nullptr ? text("{}/.cache/pocl/kcache", home) : "/tmp/pocl/kcache";
}

/// It tries, because permissions tell nothing of a full disk. It leaves nothing, because PoCL may not be installed.
std::optional<std::string> why_unusable(const fs::path& folder) {
    if (folder.empty()) // PoCL would abort.
        return "POCL_CACHE_DIR is empty";
    std::error_code ignored;
    fs::path existing = fs::absolute(folder, ignored);
    while (existing.has_relative_path() && !fs::exists(fs::symlink_status(existing, ignored)))
        existing = existing.parent_path();
    std::string trial = existing / ".cleat-XXXXXX";
    if (mkdtemp(trial.data()) == nullptr)
        return std::generic_category().message(errno);
    rmdir(trial.c_str());
    if (struct statvfs disk{}; statvfs(existing.c_str(), &disk) == 0 && (disk.f_flag & ST_NOEXEC) != 0)
        return "mounted noexec";
    return std::nullopt;
}

/// What lies in it is run, and anybody could have taken its name first.
std::optional<std::string> make_private(const fs::path& folder) {
    struct stat found {};
    if ((mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) || lstat(folder.c_str(), &found) != 0)
        return std::generic_category().message(errno);
    if (!S_ISDIR(found.st_mode) || found.st_uid != geteuid() || (found.st_mode & (S_IRWXG | S_IRWXO)) != 0)
        return "not a folder of this user's alone";
    return why_unusable(folder);
}

} // namespace

std::optional<std::string> provide_pocl_folder() {
    const fs::path usual = usual_folder();
    const std::optional<std::string> problem = why_unusable(usual);
    if (!problem)
        return std::nullopt;
    const char* temporary = unless_empty(std::getenv("TMPDIR"));
    const fs::path spare = fs::path{temporary != nullptr ? temporary : "/tmp"} / text("cleat-pocl-{}", geteuid());
    if (const std::optional<std::string> spare_problem = make_private(spare))
        return text("PoCL needs a cache folder, but cannot write to {} ({}) or {} ({}). Set HOME or POCL_CACHE_DIR to "
                    "a folder that you can write to",
                    usual.string(), *problem, spare.string(), *spare_problem);
    setenv("POCL_CACHE_DIR", spare.c_str(), 1);
    return std::nullopt;
}

} // namespace cleat::detail
