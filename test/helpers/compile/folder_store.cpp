// The ProgramStore that keeps files.
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/threads.hpp"

#include <cleat/program_store.hpp>

#include <algorithm>
#include <cstdlib>
#include <fstream>

namespace cleat::test::folder_store_test {
namespace {

namespace fs = std::filesystem;
using Bytes = std::vector<std::byte>;

struct Scratch {
    Scratch() {
        std::string name = fs::temp_directory_path() / "cleat-XXXXXX";
        path = mkdtemp(name.data());
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() { fs::remove_all(path); }

    fs::path path;
};

Bytes entry(std::size_t size) { return Bytes(size, static_cast<std::byte>(size)); }

std::uintmax_t bytes_in(const fs::path& folder) {
    std::uintmax_t total = 0;
    for (const fs::directory_entry& file : fs::directory_iterator{folder})
        total += file.file_size();
    return total;
}

/// Has an hour pass for all files.
void age(const fs::path& folder) {
    for (const fs::directory_entry& file : fs::directory_iterator{folder})
        fs::last_write_time(file, file.last_write_time() - std::chrono::hours{1});
}

TEST_CASE("a folder is made for its owner alone, and serves a later store", "[store]") {
    const Scratch scratch;
    const fs::path folder = scratch.path / "not yet" / "there";
    CHECK(ProgramStore::in_folder(folder)->load("a").empty());
    CHECK(fs::is_empty(scratch.path));
    ProgramStore::in_folder(folder)->save("a", entry(10));
    CHECK(ProgramStore::in_folder(folder)->load("a") == entry(10));
    CHECK(fs::status(folder).permissions() == fs::perms::owner_all);
    check_refused(ErrorCode::invalid_argument, {"empty path"}, [] { static_cast<void>(ProgramStore::in_folder("")); });
}

TEST_CASE("a folder drops its least recently used entries, and no other file", "[store]") {
    const Scratch scratch;
    std::ofstream{scratch.path / "notes.txt"} << std::string(1000, 'x');
    const auto store = ProgramStore::in_folder(scratch.path, 300);
    for (const char* key : {"a", "b", "c"}) {
        store->save(key, entry(100));
        age(scratch.path);
    }
    CHECK(store->load("a") == entry(100));
    store->save("d", entry(100));
    store->save("too large", entry(301));
    CHECK(store->load("b").empty());
    CHECK(store->load("too large").empty());
    for (const char* key : {"a", "c", "d"})
        CHECK(store->load(key) == entry(100));
    CHECK(bytes_in(scratch.path) == 1300);
}

TEST_CASE("a folder that cannot be used holds nothing", "[store]") {
    const Scratch scratch;
    std::ofstream{scratch.path / "file"} << "text";
    fs::create_directory(scratch.path / "a.cleat-program");
    for (const fs::path& folder : {scratch.path / "file", scratch.path / "file" / "below", scratch.path}) {
        const auto store = ProgramStore::in_folder(folder);
        store->save("a", entry(10));
        CHECK(store->load("a").empty());
    }
    CHECK(std::distance(fs::directory_iterator{scratch.path}, {}) == 2);
}

TEST_CASE("an entry past the bound is not read", "[store]") {
    const Scratch scratch;
    const auto store = ProgramStore::in_folder(scratch.path);
    store->save("a", entry(10));
    fs::resize_file(
        fs::directory_iterator { scratch.path } -> path(), std::uintmax_t{1} << 36);
    CHECK(store->load("a").empty());
}

TEST_CASE("stores that share a folder never see half an entry", "[store][threads]") {
    const Scratch scratch;
    constexpr std::size_t bound = 100'000;
    in_threads([&](int thread) {
        const auto store = ProgramStore::in_folder(scratch.path, bound);
        for (int round = 0; round < 100; ++round) {
            store->save(std::to_string(round % 5), entry(30'000 + thread));
            if (const Bytes found = store->load(std::to_string((round + thread) % 5)); found != entry(found.size()))
                throw std::runtime_error{"a torn entry"};
        }
    });
    CHECK(bytes_in(scratch.path) <= bound);
}

} // namespace
} // namespace cleat::test::folder_store_test
