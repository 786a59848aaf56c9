// Optical flow against motion that is known, and over a video.
#include "contract/contract.hpp"
#include "random/waves.hpp"
#include "reference/vision/tracker.hpp"

#include <algorithm>
#include <utility>

namespace cleat::test::tracking_test {
namespace {

TEST_CASE("a point that leaves the picture is lost", "[optical_flow][vision]") {
    const auto moved_left = [](std::int64_t pixels) {
        return paint({64, 64}, [=](std::int64_t y, std::int64_t x) {
            return std::round(128 + 50 * std::sin(static_cast<double>(x + pixels) / 4) +
                              50 * std::cos(static_cast<double>(y) / 5));
        });
    };
    const HostTensors inputs{{OpticalFlow::old_image, moved_left(0)},
                             {OpticalFlow::new_image, moved_left(3)},
                             {OpticalFlow::points, {DataType::f32, {2, 2}, {32, 32, 2, 32}}}};
    const Case test_case = parse_case("optical_flow old=u8[64,64] new=u8[64,64] points=f32[2,2] window=15 levels=2");
    for_each_variant(test_case, [&](const Subject& subject) {
        const HostTensors outputs = Fixture{subject.op, inputs}.run(queue());
        CHECK(outputs.at(OpticalFlow::status).values == std::vector<double>{1, 0});
        CHECK(std::hypot(outputs.at(Slot::dst)(0, 0) - 29, outputs.at(Slot::dst)(0, 1) - 32) <
              OpticalFlowOptions{}.epsilon);
    });
}

// The reference may leave a track unspecified. It would check nothing if it often did.
TEST_CASE("the reference settles ordinary tracks and finds their motion", "[optical_flow][vision]") {
    const Oracle oracle{
        parse_case("optical_flow old=u8[96,96]:waves[0,0] new=u8[96,96]:waves[4.5,-2.25] points=f32[100,2]:in[20,76]")};
    const OpticalFlowOptions options;
    const auto pyramid = [&](Slot slot) {
        return pyramid_of(oracle.inputs().at(slot), options.levels, options.border);
    };
    const HostTensor& points = oracle.inputs().at(OpticalFlow::points);
    const std::vector<Track> tracks =
        track(pyramid(OpticalFlow::old_image), pyramid(OpticalFlow::new_image), points, points, options);
    int found = 0;
    for (std::int64_t i = 0; i < std::ssize(tracks); ++i)
        if (tracks[i].status.value == 1) {
            ++found;
            CHECK(std::hypot(tracks[i].x.value - points(i, 0) - 4.5, tracks[i].y.value - points(i, 1) + 2.25) < 0.1);
        }
    CHECK(found >= 95);
}

void check_video(const Subject& from_pictures, std::string_view border) {
    constexpr std::size_t levels = 3;
    const Context& context = from_pictures.op.context();
    const Operator reduce =
        configured(fmt::format("gaussian_pyramid src=u8[61,67] levels={} border={}", levels, border), context);
    Case ready = from_pictures.test_case;
    ready.operands = {{OpticalFlow::points, ready.operands.at(OpticalFlow::points)}};
    ready.optional_outputs = {OpticalFlow::error};
    for (std::size_t i = 0; i < levels; ++i)
        for (const Slot& frame : {OpticalFlow::old_image, OpticalFlow::new_image})
            ready.operands.add(frame[i], reduce.outputs().at(Slot::dst[i]));
    const Operator from_pyramids = ready.completed().configure(context);

    // Each frame's pyramid is built once, and serves as the new one and then as the old one.
    HostTensors inputs = Oracle{from_pictures.test_case}.inputs();
    for (std::int64_t frame = 0; frame < 4; ++frame) {
        const HostTensor picture{DataType::u8, {61, 67}, waves({61, 67}, {1.7 * static_cast<double>(frame), 0}, 0)};
        const HostTensors pyramid = Fixture{reduce, {{Slot::src, picture}}}.run(queue());
        inputs[OpticalFlow::old_image] = std::exchange(inputs[OpticalFlow::new_image], picture);
        for (std::size_t i = 0; i < levels; ++i)
            inputs[OpticalFlow::old_image[i]] =
                std::exchange(inputs[OpticalFlow::new_image[i]], pyramid.at(Slot::dst[i]));
        if (frame == 0)
            continue;
        const HostTensors tracks = Fixture{from_pyramids, inputs}.run(queue());
        CHECK(identical(tracks, Fixture{from_pictures.op, inputs}.run(queue())));
        CHECK(std::ranges::count(tracks.at(OpticalFlow::status).values, 1) > 20);
        inputs[OpticalFlow::points] = tracks.at(Slot::dst);
    }
}

TEST_CASE("a video through ready pyramids gives the bits of the two-picture form", "[optical_flow][vision]") {
    for (const char* border : {"reflect101", "constant", "replicate"})
        for_each_variant(parse_case(fmt::format("optical_flow old=u8[61,67] new=u8[61,67] points=f32[40,2]:in[0,60] "
                                                "error=? window=7 levels=3 border={}",
                                                border)),
                         [&](const Subject& subject) { check_video(subject, border); });
}

} // namespace
} // namespace cleat::test::tracking_test
