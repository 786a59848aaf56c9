#include <cleat/vision/magnitude_phase.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/vision/magnitude_phase.hpp"
#include "operators/checks.hpp"

namespace cleat {

namespace detail {

inline constexpr auto magnitude_norm_names = std::to_array<std::string_view>({"l2", "l1"});

template <>
inline constexpr std::span<const std::string_view> choice_names<MagnitudeNorm> = magnitude_norm_names;

} // namespace detail

using namespace detail;

namespace {

Operands infer_magnitude_phase(const Operands& operands, const MagnitudePhaseOptions& options) {
    const TensorInfo& gx = operands.at(MagnitudePhase::gx);
    if (gx.type != DataType::s16 && gx.type != DataType::s32)
        refuse("gx must have the type s16 or s32, got {}", to_string(gx.type));
    check_type(operands, MagnitudePhase::gy, gx.type);
    check_shape(operands, MagnitudePhase::gy, gx.shape);
    checked_choice("norm", options.norm);
    return {{MagnitudePhase::magnitude, dense_like(gx, gx.shape, gx.type)},
            {MagnitudePhase::phase, dense_like(gx, gx.shape, DataType::u8)}};
}

void build_magnitude_phase(Builder& builder, const MagnitudePhaseOptions& options) {
    launch_magnitude_phase(builder, builder.operand(MagnitudePhase::gx), builder.operand(MagnitudePhase::gy),
                           builder.operand(MagnitudePhase::magnitude), builder.operand(MagnitudePhase::phase), options);
}

} // namespace

const Declaration& MagnitudePhase::declaration() {
    static const Defined<Options> magnitude_phase{{
        .name = "magnitude_phase",
        .summary = "A gradient's length, its direction, or both",
        .types = "gx, gy and magnitude are all s16 or all s32; phase is u8.",
        .limits = "Both results are exact. Where there is no gradient, the phase is 0.",
        .inputs = {{gx, "any shape"}, {gy, "as gx"}},
        .outputs = {{magnitude, "as gx; rounded and saturated", optional},
                    {phase, "as gx; of atan2(gy, gx)", optional}},
        .options = {{"norm", &Options::norm, "of the magnitude"},
                    {"signed_phase", &Options::signed_phase,
                     "the whole circle in 256 steps, rounded; otherwise degrees, rounded down, with 180 added to a "
                     "negative angle"}},
        .infer = infer_magnitude_phase,
        .build = build_magnitude_phase,
    }};
    return magnitude_phase;
}

} // namespace cleat
