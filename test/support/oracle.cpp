#include "support/oracle.hpp"

#include "common/elements.hpp"
#include "random/waves.hpp"
#include "reference/quantized/quantization.hpp"
#include "support/fixture.hpp"
#include "support/image.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace cleat::test {
namespace {

double round_to(DataType type, double value) {
    std::array<std::byte, sizeof(std::int64_t)> element{};
    tools::store_element(type, element.data(), 0, value);
    return tools::load_element(type, element.data(), 0);
}

void compare(Slot slot, const HostTensor& actual, const Expected& expected, std::string_view source) {
    if (actual.type != expected.type || actual.shape != expected.shape)
        throw std::runtime_error{fmt::format("{} is {}{}, but {} is {}{}", slot.name(), to_string(actual.type),
                                             cleat::to_string(actual.shape), source, to_string(expected.type),
                                             cleat::to_string(expected.shape))};
    constexpr std::size_t most_shown = 4;
    std::size_t position = 0, wrong = 0;
    std::string shown;
    for_each_index(actual.shape, [&](const Dims& index) {
        const double got = actual.values[position];
        const Real wanted = expected.values[position++];
        if (!accepts(actual.type, wanted, got) && ++wrong <= most_shown)
            shown +=
                fmt::format("\n[{}] is {:.9g}, not {:.9g} +- {:.3g}", commas(index), got, wanted.value, wanted.error);
    });
    if (wrong > 0)
        throw std::runtime_error{
            fmt::format("{} differs from {} in {} of {} elements:{}", slot.name(), source, wrong, position, shown)};
}

OutputChecker comparing_with(Expectations expected) {
    return [expected = std::move(expected)](const HostTensors& outputs) {
        for (const auto& [slot, actual] : outputs)
            compare(slot, actual, expected.at(slot), "the reference");
    };
}

Expectations zeros_like(const Operands& operands) {
    Expectations zeros;
    for (const auto& [slot, info] : operands)
        zeros[slot] = {info.type, info.shape, std::vector<Real>(static_cast<std::size_t>(info.elements()))};
    return zeros;
}

/// What a tensor holds once `next` has been stored in each element: rounded, and repeating where the strides say so.
HostTensor stored(const TensorInfo& info, const std::function<double()>& next) {
    HostTensor tensor{info.type, info.shape, std::vector<double>(static_cast<std::size_t>(info.elements()))};
    std::ranges::generate(tensor.values, next);
    std::vector<std::byte> image(info.bytes());
    scatter(tensor, info, image.data());
    return gather(info, image.data());
}

HostTensor repeating(const TensorInfo& info, const std::vector<double>& list) {
    return stored(info, [&list, i = 0UL]() mutable { return list[i++ % list.size()]; });
}

HostTensor random_tensor(const TensorInfo& info, Random random, std::vector<double> range) {
    // Doubles hold no larger integers exactly.
    constexpr double limit = 0x1p53;
    if (range.empty())
        range = is_float(info.type) ? std::vector{-1.0, 1.0}
                                    : std::vector{round_to(info.type, -limit) - 1, round_to(info.type, limit) + 1};
    return stored(info, [&] { return random.uniform(range.at(0), range.at(1)); });
}

HostTensor input_for(const Case& test_case, const Operand& operand, std::uint64_t data_set) {
    const auto& [slot, info] = operand;
    if (info.constant)
        data_set = 0;
    if (test_case.values.contains(slot))
        return repeating(info, test_case.values.at(slot));
    if (test_case.waves.contains(slot))
        return repeating(info, waves(info.shape, test_case.waves.at(slot), data_set));
    return random_tensor(info, Random{slot.name(), data_set},
                         test_case.ranges.contains(slot) ? test_case.ranges.at(slot) : std::vector<double>{});
}

} // namespace

bool accepts(DataType type, Real expected, double actual) {
    if (std::isnan(round_to(type, expected.value)))
        return std::isnan(actual);
    return round_to(type, expected.value - expected.error) <= actual &&
           actual <= round_to(type, expected.value + expected.error);
}

Oracle::Oracle(const Case& test_case, std::uint64_t data_set) {
    Problem problem{test_case.operands, test_case.parsed_options(), {}, test_case.methods};
    for (const Operand& operand : test_case.operands)
        if (!test_case.is_output(operand.slot) || test_case.declared(operand.slot).is_state)
            problem.inputs[operand.slot] = input_for(test_case, operand, data_set);
    const Suite& suite = suite_of(*test_case.declaration);
    Expectations expected = suite.checker ? zeros_like(test_case.operands) : suite.reference(problem);
    if (suite.mixes_floats && is_float(expected.at(Slot::dst).type))
        expected.at(Slot::dst).type = test_case.operands.at(Slot::dst).type;

    for (const auto& [slot, list] : test_case.values) {
        if (problem.inputs.contains(slot))
            continue;
        std::size_t i = 0;
        for (Real& answer : (answers_[slot] = expected.at(slot)).values)
            answer = {list[i++ % list.size()], 2 * answer.error}; // It may itself have been computed in f32.
    }
    checker_ = suite.checker ? suite.checker(problem) : comparing_with(std::move(expected));
    inputs_ = std::move(problem.inputs);
}

void Oracle::check(const HostTensors& outputs) const {
    checker_(outputs);
    for (const auto& [slot, answer] : answers_)
        compare(slot, outputs.at(slot), answer, "the known answer");
}

HostTensors random_inputs(const Operator& op, std::uint64_t data_set) {
    HostTensors inputs;
    for (const Operand& operand : inputs_and_states(op))
        inputs[operand.slot] = input_for({}, operand, data_set);
    return inputs;
}

bool identical(const HostTensors& a, const HostTensors& b) {
    const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
    return a.size() == b.size() && std::ranges::all_of(a, [&](const auto& entry) {
               return std::ranges::equal(entry.second.values, b.at(entry.first).values, {}, bits, bits);
           });
}

} // namespace cleat::test
