#include "random/random_vision.hpp"
#include "reference/vision/hog.hpp"

namespace cleat::test::hog_detector_test {
namespace {

OutputChecker checker(const Problem& problem) {
    const auto& options = problem.options<HogDetectorOptions>();
    const HostTensor& descriptor = problem[HogDetector::descriptor];
    const Array<Real> exact{descriptor.type, descriptor.shape, {descriptor.values.begin(), descriptor.values.end()}};
    return judge_detections(scored_windows(exact, problem[HogDetector::model], options),
                            {options.voting, options.threshold, options.capacity});
}

std::string random_case(Draw& draw) {
    const char* const voting = draw.pick({"dalal_triggs", "cell"});
    const HogGeometry geometry{draw, voting, 9};
    const Dims blocks{draw.between(3, 12), draw.between(3, 50)};
    const std::int64_t threshold = draw.between(-2, 2);
    return fmt::format("descriptor=f32[{},{}] model=f32[{}] voting={} cell={} block={} block_stride={} window={} "
                       "window_stride={} threshold={} capacity={}",
                       commas(blocks), geometry.values, geometry.weights + 1, voting, commas(geometry.cell),
                       commas(geometry.block), commas(geometry.block_stride), commas(geometry.window),
                       commas(geometry.window_stride), threshold, draw.between(1, 200));
}

/// Blocks of one value, 2 pixels high and 3 wide, so that a score is easy to work out.
std::string plain(std::string_view rest) {
    return fmt::format("cell=2,3 block=2,3 block_stride=2,3 window_stride=2,3 bins=1 {}", rest);
}

Refusal refusal(std::string_view options, const char* culprit) {
    return {fmt::format("descriptor=f32[15,7,36] model=f32[3781] detections=f32[1024,6] count=s32[1] {}", options),
            culprit};
}

const RegisteredSuite suite{{
    .name = "hog_detector",
    .checker = checker,
    .contract =
        {
            "descriptor=f32[4,7,36] model=f32[145] window=24,24 capacity=20",
            "descriptor=f32[5,6,9] model=f32[55] voting=cell block=8 window=24,16 threshold=-3 capacity=4",
        },
    .edges =
        {
            // The two votings order a model's blocks differently.
            plain("descriptor=f32[2,2,1]:is[1,2,3,4] model=f32[5]:is[1000,100,10,1,10000] window=4,6 capacity=2 "
                  "detections=f32[2,6]:is[0,0,6,4,0,11324,0,0,0,0,0,0] count=s32[1]:is[1]"),
            plain("descriptor=f32[2,2,1]:is[1,2,3,4] model=f32[5]:is[1000,100,10,1,10000] window=4,6 capacity=1 "
                  "voting=cell detections=f32[1,6]:is[0,0,6,4,0,11234]"),
            // Ties go by y and then x, and only one voting takes a score that equals the threshold.
            plain("descriptor=f32[2,2,1]:is[-1,5,5,-2] model=f32[2]:is[1,0] window=2,3 threshold=-1 capacity=3 "
                  "detections=f32[3,6]:is[3,0,3,2,0,5,0,2,3,2,0,5,0,0,3,2,0,-1] count=s32[1]:is[3]"),
            plain("descriptor=f32[2,2,1]:is[-1,5,5,-2] model=f32[2]:is[1,0] window=2,3 threshold=-1 capacity=1 "
                  "voting=cell detections=f32[1,6]:is[3,0,3,2,0,5] count=s32[1]:is[2]"),
            plain("descriptor=f32[1,5,1]:is[nan,-inf,1,inf,nan] model=f32[2]:is[1,0] window=2,3 threshold=-inf "
                  "capacity=4 count=s32[1]:is[3]"),
            // Thousands of hits: all, the best, all tied, and a few scores tied many times.
            plain("descriptor=f32[61,83,1] model=f32[5] window=4,6 threshold=-inf capacity=5000 count=s32[1]:is[4920]"),
            plain("descriptor=f32[61,83,1] model=f32[5] window=4,6 threshold=-inf capacity=757"),
            plain("descriptor=f32[61,83,1]:is[0] model=f32[5]:is[-3] window=4,6 threshold=-3 capacity=3000"),
            plain("descriptor=f32[61,83,1]:is[1,0,-2,3,0,1,1] model=f32[5]:is[1,-1,2] window=4,6 capacity=1500"),
            plain("descriptor=f32[61,83,1] model=f32[5] window=4,6 capacity=0"),
            plain("descriptor=f32[61,83,1] model=f32[5] window=4,6 threshold=inf count=s32[1]:is[0]"),
            "descriptor=f32[20,45,36] model=f32[3781]",
            "descriptor=f32[20,45,36] model=f32[3781] voting=cell window_stride=16,24",
            "descriptor=f32[9,37,54] model=f32[649] cell=3,5 block=9,10 block_stride=7,3 window=23,19 "
            "window_stride=7,6",
            fmt::format("descriptor=f32[4,9,{}] model=f32[{}] bins={} window=24,16", 4 * HogLimits::max_bins,
                        8 * HogLimits::max_bins + 1, HogLimits::max_bins),
            // The last block ends on the last pixel that is allowed.
            plain(
                fmt::format("descriptor=f32[1,{},1] model=f32[2] window=2,3 threshold=-inf", HogLimits::max_side / 3)),
            "descriptor=f32[15,7,36] model=f32[3781] threshold=-inf count=s32[1]:is[1]",
            "descriptor=f32[14,20,36] model=f32[3781] threshold=-inf count=s32[1]:is[0]",
            "descriptor=f32[0,20,36] model=f32[3781] threshold=-inf count=s32[1]:is[0]",
        },
    .random_case = random_case,
    .refusals =
        {
            refusal("cell=0", "cell"),
            refusal("block=12", "block"),
            refusal("block_stride=4 voting=cell", "block_stride"),
            refusal("bins=0", "bins"),
            refusal("window=128,60", "window"),
            refusal("window=8", "window"),
            refusal("window_stride=12", "window_stride"),
            refusal("window_stride=0", "window_stride"),
            refusal("threshold=nan", "threshold"),
            refusal("capacity=-1", "capacity"),
            refusal("capacity=9223372036854775807", "capacity"),
            refusal("descriptor=f32[15,7,35]", "descriptor"),
            refusal("descriptor=f16[15,7,36]", "descriptor"),
            refusal("descriptor=f32[105,36]", "descriptor"),
            refusal("model=f32[3780]", "model"),
            refusal("model=f16[3781]", "model"),
            refusal("detections=f32[1024,5]", "detections"),
            refusal("capacity=7", "detections"),
            refusal("count=s64[1]", "count"),
            refusal(plain(fmt::format("descriptor=f32[1,{},1] model=f32[2] window=2,3", HogLimits::max_side / 3 + 1)),
                    "descriptor"),
        },
}};

} // namespace
} // namespace cleat::test::hog_detector_test
