// Weights that are quantized in blocks.
#include <cleat/llm/gather_blockwise.hpp>
#include <cleat/llm/gemm_blockwise.hpp>

#include "onnxruntime/import/rules/steps.hpp"

namespace cleat::onnx {
namespace {

/// The codes, with the scales and the zero points that inputs 2 and 3 hold. Older files have those flat.
Arguments blocks_of(Lowering& node, Slot slot, const Value& codes, std::int64_t rows) {
    const auto by_row = [&](const Value& x) {
        if (rows < 1 || x.info.elements() == 0 || x.info.elements() % rows != 0)
            refuse("{} cannot have {} rows", to_string(x.info), rows);
        return node.reshape(x, {rows, x.info.elements() / rows});
    };
    const Value scales = by_row(node.input(2)), bytes = by_row(codes);
    const std::int64_t blocks = scales.info.shape[1];
    if (bytes.info.shape[1] % blocks != 0)
        refuse("{} cannot have {} whole blocks in a row", to_string(codes.info), blocks);
    Arguments inputs{{slot, node.reshape(bytes, {rows, blocks, bytes.info.shape[1] / blocks})},
                     {BlockwiseSlots::scales, scales}};
    if (node.has_input(3))
        inputs.push_back({BlockwiseSlots::zero_points, by_row(node.input(3))});
    return inputs;
}

void matmul_n_bits(Lowering& node) {
    node.ignore({"accuracy_level"}); // The least that will do.
    node.require("weight_prepacked", 0);
    if (node.has_input(4))
        refuse("cleat has no g_idx");
    const Value a = node.input(0);
    node.require("K", a.info.shape[axis_index(-1, a.info.rank())]);
    Arguments inputs = blocks_of(node, Slot::b, node.input(1), node.integer("N", 0));
    inputs.push_back({Slot::a, a.info.rank() == 1 ? unsqueezed(a, 0) : a});
    if (node.has_input(5))
        inputs.push_back({Slot::c, node.input(5)});
    const Value y = node.call<GemmBlockwise>(inputs, {node.integer("bits", 4), node.integer("block_size", 0)});
    node.output(a.info.rank() == 1 ? squeezed(y, 0) : y);
}

/// An index out of range gives zeros, here as there.
void gather_block_quantized(Lowering& node) {
    const Value table = node.input(0);
    if (table.info.rank() != 2 || axis_index(node.integer("gather_axis", 0), 2) != 0 ||
        axis_index(node.integer("quantize_axis", 1), 2) != 1)
        refuse("cleat gathers only rows of a matrix whose blocks lie along them");
    Arguments inputs = blocks_of(node, Slot::src, table, table.info.shape[0]);
    inputs.push_back({Slot::indices, node.input(1)});
    node.output(node.call<GatherBlockwise>(inputs, {node.integer("bits", 4), node.integer("block_size", 128)}));
}

} // namespace

Rules blockwise_rules() {
    return {{"com.microsoft.GatherBlockQuantized", gather_block_quantized},
            {"com.microsoft.MatMulNBits", matmul_n_bits}};
}

} // namespace cleat::onnx
