#include "common/npy.hpp"

#include "common/elements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <optional>
#include <utility>

namespace cleat::tools {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t length_offset = magic.size() + 2; // Past the major and minor version.
constexpr std::uint64_t max_header_size = 1 << 20;
constexpr std::size_t header_alignment = 64;

struct NumpyType {
    std::string_view code; ///< A kind and a size in bytes.
    DataType type;
    std::string_view foreign_name{}; ///< If `type` only stands in for it.
};

/// Writing takes the first code of a type.
constexpr std::array<NumpyType, 12> numpy_types{{
    {"f4", DataType::f32},
    {"f2", DataType::f16},
    {"u1", DataType::u8},
    {"i1", DataType::s8},
    {"i2", DataType::s16},
    {"i4", DataType::s32},
    {"i8", DataType::s64},
    {"b1", DataType::u8},
    {"f8", DataType::f32, "float64"},
    {"u2", DataType::s32, "uint16"},
    {"u4", DataType::s64, "uint32"},
    {"u8", DataType::s64, "uint64"},
}};

struct Header {
    std::string_view descr;
    bool fortran_order = false;
    Dims shape;
};

/// Parses a Python literal such as `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
class HeaderParser {
public:
    HeaderParser(const InputFile& file, std::string_view text) : file_{file}, rest_{text} {}

    Header parse() {
        std::optional<std::string_view> descr;
        std::optional<bool> fortran_order;
        std::optional<Dims> shape;
        list("{", "}", [&] {
            const std::string_view key = quoted();
            expect(":");
            if (key == "descr")
                descr = type_code();
            else if (key == "fortran_order")
                fortran_order = boolean();
            else if (key == "shape")
                list("(", ")", [&, &sizes = shape.emplace()] { sizes.push_back(size()); });
            else
                fail("descr, fortran_order or shape");
        });
        if (!descr || !fortran_order || !shape)
            fail("each of descr, fortran_order and shape");
        return {*descr, *fortran_order, *shape};
    }

private:
    [[noreturn]] void fail(std::string_view expected) const {
        file_.refuse(fmt::format("damaged .npy header: expected {}", expected));
    }

    void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

    bool accept(std::string_view token) {
        skip_spaces();
        const bool found = rest_.starts_with(token);
        if (found)
            rest_.remove_prefix(token.size());
        return found;
    }

    void expect(std::string_view token) {
        if (!accept(token))
            fail(fmt::format("'{}'", token));
    }

    void list(std::string_view open, std::string_view close, const auto& parse_item) {
        expect(open);
        while (!accept(close)) {
            parse_item();
            if (!accept(","))
                return expect(close);
        }
    }

    std::string_view quoted() {
        const char quote = accept("\"") ? '"' : '\'';
        if (quote == '\'')
            expect("'");
        const std::string_view text = rest_.substr(0, rest_.find(quote));
        rest_.remove_prefix(text.size());
        expect({&quote, 1});
        return text;
    }

    std::string_view type_code() {
        if (accept("["))
            file_.refuse("holds a structured array; expected plain numbers");
        return quoted();
    }

    bool boolean() {
        if (accept("True"))
            return true;
        expect("False");
        return false;
    }

    std::int64_t size() {
        skip_spaces();
        std::int64_t value = 0;
        const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
        if (error != std::errc{} || value < 0 || value > max_elements)
            fail(fmt::format("a size from 0 to {}", max_elements));
        rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
        accept("L"); // As Python 2 wrote long integers.
        return value;
    }

    const InputFile& file_;
    std::string_view rest_;
};

const NumpyType& find_type(const InputFile& file, std::string_view descr) {
    const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
    const auto* found = std::ranges::find(numpy_types, code, &NumpyType::code);
    if (found == numpy_types.end())
        file.refuse(fmt::format("holds elements of type {:?}; expected float16, float32, float64, integers or bool",
                                descr.substr(0, 16)));
    return *found;
}

TensorInfo column_major(const Dims& shape, DataType type) {
    const Dims reversed = TensorInfo{Dims(shape.rbegin(), shape.rend()), type}.strides;
    return TensorInfo{shape, type}.with_strides(Dims(reversed.rbegin(), reversed.rend()));
}

std::vector<std::byte> from_float64(std::span<const std::byte> doubles, DataType type) {
    const std::size_t count = doubles.size() / sizeof(double);
    std::vector<std::byte> result(count * size_of(type));
    for (std::size_t i = 0; i < count; ++i) {
        double value = 0;
        std::memcpy(&value, &doubles[i * sizeof value], sizeof value);
        store_element(type, result.data(), i, value);
    }
    return result;
}

/// Little-endian unsigned integers of `width` bytes, as the signed `type`.
std::vector<std::byte> from_unsigned(const InputFile& file, std::span<const std::byte> integers, std::size_t width,
                                     DataType type) {
    const std::size_t count = integers.size() / width;
    std::vector<std::byte> result(count * size_of(type));
    for (std::size_t i = 0; i < count; ++i) {
        std::uint64_t value = 0;
        std::memcpy(&value, &integers[i * width], width);
        if (!std::in_range<std::int64_t>(value))
            file.refuse(fmt::format("holds {}, which is past the range of s64", value));
        std::memcpy(&result[i * size_of(type)], &value, size_of(type));
    }
    return result;
}

} // namespace

