#include "kernels/vision/optical_flow.hpp"

#include "cl_kernels/args/optical_flow.h"
#include "helpers/arithmetic.hpp"
#include "kernels/vision/image.hpp"

#include <cmath>

namespace cleat::detail {
namespace {

/// `inset` narrows the range under an undefined border, where a gradient needs pixels beyond the window.
CornerRange corner_range(const View& level, const OpticalFlowOptions& options, std::int64_t inset) {
    const bool confined = options.border == Border::undefined;
    CornerRange range{};
    for (const std::size_t axis : {0, 1}) {
        const std::int64_t size = level.info.shape[axis];
        const std::int64_t window = options.window[axis];
        range.first[1 - axis] = static_cast<float>(confined ? inset : -window);
        range.end[1 - axis] = static_cast<float>(confined ? size - window - 1 - inset : size);
    }
    return range;
}

unsigned stride_of(const View& list) { return list ? to_uint(list.info.strides[0]) : 0; }

} // namespace

void launch_tracking(Builder& builder, const Tracking& job, const OpticalFlowOptions& options) {
    const KernelConfig config = team_config(builder, 64, 1);
    const std::int64_t height = options.window[0];
    const std::int64_t width = options.window[1];
    // Small windows take less local memory, which lets more points run at once.
    const ProgramSource program = config.program("vision/optical_flow.cl")
                                      .define("SCALAR", "int")
                                      .define("MAX_WINDOW", std::max(height, width) < 32 ? 32 : 64);

    const int coarsest = static_cast<int>(job.old_levels.size()) - 1;
    for (int level = coarsest; level >= 0; --level) {
        const View& old_level = job.old_levels[level];
        const View& new_level = job.new_levels[level];
        const View& guesses = level < coarsest ? job.dst : job.estimates ? job.estimates : job.points;
        const float scale = std::ldexp(1.0F, -level);
        const OpticalFlowArgs args{
            .old_level = picture_of({old_level, options.border}, config),
            .new_level = picture_of({new_level, options.border}, config),
            .old_range = corner_range(old_level, options, 1),
            .new_range = corner_range(new_level, options, 0),
            .height = to_int(height),
            .width = to_int(width),
            .chunks = fast_divisor(ceil_div(width, config.lanes)),
            .staged_chunks = fast_divisor(ceil_div(width + 3, config.lanes)),
            .points = rows_of(job.points, config),
            .guesses = rows_of(guesses, config),
            .dst = rows_of(job.dst, config),
            .status_stride = stride_of(job.status),
            .error_stride = stride_of(job.error),
            .point_scale = scale,
            .guess_scale = level < coarsest ? 2 : scale,
            .iterations =
                to_int(options.termination == Termination::epsilon ? OpticalFlow::max_iterations : options.iterations),
            .squared_epsilon = options.termination == Termination::iterations ? -1 : options.epsilon * options.epsilon,
        };
        builder.launch(program,
                       {"optical_flow",
                        job.points.info.shape[0],
                        {old_level, new_level, job.points, guesses},
                        {job.dst, level == 0 ? job.status : View{}, level == 0 ? job.error : View{}}},
                       args);
    }
}

} // namespace cleat::detail
