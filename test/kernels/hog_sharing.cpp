// What hog_multi_detection saves over separate runs.
#include "contract/contract.hpp"

#include <cleat/vision/hog_multi_detection.hpp>

#include <algorithm>

namespace cleat::test::hog_sharing_test {
namespace {

constexpr std::size_t row_length = 6, class_column = 4;

/// The rows that are in use, one after another.
std::vector<double> detect(const Operator& op, const HostTensors& inputs) {
    const HostTensors outputs = Fixture{op, inputs}.run(queue());
    std::vector<double> rows = outputs.at(HogOutputs::detections).values;
    const auto used = static_cast<std::size_t>(outputs.at(HogOutputs::count)(0)) * row_length;
    REQUIRE(used > 0);
    REQUIRE(used <= rows.size());
    rows.resize(used);
    return rows;
}

TEST_CASE("two models of one geometry share work and give the union of lone runs", "[hog_multi_detection][vision]") {
    for (const char* voting : {"dalal_triggs", "cell"}) {
        const std::string line = fmt::format(
            "hog_multi_detection src=u8[40,70] model0=f32[217] voting={} cell=4 block=8 block_stride=4 window=16,12 "
            "window_stride=4 scale_step=1.3 threshold=-inf suppress=1 min_distance=6",
            voting);
        for_each_variant(parse_case(line + " model1=f32[217]"), [&](const Subject& both) {
            const Operator lone = configured(line, both.op.context());
            CHECK(both.op.stats().run_launches < 2 * lone.stats().run_launches);

            HostTensors inputs = random_inputs(both.op);
            const std::vector<double> together = detect(both.op, inputs);
            std::vector<double> apart = detect(lone, inputs);
            const std::size_t first_class = apart.size();
            inputs.at(HogMultiDetection::model[0]) = inputs.at(HogMultiDetection::model[1]);
            std::ranges::copy(detect(lone, inputs), std::back_inserter(apart));
            for (std::size_t at = first_class + class_column; at < apart.size(); at += row_length)
                apart[at] = 1;
            CHECK(together == apart);
        });
    }
}

// Sorting and suppression are shared whatever the geometry, so only this shows that the histograms are.
TEST_CASE("the more two models have in common the fewer kernels they launch", "[hog_multi_detection][vision]") {
    const auto launches = [](std::string_view geometry) {
        return configured(fmt::format("hog_multi_detection src=u8[64,64] model0=f32[37] model1=f32[37] voting=cell "
                                      "levels=1 window_stride=16 {}",
                                      geometry))
            .stats()
            .run_launches;
    };
    const std::size_t same_blocks = launches("window=16"), same_cells = launches("window=16 block_stride=8,8,16,16");
    CHECK(same_blocks < same_cells);
    CHECK(same_cells < launches("cell=8,8,4,4 block=16,16,8,8 window=16,16,8,8"));
}

TEST_CASE("the levels of a detection overlay their workspace", "[hog_multi_detection][vision]") {
    for_each_variant(parse_case("hog_multi_detection src=u8[1080,1920] model0=f32[3781]"), [](const Subject& subject) {
        CHECK(total_size(subject.op.workspace(), MemoryLifetime::Temporary) <
              subject.op.stats().intermediate_bytes / 4);
    });
}

} // namespace
} // namespace cleat::test::hog_sharing_test
