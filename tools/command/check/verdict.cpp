#include "command/check/verdict.hpp"

#include "command/check/reference.hpp"
#include "command/tune/agreement.hpp"
#include "common/elements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace cleat::tools {
namespace {

/// Outputs start as all ones, which is NaN, and no call has inputs that would give one.
std::optional<std::string> find_unwritten(const Operator& op, const Results& results) {
    for (const auto& [slot, info] : op.outputs()) {
        const std::vector<std::byte>& bytes = results.at(slot);
        if (std::ranges::all_of(bytes, [](std::byte one) { return one == std::byte{0xFF}; }))
            return fmt::format("{} was not written", slot.name());
        if (std::ranges::count(op.states(), slot) > 0)
            continue;
        for (std::size_t i = 0, count = info.elements(); i < count; ++i)
            if (const double value = load_element(info.type, bytes.data(), i); !std::isfinite(value))
                return fmt::format("element {} of {} is {}", i, slot.name(), value);
    }
    return std::nullopt;
}

/// Row-major positions: all of them, or short runs at both ends and in between.
std::vector<std::int64_t> positions_to_judge(std::int64_t elements, bool sampled) {
    constexpr std::int64_t runs = 128, run = 32;
    std::vector<std::int64_t> positions(sampled ? std::min(elements, runs * run) : elements);
    std::iota(positions.begin(), positions.end(), 0);
    std::mt19937_64 engine{positions.size()};
    for (std::int64_t i = 1; i < runs && std::ssize(positions) < elements; ++i) {
        const auto first = i == runs - 1 ? elements - run : static_cast<std::int64_t>(engine() % (elements - run));
        std::iota(positions.begin() + i * run, positions.begin() + (i + 1) * run, first);
    }
    return positions;
}

Dims index_at(const Dims& shape, std::int64_t position) {
    Dims index(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis])
        index[axis] = position % shape[axis];
    return index;
}

/// As the output holds it, but for the rounding of a float.
double as_stored(const TensorInfo& info, double value) {
    if (info.quantization.empty() || info.type == DataType::s32)
        return value;
    std::byte element[sizeof(double)]{};
    store_element(info.type, element, 0,
                  std::nearbyint(value / info.quantization.scale()) + info.quantization.zero_point());
    return load_element(info.type, element, 0);
}

Verdict against_host(const CheckedCall& call, const Reference& reference, const Results& results) {
    const TensorInfo& dst = call.operands.at(Slot::dst);
    const std::vector<std::int64_t> positions = positions_to_judge(dst.elements(), call.is_timed);
    std::vector<double> expected;
    for (const std::int64_t position : positions)
        expected.push_back(as_stored(dst, reference.value(index_at(dst.shape, position))));
    const double squares = std::inner_product(expected.begin(), expected.end(), expected.begin(), 0.0);
    const Tolerance tolerance{call, dst, std::sqrt(squares / static_cast<double>(expected.size()))};

    for (std::size_t i = 0; i < positions.size(); ++i) {
        const Dims index = index_at(dst.shape, positions[i]);
        const std::int64_t offset =
            std::inner_product(index.begin(), index.end(), dst.strides.begin(), std::int64_t{0});
        if (const double actual = load_element(dst.type, results.at(Slot::dst).data(), offset);
            !tolerance.allows(actual, expected[i]))
            return {Verdict::Kind::wrong,
                    fmt::format("dst{} is {:.8g}, not {:.8g} as on the host", to_string(index), actual, expected[i])};
    }
    return {Verdict::Kind::right,
            std::ssize(positions) < dst.elements() ? "against the host, at a sample" : "against the host"};
}

