// What lstm promises beyond the contract.
#include "contract/contract.hpp"

#include <cleat/nn/lstm.hpp>

#include <algorithm>

namespace cleat::test::lstm_sequences_test {
namespace {

void agrees_with_pytorch(const Declaration& lstm) {
    const char* const cases[]{
#include "operators/nn/lstm_pytorch.inc"
    };
    for (const char* text : cases)
        for_each_variant(parse_case(lstm, text), check_result);
}

/// Runs a forward sequence a step at a time, passing the state through the pack.
HostTensors step_by_step(const Subject& sequence, HostTensors inputs) {
    Case one_step = sequence.test_case;
    for (const Slot slot : {Slot::src, Slot::dst}) {
        TensorInfo info = one_step.operands.at(slot);
        info.shape[0] = 1;
        one_step.operands.add(slot, info);
    }
    const Operator op = one_step.configure(sequence.op.context());

    const HostTensor src = inputs.at(Slot::src);
    const std::int64_t step_size = src.shape[1] * src.shape[2];
    HostTensor dst{src.type, sequence.op.outputs().at(Slot::dst).shape, {}};
    for (std::int64_t step = 0; step < src.shape[0]; ++step) {
        const auto first = src.values.begin() + step * step_size;
        inputs[Slot::src] = {src.type, op.inputs().at(Slot::src).shape, {first, first + step_size}};
        const HostTensors outputs = Fixture{op, inputs}.run(queue());
        std::ranges::copy(outputs.at(Slot::dst).values, std::back_inserter(dst.values));
        inputs[Lstm::h0] = outputs.at(Lstm::h);
        inputs[Lstm::c0] = outputs.at(Lstm::c);
    }
    return {{Slot::dst, dst}, {Lstm::h, inputs.at(Lstm::h0)}, {Lstm::c, inputs.at(Lstm::c0)}};
}

void equals_its_steps(const Declaration& lstm) {
    for (const char* text : {
             "src=f32[5,3,5] weights=f32[1,28,5] recurrence=f32[1,28,7]:in[-0.2,0.2] bias=f32[1,56] "
             "peephole=f32[1,21] h0=f32[1,3,7] c0=f32[1,3,7] h=? c=?",
             "src=f32[3,2,5] weights=f32[1,27,5] recurrence=f32[1,27,3]:in[-0.2,0.2] peephole=f32[1,18] "
             "norm_weights=f32[1,27] projection=f32[1,3,9]:in[-0.2,0.2] projection_bias=f32[1,3] "
             "h0=f32[1,2,3] c0=f32[1,2,9] h=? c=? cifg=1",
         })
        for_each_variant(parse_case(lstm, text), [](const Subject& sequence) {
            const Oracle oracle{sequence.test_case};
            check_run(sequence.op, oracle);
            oracle.check(step_by_step(sequence, oracle.inputs()));
        });
}

/// Error bounds compound from step to step, until a careless case would pass whatever the device gave.
void is_held_to_tight_bounds(const Declaration& lstm) {
    const Suite& suite = suite_of(lstm);
    for (const std::vector<std::string>& table : {suite.contract, suite.edges, suite.features})
        for (const std::string& text : table) {
            const Case test_case = parse_case(lstm, text).completed();
            const Problem problem{test_case.operands, test_case.parsed_options(), Oracle{test_case}.inputs()};
            double loosest = 0;
            for (const auto& [slot, expected] : suite.reference(problem))
                for (const auto& [value, error] : expected.values)
                    loosest = std::max(loosest, error / std::max(std::abs(value), 1.0));
            INFO(text);
            CHECK(loosest < 2e-4);
        }
}

/// The memory that it keeps follows the launches that `describe` lists.
void does_not_grow_with_its_steps(const Declaration& lstm) {
    const auto launches_for = [&](int steps) {
        const std::string text = fmt::format("src=f32[{},3,5] weights=f32[1,28,5] recurrence=f32[1,28,7]", steps);
        const Context stepwise = runtime().context.with_variant(is_unsafe("cpu") ? "gpu" : "cpu");
        const Operator op = parse_case(lstm, text).completed().configure(stepwise);
        CHECK(op.stats().run_launches > 2U * steps);
        return op.launches().size();
    };
    CHECK(launches_for(100000) == launches_for(100));
}

/// So many streams are taken in parts of a few steps. They repeat three, whose results a reference can give.
void hands_its_state_from_part_to_part(const Declaration& lstm) {
    const auto case_of = [&](int streams) {
        return parse_case(lstm, fmt::format("src=f32[40,{0},1]:is[0.5,-1,2] lengths=s32[{0}]:is[40,13,35] "
                                            "weights=f32[2,128,1] recurrence=f32[2,128,1]:in[-0.1,0.1] "
                                            "projection=f32[2,1,32]:in[-0.1,0.1] direction=bidirectional h=?",
                                            streams))
            .completed();
    };
    constexpr int streams = 3 * 1400;
    const Oracle three{case_of(3)};
    const Operator op = case_of(streams).configure(runtime().context);
    CHECK(total_size(op.workspace(), MemoryLifetime::Temporary) < std::size_t{40} * streams * 128 * sizeof(float));
    HostTensors inputs = three.inputs();
    for (const Slot slot : {Slot::src, Lstm::lengths}) {
        const Dims& shape = op.inputs().at(slot).shape;
        HostTensor repeated{inputs.at(slot).type, shape, std::vector<double>(op.inputs().at(slot).elements())};
        for (std::size_t i = 0; i < repeated.values.size(); ++i)
            repeated.values[i] = inputs.at(slot).values[i % 3];
        inputs[slot] = std::move(repeated);
    }
    HostTensors last_three = Fixture{op, inputs}.run(queue());
    for (auto& [slot, output] : last_three) {
        std::vector<double> kept;
        for (std::size_t i = 0; i < output.values.size(); ++i)
            if (i % streams >= streams - 3)
                kept.push_back(output.values[i]);
        output.values = std::move(kept);
        output.shape.end()[-2] = 3;
    }
    three.check(last_three);
}

bool is_lstm(const Declaration& declaration) { return &declaration == &Lstm::declaration(); }

const ContractTest contract_tests[]{
    {"agrees with PyTorch", "[pytorch]", agrees_with_pytorch, is_lstm},
    {"gives the same result step by step", "[steps]", equals_its_steps, is_lstm},
    {"does not grow with its steps", "[long]", does_not_grow_with_its_steps, is_lstm},
    {"hands its state from part to part", "[long]", hands_its_state_from_part_to_part, is_lstm},
    {"is held to tight bounds", "[bounds]", is_held_to_tight_bounds, is_lstm},
};

} // namespace
} // namespace cleat::test::lstm_sequences_test
