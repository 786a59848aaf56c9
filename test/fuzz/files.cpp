// The targets for the files that the command and the example read.
#include "require.hpp"
#include "targets.hpp"

#include "common/errors.hpp"
#include "common/npy.hpp"
#include "common/picture/netpbm.hpp"
#include "common/picture/orientation.hpp"
#include "common/picture/picture_damage.hpp"
#include "examples/resnet50/safetensors.hpp"

#include <algorithm>
#include <optional>

#include <unistd.h>

namespace cleat::fuzz {
namespace {

namespace fs = std::filesystem;
using namespace tools;

class ScratchFile {
public:
    explicit ScratchFile(std::string_view contents) { std::ofstream{path, std::ios::binary} << contents; }
    ScratchFile(const ScratchFile&) = delete;
    ScratchFile& operator=(const ScratchFile&) = delete;
    ~ScratchFile() {
        std::error_code ignored;
        fs::remove(path, ignored);
    }

    const fs::path path = fs::temp_directory_path() / ("cleat-fuzz-" + std::to_string(getpid()));
};

/// What `read` gives, or nothing if it refuses the file as it should.
template <class Read>
auto unless_refused(const fs::path& path, const Read& read) -> std::optional<decltype(read())> {
    try {
        return read();
    } catch (const InputError& error) {
        const std::string_view message = error.what();
        const std::string name = path.string() + ": ";
        require(message.starts_with(name) && message != name, "a refusal names the file and a cause", message);
        return std::nullopt;
    }
}

} // namespace

bool fuzz_npy(std::string_view input) {
    const ScratchFile scratch{input};
    std::optional file = unless_refused(scratch.path, [&] { return NpyFile{scratch.path}; });
    if (!file)
        return false;
    const TensorInfo info = file->info();
    const std::vector<std::byte> elements = file->read(info.type);
    require(elements.size() == info.bytes(), "the elements fill their descriptor");
    for (const DataType type : {DataType::f16, DataType::bf16, DataType::s8, DataType::s64})
        require(file->read(type).size() == info.elements() * size_of(type), "a conversion keeps every element");

    stage_npy(scratch.path, info.shape, info.type, elements).commit();
    NpyFile written{scratch.path};
    require(written.info() == TensorInfo{info.shape, info.type} && written.read(info.type) == elements,
            "what is written is read back");
    return true;
}

/// Accepted means that it has the tensor `w` of shape [2,3].
bool fuzz_safetensors(std::string_view input) {
    const ScratchFile scratch{input};
    const std::optional values = unless_refused(scratch.path, [&] {
        return resnet50::Safetensors{scratch.path}.read("w", {2, 3});
    });
    require(!values || values->size() == 6, "a tensor has the values of its shape");
    return values.has_value();
}

bool fuzz_netpbm(std::string_view input) {
    const fs::path path = "picture";
    if (!is_netpbm(input))
        return false;
    const std::optional picture = unless_refused(path, [&] { return decode_netpbm(path, input); });
    if (!picture)
        return false;
    const auto& [width, height, channels, samples] = *picture;
    require(!samples.empty() && std::ssize(samples) == std::int64_t{width} * height * channels,
            "a picture has the samples of its size");

    std::string binary = channels == 1 ? "P5 " : "P6 ";
    binary += std::to_string(width) + ' ' + std::to_string(height) + " 255\n";
    binary.append(samples.begin(), samples.end());
    require(decode_netpbm(path, binary).samples == samples, "samples of eight bits are read as they are");
    return true;
}

bool fuzz_picture_damage(std::string_view input) {
    constexpr std::size_t png_signature = 8, jpeg_signature = 2, pixels = 32 * 32;
    const bool is_png = input.starts_with("\x89PNG");
    const std::size_t signature = is_png ? png_signature : jpeg_signature;
    if (input.size() < signature)
        return false;
    const auto is_whole = [&](std::string_view contents) {
        const auto damage = is_png ? find_png_damage(contents) : find_jpeg_damage(contents, pixels);
        require(!damage || !damage->empty(), "damage has a description");
        return !damage;
    };
    const int orientation = is_png ? png_orientation(input) : jpeg_orientation(input);
    require(orientation >= 1 && orientation <= 8, "an orientation is one of EXIF's");
    const bool whole = is_whole(input);
    require(whole || !is_whole(input.substr(0, std::max(signature, input.size() / 2))),
            "cutting a damaged picture does not mend it");
    require(!whole || is_whole(std::string{input}.append(input)), "what follows a picture's end plays no part");
    return whole;
}

} // namespace cleat::fuzz
