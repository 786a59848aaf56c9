#include "kernels/elementwise/elementwise.hpp"

#include "helpers/tensor/layout.hpp"

namespace cleat::detail {

void launch_elementwise(Builder& builder, const Expression& expression, const View& dst) {
    if (dst.info.elements() == 0)
        return;
    std::vector<TensorInfo> tensors{dst.info};
    std::size_t widest = size_of(dst.info.type);
    for (const View& operand : expression.operands) {
        tensors.push_back(operand.info);
        widest = std::max(widest, size_of(operand.info.type));
    }
    const KernelConfig config = KernelConfig::widest(builder, widest);
    tensors = in_long_lines(coalesced(std::move(tensors)), config);

    ExpressionArgs args{};
    if (tensors.size() > OFFSET_TENSORS) {
        args.more = elementwise_space({tensors.begin() + OFFSET_TENSORS, tensors.end()}, config);
        tensors.resize(OFFSET_TENSORS);
    }
    args.space = elementwise_space(tensors, config);

    const bool gives_floats = is_float(dst.info.type);
    ProgramSource program = config.program("elementwise/expression.cl");
    program.define("DST_TYPE", to_string(dst.info.type))
        .define("RESULT", gives_floats ? "floats" : "longs")
        .define("STORE", gives_floats ? "store_strided" : "store_longs");
    KernelCall call{"elementwise", config.groups_for(args.space.count), {}, {dst}};
    generate(program, call.operands, "EXPRESSION", expression, args.constants);
    builder.launch(program, call, args);
}

void launch_with_epilogue_apart(Builder& builder, const Fused& epilogue,
                                const std::function<void(const View&)>& write) {
    const TensorInfo& dst = epilogue.tensor.info;
    const View results = builder.scratch(dense_like(dst, dst.shape, DataType::f32));
    write(results);
    Expression load;
    load.load(results);
    launch_elementwise(builder, chain(load, epilogue.expression), epilogue.tensor);
}

} // namespace cleat::detail