/// The witness is the first portable variant for the other kind of device that runs.
Verdict against_other_target(const Runtime& runtime, const CheckedCall& call, const Operator& op,
                             TuningHarness& harness, const Results& results) {
    const Target own = std::ranges::find_if(op.choices(), &Choice::is_taken)->variant->target;
    std::string obstacle = "there is no other variant";
    for (const std::string_view name : call.declaration->variants) {
        const Variant& variant = find_variant(name);
        if (variant.target == own || (variant.needs && variant.needs != Capability::long_loops))
            continue;
        try {
            const Operator witness = call.configure(runtime.context.with_variant(std::string{name}));
            if (witness.launches() == op.launches())
                throw std::runtime_error{"it has the same kernels"};
            const Results theirs = harness.results(harness.prepare(witness));
            if (const std::optional<std::string> flaw = find_unwritten(witness, theirs))
                throw std::runtime_error{*flaw};
            if (const std::optional<std::string> difference = find_difference(call, results, theirs))
                return {Verdict::Kind::disputed, fmt::format("{} as from variant {}", *difference, name)};
            return {Verdict::Kind::right, fmt::format("against variant {}", name)};
        } catch (const std::exception& error) {
            obstacle = fmt::format("variant {} is no witness: {}", name, describe_failure(error));
        }
    }
    return {Verdict::Kind::unchecked, obstacle};
}

double time_briefly(TuningHarness& harness, const PreparedOperator& ready) {
    const Sampler sampler = harness.sampler({.sample_us = 20'000, .samples = 3}, ready);
    return median({sampler.sample(), sampler.sample(), sampler.sample()});
}

Verdict run_and_judge(const Runtime& runtime, const CheckedCall& call, const Operator& op) {
    TuningHarness harness{runtime, op};
    const PreparedOperator ready = harness.prepare(op);
    const Stopwatch watch;
    const Results results = harness.results(ready);
    const double first_us = watch.us();
    if (const std::optional<std::string> flaw = find_unwritten(op, results))
        return {Verdict::Kind::wrong, *flaw};
    if (!has_reference(call))
        return against_other_target(runtime, call, op, harness, results);

    const Reference reference = make_reference(call, harness);
    Verdict verdict = against_host(call, reference, results);
    if (call.is_timed && !verdict.is_bad()) {
        // Beside so long a run, compiling and transfers count for little, and more runs would take minutes.
        verdict.microseconds = first_us > 10e6 ? first_us : time_briefly(harness, ready);
        verdict.flops = 2 * static_cast<double>(reference.multiply_adds * call.operands.at(Slot::dst).elements());
        for (const auto& [slot, info] : call.operands)
            verdict.bytes += static_cast<double>(info.bytes());
    }
    return verdict;
}

bool is_out_of_memory(const std::exception& error) {
    if (const auto* ours = dynamic_cast<const Error*>(&error))
        return ours->code() == ErrorCode::out_of_memory;
    if (const auto* opencl = dynamic_cast<const cl::Error*>(&error))
        return opencl->err() == CL_MEM_OBJECT_ALLOCATION_FAILURE || opencl->err() == CL_OUT_OF_HOST_MEMORY;
    return dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
}

} // namespace

Verdict examine(const Runtime& runtime, const Context& context, const CheckedCall& call) {
    std::vector<Choice> choices;
    Verdict verdict;
    try {
        const Operator op = call.configure(context);
        choices = op.choices();
        verdict = run_and_judge(runtime, call, op);
    } catch (const std::exception& error) {
        // A lack of memory says nothing about a kernel. A compiler's log belongs in a bug report whole.
        const bool has_log = dynamic_cast<const Error*>(&error) != nullptr;
        verdict = {is_out_of_memory(error) ? Verdict::Kind::unchecked : Verdict::Kind::wrong,
                   "it did not run: " + (has_log ? error.what() : describe_failure(error))};
    }
    verdict.choices = std::move(choices);
    return verdict;
}

std::string describe_failure(const std::exception& error) {
    if (const auto* opencl = dynamic_cast<const cl::Error*>(&error))
        return fmt::format("{} failed with OpenCL error {}", error.what(), opencl->err());
    const std::string message = error.what();
    return message.substr(0, message.find('\n'));
}

} // namespace cleat::tools
