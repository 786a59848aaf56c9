#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/nn/gru.hpp>
#include <cleat/nn/lstm.hpp>
#include <cleat/nn/rnn.hpp>

namespace cleat::onnx {
namespace {

template <class Options>
Options options_of(Lowering& node) {
    using enum Direction;
    node.ignore({"hidden_size"});
    Options options{
        .direction = choice<Direction>(node.word("direction", "forward"),
                                       {{"forward", forward}, {"reverse", reverse}, {"bidirectional", bidirectional}}),
        .clip = node.real("clip", 0),
        .math = node.math(),
    };
    if (auto names = node.attribute<std::vector<std::string>>("activations")) {
        if (options.direction != bidirectional &&
            names->size() == 2 * options.activations.size()) // As in RNN's default.
            names->resize(options.activations.size());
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

/// All three kinds have their operands in one order.
void recur(Lowering& node, const Declaration& kind, const std::any& options, const Value& weights,
           const Value& recurrence) {
    const bool batch_first = node.flag("layout");
    const auto reordered = [&](const Value& x, const Dims& order) { return batch_first ? transposed(x, order) : x; };
    if (weights.info.rank() != 3 || recurrence.info.rank() != 3)
        refuse("its weights must have three axes, got {} and {}", to_string(weights.info), to_string(recurrence.info));
    const std::int64_t directions = weights.info.shape[0], cells = recurrence.info.shape[2];
    const Value x = reordered(node.input(0, {-1, -1, weights.info.shape[2]}), {1, 0, 2});
    const std::int64_t steps = x.info.shape[0], batch = x.info.shape[1];

    Arguments inputs{{Slot::src, x}, {Slot::weights, weights}, {Slot::recurrence, recurrence}};
    if (node.has_input(3))
        inputs.push_back({Slot::bias, node.input(3)});
    if (node.has_input(4))
        inputs.push_back(node.checked(Lstm::lengths, node.input(4, {batch}),
                                      [&](std::int64_t length) { return length >= 0 && length <= steps; }));
    for (const auto& [index, slot] : {std::pair{5, Lstm::h0}, {6, Lstm::c0}})
        if (node.has_input(index)) {
            const Dims shape = batch_first ? Dims{batch, directions, cells} : Dims{directions, batch, cells};
            inputs.push_back({slot, reordered(node.input(index, shape), {1, 0, 2})});
        }
    if (node.has_input(7))
        inputs.push_back({Lstm::peephole, node.input(7)});

    std::vector<Slot> wanted{Slot::dst, Lstm::h};
    if (&kind == &Lstm::declaration())
        wanted.push_back(Lstm::c);
    const std::vector<Value> results = node.call(kind, inputs, options, wanted);
    for (std::size_t i = 0; i < results.size(); ++i)
        node.output(reordered(results[i], i == 0 ? Dims{2, 0, 1, 3} : Dims{1, 0, 2}), i);
}

void lstm(Lowering& node, const Value& weights, const Value& recurrence) {
    node.require("input_forget", 0);
    recur(node, Lstm::declaration(), options_of<LstmOptions>(node), weights, recurrence);
}

/// Only the weights are quantized: rounding the input and each state too would gain nothing here.
void quantized_lstm(Lowering& node) {
    const auto real = [&](std::size_t codes, std::size_t scale) {
        const Value matrices = transposed(node.input(codes), {0, 2, 1});
        const auto by_row = [&](const Value& x) {
            return node.reshape(x, {matrices.info.shape[0], x.info.rank() == 2 ? matrices.info.shape[1] : 1, 1});
        };
        return dequantize_by_tensors(node, matrices, by_row(node.input(scale)), by_row(node.input(scale + 1)));
    };
    lstm(node, real(1, 8), real(2, 10));
}

void gru(Lowering& node) {
    auto options = options_of<GruOptions>(node);
    options.linear_before_reset = node.flag("linear_before_reset");
    recur(node, Gru::declaration(), options, node.input(1), node.input(2));
}

void rnn(Lowering& node) {
    recur(node, Rnn::declaration(), options_of<RnnOptions>(node), node.input(1), node.input(2));
}

} // namespace

Rules recurrent_rules() {
    return {
        {"GRU", gru},
        {"LSTM", [](Lowering& node) { lstm(node, node.input(1), node.input(2)); }},
        {"RNN", rnn},
        {"com.microsoft.DynamicQuantizeLSTM", quantized_lstm},
    };
}

} // namespace cleat::onnx
