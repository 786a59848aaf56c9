#include "reference/gated_unit.hpp"

#include "reference/activation.hpp"
#include "reference/status.hpp"

namespace cleat::test {
namespace {

using State = std::vector<Real>;

State next_state(const Problem& problem, const GruOptions& options, std::int64_t gates, const Dims& place,
                 const State& h) {
    const std::int64_t direction = place[1], cells = std::ssize(h);
    const auto product = [&](Slot matrix, std::int64_t row, const auto& vector) {
        Sum sum;
        for (std::int64_t i = 0; i < problem[matrix].shape[2]; ++i)
            sum.add(problem[matrix](direction, row, i) * Real{vector[i]});
        if (const HostTensor* bias = problem.find(Slot::bias))
            sum.add((*bias)(direction, row + (matrix == Slot::weights ? 0 : gates * cells)));
        return sum.total();
    };
    const auto gate = [&](std::int64_t index, std::int64_t cell, const State& state, Real reset = 1) {
        const std::int64_t row = index * cells + cell, function = gates == 1 ? direction : 2 * direction + index / 2;
        const Real x = product(Slot::weights, row, &problem[Slot::src](place[0], place[2], 0)) +
                       reset * product(Slot::recurrence, row, state);
        return activate({options.activations[function % options.activations.size()]},
                        options.clip > 0 ? min(max(x, -options.clip), options.clip) : x);
    };
    State next(cells), reset(cells);
    for (std::int64_t cell = 0; cell < cells && gates == 3; ++cell)
        reset[cell] = gate(1, cell, h) * h[cell];
    for (std::int64_t cell = 0; cell < cells; ++cell) {
        const Real z = next[cell] = gate(0, cell, h);
        if (gates == 3)
            next[cell] =
                (1 - z) * (options.linear_before_reset ? gate(2, cell, h, gate(1, cell, h)) : gate(2, cell, reset)) +
                z * h[cell];
    }
    return next;
}

} // namespace

Expectations gated_unit(const Problem& problem, const GruOptions& options, std::int64_t gates) {
    const HostTensor &src = problem[Slot::src], *lengths = problem.find(Gru::lengths), *h0 = problem.find(Gru::h0);
    const std::int64_t steps = src.shape[0], directions = problem[Slot::weights].shape[0],
                       cells = problem[Slot::recurrence].shape[2];
    Expected dst = tabulate(src.type, {steps, directions, src.shape[1], cells}, [](const Dims&) { return 0; });
    Expected last{src.type, {directions, src.shape[1], cells}, {}};
    for_each_index({directions, src.shape[1]}, [&](const Dims& stream) {
        State h(cells);
        if (h0 != nullptr)
            std::copy_n(&(*h0)(stream[0], stream[1], 0), cells, h.begin());
        const std::int64_t length =
            lengths != nullptr ? std::min<std::int64_t>(std::llrint((*lengths)(stream[1])), steps) : steps;
        for (std::int64_t i = 0; i < length; ++i) {
            const bool backwards = options.direction == Direction::reverse || stream[0] == 1;
            const Dims place{backwards ? length - 1 - i : i, stream[0], stream[1], 0};
            h = next_state(problem, options, gates, place, h);
            std::ranges::copy(h, &dst.values[position_of(place, dst.shape)]);
        }
        last.values.insert(last.values.end(), h.begin(), h.end());
    });
    const auto is_bad = [&](double length) { return length < 0 || length > static_cast<double>(steps); };
    return {{Slot::dst, dst},
            {Gru::h, last},
            {Slot::status, first_fault(lengths != nullptr ? *lengths : HostTensor{}, is_bad)}};
}

std::string gated_unit_case(std::int64_t gates, std::int64_t directions, const Dims& src, std::int64_t cells,
                            const char* type) {
    return fmt::format("src={0}[{1}] weights={0}[{2},{3},{4}] recurrence={0}[{2},{3},{5}]:in[-0.2,0.2] "
                       "bias={0}[{2},{6}] lengths=s32[{7}]:in[1,{8}] h0={0}[{2},{7},{5}] h=? {9}",
                       type, commas(src), directions, gates * cells, src[2], cells, 2 * gates * cells, src[1],
                       src[0] + 2, directions == 2 ? "direction=bidirectional " : "");
}

} // namespace cleat::test
