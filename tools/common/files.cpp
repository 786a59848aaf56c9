#include "common/files.hpp"

#include "common/errors.hpp"
#include "common/interruption.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace cleat::tools {

namespace fs = std::filesystem;

namespace {

std::string last_system_error() { return std::generic_category().message(errno); }

} // namespace

InputFile::InputFile(fs::path path) : path_{std::move(path)} {
    std::error_code error;
    size_ = fs::file_size(path_, error);
    if (error)
        refuse(error == std::errc::not_supported ? "not a regular file" : error.message());
    stream_.open(path_, std::ios::binary);
    if (!stream_)
        refuse(last_system_error());
}

template <class Container>
Container InputFile::read(std::uint64_t offset, std::uint64_t count) {
    if (offset > size_ || count > size_ - offset)
        refuse(fmt::format("cut short: expected {} bytes at offset {}, but the file ends at {}", count, offset, size_));
    Container result(count, {});
    stream_.seekg(static_cast<std::streamoff>(offset));
    if (!stream_.read(reinterpret_cast<char*>(result.data()), static_cast<std::streamsize>(count)))
        refuse("reading failed");
    return result;
}

std::vector<std::byte> InputFile::bytes(std::uint64_t offset, std::uint64_t count) {
    return read<std::vector<std::byte>>(offset, count);
}

std::string InputFile::text(std::uint64_t offset, std::uint64_t count) { return read<std::string>(offset, count); }

std::string InputFile::whole_text(std::uint64_t max_size) {
    if (size_ > max_size)
        refuse(fmt::format("{} bytes; a file of this kind has at most {}", size_, max_size));
    return text(0, size_);
}

std::uint64_t InputFile::little_endian(std::uint64_t offset, std::size_t width) {
    const std::vector<std::byte> digits = bytes(offset, width);
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < width; ++i)
        value |= std::to_integer<std::uint64_t>(digits[i]) << (8 * i);
    return value;
}

void InputFile::refuse(std::string_view problem) const { throw InputError{path_, problem}; }

std::uint32_t from_big_endian(std::string_view bytes) {
    std::uint32_t value = 0;
    for (const char byte : bytes)
        value = value << 8 | static_cast<std::uint8_t>(byte);
    return value;
}

// Delegating makes the destructor run, and remove the temporary file, if the body throws.
StagedFile::StagedFile(const fs::path& path, std::initializer_list<std::span<const std::byte>> parts) : StagedFile{} {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (!fs::status_known(status))
        throw InputError{path, "cannot write: " + error.message()};
    if (!fs::exists(status) || fs::is_regular_file(status)) {
        target_ = fs::weakly_canonical(path); // Write through a symbolic link, not over it.
        temporary_ = target_.parent_path() / fmt::format(".cleat-{:08x}.tmp", std::random_device{}());
        list_temporary(temporary_);
    }

    std::ofstream stream{temporary_.empty() ? path : temporary_, std::ios::binary};
    if (!stream)
        throw InputError{path, "cannot write: " + last_system_error()};
    constexpr std::ptrdiff_t piece = 1 << 20; // A signal's handler waits for the write that is under way.
    for (const std::span<const std::byte> part : parts)
        for (std::ptrdiff_t at = 0; at < std::ssize(part); at += piece)
            stream.write(reinterpret_cast<const char*>(part.data()) + at, std::min(piece, std::ssize(part) - at));
    stream.close();
    if (!stream)
        throw std::runtime_error{fmt::format("{}: writing failed: {}", path.string(), last_system_error())};
    if (fs::is_regular_file(status))
        fs::permissions(temporary_, status.permissions());
}

StagedFile::StagedFile(StagedFile&& other) noexcept
    : target_{std::move(other.target_)}, temporary_{std::exchange(other.temporary_, {})} {}

StagedFile::~StagedFile() {
    if (temporary_.empty())
        return;
    std::error_code ignored;
    fs::remove(temporary_, ignored);
    unlist_temporary(temporary_);
}

void StagedFile::commit() {
    if (temporary_.empty())
        return;
    fs::rename(temporary_, target_);
    unlist_temporary(std::exchange(temporary_, {}));
}

// The folder is locked, because the file may not exist yet and is replaced. Not every file system has locks.
UpdateLock::UpdateLock(const fs::path& path)
    : folder_{open(fs::weakly_canonical(fs::absolute(path)).parent_path().c_str(), O_RDONLY | O_CLOEXEC)} {
    flock(folder_, LOCK_EX);
}

UpdateLock::~UpdateLock() { close(folder_); }

void commit_all(std::span<StagedFile> files) {
    const Uninterrupted together;
    for (StagedFile& file : files)
        file.commit();
}

} // namespace cleat::tools
