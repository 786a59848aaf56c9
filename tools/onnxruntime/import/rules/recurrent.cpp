#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/nn/lstm.hpp>
#include <cleat/tensor/unary.hpp>

namespace cleat::onnx {
namespace {

LstmOptions lstm_options(Lowering& node) {
    node.ignore({"hidden_size"});
    node.require("input_forget", 0);
    LstmOptions options{
        .direction =
            choice<Direction>(node.word("direction", "forward"), {{"forward", Direction::forward},
                                                                  {"reverse", Direction::reverse},
                                                                  {"bidirectional", Direction::bidirectional}}),
        .clip = node.real("clip", 0),
        .math = node.math(),
    };
    if (const auto names = node.attribute<std::vector<std::string>>("activations")) {
        options.activations.clear();
        for (const std::string& name : *names) // The others have parameters, which runtimes default differently.
            options.activations.push_back(choice<UnaryKind>(name, {{"Sigmoid", UnaryKind::sigmoid},
                                                                   {"Tanh", UnaryKind::tanh},
                                                                   {"Relu", UnaryKind::relu},
                                                                   {"Softsign", UnaryKind::softsign},
                                                                   {"Softplus", UnaryKind::softplus}}));
    }
    return options;
}

void lstm(Lowering& node) {
    const bool batch_first = node.flag("layout");
    const auto reordered = [&](const Value& x, const Dims& order) { return batch_first ? transposed(x, order) : x; };
    if (node.input(0).info.rank() != 3)
        refuse("its input must have three axes, got {}", to_string(node.input(0).info.shape));

    Arguments inputs;
    std::size_t index = 0;
    for (const Slot slot :
         {Slot::src, Slot::weights, Slot::recurrence, Slot::bias, Lstm::lengths, Lstm::h0, Lstm::c0, Lstm::peephole}) {
        const bool has_batch = slot == Slot::src || slot == Lstm::h0 || slot == Lstm::c0;
        if (node.has_input(index) && slot == Lstm::lengths)
            inputs.push_back(node.checked(slot, node.input(index), [&](std::int64_t length) {
                return length >= 0 && length <= inputs[0].value.info.shape[0];
            }));
        else if (node.has_input(index))
            inputs.push_back({slot, has_batch ? reordered(node.input(index), {1, 0, 2}) : node.input(index)});
        ++index;
    }
    const std::vector<Value> results =
        node.call(Lstm::declaration(), inputs, lstm_options(node), {Slot::dst, Lstm::h, Lstm::c});
    node.output(reordered(results[0], {2, 0, 1, 3}));
    node.output(reordered(results[1], {1, 0, 2}), 1);
    node.output(reordered(results[2], {1, 0, 2}), 2);
}

} // namespace

Rules recurrent_rules() { return {{"LSTM", lstm}}; }

} // namespace cleat::onnx
