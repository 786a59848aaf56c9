// The phase is exact, even for the gradients that come nearest to a step between two of its values.
#include "contract/contract.hpp"

#include <cleat/vision/magnitude_phase.hpp>

#include <array>
#include <numbers>
#include <utility>

namespace cleat::test::phase_steps_test {
namespace {

/// Adds the convergents of the slope, which are its best approximations and lie on both sides in turn, in each
/// quadrant.
void add_nearest(Case& test_case, long double slope, long double largest) {
    long double x = 0, y = 1, last_x = 1, last_y = 0;
    while (true) {
        const long double quotient = std::floor(slope);
        last_x = std::exchange(x, quotient * x + last_x);
        last_y = std::exchange(y, quotient * y + last_y);
        if (!(x <= largest && y <= largest))
            return;
        for (const int quadrant : {0, 1, 2, 3}) {
            test_case.values[MagnitudePhase::gx].push_back(static_cast<double>(quadrant % 2 == 0 ? x : -x));
            test_case.values[MagnitudePhase::gy].push_back(static_cast<double>(quadrant < 2 ? y : -y));
        }
        slope = 1 / (slope - quotient);
    }
}

void check_steps(DataType type, long double largest, bool signed_phase) {
    Case test_case =
        parse_case(fmt::format("magnitude_phase magnitude=? phase=? {}", signed_phase ? "norm=l1 signed_phase=1" : ""));
    const long double half_turn = signed_phase ? 128 : 180;
    for (long double step = signed_phase ? 0.5 : 1; step < half_turn / 2; ++step)
        add_nearest(test_case, std::tan(step / half_turn * std::numbers::pi_v<long double>), largest);
    const TensorInfo info{{std::ssize(test_case.values.at(MagnitudePhase::gx))}, type};
    test_case.operands = {{MagnitudePhase::gx, info}, {MagnitudePhase::gy, info}};
    for_each_variant(test_case, check_result);
}

TEST_CASE("the phase is right next to every step", "[magnitude_phase][vision]") {
    for (const bool signed_phase : {false, true}) {
        check_steps(DataType::s16, 32767, signed_phase);
        check_steps(DataType::s32, 0x1p24, signed_phase);
    }
}

/// For gradients that are beyond the reference.
void check_phases(std::string_view options, const std::vector<std::array<double, 3>>& x_y_phase) {
    const Case test_case = parse_case(
        fmt::format("magnitude_phase gx=s32[{0}] gy=s32[{0}] magnitude=? phase=? {1}", x_y_phase.size(), options));
    HostTensors inputs;
    std::vector<double> phases;
    for (const auto& [x, y, phase] : x_y_phase) {
        inputs[MagnitudePhase::gx].values.push_back(x);
        inputs[MagnitudePhase::gy].values.push_back(y);
        phases.push_back(phase);
    }
    for_each_variant(test_case, [&](const Subject& subject) {
        CHECK(Fixture{subject.op, inputs}.run(queue()).at(MagnitudePhase::phase).values == phases);
    });
}

// The convergents in s32 that come nearest of all, from below and from above, worked out with 80 digits.
TEST_CASE("the phase is right within 1e-19 of a step", "[magnitude_phase][vision]") {
    check_phases("", {{651357307, 361053251, 28},
                      {-1498274859, 1988277893, 126},
                      {506205279, 145152028, 16},
                      {-245001517, 1743276376, 98}});
    check_phases("norm=l1 signed_phase=1", {{1583934649, 1400577131, 29},
                                            {-1610455849, 2012200919, 91},
                                            {1492255890, 91678759, 3},
                                            {-200872535, 1811328384, 69}});
}

} // namespace
} // namespace cleat::test::phase_steps_test
