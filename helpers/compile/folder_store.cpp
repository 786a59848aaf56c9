#include <cleat/program_store.hpp>

#include "helpers/text.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <random>
#include <utility>

namespace cleat {
namespace {

namespace fs = std::filesystem;

/// Other processes may add and remove files at any moment, and the folder may be read-only, so no failure is an error.
class FolderStore final : public ProgramStore {
public:
    FolderStore(fs::path folder, std::size_t max_bytes) : folder_{std::move(folder)}, max_bytes_{max_bytes} {}

    std::vector<std::byte> load(const std::string& key) override {
        const fs::path file = path_of(key);
        std::error_code failure;
        if (!fs::is_regular_file(file, failure))
            return {};
        // The size is that of the file that was opened, since another may take its name at any moment.
        std::ifstream stream{file, std::ios::binary | std::ios::ate};
        const std::streamoff size = stream.tellg();
        if (size < 0 || std::cmp_greater(size, max_bytes_))
            return {};
        std::vector<std::byte> entry(size);
        if (!stream.seekg(0).read(reinterpret_cast<char*>(entry.data()), size))
            return {};
        fs::last_write_time(file, fs::file_time_type::clock::now(), failure);
        return entry;
    }

    void save(const std::string& key, std::span<const std::byte> entry) override {
        if (entry.size() > max_bytes_)
            return;
        std::error_code failure;
        if (fs::create_directories(folder_, failure))
            fs::permissions(folder_, fs::perms::owner_all, failure);

        // A draft has an entry's extension, so that one left by a crash is trimmed like any other.
        const fs::path draft = path_of(detail::text("{}-{:x}", key, std::random_device{}()));
        std::ofstream stream{draft, std::ios::binary};
        stream.write(reinterpret_cast<const char*>(entry.data()), std::ssize(entry));
        stream.close();
        if (stream)
            fs::rename(draft, path_of(key), failure);
        fs::remove(draft, failure);
        trim();
    }

private:
    static constexpr std::string_view extension = ".cleat-program";

    [[nodiscard]] fs::path path_of(const std::string& name) const { return folder_ / (name + std::string{extension}); }

    void trim() const {
        std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
        std::error_code listing;
        std::error_code failure;
        for (fs::directory_iterator file{folder_, listing}; !listing && file != fs::directory_iterator{};
             file.increment(listing))
            if (const std::uintmax_t size = file->file_size(failure); !failure && file->path().extension() == extension)
                entries.emplace_back(file->last_write_time(failure), size, file->path());

        std::ranges::sort(entries, std::greater{});
        std::uintmax_t total = 0;
        for (const auto& [time, size, path] : entries)
            if ((total += size) > max_bytes_)
                fs::remove(path, failure);
    }

    fs::path folder_;
    std::size_t max_bytes_;
};

fs::path from_environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

} // namespace

std::shared_ptr<ProgramStore> ProgramStore::in_folder(fs::path folder, std::size_t max_bytes) {
    if (folder.empty())
        detail::refuse("a ProgramStore needs a folder, got an empty path");
    // The host may change its working folder later.
    std::error_code failure;
    const fs::path fixed = fs::absolute(folder, failure);
    return std::make_shared<FolderStore>(failure ? std::move(folder) : fixed, max_bytes);
}

std::shared_ptr<ProgramStore> ProgramStore::in_user_cache() {
    if (const char* named = std::getenv("CLEAT_CACHE_DIR"))
        return *named != '\0' ? in_folder(named) : nullptr;
    // The XDG specification has a relative path ignored.
    for (const fs::path& caches : {from_environment("XDG_CACHE_HOME"), from_environment("HOME") / ".cache"})
        if (caches.is_absolute())
            return in_folder(caches / "cleat");
    return nullptr;
}

} // namespace cleat
