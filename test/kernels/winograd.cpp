// What conv2d's Winograd variants promise beyond the contract, whose worst-case bounds are loose for them.
#include "contract/contract.hpp"
#include "support/errors.hpp"

#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/deconv2d.hpp>
#include <cleat/tuning.hpp>

#include <algorithm>
#include <numeric>

namespace cleat::test::winograd_test {
namespace {

constexpr double half_ulp = 0x1p-24;
std::vector<const char*> variants() {
    std::vector all{"gpu-winograd", "cpu-winograd"};
    std::erase_if(all, is_unsafe);
    return all;
}

Case allowing_winograd(const Declaration& declaration, const std::string& text) {
    return parse_case(declaration, text + " math=winograd");
}

/// Twice the usual error of a direct sum: each of its n roundings is a third or so of half an ulp, of a partial sum
/// that grows as a random walk. The transforms add a few roundings, whatever n is.
double error_allowed(const Case& test_case) {
    const auto terms = static_cast<double>(9 * test_case.operands.at(Slot::src).shape[1]);
    return (2 * std::sqrt(terms / 2) / 2.3 + 6) * half_ulp;
}

void is_about_as_accurate_as_a_direct_sum(const Declaration& conv2d) {
    const std::pair<const char*, const char*> cases[]{
        {"TILE=2", "src=f32[3,64,2,2]:last weights=f32[24,64,3,3] bias=f32[24] pads=1,1,1,1"},
        {"TILE=2", "src=f32[5,7,3,4]:last weights=f32[13,7,3,3] residual=f32[5,13,1,2]:last"},
        {"TILE=4", "src=f32[4,64,31,29]:last weights=f32[16,64,3,3]:const bias=f32[16] pads=1,1,1,1"},
        {"TILE=4",
         "src=f32[3,35,37,30] weights=f32[37,35,3,3]:last residual=f32[3,37,39,31] pads=4,0,0,3 activation=relu"},
    };
    for (const auto& [tile, text] : cases)
        for (const char* variant : variants())
            CHECK(with_case(allowing_winograd(conv2d, text), variant, [tile = tile](const Subject& subject) {
                CHECK(has_define(subject.op, tile));
                CHECK(rms_error(subject) < error_allowed(subject.test_case));
            }));
}

void bounds_its_workspace(const Declaration& conv2d) {
    const auto workspace_of = [](std::int64_t batch) {
        const MemoryRequirements needs =
            configured(
                fmt::format("conv2d src=f32[{},8,256,256]:last weights=f32[8,8,3,3] pads=1,1,1,1 math=winograd", batch),
                runtime().context.with_variant(variants().back()))
                .workspace();
        return std::accumulate(needs.begin(), needs.end(), std::size_t{},
                               [](std::size_t sum, const MemoryInfo& need) { return sum + need.size; });
    };
    CHECK(workspace_of(1000) < std::size_t{257} << 20);

    // On a CPU this takes two passes, which meet in the middle of an image.
    const Case in_passes = allowing_winograd(conv2d, "src=f32[3,8,130,150]:last weights=f32[8,8,3,3] pads=1,1,1,1 "
                                                     "residual=f32[3,8,130,150]:last");
    CHECK(with_case(in_passes, variants().back(), [](const Subject& subject) {
        CHECK(rms_error(subject, {.in_place = {{Slot::dst, Slot::residual}}}) < error_allowed(subject.test_case));
    }));
}

/// A direct sum spoils the outputs one pixel from a NaN or an infinity. A tile carries it to three at most.
void keeps_a_bad_pixel_near(const Declaration& conv2d) {
    const Case test_case = allowing_winograd(conv2d, "src=f32[2,8,32,32]:last weights=f32[8,8,3,3] pads=1,1,1,1");
    const auto check = [](const Subject& subject, std::int64_t y, std::int64_t x, double value) {
        HostTensors inputs = random_inputs(subject.op);
        HostTensor& src = inputs.at(Slot::src);
        src.values[position_of({0, 0, y, x}, src.shape)] = value;
        const HostTensor dst = Fixture{subject.op, inputs}.run(queue()).at(Slot::dst);
        int wrong = 0;
        for_each_index(dst.shape, [&](const Dims& at) {
            const std::int64_t distance = std::max(std::abs(at[2] - y), std::abs(at[3] - x));
            wrong += (std::isfinite(dst[at]) ? at[0] == 0 && distance <= 1 : at[0] != 0 || distance > 3) ? 1 : 0;
        });
        CHECK(wrong == 0);
    };
    for (const char* variant : variants())
        CHECK(with_case(test_case, variant, [&](const Subject& subject) {
            check(subject, 0, 0, NAN);
            check(subject, 11, 12, NAN);
            check(subject, 9, 30, INFINITY);
        }));
}

/// Even where it would be faster, and where a tuning file from before there was such a `math` names it.
void needs_its_math(const Declaration& conv2d) {
    const char* const text = "src=f32[1,64,56,56]:last weights=f32[64,64,3,3]:const pads=1,1,1,1";
    const Case test_case = parse_case(conv2d, text).completed();
    const auto count_nans = [](const Operator& op) {
        HostTensors inputs = random_inputs(op);
        HostTensor& src = inputs.at(Slot::src);
        src.values[position_of({0, 0, 8, 8}, src.shape)] = NAN;
        const HostTensor dst = Fixture{op, inputs}.run(queue()).at(Slot::dst);
        return std::ranges::count_if(dst.values, [](double value) { return std::isnan(value); });
    };
    CHECK(count_nans(test_case.configure(runtime().context)) == 9 * 64);

    Tuning allowed;
    allowed.record(
        allowing_winograd(conv2d, text).completed().configure(runtime().context.with_variant(variants().back())));
    std::string json = allowed.to_json();
    constexpr std::string_view option = " math=winograd";
    const Operator tuned =
        test_case.configure(runtime().context.with_tuning(Tuning::parse(json.erase(json.find(option), option.size()))));
    CHECK(tuned.choices().front().outcome == Choice::Outcome::not_tuned);
    CHECK(mentions(tuned.choices().front().reason, "math is not winograd"));
    CHECK(count_nans(tuned) == 9 * 64);
}

/// deconv2d's pads crop its output, which is negative padding to its convolution.
void ignores_what_no_window_reaches(const Declaration& deconv2d) {
    const Case test_case = allowing_winograd(deconv2d, "src=f32[2,8,33,33]:last weights=f32[8,8,3,3] pads=3,3,3,3");
    for (const char* variant : variants())
        CHECK(with_case(test_case, variant, [](const Subject& subject) {
            // A GPU takes the small tile for so small an image. Both overhang the 29 outputs.
            const bool on_cpu = (runtime().device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) == 0;
            CHECK((has_define(subject.op, "TILE=4") || !on_cpu));
            const Oracle oracle{subject.test_case};
            HostTensors inputs = oracle.inputs();
            HostTensor& src = inputs.at(Slot::src);
            for (const Dims& at : {Dims{0, 0, 0, 9}, Dims{0, 1, 9, 0}, Dims{0, 2, 32, 9}, Dims{1, 3, 9, 32}})
                src.values[position_of(at, src.shape)] = NAN;
            oracle.check(Fixture{subject.op, inputs}.run(queue()));
        }));
}

bool is_deconv2d(const Declaration& declaration) { return &declaration == &Deconv2d::declaration(); }
bool is_conv2d(const Declaration& declaration) { return &declaration == &Conv2d::declaration(); }

const ContractTest contract_tests[]{
    {"by Winograd is about as accurate as a direct sum", "[winograd]", is_about_as_accurate_as_a_direct_sum, is_conv2d},
    {"takes Winograd only if math allows it", "[winograd]", needs_its_math, is_conv2d},
    {"by Winograd bounds its workspace", "[winograd]", bounds_its_workspace, is_conv2d},
    {"by Winograd keeps a bad pixel near", "[winograd]", keeps_a_bad_pixel_near, is_conv2d},
    {"by Winograd ignores what no window reaches", "[winograd]", ignores_what_no_window_reaches, is_deconv2d},
};

} // namespace
} // namespace cleat::test::winograd_test
