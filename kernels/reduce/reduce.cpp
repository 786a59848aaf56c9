// A reduction is a chain of passes, each along one axis. A pass that has too few lines to fill the device cuts them
// into segments and leaves the rest to the next.
#include "kernels/reduce/reduce.hpp"

#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "kernels/reduce/lines.hpp"

#include <algorithm>
#include <bit>

namespace cleat::detail {
namespace {

/// On a CPU: the results that a work-item keeps at once, along a line and across lines.
constexpr std::int64_t accumulators_along = 4;
constexpr std::int64_t accumulators_across = 128;

/// The work-groups that keep a compute unit busy.
constexpr std::int64_t target_groups_per_unit = 4;
/// On a GPU: the team that takes one of many neighbouring lines.
constexpr std::int64_t team_across = 8;

/// The most values that a work-item adds one after another, which bounds the rounding error.
constexpr std::int64_t longest_chain = 2048;

/// What one pass hands to the next.
struct Partials {
    View values, places{};
};

class Reducer {
public:
    Reducer(Builder& builder, const Reduction& job)
        : builder_{builder}, job_{job}, quantized_{is_byte(job.src.info.type) && !gives_index(job.kind)},
          integer_lanes_{!is_float(job.src.info.type) && !(quantized_ && job.kind == ReduceKind::prod)} {}

    /// `dst` is `src`'s shape with the reduced axes at 1.
    void reduce(Partials from, const View& dst) {
        for (bool first = true;; first = false) {
            const TensorInfo& src = from.values.info;
            const std::int64_t axis = longest_reduced_axis(src, dst.info);
            Dims shape = src.shape;
            shape[axis] = 1;
            shape[axis] = lines_for(from.values, from.values.as({shape, src.type}), axis).args.segments.value;

            const bool last = shape == dst.info.shape;
            Partials to;
            if (!last)
                to.values = builder_.scratch({shape, integer_lanes_ ? DataType::s64 : DataType::f32});
            if (!last && has_places())
                to.places = builder_.scratch({shape, DataType::s64});
            if (last)
                (gives_index(job_.kind) ? to.places : to.values) = dst;
            launch_pass(from, to, axis, first, last);
            if (last)
                return;
            from = to;
        }
    }

private:
    /// See cl_kernels/reduce/reduce.h.
    [[nodiscard]] bool has_places() const {
        return gives_index(job_.kind) || job_.kind == ReduceKind::l2 ||
               (job_.kind == ReduceKind::mean && job_.src.info.type == DataType::s64);
    }

    /// The last axis, if none is left to reduce.
    static std::int64_t longest_reduced_axis(const TensorInfo& src, const TensorInfo& dst) {
        const Dims axes = axes_up_to(src.rank());
        return *std::max_element(axes.rbegin(), axes.rend(), [&](auto left, auto right) {
            return src.shape[left] / dst.shape[left] < src.shape[right] / dst.shape[right];
        });
    }

    /// The cut depends on `src` alone.
    [[nodiscard]] Lines lines_for(const View& src, const View& dst, std::int64_t axis,
                                  std::int64_t segments = 0) const {
        KernelConfig config =
            KernelConfig::of(builder_, std::max<std::size_t>(size_of(src.info.type), integer_lanes_ ? 8 : 1));
        config.group_size = config.cpu ? 1 : config.group_size;
        Lines lines{config, src, dst, axis, false, {}, config.cpu ? accumulators_across : 1};

        // Across many lines, small teams make a work-group's reads long.
        if (!lines.lanes_along)
            lines.largest_team = std::min(
                lines.largest_team,
                std::max<std::int64_t>(team_across, config.group_size / std::bit_ceil(lines.args.starts.count)));
        // But where that leaves compute units idle, larger ones take fewer turns, down to reads of one sector.
        const std::int64_t sector_vectors = ceil_div(sector_bytes, lines.config.lanes * size_of(src.info.type));
        while (!lines.lanes_along && 2 * lines.largest_team * sector_vectors <= config.group_size &&
               lines.groups_for(2 * lines.largest_team) <= builder_.device().compute_units)
            lines.largest_team *= 2;
        const std::int64_t team = lines.team_for(8);
        const std::int64_t wanted_groups = builder_.device().compute_units * target_groups_per_unit;
        const std::int64_t shortest = config.cpu ? 1024 : 16 * team;
        // A further pass costs a launch, which lines of a few such segments do not repay.
        const std::int64_t most = lines.vectors < 4 * shortest ? 1 : lines.vectors / shortest;
        if (segments == 0)
            segments = std::max(std::min(wanted_groups / lines.groups_for(team), most),
                                ceil_div(lines.vectors, longest_chain * team));
        lines.cut(team, ceil_div(lines.vectors, segments));
        return lines;
    }

