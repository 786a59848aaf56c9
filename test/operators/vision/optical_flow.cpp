#include "reference/vision/tracker.hpp"
#include "support/suite.hpp"

namespace cleat::test::optical_flow_test {
namespace {

std::vector<Picture> pyramid_in(const Problem& problem, Slot slot) {
    const auto& options = problem.options<OpticalFlowOptions>();
    if (const Picture* picture = problem.find(slot))
        return pyramid_of(*picture, options.levels, options.border);
    std::vector<Picture> levels;
    while (const Picture* level = problem.find(slot[levels.size()]))
        levels.push_back(*level);
    return levels;
}

Expectations reference(const Problem& problem) {
    const HostTensor& points = problem[OpticalFlow::points];
    const HostTensor* const estimates = problem.find(OpticalFlow::estimates);
    const std::vector<Track> tracks =
        track(pyramid_in(problem, OpticalFlow::old_image), pyramid_in(problem, OpticalFlow::new_image), points,
              estimates ? *estimates : points, problem.options<OpticalFlowOptions>());
    const Dims count{points.shape[0]};
    return {
        {Slot::dst, tabulate(DataType::f32, points.shape,
                             [&](const Dims& at) { return at.back() == 0 ? tracks[at[0]].x : tracks[at[0]].y; })},
        {OpticalFlow::status, tabulate(DataType::u8, count, [&](const Dims& at) { return tracks[at[0]].status; })},
        {OpticalFlow::error, tabulate(DataType::f32, count, [&](const Dims& at) { return tracks[at[0]].error; })},
    };
}

/// One frame as a picture or, given `levels`, as a ready pyramid. Its levels are not quite those that the operator
/// would make, so the results show whether it uses them.
std::string frame(std::string_view slot, Dims shape, std::string_view motion, int levels = 0) {
    if (levels == 0)
        return fmt::format("{}=u8[{}]:waves[{}] ", slot, commas(shape), motion);
    std::string text;
    for (int level = 0; level < levels; ++level, shape = {(shape[0] + 1) / 2, (shape[1] + 1) / 2})
        text += fmt::format("{}{}=u8[{}]:waves[{},{}] ", slot, level, commas(shape), motion, 1 << level);
    return text;
}

/// Two frames, with the scene moved by `motion` (x, y) between them.
std::string frames(const Dims& shape, std::string_view motion, int old_levels = 0, int new_levels = 0) {
    return frame("old", shape, "0,0", old_levels) + frame("new", shape, motion, new_levels);
}

std::string random_case(Draw& draw) {
    const int old_levels = draw.pick({0, 0, 2, 3}), new_levels = draw.chance(0.7) ? old_levels : 0;
    const std::int64_t side = 8 * draw.between(3, 9);
    const Dims shape{side + draw.size(7), side + draw.size(7)}, motion{draw.between(-2, 2), draw.between(-2, 2)};
    std::string text = frames(shape, fmt::format("{}.3,{}.6", motion[0], motion[1]), old_levels, new_levels);
    text += fmt::format("points=f32[{},2]:in[-2,{}] error=?", draw.between(1, 20), side + 8);
    text += fmt::format(" window={}", draw.pick({"7", "9,5", "21"}));
    text += fmt::format(" levels={}", draw.between(1, 4));
    text += fmt::format(" iterations={}", draw.between(1, 8));
    text += fmt::format(" termination={}", draw.pick({"both", "iterations"}));
    return text + fmt::format(" border={}", draw.pick({"reflect101", "constant", "replicate"}));
}

Refusal refusal(std::string_view rest, const char* culprit) {
    return {fmt::format("points=f32[3,2] dst=f32[3,2] status=u8[3] {}", rest), culprit};
}
const std::string pictures = "old=u8[50,50] new=u8[50,50] ";

/// Everywhere in a picture of about 64 by 64, and a little outside.
const std::string scattered = "points=f32[60,2]:in[-3,67] error=? ";

const RegisteredSuite suite{{
    .name = "optical_flow",
    .reference = reference,
    .contract =
        {
            frames({16, 19}, "0.6,-0.4") + "points=f32[3,2]:in[1,14] window=7 iterations=2 error=?",
            frames({15, 16}, "-0.5,0.3", 2, 2) +
                "points=f32[2,2]:in[7,9] estimates=f32[2,2]:in[7,9] window=7 iterations=2",
        },
    .edges =
        {
            frames({97, 331}, "5.3,-3.6") + "points=f32[40,2]:in[0,97] error=?",
            frames({97, 331}, "5.3,-3.6") + "points=f32[3,2]:is[300.25,50.5,320,90,329,40] error=?",
            frames({64, 67}, "1.3,0.6") + "points=f32[757,2]:in[0,64] window=7 levels=2 error=?",
            frames({64, 67}, "1.3,-0.6") + scattered + "window=9,5",
            frames({64, 67}, "0.3,-0.6") + scattered + "window=3 levels=2 iterations=3",
            frames({130, 140}, "2.3,1.6") +
                fmt::format("points=f32[5,2]:in[0,128] window={} error=?", OpticalFlow::max_window),
            // Sums that 32 bits cannot hold.
            fmt::format("old=u8[70,71]:is[0,0,255,255,255,0,0,255,255] new=u8[70,71]:is[255,0,0,255,255,255,0,0,255] "
                        "points=f32[2,2]:is[35,35,33.5,36.25] window={} iterations=1 error=?",
                        OpticalFlow::max_window),
            // Searches cut short, so that each level and each step shows in the result.
            frames({64, 67}, "3.3,-2.6") + scattered + "window=7 iterations=1",
            frames({64, 67}, "3.3,-2.6") + scattered + "window=7 iterations=1 levels=2 border=constant",
            frames({64, 67}, "3.3,-2.6") + scattered + "window=7 iterations=1 border=replicate",
            frames({64, 67}, "2.3,-1.6") + scattered + "window=7 levels=1 iterations=2 epsilon=1 termination=both",
            frames({64, 67}, "2.3,-1.6") + scattered +
                "window=7 levels=1 iterations=2 epsilon=9 termination=iterations",
            frames({64, 67}, "2.3,-1.6") + scattered + "window=7 levels=1 iterations=1 epsilon=0.2 termination=epsilon",
            frames({64, 67}, "1.3,-0.6") + scattered +
                fmt::format("window=7 termination=iterations iterations={}", OpticalFlow::max_iterations),
            // A level as large as the window one way is left out.
            frames({28, 67}, "1.3,-0.6") + "points=f32[20,2]:in[0,27] window=7 iterations=1",
            frames({67, 29}, "1.3,-0.6") + "points=f32[20,2]:in[0,27] window=7 iterations=1",
            // Ready pyramids: with fewer levels than are asked for, with more, and beside a picture.
            frames({64, 67}, "3.3,-2.6", 2, 2) + scattered + "window=7 iterations=1",
            frames({64, 67}, "3.3,-2.6", 4, 4) + scattered + "window=7 iterations=1 levels=3",
            frames({64, 67}, "3.3,-2.6", 4, 4) + scattered + "window=21 iterations=1",
            frames({64, 67}, "3.3,-2.6", 3, 0) + scattered + "window=7 iterations=1",
            frames({64, 67}, "3.3,-2.6", 0, 2) + scattered + "window=7 iterations=1",
            frames({64, 67}, "1.3,-0.6", 3, 3) + scattered + "window=7 border=undefined",
            frames({20, 24}, "0,0") + "points=f32[6,2]:is[3.5,9,4,9,17.5,9,18,9,9,13.5,9,14] window=7 levels=1 "
                                      "border=undefined status=u8[6]:is[0,1,1,0,1,0]",
            // Estimates bridge what the search cannot.
            frames({64, 67}, "20,20") + "points=f32[20,2]:in[20,22] estimates=f32[20,2]:in[40,42] window=21 levels=1 "
                                        "status=u8[20]:is[1] error=?",
            // The corners of the picture are inside it.
            frames({20, 24}, "0,0") + "points=f32[6,2]:is[0,0,23,19,-0.25,9,9,-0.25,23.25,9,9,19.25] window=7 "
                                      "status=u8[6]:is[1,1,0,0,0,0] error=f32[6]:is[0]",
            frames({64, 67}, "1,1") +
                "points=f32[9,2]:is[nan,9,9,nan,inf,9,9,-inf,1e30,9,9,-3e38,4294967305,9,-200,9,30,30] "
                "window=7 status=u8[9]:is[0,0,0,0,0,0,0,0,1] error=?",
            frames({64, 67}, "1,1") +
                "points=f32[4,2]:is[30] estimates=f32[4,2]:is[nan,9,9,inf,-1e30,9,30,30] window=7 "
                "status=u8[4]:is[0,0,0,1] error=?",
            // No texture, texture one way only, and texture round the threshold.
            "old=u8[40,40]:is[9] new=u8[40,40]:is[9] points=f32[5,2]:in[0,39] status=u8[5]:is[0] error=f32[5]:is[0]",
            "old=u8[40,40]:is[0,50,90,20] new=u8[40,40]:is[0,50,90,20] points=f32[5,2]:in[0,39] status=u8[5]:is[0]",
            "old=u8[64,67]:in[0,3] new=u8[64,67]:in[0,3] window=7 levels=1 iterations=1 " + scattered,
            // Points as OpenCV shapes them.
            frames({64, 67}, "1.3,-0.6") + "points=f32[9,1,2]:in[30,32] estimates=f32[9,1,2]:in[30,32] error=?",
            // Pictures smaller than the window.
            frames({6, 9}, "0.3,0.2") + "points=f32[9,2]:in[1,4] error=?",
            frames({1, 1}, "0,0") + "points=f32[1,2]:is[0] status=u8[1]:is[0]",
            frames({20, 24}, "1,1") + "points=f32[0,2] error=?",
        },
    .random_case = random_case,
    .refusals =
        {
            refusal(pictures + "window=4", "window"),
            refusal(pictures + "window=1", "window"),
            refusal(pictures + "window=5,5,5", "window"),
            refusal(pictures + fmt::format("window=5,{}", OpticalFlow::max_window + 2), "window"),
            refusal(pictures + "levels=0", "levels"),
            refusal(pictures + "iterations=-1", "iterations"),
            refusal(pictures + fmt::format("iterations={}", OpticalFlow::max_iterations + 1), "iterations"),
            refusal(pictures + "epsilon=-1", "epsilon"),
            refusal(pictures + "epsilon=nan", "epsilon"),
            refusal(pictures + "points=f32[3,3]", "points"),
            refusal(pictures + "points=f32[3,2,2]", "points"),
            refusal(pictures + "points=s32[3,2]", "points"),
            refusal(pictures + "estimates=f32[2,2]", "estimates"),
            refusal(pictures + "dst=f32[2,2]", "dst"),
            refusal(pictures + "status=s32[3]", "status"),
            refusal(pictures + "error=f32[3,1]", "error"),
            refusal(pictures + "old0=u8[50,50]", "old"),
            refusal("new=u8[50,50]", "old"),
            refusal("old=u8[50,50]", "new"),
            refusal("old=u8[0,9] new=u8[0,9]", "old"),
            refusal("old=f32[50,50] new=f32[50,50]", "old"),
            refusal("old=u8[50,50] new=u8[50,49]", "new"),
            refusal("old0=u8[50,50] old1=u8[25,24] new=u8[50,50]", "old1"),
            refusal("old=u8[50,50] new0=u8[50,50] new2=u8[13,13]", "new1"),
        },
}};

} // namespace
} // namespace cleat::test::optical_flow_test
