#include "kernels/movement/quantization.hpp"

#include "cl_kernels/args/elementwise.h"
#include "helpers/tensor/layout.hpp"
#include "kernels/activation.hpp"
#include "kernels/movement/copy.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace cleat::detail {
namespace {

/// Constant scratch, which `prepare` fills with pairs of 32-bit values; one s64 to a pair.
template <class Pair>
View upload_table(Builder& builder, const std::vector<Pair>& pairs) {
    static_assert(sizeof(Pair) == sizeof(std::int64_t));
    const auto size = static_cast<std::int64_t>(pairs.size());
    View table = builder.scratch(TensorInfo{{size}, DataType::s64}.as_constant());
    const ProgramSource program = KernelConfig{.cpu = true, .group_size = 1, .lanes = 1}.program("movement/table.cl");
    for (std::int64_t first = 0; first < size; first += TABLE_WORDS / 2) {
        const std::int64_t count = std::min<std::int64_t>(size - first, TABLE_WORDS / 2);
        TableArgs args{.count = to_uint(2 * count), .words = {}};
        std::memcpy(args.words, &pairs[first], count * sizeof(Pair));
        builder.launch(program, {"write_table", 1, {}, {table.slice(0, first, count)}}, args);
    }
    return table;
}

/// The QuantParams of each element, as f32 pairs in the tensor's shape. Absent unless the tensor is quantized per axis.
View quant_params_table(Builder& builder, const TensorInfo& info) {
    const Quantization& quantization = info.quantization;
    TensorInfo pairs = broadcast_to(TensorInfo{}.as_constant(), info.shape);
    if (!quantization.is_per_axis())
        return View{}.as(pairs);
    std::vector<QuantParams> params(info.shape[quantization.axis]);
    for (std::size_t i = 0; i < params.size(); ++i)
        params[i] = {quantization.scale(i), static_cast<float>(quantization.zero_point(i))};
    pairs.strides[quantization.axis] = 2;
    return upload_table(builder, params).as(pairs);
}

/// `multiplier 2^-(31 + shift)`.
struct FixedPoint {
    std::int32_t multiplier, shift;

    static FixedPoint nearest_to(double scale) {
        int exponent = 0;
        std::int64_t multiplier = std::llround(std::ldexp(std::frexp(scale, &exponent), 31));
        if (multiplier == std::int64_t{1} << 31) {
            multiplier /= 2;
            ++exponent;
        }
        return {static_cast<std::int32_t>(multiplier), -exponent};
    }
};

} // namespace

std::int64_t quantize(const TensorInfo& info, float real) {
    const auto [lowest, highest] = range_of(info.type);
    const double steps = std::isnan(real) ? 0 : std::nearbyint(real / info.quantization.scale());
    return static_cast<std::int64_t>(
        std::clamp(steps + info.quantization.zero_point(), static_cast<double>(lowest), static_cast<double>(highest)));
}

void launch_requantize(Builder& builder, const View& src, const View& dst) {
    if (dst.info.elements() == 0)
        return;
    const View dst_table = quant_params_table(builder, dst.info);
    const View src_table = quant_params_table(builder, src.info);
    const KernelConfig config = KernelConfig::of(builder, std::max(size_of(src.info.type), size_of(dst.info.type)));
    const RequantizeArgs args{iter_space(coalesced({dst.info, src.info, dst_table.info, src_table.info}), config),
                              quant_params_of(dst.info), quant_params_of(src.info)};
    builder.launch(Conversion::through_floats(src.info.type, dst.info.type)
                       .program(config, "movement/requantize.cl")
                       .define("DST_TABLE", dst_table ? 1 : 0)
                       .define("SRC_TABLE", src_table ? 1 : 0),
                   {"requantize", config.groups_for(args.space.count), {src, dst_table, src_table}, {dst}}, args);
}

