#include "support/network.hpp"

#include "support/fixture.hpp"
#include "support/oracle.hpp"

#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/gemm.hpp>
#include <cleat/nn/pool2d.hpp>
#include <cleat/nn/softmax.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cleat/tensor/unary.hpp>
#include <cmath>

namespace cleat::test {

Operator small_network(std::int64_t batch) {
    const Conv2dOptions same{.pads = {1, 1, 1, 1}, .activation = {UnaryKind::relu}};
    Sequence sequence{runtime().context, "network"};
    sequence.input("x", TensorInfo::channels_last({batch, 8, 5, 5}, DataType::f32), Slot::src);
    sequence.input("w", TensorInfo{{8, 8, 3, 3}, DataType::f32}.as_constant(), Slot::weights);
    sequence.input("classes", TensorInfo{{8, 16}, DataType::f32}.as_constant(), Slot::b);
    sequence.append<Conv2d>({{Slot::src, "x"}, {Slot::weights, "w"}, {Slot::dst, "first"}}, same);
    sequence.append<Conv2d>({{Slot::src, "first"}, {Slot::weights, "w"}, {Slot::residual, "x"}, {Slot::dst, "second"}},
                            same);
    sequence.append<Pool2d>({{Slot::src, "second"}, {Slot::dst, "pooled"}}, {.kind = PoolKind::avg});
    sequence.alias("features", "pooled", {{batch, 8}, DataType::f32});
    sequence.append<Gemm>({{Slot::a, "features"}, {Slot::b, "classes"}, {Slot::dst, "scores"}});
    sequence.append<Softmax>({{Slot::src, "scores"}, {Slot::dst, "y"}});
    sequence.output("y", Slot::dst);
    return sequence.build();
}

Network::Name Network::named(const std::string& meaning) {
    Name name = fmt::format("t{}", names_++);
    text += fmt::format("{} = {}\n", name, meaning);
    return name;
}

Network::Name Network::input(std::string_view descriptor) {
    const Name name = named(std::string{descriptor});
    sequence.input(name, parse_case(fmt::format("copy src={}", descriptor)).operands.at(Slot::src));
    return name;
}

Network::Name Network::step(std::string_view line, const std::vector<Name>& inputs) {
    const Case call = parse_case(line);
    const std::vector<SlotInfo>& slots = call.declaration->inputs;
    const Name name = named(fmt::format("{} ({})", line, fmt::join(inputs, ", ")));
    Sequence::Wiring wiring{{Slot::dst, name}};
    for (std::size_t i = 0; i < inputs.size(); ++i)
        wiring.emplace_back(slots[0].numbered ? slots[0].slot[i] : slots[i].slot, inputs[i]);
    sequence.append(*call.declaration, wiring, call.parsed_options(), call.operands);
    return name;
}

Network::Name Network::reshaped(const Name& of, Dims shape) {
    const Name name = named(fmt::format("{} as [{}]", of, commas(shape)));
    const TensorInfo old = sequence.info(of);
    TensorInfo info = TensorInfo{std::move(shape), old.type}.with_alignment(old.alignment);
    info.constant = old.constant;
    sequence.alias(name, of, info);
    return name;
}

Network::Name Network::sliced(const Name& of, std::size_t axis, std::int64_t first, std::int64_t count) {
    const Name name = named(fmt::format("{} of {} from {} on axis {}", count, of, first, axis));
    TensorInfo info = sequence.info(of);
    info.shape[axis] = count;
    const std::uint64_t offset = first * info.strides[axis] * size_of(info.type);
    sequence.alias(name, of, offset % 16 == 0 ? info : info.with_alignment(size_of(info.type)), offset);
    return name;
}

Network::Name Network::rolled(const Name& of, std::size_t axis, std::int64_t by) {
    return step(fmt::format("concatenate axis={}", axis),
                {sliced(of, axis, by, shape(of)[axis] - by), sliced(of, axis, 0, by)});
}

namespace {

void check_results(const Network& network, const Network& twin, const Operator& fused, const HostTensors& inputs,
                   const HostTensors& actual) {
    const HostTensors expected = Fixture{twin.sequence.build({.fuse = false}), inputs}.run(queue());
    const bool is_narrow = network.text.find("f16") != std::string::npos;
    for (const auto& [slot, tensor] : expected) {
        double largest = 1e-3;
        for (const double value : tensor.values)
            largest = std::max(largest, std::abs(value));
        for (std::size_t i = 0; i < tensor.values.size(); ++i)
            if (const double own = actual.at(slot).values[i];
                !(std::abs(own - tensor.values[i]) <= largest * (is_narrow ? 4e-3 : 2e-5)))
                throw std::runtime_error{fmt::format("{}[{}] is {} fused and {} unfused, in\n{}\n{}", slot.name(), i,
                                                     own, tensor.values[i], network.text, fused.describe())};
    }
    if (!identical(run_prepared(fused, inputs, {.poison = std::byte{0x7B}, .separate = true}), actual))
        throw std::runtime_error{"prepared, and in buffers of their own, they give other bits:\n" + network.text};
}

} // namespace

Operator check_fusion(const Network& network) { return check_fusion(network, network); }

Operator check_fusion(const Network& network, const Network& twin) {
    const Operator fused = network.sequence.build();
    const HostTensors inputs = random_inputs(fused);
    check_results(network, twin, fused, inputs, Fixture{fused, inputs}.run(queue(), {.allocate = false}));
    return fused;
}

Streamed check_streaming(const Network& network, std::int64_t parts) {
    const Slot slot = Slot{"input"}[0];
    const Operator op = network.sequence.build({.streamed = StreamedInput{slot, parts}});
    const HostTensors inputs = random_inputs(op);
    const Fixture fixture{op, inputs};
    const cl::Buffer buffer{fixture.pack().find(slot).buffer, true};
    const std::size_t offset = fixture.pack().find(slot).offset, size = op.inputs().at(slot).bytes();
    const std::vector<std::byte> bytes = tools::download(queue(), buffer, size, offset);
    queue().enqueueFillBuffer(buffer, FixtureOptions{}.poison, offset, size);
    std::int64_t sent = 0;
    const auto send = [&](std::size_t end) {
        queue().enqueueWriteBuffer(buffer, CL_TRUE, offset, end, bytes.data());
        ++sent;
    };
    check_results(network, network, op, inputs, fixture.run(queue(), {.before_reading = send}));
    return {op, sent};
}

} // namespace cleat::test
