#include "command/drawing.hpp"

#include "command/canvas.hpp"
#include "common/elements.hpp"
#include "common/errors.hpp"

#include <cleat/hog.hpp>
#include <cleat/vision/optical_flow.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace cleat::tools {
namespace {

constexpr std::array<Colour, 8> class_colours{{
    {0, 255, 64},
    {255, 64, 255},
    {0, 208, 255},
    {255, 224, 0},
    {255, 128, 0},
    {96, 112, 255},
    {255, 48, 48},
    {255, 255, 255},
}};
constexpr Colour tracked_colour{0, 255, 64}, lost_colour{255, 48, 48};

/// An operand on the host, by its first and last axes.
class Table {
public:
    Table(const Call& call, const ReadOperand& read, Slot slot) : info_{call.operands.at(slot)}, bytes_{read(slot)} {}

    [[nodiscard]] std::int64_t rows() const { return info_.shape.front(); }
    [[nodiscard]] std::int64_t columns() const { return info_.shape.back(); }
    [[nodiscard]] double at(std::int64_t row, std::int64_t column = 0) const {
        return load_element(info_.type, bytes_.data(), row * info_.strides.front() + column * info_.strides.back());
    }
    /// From this column and the next.
    [[nodiscard]] Point point(std::int64_t row, std::int64_t column = 0) const {
        return {at(row, column), at(row, column + 1)};
    }

private:
    TensorInfo info_;
    std::vector<std::byte> bytes_;
};

bool detects(const Call& call) { return call.declaration.name == "hog_multi_detection"; }
bool tracks(const Call& call) { return call.declaration.name == "optical_flow"; }

Slot background_slot(const Call& call) {
    if (detects(call))
        return Slot::src;
    return call.operands.find(OpticalFlow::old_image) != nullptr ? OpticalFlow::old_image : OpticalFlow::old_image[0];
}

Picture background(const Call& call, const ReadOperand& read) {
    const auto input = std::ranges::find(call.inputs, background_slot(call), &Call::Input::slot);
    if (const Picture* picture = input->file.value().picture())
        return *picture;
    const Table pixels{call, read, input->slot};
    Picture picture{static_cast<int>(pixels.columns()), static_cast<int>(pixels.rows()), 1, {}};
    for (int y = 0; y < picture.height; ++y)
        for (int x = 0; x < picture.width; ++x)
            picture.samples.push_back(static_cast<std::uint8_t>(pixels.at(y, x)));
    return picture;
}

/// Each box lies just inside its detection.
std::vector<Stroke> boxes(const Call& call, const ReadOperand& read, double pen) {
    constexpr std::int64_t corner_column = 0, size_column = 2, class_column = 4;
    const Table detections{call, read, HogOutputs::detections};
    const auto count = static_cast<std::int64_t>(Table{call, read, HogOutputs::count}.at(0));
    if (count > detections.rows())
        fmt::print(stderr, "cleat: note: only {} of {} detections are drawn; raise capacity\n", detections.rows(),
                   count);

    const double width = 2 * pen;
    const Point inset{(width - 1) / 2, (width - 1) / 2};
    std::vector<Stroke> strokes;
    for (std::int64_t row = 0; row < std::min(count, detections.rows()); ++row) {
        const Point corner = detections.point(row, corner_column);
        const Point first = corner + inset, last = corner + detections.point(row, size_column) - Point{1, 1} - inset;
        const auto kind = static_cast<std::size_t>(detections.at(row, class_column));
        for (const Point end : {first, last})
            for (const Point bend : {Point{last.real(), first.imag()}, Point{first.real(), last.imag()}})
                strokes.push_back({end, bend, width, class_colours[kind % class_colours.size()]});
    }
    return strokes;
}

void add_arrow(std::vector<Stroke>& strokes, Point from, Point motion, double pen) {
    constexpr double barb_angle = 0.5, barb_fraction = 0.45, longest_barb = 6;
    const double barb = std::min(barb_fraction * std::abs(motion), longest_barb * pen);
    const Point tip = from + motion;
    strokes.push_back({from, from, 2.5 * pen, tracked_colour}); // A point at rest is this dot alone.
    strokes.push_back({from, tip, pen, tracked_colour});
    for (const double turn : {-barb_angle, barb_angle})
        strokes.push_back({tip, tip - std::polar(barb, std::arg(motion) + turn), pen, tracked_colour});
}

void add_cross(std::vector<Stroke>& strokes, Point centre, double pen) {
    for (const Point arm : {Point{3, 3}, Point{3, -3}})
        strokes.push_back({centre - pen * arm, centre + pen * arm, 1.5 * pen, lost_colour});
}

std::vector<Stroke> arrows(const Call& call, const ReadOperand& read, double pen) {
    const Table starts{call, read, OpticalFlow::points};
    const Table ends{call, read, Slot::dst};
    const Table status{call, read, OpticalFlow::status};
    std::vector<Stroke> strokes;
    for (std::int64_t row = 0; row < starts.rows(); ++row)
        if (const Point start = starts.point(row); status.at(row) != 0)
            add_arrow(strokes, start, call.arrow_scale.value_or(1) * (ends.point(row) - start), pen);
        else
            add_cross(strokes, start, pen);
    return strokes;
}

} // namespace

void check_drawing(const Call& call) {
    if (!detects(call) && !tracks(call))
        throw InputError{fmt::format("--draw: {} has nothing to draw over a picture; hog_multi_detection and "
                                     "optical_flow do",
                                     call.declaration.name)};
    if (call.arrow_scale && !tracks(call))
        throw InputError{fmt::format("--arrow-scale: {} draws no arrows", call.declaration.name)};
    if (call.arrow_scale && !(*call.arrow_scale > 0 && *call.arrow_scale <= Picture::max_side))
        throw InputError{fmt::format("--arrow-scale: expected a factor above 0 and at most {}, got {}",
                                     Picture::max_side, *call.arrow_scale)};
    const std::filesystem::path& path = call.drawing.value();
    if (!names_a_png(path))
        throw InputError{fmt::format("--draw writes a PNG, so '{}' must end in .png", path.string())};
    const Dims& shape = call.operands.at(background_slot(call)).shape;
    check_picture_size(path, shape[1], shape[0]);
}

Picture draw(const Call& call, const ReadOperand& read) {
    Picture picture = background(call, read);
    // Lines thicken with the picture, which is likely to be seen shrunk to fit a screen.
    constexpr double pixels_per_pen = 1000;
    const double pen = std::max(std::round(std::max(picture.width, picture.height) / pixels_per_pen), 1.0);
    return paint(std::move(picture), detects(call) ? boxes(call, read, pen) : arrows(call, read, pen));
}

} // namespace cleat::tools