View with_one_zero_point(Builder& builder, const View& weights) {
    const Quantization& quantization = weights.info.quantization;
    if (quantization.empty())
        return weights;
    if (std::ranges::all_of(quantization.zero_points, [&](auto zero) { return zero == quantization.zero_point(); }))
        return weights.as(weights.info.quantized(1, quantization.zero_point()));

    TensorInfo wide = dense_like(weights.info, weights.info.shape, DataType::s16);
    wide.constant = weights.info.constant;
    View centered = builder.scratch(wide);
    launch_requantize(builder, weights.as(weights.info.quantized({{1}, quantization.zero_points, quantization.axis})),
                      centered);
    return centered;
}

OutputStage OutputStage::of(const Builder& builder, const Activation& activation) {
    return {.epilogue = {chain(expression_of(activation), builder.fusion().epilogue), builder.operand(Slot::dst)},
            .counters = builder.counters().shared};
}

OutputStage OutputStage::of(Builder& builder, const TensorInfo& a, const TensorInfo& b, const TensorInfo& dst,
                            std::int64_t channels, const Activation& activation, Rounding rounding) {
    if (is_float(dst.type))
        return of(builder, activation);

    const ActivationArgs bounds = device_function(activation).args;
    const TensorInfo stored = dst.type == DataType::s32 ? dst.quantized(Quantization{}) : dst;
    const auto scale_of = [&](std::size_t channel) {
        return FixedPoint::nearest_to(double{a.quantization.scale()} * b.quantization.scale(channel) /
                                      stored.quantization.scale());
    };
    OutputStage stage{.requantization = {.expression = {},
                                         .rounding = rounding == Rounding::nearest_even ? ROUND_ONCE : ROUND_TWICE,
                                         .multiplier = scale_of(0).multiplier,
                                         .shift = scale_of(0).shift,
                                         .zero_point = stored.quantization.zero_point(),
                                         .lowest = to_int(quantize(stored, bounds.alpha)),
                                         .highest = to_int(quantize(stored, bounds.beta)),
                                         .per_channel = 0}};
    if (const std::size_t scales = b.quantization.scales.size(); scales > 1 && dst.type != DataType::s32) {
        std::vector<FixedPoint> table(channels);
        for (std::size_t channel = 0; channel < table.size(); ++channel)
            table[channel] = scale_of(channel % scales);
        stage.multipliers = upload_table(builder, table);
        stage.requantization.per_channel = 1;
    }
    return stage;
}

bool OutputStage::is_heavy(DataType dst) const {
    const std::vector<Expression::Node>& nodes = epilogue.expression.nodes;
    const Activation* only = nodes.size() == 2 ? nodes[1].as<Activation>() : nullptr;
    const bool is_clamp = nodes.empty() || (only != nullptr && device_function(*only).name == device_function({}).name);
    return is_float(dst) ? !is_clamp : dst != DataType::s32;
}

OutputStageArgs OutputStage::bind(ProgramSource& program, KernelCall& call, const KernelConfig& config,
                                  const Product& product) const {
    const auto& [a, b, bias, dst, axis] = product;
    const bool quantized = !is_float(a.info.type);
    program.define("A_TYPE", to_string(a.info.type))
        .define("B_TYPE", to_string(b.info.type))
        .define("BIAS_TYPE", to_string(quantized ? DataType::s32 : (bias ? bias : b).info.type))
        .define("DST_TYPE", to_string(dst.info.type))
        .define("QUANTIZED", quantized ? 1 : 0)
        .define("SCALAR", quantized ? "int" : "float");
    if (quantized)
        return requantization;

    Fused identity;
    if (!epilogue && clamps_identity)
        identity.expression.add({Activation{}, false, {identity.expression.input()}});
    OutputStageArgs args{};
    args.expression = (epilogue ? epilogue : identity).bind(program, call.operands, "EPILOGUE", config, dst, axis);
    return args;
}

} // namespace cleat::detail
