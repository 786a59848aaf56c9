#include "random/random_vision.hpp"
#include "reference/vision/hog.hpp"

#include <cleat/vision/hog_multi_detection.hpp>

#include <algorithm>

namespace cleat::test::hog_multi_detection_test {
namespace {

using Options = HogMultiDetectionOptions;

/// The windows of one model in one level, in that level's pixels.
std::vector<Candidate> scan(const Picture& level, const HostTensor& model, std::size_t index, const Options& options) {
    const auto own = [&](const Dims& list) { return Dims{Size{list, index}.height, Size{list, index}.width}; };
    const Dims cell = own(options.cell), block = own(options.block), stride = own(options.block_stride);
    const std::int64_t bins = options.bins.at(options.bins.size() > 1 ? index : 0);
    const Array<Real> descriptor = hog_descriptor(level, {options.voting, cell, block, stride, bins, options.norm,
                                                          options.clip, options.gamma, options.signed_phase});
    return scored_windows(descriptor, model,
                          {options.voting, cell, block, stride, bins, own(options.window), own(options.window_stride)});
}

Box enlarged(Box box, double scale, const Dims& picture) {
    for (std::int64_t* length : {&box.y, &box.x, &box.height, &box.width})
        *length = std::llrint(static_cast<double>(*length) * scale);
    box.height = std::min(box.height, picture[0] - box.y);
    box.width = std::min(box.width, picture[1] - box.x);
    return box;
}

OutputChecker checker(const Problem& problem) {
    const auto& options = problem.options<Options>();
    const Picture& src = problem[Slot::src];
    std::vector<Candidate> windows;
    double scale = 1;
    for (std::int64_t i = 0; i < (options.scale_step == 1 ? 1 : options.levels); ++i, scale *= options.scale_step) {
        const auto shrunk = [&](std::int64_t size) { return std::llrint(static_cast<double>(size) / scale); };
        const Picture level = resized(src, {shrunk(src.shape[0]), shrunk(src.shape[1])});
        for (std::int64_t index = 0; const HostTensor* model = problem.find(HogMultiDetection::model[index]); ++index)
            for (Candidate window : scan(level, *model, index, options)) {
                window.box.model = index;
                windows.push_back({enlarged(window.box, scale, src.shape), window.score});
            }
    }
    return judge_detections(std::move(windows), {options.voting, options.threshold, options.capacity,
                                                 options.suppress ? options.min_distance : 0});
}

std::string random_case(Draw& draw) {
    const char* const voting = draw.pick({"dalal_triggs", "cell"});
    std::vector<HogGeometry> models{{draw, voting, 9}};
    while (models.size() < 3 && draw.chance(0.5))
        models.push_back(draw.between(0, 1) == 0 ? models.front() : HogGeometry{draw, voting, 9});

    std::string text =
        fmt::format("src=u8[{}] voting={}", commas({draw.between(20, 50), draw.between(20, 70)}), voting);
    for (std::size_t i = 0; i < models.size(); ++i)
        text += fmt::format(" model{}=f32[{}]", i, models[i].weights + 1);
    for (const auto& [name, member] : {std::pair{"cell", &HogGeometry::cell},
                                       {"block", &HogGeometry::block},
                                       {"block_stride", &HogGeometry::block_stride},
                                       {"window", &HogGeometry::window},
                                       {"window_stride", &HogGeometry::window_stride}})
        for (std::size_t i = 0; i < models.size(); ++i)
            text += (i == 0 ? fmt::format(" {}=", name) : ",") + commas(models[i].*member);
    text += fmt::format(" scale_step=1.{}", draw.between(0, 60));
    text += fmt::format(" levels={}", draw.between(1, 5));
    text += fmt::format(" threshold={}", draw.between(-2, 0));
    text += fmt::format(" capacity={}", draw.between(1, 400));
    if (draw.between(0, 1) == 0)
        text += fmt::format(" suppress=1 min_distance={}", draw.between(1, 12));
    return text + " " + random_hog_options(draw);
}

/// A window of 3 by 2 blocks, 16 pixels high and 12 wide, for models of 217 values.
std::string small(std::string_view rest) {
    return fmt::format("cell=4 block=8 block_stride=4 window=16,12 window_stride=4 {}", rest);
}

std::string with_models(std::int64_t count, std::string text) {
    for (std::int64_t i = 0; i < count; ++i)
        text += fmt::format(" model{}=f32[217]", i);
    return small(text);
}

Refusal refusal(std::string_view options, const char* culprit) {
    return {fmt::format("src=u8[128,64] model0=f32[3781] detections=f32[1024,6] count=s32[1] {}", options), culprit};
}

const RegisteredSuite suite{{
    .name = "hog_multi_detection",
    .checker = checker,
    .contract =
        {
            "src=u8[7,10] model0=f32[73] cell=2 block=4 block_stride=2 window=4,6 window_stride=2 scale_step=1.5 "
            "threshold=-9 suppress=1 min_distance=2.5 capacity=8",
            "src=u8[6,9] model0=f32[37] model1=f32[73] voting=cell cell=2 block=4 block_stride=2 window=4,4,6,4 "
            "window_stride=2 levels=1 threshold=-9 capacity=7",
        },
    .edges =
        {
            // On a flat picture each score is the bias, so position alone decides. 5 times 2.5 rounds to 12.
            "src=u8[12,13]:is[9] model0=f32[10]:is[2] cell=5 block=5 block_stride=5 window=5 window_stride=10 "
            "scale_step=2.5 capacity=2 detections=f32[2,6]:is[0,0,5,5,0,2,0,0,12,12,0,2] count=s32[1]:is[2]",
            small("src=u8[16,28]:is[9] model0=f32[217]:is[2] levels=1 suppress=1 min_distance=8 capacity=2 "
                  "detections=f32[2,6]:is[0,0,12,16,0,2,8,0,12,16,0,2] count=s32[1]:is[3]"),
            small("src=u8[90,331]:is[9] model0=f32[217]:is[2] model1=f32[217]:is[3] threshold=2 capacity=9000 "
                  "scale_step=1.3"),
            small("src=u8[90,331]:is[9] model0=f32[217]:is[2] model1=f32[217]:is[3] threshold=2 voting=cell "
                  "scale_step=1.3 suppress=1 min_distance=6.5"),
            // Thousands of hits, of which suppression must see more than fit.
            small("src=u8[90,331] model0=f32[217] scale_step=1.2 threshold=-inf capacity=5000"),
            small("src=u8[90,331] model0=f32[217] scale_step=1.2 threshold=-inf suppress=1 min_distance=9"),
            small("src=u8[90,331] model0=f32[217] scale_step=1.2 threshold=-inf suppress=1 min_distance=5 capacity=40"),
            small("src=u8[40,70] model0=f32[217] scale_step=1.2 threshold=-inf suppress=1 min_distance=5 capacity=0"),
            small("src=u8[40,70] model0=f32[217] model1=f32[217] scale_step=1.2 threshold=-inf suppress=1 "
                  "min_distance=1e30 count=s32[1]:is[2]"),
            small("src=u8[40,70] model0=f32[217] scale_step=1.2 threshold=-inf suppress=1 min_distance=0"),
            // Levels so alike that they give the same boxes.
            small("src=u8[24,40] model0=f32[217] scale_step=1.004 levels=6 threshold=-inf"),
            small("src=u8[24,40] model0=f32[217] scale_step=1.004 levels=6 threshold=-inf suppress=1"),
            // A level 256 wide puts every weight on a tie, and a step of 2 puts the sizes on one.
            small("src=u8[20,269] model0=f32[217] threshold=-inf"),
            small("src=u8[65,91] model0=f32[217] scale_step=2 threshold=-inf"),
            small("src=u8[40,70] model0=f32[217] scale_step=1 threshold=-inf count=s32[1]:is[105]"),
            small("src=u8[40,70] model0=f32[217] scale_step=1e300 threshold=-inf count=s32[1]:is[105]"),
            "src=u8[150,310]:waves[0,0] model0=f32[3781] threshold=-5",
            // The first three share their cells, the first two their blocks, and only the last fits in the top level.
            "src=u8[45,70] model0=f32[217] model1=f32[145] model2=f32[73] model3=f32[19] voting=cell "
            "cell=4,4,4,4,4,4,3,5 block=8,8,8,8,4,8,6,5 block_stride=4,4,4,4,8,4,3,5 window=16,12,12,12,12,12,6,5 "
            "window_stride=4,4,8,4,8,8,6,5 scale_step=1.7 threshold=-inf norm=l1 signed_phase=1",
            // The first and the last are alike, and the one between differs only in its bins.
            small("src=u8[45,70] model0=f32[217] model1=f32[25] model2=f32[217] bins=9,1,9 scale_step=1.7 "
                  "threshold=-inf gamma=0 clip=0.1"),
            with_models(HogMultiDetection::max_models, "src=u8[20,20] scale_step=1.2 threshold=-inf"),
            with_models(1, fmt::format("src=u8[20,24] scale_step=1.0005 threshold=-inf levels={}",
                                       HogMultiDetection::max_levels)),
            fmt::format("src=u8[2,{}] model0=f32[10] cell=2,15 block=2,15 block_stride=2,15 window=2,15 "
                        "window_stride=2,15 levels=2 threshold=-inf suppress=1 min_distance=20 capacity=4000",
                        HogLimits::max_side),
            "src=u8[127,200] model0=f32[3781] threshold=-inf count=s32[1]:is[0]",
            "src=u8[0,200] model0=f32[3781] threshold=-inf suppress=1 count=s32[1]:is[0]",
        },
    .random_case = random_case,
    .refusals =
        {
            refusal("cell=8,8,8,8", "cell"),
            refusal("model1=f32[3781] block=16,16,16", "block"),
            refusal("model1=f32[3781] block=16,16,12,16", "block"),
            refusal("block_stride=4 voting=cell", "block_stride"),
            refusal("bins=9,9", "bins"),
            {"src=u8[4320,7680] model0=f32[145] cell=4 block_stride=1 window=16 window_stride=1", "block_stride"},
            {"src=u8[20000,20000] model0=f32[2] cell=1 block=1 block_stride=1 bins=1 window=1 window_stride=1",
             "window_stride"},
            refusal("window=128,60", "window"),
            refusal("window_stride=12", "window_stride"),
            refusal("clip=nan", "clip"),
            refusal("threshold=nan", "threshold"),
            refusal("capacity=-1", "capacity"),
            refusal("scale_step=0.99", "scale_step"),
            refusal("scale_step=nan", "scale_step"),
            refusal("levels=0", "levels"),
            refusal(fmt::format("levels={}", HogMultiDetection::max_levels + 1), "levels"),
            refusal("suppress=1 min_distance=-1", "min_distance"),
            refusal("suppress=1 min_distance=nan", "min_distance"),
            refusal("src=f32[128,64]", "src"),
            refusal(fmt::format("src=u8[128,{}]", HogLimits::max_side + 1), "src"),
            refusal(fmt::format("src=u8[{},64]", HogLimits::max_side + 1), "src"),
            refusal("model1=f32[3780]", "model1"),
            refusal("model2=f32[3781]", "model1"),
            refusal(with_models(HogMultiDetection::max_models + 1, ""), "64"),
            refusal("capacity=7", "detections"),
        },
}};

} // namespace
} // namespace cleat::test::hog_multi_detection_test
