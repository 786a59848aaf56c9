// Reading files that may be damaged, and writing them whole or not at all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cleat::tools {

/// A regular file. Every failure is an `InputError` that names it.
class InputFile {
public:
    explicit InputFile(std::filesystem::path path);

    [[nodiscard]] std::uint64_t size() const { return size_; }
    /// These check the range before they allocate, so a length taken from the file itself can do no harm.
    [[nodiscard]] std::vector<std::byte> bytes(std::uint64_t offset, std::uint64_t count);
    [[nodiscard]] std::string text(std::uint64_t offset, std::uint64_t count);
    /// All of it, unless it is larger than a file of its kind may be.
    [[nodiscard]] std::string whole_text(std::uint64_t max_size);
    [[nodiscard]] std::uint64_t little_endian(std::uint64_t offset, std::size_t width);

    [[noreturn]] void refuse(std::string_view problem) const;

private:
    template <class Container>
    Container read(std::uint64_t offset, std::uint64_t count);

    std::filesystem::path path_;
    std::uint64_t size_ = 0;
    std::ifstream stream_;
};

/// The number that these bytes, at most four, stand for.
[[nodiscard]] std::uint32_t from_big_endian(std::string_view bytes);

/// A file written under a temporary name. Its path is untouched until `commit`, and for good if that is never called.
/// An interruption leaves nothing of it either. A device or a pipe cannot be replaced, so it is written at once.
class StagedFile {
public:
    StagedFile(const std::filesystem::path& path, std::initializer_list<std::span<const std::byte>> parts);
    StagedFile(StagedFile&& other) noexcept;
    StagedFile& operator=(StagedFile&&) = delete;
    ~StagedFile();

    void commit();

private:
    StagedFile() = default;

    std::filesystem::path target_;
    std::filesystem::path temporary_;
};

/// Keeps other processes that take it from replacing a file between our reading and our replacing it.
class UpdateLock {
public:
    explicit UpdateLock(const std::filesystem::path& path);
    UpdateLock(const UpdateLock&) = delete;
    UpdateLock& operator=(const UpdateLock&) = delete;
    ~UpdateLock();

private:
    int folder_;
};

/// An interruption comes before the first or after the last.
void commit_all(std::span<StagedFile> files);

} // namespace cleat::tools
