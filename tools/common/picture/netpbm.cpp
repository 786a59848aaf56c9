#include "common/picture/netpbm.hpp"

#include "common/errors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace cleat::tools {
namespace {

constexpr std::string_view spaces = " \t\n\v\f\r";
constexpr std::uint32_t max_8_bit = 255, max_16_bit = 65535;

bool is_space(char letter) { return spaces.find(letter) != spaces.npos; }

std::uint8_t to_8_bits(std::uint32_t sample, std::uint32_t white) {
    // The high byte is what the same picture gives as a PNG.
    return white == max_16_bit ? sample >> 8 : (sample * max_8_bit + white / 2) / white;
}

class Decoder {
public:
    Decoder(const std::filesystem::path& path, std::string_view contents)
        : path_{path}, kind_{contents[1]}, rest_{contents.substr(2)} {}

    Picture decode() {
        const std::uint32_t width = number("a width");
        const std::uint32_t height = number("a height");
        check_picture_size(path_, width, height);
        const std::uint32_t white = number("a maximum value");
        if (white == 0 || white > max_16_bit)
            fail(fmt::format("a maximum value of {}; expected 1 to {}", white, max_16_bit));
        end_header();

        const bool plain = kind_ == '2' || kind_ == '3';
        const int channels = kind_ == '3' || kind_ == '6' ? 3 : 1;
        const std::size_t count = std::size_t{width} * height * channels;
        const std::size_t sample_size = plain || white <= max_8_bit ? 1 : 2;
        if (rest_.size() < count * sample_size)
            fail(fmt::format("cut short: {} bytes for {}x{} pixels", rest_.size(), width, height));

        Picture picture{static_cast<int>(width), static_cast<int>(height), channels, std::vector<std::uint8_t>(count)};
        for (std::uint8_t& sample : picture.samples) {
            const std::uint32_t stored = plain ? number("a sample") : big_endian(sample_size);
            if (stored > white)
                fail(fmt::format("a sample of {} is above the maximum value, {}", stored, white));
            sample = to_8_bits(stored, white);
        }
        return picture;
    }

private:
    [[noreturn]] void fail(std::string_view how) const {
        throw InputError{path_, fmt::format("damaged picture ({})", how)};
    }

    void skip_to(std::size_t position) { rest_.remove_prefix(std::min(position, rest_.size())); }

    void skip_comment() {
        if (rest_.starts_with('#'))
            skip_to(rest_.find_first_of("\r\n"));
    }

    std::uint32_t number(std::string_view what) {
        do {
            skip_comment();
            skip_to(rest_.find_first_not_of(spaces));
        } while (rest_.starts_with('#'));
        std::uint32_t value = 0;
        const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
        if (error != std::errc{})
            fail(fmt::format("{}expected {}", rest_.empty() ? "cut short: " : "", what));
        skip_to(static_cast<std::size_t>(end - rest_.data()));
        return value;
    }

    /// Exactly one space, since the first sample may look like another.
    void end_header() {
        skip_comment();
        if (!rest_.empty() && !is_space(rest_.front()))
            fail("expected a space after the maximum value");
        skip_to(1);
    }

    std::uint32_t big_endian(std::size_t size) {
        const std::uint32_t value = from_big_endian(rest_.substr(0, size));
        skip_to(size);
        return value;
    }

    const std::filesystem::path& path_;
    char kind_;
    std::string_view rest_;
};

} // namespace

bool is_netpbm(std::string_view start) {
    return start.size() > 2 && start[0] == 'P' && std::string_view{"2356"}.find(start[1]) != start.npos &&
           (is_space(start[2]) || start[2] == '#');
}

Picture decode_netpbm(const std::filesystem::path& path, std::string_view contents) {
    return Decoder{path, contents}.decode();
}

} // namespace cleat::tools