NpyFile::NpyFile(const std::filesystem::path& path, std::string_view if_foreign) : file_{path} {
    const std::string start = file_.text(0, std::min<std::uint64_t>(file_.size(), magic.size()));
    if (start != magic)
        file_.refuse(start.starts_with("PK") ? "not a .npy file but an archive, such as .npz; use numpy.save"
                                             : if_foreign);
    const std::uint64_t version = file_.little_endian(magic.size(), 1);
    if (version < 1 || version > 3)
        file_.refuse(fmt::format(".npy format version {}; expected 1, 2 or 3", version));
    const std::size_t length_width = version == 1 ? 2 : 4;
    const std::uint64_t length = file_.little_endian(length_offset, length_width);
    if (length > max_header_size)
        file_.refuse(fmt::format("damaged .npy header: it claims to be {} bytes long", length));
    const std::string text = file_.text(length_offset + length_width, length);
    const Header header = HeaderParser{file_, text}.parse();

    const NumpyType& stored = find_type(file_, header.descr);
    item_size_ = static_cast<std::size_t>(stored.code.back() - '0');
    foreign_type_ = stored.foreign_name;
    big_endian_ = header.descr.starts_with('>');
    data_offset_ = length_offset + length_width + length;

    if (header.shape.size() > max_rank)
        file_.refuse(fmt::format("has {} axes; the limit is {}", header.shape.size(), max_rank));
    info_ = header.fortran_order ? column_major(header.shape, stored.type) : TensorInfo{header.shape, stored.type};
    if (info_.elements() > max_elements)
        file_.refuse(fmt::format("shape {} has more than {} elements", to_string(header.shape), max_elements));
    const std::uint64_t needed = static_cast<std::uint64_t>(info_.elements()) * item_size_;
    if (file_.size() - data_offset_ != needed)
        file_.refuse(fmt::format("shape {} needs {} bytes of data, but the file has {}", to_string(header.shape),
                                 needed, file_.size() - data_offset_));
}

std::vector<std::byte> NpyFile::read(DataType type) {
    std::vector<std::byte> data = file_.bytes(data_offset_, file_.size() - data_offset_);
    if (big_endian_)
        for (std::size_t offset = 0; offset < data.size(); offset += item_size_)
            std::ranges::reverse(std::span{data}.subspan(offset, item_size_));
    if (foreign_type_ == "float64") // Straight to `type`, to round only once.
        return from_float64(data, type);
    if (!foreign_type_.empty())
        data = from_unsigned(file_, data, item_size_, info_.type);
    if (type != info_.type)
        return convert(data, info_.type, type);
    return data;
}

StagedFile stage_npy(const std::filesystem::path& path, const Dims& shape, DataType type,
                     std::span<const std::byte> elements) {
    if (type == DataType::bf16) // NumPy has no such type, and f32 holds it exactly.
        return stage_npy(path, shape, DataType::f32, convert(elements, type, DataType::f32));
    std::string text = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   std::ranges::find(numpy_types, type, &NumpyType::type)->code, fmt::join(shape, ", "),
                                   shape.size() == 1 ? "," : "");
    const std::size_t unpadded = length_offset + 2 + text.size() + 1;
    text.append((header_alignment - unpadded % header_alignment) % header_alignment, ' ') += '\n';

    std::string header{magic};
    header += {1, 0, static_cast<char>(text.size() % 256), static_cast<char>(text.size() / 256)};
    header += text;
    return StagedFile{path, {std::as_bytes(std::span{header}), elements}};
}

} // namespace cleat::tools
