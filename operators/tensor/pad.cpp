#include <cleat/tensor/pad.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/movement/resample.hpp"
#include "operators/checks.hpp"

namespace cleat {

namespace detail {

inline constexpr auto pad_mode_names = std::to_array<std::string_view>({"constant", "reflect", "edge", "wrap"});

template <>
inline constexpr std::span<const std::string_view> choice_names<PadMode> = pad_mode_names;

} // namespace detail

using namespace detail;

namespace {

/// What happens to one axis: it is cropped to `kept` elements from `first` on, and then padded.
struct Margins {
    std::int64_t axis, first, kept, before, after;
};

std::vector<Margins> margins_of(const TensorInfo& src, const PadOptions& options) {
    const Dims axes = checked_axes(options.axes, src.rank());
    check_list("pads", options.pads, 2 * axes.size(), -max_elements);
    std::vector<Margins> all;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const auto positive = [](std::int64_t value) { return std::max<std::int64_t>(value, 0); };
        const std::int64_t before = options.pads[i];
        const std::int64_t after = options.pads[axes.size() + i];
        const std::int64_t size = src.shape[axes[i]];
        const Margins margins{axes[i], positive(-before), size - positive(-before) - positive(-after), positive(before),
                              positive(after)};
        if (margins.kept < 0)
            refuse("pads crop more than the {} elements of axis {}, got {}", size, axes[i], to_string(options.pads));
        if (margins.kept == 0 && margins.before + margins.after > 0 && options.mode != PadMode::constant)
            refuse("this mode needs an element to repeat, but src with its pads leaves none along axis {}", axes[i]);
        all.push_back(margins);
    }
    return all;
}

Operands infer_pad(const Operands& operands, const PadOptions& options) {
    const TensorInfo& src = operands.at(Slot::src);
    checked_choice("mode", options.mode);
    for (const Slot slot : {Slot::src, Slot::dst})
        if (const TensorInfo* info = operands.find(slot))
            check_fill_value("constant_value", options.constant_value, *info);
    Dims shape = src.shape;
    for (const Margins& margins : margins_of(src, options))
        shape[margins.axis] = margins.before + margins.kept + margins.after;
    return moved_from(src, shape);
}

/// One that adds nothing is a view.
std::optional<Expression> pad_expression(const Arguments& operands, const PadOptions& options) {
    View src = operands[Slot::src];
    for (const Margins& margins : margins_of(src.info, options)) {
        if (margins.before + margins.after > 0)
            return std::nullopt;
        src = src.slice(margins.axis, margins.first, margins.kept);
    }
    Expression e;
    e.load(src);
    return e;
}

void build_pad(Builder& builder, const PadOptions& options) {
    View src = builder.operand(Slot::src);
    std::vector<MappedAxis> padded;
    for (const Margins& margins : margins_of(src.info, options)) {
        src = src.slice(margins.axis, margins.first, margins.kept);
        if (margins.before + margins.after > 0)
            padded.push_back(padded_axis(margins.axis, margins.before));
    }
    launch_resample(builder, src, builder.operand(Slot::dst), padded, OptionText<PadMode>::print(options.mode),
                    options.constant_value);
}

} // namespace

const Declaration& Pad::declaration() {
    static const Defined<Options> pad{{
        .name = "pad",
        .summary = "Pads or crops any axes",
        .types = "Any. dst has the type and quantization of src.",
        .workspace = "None for up to two padded axes; otherwise the result of each pair.",
        .inputs = {{Slot::src, "any shape"}},
        .outputs = {{Slot::dst, "src with its pads"}},
        .options = {{"pads", &Options::pads, "before each of axes, then after each; a negative one crops"},
                    {"mode", &Options::mode, "as in numpy"},
                    {"constant_value", &Options::constant_value,
                     "a real value; for a plain integer type, a whole number in its range"},
                    {"axes", &Options::axes, "if left out, all"}},
        .infer = infer_pad,
        .build = build_pad,
        .expression = pad_expression,
    }};
    return pad;
}

} // namespace cleat
