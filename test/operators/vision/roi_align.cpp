#include "reference/interpolation.hpp"
#include "reference/status.hpp"
#include "support/suite.hpp"

#include <cleat/vision/roi_align.hpp>

namespace cleat::test::roi_align_test {
namespace {

constexpr std::size_t most_samples = 1000;

/// Along one side of a bin.
std::vector<Real> samples_of(const RoiAlignOptions& options, double from, double to, std::int64_t bin,
                             std::int64_t bins) {
    const Real start = from * Real{options.spatial_scale} - (options.aligned ? 0.5 : 0),
               length = to * Real{options.spatial_scale} - (options.aligned ? 0.5 : 0) - start;
    const Real side = (options.aligned ? length : max(length, 1)) / static_cast<double>(bins);
    const double count =
        options.sampling_ratio > 0 ? static_cast<double>(options.sampling_ratio) : std::ceil(side.value);
    std::vector<Real> samples;
    for (int i = 0; i < count && samples.size() < most_samples; ++i)
        samples.push_back(start + static_cast<double>(bin) * side + (i + 0.5) * (side / count));
    return samples;
}

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<RoiAlignOptions>();
    const HostTensor &src = problem[Slot::src], &rois = problem[RoiAlign::rois], &indices = problem[Slot::indices];
    const auto is_bad = [&](double picture) { return picture < 0 || picture >= static_cast<double>(src.shape[0]); };
    const auto element = [&](const Dims& out) -> Real {
        const std::vector<Real> ys =
            samples_of(options, rois(out[0], 1), rois(out[0], 3), out[2], options.output_height);
        const std::vector<Real> xs =
            samples_of(options, rois(out[0], 0), rois(out[0], 2), out[3], options.output_width);
        if (is_bad(indices(out[0])) || ys.empty() || xs.empty())
            return 0;
        if (std::max(ys.size(), xs.size()) == most_samples) // In f32, the samples of so vast a region lie anywhere.
            return {1, HUGE_VAL};
        Sum sum;
        Real greatest = -HUGE_VAL;
        for_each_index({std::ssize(ys), std::ssize(xs), 2, 2}, [&](const Dims& tap) {
            Dims in{std::llrint(indices(out[0])), out[1]};
            Real weight = 1;
            for (const Real x : {ys[tap[0]], xs[tap[1]]}) {
                const auto size = static_cast<double>(src.shape[in.size()]);
                const Real inside = min(max(x, 0), size - 1);
                const double pixel = std::floor(inside.value) + static_cast<double>(tap[in.size()]);
                weight = x.value < -1 || x.value > size ? 0 : weight * tap_weight(false, inside - pixel);
                in.push_back(std::llrint(std::min(pixel, size - 1)));
            }
            sum.add(weight * src[in]);
            greatest = max(greatest, weight * src[in]);
        });
        return options.mode == PoolKind::max ? greatest : sum.total() / static_cast<double>(ys.size() * xs.size());
    };
    return {{Slot::dst,
             tabulate(src.type, {rois.shape[0], src.shape[1], options.output_height, options.output_width}, element)},
            {Slot::status, first_fault(indices, is_bad)}};
}

std::string random_case(Draw& draw) {
    return fmt::format("src=f32[2,{0},9,11] rois=f32[{1},4]:in[-9,30] indices=s64[{1}]:in[0,2] output_height={2} "
                       "output_width={3} sampling_ratio={4} aligned={5} mode={6} spatial_scale=0.5",
                       draw.size(9), draw.size(9), draw.between(1, 4), draw.between(1, 4), draw.between(0, 2),
                       draw.between(0, 1), draw.pick({"avg", "max"}));
}

const RegisteredSuite suite{{
    .name = "roi_align",
    .reference = reference,
    .mixes_floats = true,
    .contract = {"src=f32[2,3,5,6] rois=f32[4,4]:in[-2,8] indices=s64[4]:in[-1.5,3] output_height=2 output_width=3 "
                 "aligned=0 status=s64[2]"},
    .edges =
        {
            "src=f32[1,1,2,2]:is[0,1,2,3] rois=f32[1,4]:is[0,0,2,2] indices=s64[1]:is[0] output_width=2 "
            "dst=f32[1,1,1,2]:is[1,2]",
            "src=f32[1,2,3,4] rois=f32[1,4]:is[-200.25,-90.25,300,80] indices=s64[1]:is[0]",
            "src=f32[1,2,3,4] rois=f32[0,4] indices=s64[0]",
            "src=f32[1,19,5,6]:last rois=f32[2,4]:is[0,0,4,3,1,2,6,5] indices=s64[2]:is[0] output_width=3 mode=max",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[1,1,2,2] rois=f32[1,5] indices=s64[1] dst=f32[1,1,1,1]", "rois"},
            {"src=f32[1,1,2,2] rois=f32[1,4] indices=s64[1] dst=f32[1,1,1,1] mode=l2", "mode"},
            {"src=f32[1,1,2,2] rois=f32[1,4] indices=s64[1] dst=f32[1,1,1,1] sampling_ratio=99999", "sampling_ratio"},
        },
}};

} // namespace
} // namespace cleat::test::roi_align_test
