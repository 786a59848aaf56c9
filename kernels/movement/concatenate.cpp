#include "kernels/movement/concatenate.hpp"

#include "cl_kernels/args/concatenate.h"
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/movement/copy.hpp"

#include <algorithm>

namespace cleat::detail {
namespace {

/// An input and its place in dst, both with the fewest axes.
struct Part {
    View src, place;
    std::int64_t first; ///< The place's offset in dst.
};

Part part_of(const View& src, const View& place, std::int64_t first) {
    std::vector<TensorInfo> both = coalesced({place.info, src.info});
    for (TensorInfo& info : both)
        if (info.rank() < CONCAT_RANK)
            info = broadcast_to(info,
                                followed_by(Dims(CONCAT_RANK - info.rank(), 1), CONCAT_RANK - info.rank(), info.shape));
    return {src.as(both[1]), place.as(both[0]), first};
}

bool has_dense_runs(const Part& part) {
    const TensorInfo& src = part.src.info;
    return src.rank() == CONCAT_RANK && src.shape.back() >= 16 && src.strides.back() == 1 &&
           part.place.info.strides.back() == 1;
}

void launch_parts(Builder& builder, std::span<const Part> parts, const View& dst, bool requantizes) {
    const DataType type = dst.info.type;
    KernelConfig config = KernelConfig::widest(builder, size_of(type));
    if (config.cpu)
        config.group_size = 1;
    else
        for (const Part& part : parts)
            config = config.narrowed_to_fit({part.src, part.place}, CONCAT_RANK - 1);
    const std::int64_t lanes = config.cpu ? 1 : config.lanes; // What the arguments count in.

    ConcatenateArgs args{.parts = {}, .dst = quant_params_of(dst.info)};
    std::vector<View> sources(CONCAT_MAX_INPUTS);
    std::int64_t groups = 0;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const TensorInfo& from = parts[i].src.info;
        const Dims& to = parts[i].place.info.strides;
        const std::int64_t vectors = from.elements() / lanes;
        groups += config.groups_for(vectors);
        sources[i] = parts[i].src;
        args.parts[i] = {
            .end_group = to_uint(groups),
            .count = to_uint(vectors),
            .sizes = {fast_divisor(from.shape[2] / lanes), fast_divisor(from.shape[1])},
            .src_strides = {to_uint(from.strides[2] * lanes), to_uint(from.strides[1]), to_uint(from.strides[0])},
            .dst_strides = {to_uint(to[2] * lanes), to_uint(to[1]), to_uint(to[0])},
            .dst_at = to_uint(parts[i].first),
            .params = quant_params_of(from),
        };
    }
    const Conversion conversion =
        requantizes ? Conversion::through_floats(type, type) : Conversion::between(type, type);
    constexpr std::int64_t cpu_share = 2048;
    const ProgramSource program =
        conversion.program(config, config.cpu ? "movement/concatenate_cpu.cl" : "movement/concatenate.cl")
            .define("REQUANTIZES", requantizes ? 1 : 0);
    builder.launch(program,
                   {config.cpu ? "concatenate_cpu" : "concatenate",
                    config.cpu ? ceil_div(groups, cpu_share) : groups,
                    sources,
                    {dst}},
                   args);
}

} // namespace

void launch_concatenate(Builder& builder, const std::vector<View>& inputs, const View& dst, std::int64_t axis) {
    // Tensors that are dense in one order need two axes. Whatever needs more than the kernel's is made so.
    const auto packed = [&](const View& view) {
        return dense(view.info.shape, view.info.type, memory_order(dst.info)).quantized(view.info.quantization);
    };
    if (coalesced({dst.info}).front().rank() + 1 > CONCAT_RANK) { // Cutting out a part may cost one more.
        const View joined = builder.scratch(packed(dst));
        launch_concatenate(builder, inputs, joined, axis);
        return launch_copy(builder, joined, dst);
    }

    std::array<std::vector<Part>, 2> by_requantizing;
    std::int64_t position = 0;
    for (const View& src : inputs) {
        const View place = dst.slice(axis, position, src.info.shape[axis]);
        const std::int64_t first = position * dst.info.strides[axis];
        position += src.info.shape[axis];
        if (src.info.elements() == 0)
            continue;
        Part part = part_of(src, place, first);
        // A copy turns other layouts into whole vectors, which on a CPU soon pays for its launch.
        if (builder.target() == Target::cpu && src.info.elements() >= 1 << 14 && !has_dense_runs(part) &&
            src.info.quantization == dst.info.quantization) {
            launch_copy(builder, src, place);
            continue;
        }
        if (part.src.info.rank() > CONCAT_RANK)
            part = part_of(copied_to(builder, src, packed(src)), place, first);
        by_requantizing[src.info.quantization == dst.info.quantization ? 0 : 1].push_back(std::move(part));
    }
    for (const bool requantizes : {false, true})
        for (std::span<const Part> left = by_requantizing[requantizes ? 1 : 0]; !left.empty();) {
            const std::size_t count = std::min<std::size_t>(left.size(), CONCAT_MAX_INPUTS);
            launch_parts(builder, left.first(count), dst, requantizes);
            left = left.subspan(count);
        }
}

} // namespace cleat::detail
