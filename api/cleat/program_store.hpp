#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace [[gnu::visibility("default")]] cleat {

/// Keeps a context's compiled programs for later processes. A host may implement it over its own storage.
///
/// Several threads call it at once. An entry that is lost or damaged, or a call that throws, costs only a rebuild.
/// Entries hold code that the driver will run, so keep them where only the user can write.
class ProgramStore {
public:
    static constexpr std::size_t default_max_bytes = std::size_t{256} << 20;

    /// Files in a folder that any number of processes may share. Past `max_bytes`, the least recently used go.
    [[nodiscard]] static std::shared_ptr<ProgramStore> in_folder(std::filesystem::path folder,
                                                                 std::size_t max_bytes = default_max_bytes);
    /// The same in `$CLEAT_CACHE_DIR`, else `$XDG_CACHE_HOME/cleat`, else `~/.cache/cleat`. Null if the first is set
    /// but empty, or if there is no home.
    [[nodiscard]] static std::shared_ptr<ProgramStore> in_user_cache();

    virtual ~ProgramStore() = default;

    /// Empty if there is no such entry. A key is 32 hexadecimal digits.
    [[nodiscard]] virtual std::vector<std::byte> load(const std::string& key) = 0;
    virtual void save(const std::string& key, std::span<const std::byte> entry) = 0;
};

} // namespace cleat
