#include "probes/probes.hpp"

#include <cleat/nn/gemm.hpp>
#include <cleat/nn/softmax.hpp>
#include <cleat/sequence.hpp>
#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/unary.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace cleat::bench {
namespace {

constexpr std::size_t steps_per_block = 4, launches_per_block = 2;

double milliseconds_to_build(const Context& context, std::size_t steps) {
    const TensorInfo square{{64, 64}, DataType::f32};
    Sequence sequence{context};
    sequence.input("0", square);
    for (std::size_t i = 0; i < steps; i += steps_per_block) {
        const auto name = [&](std::size_t later) { return std::to_string(i + later); };
        sequence.input("w" + name(0), square.as_constant());
        sequence.append<Gemm>({{Slot::a, name(0)}, {Slot::b, "w" + name(0)}, {Slot::dst, name(1)}});
        sequence.append<Unary>({{Slot::src, name(1)}, {Slot::dst, name(2)}}, {.kind = UnaryKind::gelu});
        sequence.append<Binary>({{Slot::a, name(2)}, {Slot::b, name(0)}, {Slot::dst, name(3)}});
        sequence.append<Softmax>({{Slot::src, name(3)}, {Slot::dst, name(4)}});
    }
    sequence.output(std::to_string(steps));

    std::vector<double> us;
    for (int sample = 0; sample < 3; ++sample) {
        const Stopwatch watch;
        const Operator op = sequence.build();
        us.push_back(watch.us());
        // Not `stats`, where a megakernel counts as one. A fill only clears the counters that those need.
        const auto is_of_a_step = [](const LaunchInfo& launch) {
            return !launch.in_prepare && launch.kernel != "fill";
        };
        if (const std::size_t launches = std::ranges::count_if(op.launches(), is_of_a_step);
            launches != steps / steps_per_block * launches_per_block)
            throw std::runtime_error{fmt::format("{} steps became {} launches", steps, launches)};
    }
    return median(us) / 1e3;
}

} // namespace

Figure measure_building(const Device& device) {
    const double few = milliseconds_to_build(device.context, 1'000),
                 many = milliseconds_to_build(device.context, 10'000);
    return {fmt::format("{:.0f} ms", many), fmt::format("{:.1f}× that for 1,000", many / few)};
}

} // namespace cleat::bench