    void launch_pass(const Partials& from, const Partials& to, std::int64_t axis, bool first, bool last) {
        const View& dst = to.values ? to.values : to.places;
        const Lines lines = lines_for(from.values, dst, axis, dst.info.shape[axis]);
        const std::string_view kernel = lines.config.cpu ? "reduce_cpu" : "reduce_gpu";
        ProgramSource program =
            lines.program(lines.config.cpu ? "reduce/reduce_cpu.cl" : "reduce/reduce_gpu.cl")
                .define("KIND", "reduce_" + OptionText<ReduceKind>::print(job_.kind))
                .define("SRC_TYPE", to_string(from.values.info.type))
                .define("DST_TYPE", to_string(dst.info.type))
                .define("SCALAR", integer_lanes_ ? "long" : "float")
                .define("INTEGER_SCALAR", integer_lanes_ ? 1 : 0)
                .define("QUANTIZED", quantized_ ? 1 : 0)
                .define("HAS_AUX", has_places() ? 1 : 0)
                .define("FIRST", first ? 1 : 0)
                .define("LAST", last ? 1 : 0)
                .define("ACCUMULATORS", lines.lanes_along ? accumulators_along : accumulators_across);
        const std::int64_t groups =
            lines.groups_for(std::int64_t{1} << lines.args.team_shift) * lines.args.segments.value;
        KernelCall call{kernel, groups, {from.values, from.places}, {to.values, to.places}};
        ReduceArgs args = args_for(lines);
        if (const Fused prologue{builder_.fusion().prologue, builder_.operand(Slot::src)}; first && prologue) {
            const View lanes = lines.lanes_in(from.values, false);
            if (builder_.fusion().keeps_src || !prologue.is_linear_along(lanes, 0)) {
                launch_elementwise(builder_, prologue.expression, prologue.tensor);
            } else {
                args.prologue = prologue.bind(program, call.operands, "PROLOGUE", lines.config, lanes, 0);
                call.reads.front() = {};
            }
        }
        if (const Fused epilogue{builder_.fusion().epilogue, builder_.operand(Slot::dst)}; last && epilogue)
            args.epilogue = epilogue.bind(program, call.operands, "EPILOGUE", lines.config, dst, 0);
        builder_.launch(program, call, args);
    }

    /// A quantized product multiplies real values. The other kinds work on whole numbers, and scale the result.
    [[nodiscard]] ReduceArgs args_for(const Lines& lines) const {
        const bool is_linear = job_.kind != ReduceKind::prod && job_.kind != ReduceKind::sum_square;
        const auto [src, dst] = is_linear ? relative_quant_params(job_.src.info, job_.dst.info)
                                          : std::pair{quant_params_of(job_.src.info), quant_params_of(job_.dst.info)};
        return {
            .lines = lines.args,
            .prefers_last = job_.prefers_last ? 1 : 0,
            .src = {integer_lanes_ ? 1 : src.scale, src.zero_point},
            .count = job_.kind == ReduceKind::mean ? to_int(job_.src.info.elements() / job_.dst.info.elements()) : 1,
            .unit = is_linear        ? src.scale
                    : integer_lanes_ ? src.scale * src.scale
                                     : 1,
            .dst = dst,
            .prologue = {},
            .epilogue = {},
        };
    }

    Builder& builder_;
    const Reduction& job_;
    bool quantized_;
    bool integer_lanes_;
};

} // namespace

void launch_reduction(Builder& builder, const Reduction& job) {
    // Neighbouring axes merge only if both are reduced or both are kept, because dst repeats along just the former.
    std::vector<TensorInfo> both = coalesced({job.src.info, broadcast_to(job.dst.info, job.src.info.shape)});
    for (std::size_t axis = 0; axis < both[1].rank(); ++axis)
        if (both[1].strides[axis] == 0)
            both[1].shape[axis] = 1;
    if (both[0].shape == both[1].shape)
        for (TensorInfo& info : both) {
            info.shape.push_back(1);
            info.strides.push_back(max_elements + 1);
        }
    Reducer{builder, job}.reduce({job.src.as(both[0])}, job.dst.as(both[1]));
}

} // namespace cleat::detail
