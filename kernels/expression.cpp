#include "kernels/expression.hpp"

#include "helpers/tensor/layout.hpp"
#include "kernels/activation.hpp"

#include <algorithm>
#include <bit>

namespace cleat::detail {

static_assert(Expression::fused.operands == FUSED_OPERANDS && Expression::fused.constant_words == FUSED_WORDS);
static_assert(Expression::most_fused_axes == FUSED_RANK);
static_assert(Expression::alone.operands == 2 * OFFSET_TENSORS - 1 && Expression::alone.constant_words == ALONE_WORDS);

namespace {

/// Writes the right-hand side of one node.
class NodeWriter {
public:
    NodeWriter(const Expression& expression, const Expression::Node& node, std::vector<unsigned>& constants)
        : expression_{expression}, node_{node}, constants_{constants} {}

    std::string operator()(Expression::Input /*input*/) const { return "x"; }

    std::string operator()(Expression::Load load) const {
        return text("load_{}({}, &operands[{}], count)", lanes_of(node_),
                    to_string(expression_.operands[load.operand].info.type), load.operand);
    }

    std::string operator()(Expression::Gather /*gather*/) const {
        const auto operand = [&](std::size_t i) {
            return expression_.nodes[argument(i)].as<Expression::Load>()->operand;
        };
        return text("gather_floats({}, &operands[{}], &operands[{}], count)",
                    to_string(expression_.operands[operand(0)].info.type), operand(0), operand(1));
    }

    std::string operator()(Expression::Constant constant) const {
        if (!node_.is_integer)
            return number(std::bit_cast<float>(to_uint(constant.bits)));
        constants_.insert(constants_.end(), {to_uint(constant.bits), to_uint(constant.bits >> 32)});
        return text("read_i64(constants + {})", constants_.size() - 2);
    }

    std::string operator()(const Activation& activation) const {
        const DeviceFunction function = device_function(activation);
        return with_numbers(function.name, function.args.alpha, function.args.beta);
    }

    std::string operator()(BinaryKind kind) const {
        if (takes_integer(1) && !node_.is_integer)
            return text("integer_power(v{}, v{})", argument(0), argument(1));
        return text("{}_{}(v{}, v{})", lanes_of(node_), OptionText<BinaryKind>::print(kind), argument(0), argument(1));
    }

    std::string operator()(CompareKind kind) const {
        constexpr std::array symbols{"==", "!=", "<", "<=", ">", ">="};
        return text("TRUTH(v{} {} v{})", argument(0), symbols.at(static_cast<std::size_t>(kind)), argument(1));
    }

    std::string operator()(Expression::Select /*select*/) const {
        return text("SELECT_{}(v{}, v{}, v{})", node_.is_integer ? "LONGS" : "FLOATS", argument(0), argument(1),
                    argument(2));
    }

    std::string operator()(Expression::Cast cast) const {
        if (cast.type == DataType::f32)
            return text("TO_FLOATS(v{})", argument(0));
        const std::string_view how = !node_.is_integer   ? "round"
                                     : !takes_integer(0) ? "truncate"
                                     : cast.saturate     ? "saturate"
                                                         : "wrap";
        return text("{}_to({}, v{})", how, to_string(cast.type), argument(0));
    }

    std::string operator()(Expression::Rescale rescale) const {
        return with_numbers(takes_integer(0) ? "rescale_longs" : "rescale_floats", rescale.scale,
                            static_cast<float>(rescale.zero_point));
    }

    static std::string_view lanes_of(const Expression::Node& node) { return node.is_integer ? "longs" : "floats"; }

private:
    [[nodiscard]] Expression::Value argument(std::size_t i) const { return node_.arguments[i]; }
    [[nodiscard]] bool takes_integer(std::size_t i) const { return expression_.nodes[argument(i)].is_integer; }

    [[nodiscard]] std::string number(float value) const {
        constants_.push_back(std::bit_cast<unsigned>(value));
        return text("as_float(constants[{}])", constants_.size() - 1);
    }

    [[nodiscard]] std::string with_numbers(std::string_view function, float first, float second) const {
        const std::string earlier = number(first);
        return text("{}(v{}, {}, {})", function, argument(0), earlier, number(second));
    }

    const Expression& expression_;
    const Expression::Node& node_;
    std::vector<unsigned>& constants_;
};

/// The tensor and then the operands, with the fewest axes.
std::vector<TensorInfo> merged_axes(const Fused& fused) {
    std::vector<TensorInfo> tensors{fused.tensor.info};
    for (const View& operand : fused.expression.operands)
        tensors.push_back(operand.info);
    return coalesced(std::move(tensors));
}

/// The axis that a step of this stride moves along.
std::size_t axis_of_stride(const TensorInfo& merged, std::int64_t stride) {
    std::size_t axis = 0;
    while (axis + 1 < merged.rank() && merged.strides[axis] > stride)
        ++axis;
    return axis;
}

} // namespace

void generate(ProgramSource& program, std::vector<View>& operands, std::string_view name, const Expression& expression,
              std::span<unsigned> constants) {
    std::vector<unsigned> words;
    std::string& code = program.preamble;
    code += text("#define {}", name);
    for (Expression::Value value = 0; value < expression.nodes.size(); ++value) {
        const Expression::Node& node = expression.nodes[value];
        code += text(" const {} v{} = {};", NodeWriter::lanes_of(node), value,
                     std::visit(NodeWriter{expression, node, words}, node.operation));
    }
    code += text(" return v{};\n", expression.result);
    if (words.size() > constants.size())
        fail(ErrorCode::unsupported, "an expression has {} constants; the limit is {}", words.size(), constants.size());
    std::ranges::copy(words, constants.begin());

    code +=
        text("#define {0}_FIRST {1}\n#define {0}_OPERANDS {2}\n", name, operands.size(), expression.operands.size());
    if (expression.operands.empty())
        return;
    if (!operands.empty())
        code += "#undef OPERAND_COUNT\n#undef OPERAND_PARAMETERS\n#undef OPERAND_TENSORS\n";
    operands.insert(operands.end(), expression.operands.begin(), expression.operands.end());
    code += text("#define OPERAND_COUNT {}\n", operands.size());
    for (const auto& [list, macro] : {std::pair{"PARAMETERS", "INPUT_IN_PLACE"}, {"TENSORS", "TENSOR"}}) {
        code += text("#define OPERAND_{}", list);
        for (std::size_t i = 0; i < operands.size(); ++i)
            code += text(" {}(operand{}),", macro, i);
        code += '\n';
    }
}

bool Fused::is_linear_along(const View& view, std::size_t axis) const {
    if (expression.operands.empty() || view.info.shape[axis] == 1)
        return true;
    const TensorInfo merged = merged_axes(*this).front();
    const std::size_t own = axis_of_stride(merged, view.info.strides[axis]);
    return (view.info.shape[axis] - 1) * view.info.strides[axis] < merged.shape[own] * merged.strides[own];
}

FusedArgs Fused::bind(ProgramSource& program, std::vector<View>& operands, std::string_view name,
                      const KernelConfig& config, const View& view, std::size_t axis) const {
    FusedArgs args{};
    if (!expression)
        return args;
    generate(program, operands, name, expression, args.constants);
    if (expression.operands.empty()) {
        program.preamble += text("#define {}_WHOLE 0\n", name);
        return args;
    }

    const std::vector<TensorInfo> tensors = merged_axes(*this);
    const TensorInfo& merged = tensors.front();
    args.rank = static_cast<int>(merged.rank());
    args.origin = static_cast<unsigned>((view.offset - tensor.offset) / size_of(merged.type));
    for (std::size_t own = 0; own < merged.rank(); ++own)
        args.divisors[own] = fast_divisor(merged.strides[own]);

    const std::size_t along = axis_of_stride(merged, view.info.strides[axis]);
    const bool has_whole_vectors =
        !config.cpu && view.info.shape[axis] % config.lanes == 0 && args.origin % config.lanes == 0 &&
        is_vector_aligned(view.info, axis, config.lanes) && is_vector_aligned(merged, along, config.lanes);
    unsigned whole = 0; // A bit for each operand.
    for (std::size_t i = 0; i + 1 < tensors.size(); ++i) {
        const TensorInfo& operand = tensors[i + 1];
        for (std::size_t own = 0; own < merged.rank(); ++own)
            args.strides[own * FUSED_OPERANDS + i] = to_uint(operand.strides[own]);
        const std::int64_t stride = view.info.strides[axis] / merged.strides[along] * operand.strides[along];
        const bool is_aligned = config.cpu || operand.alignment >= config.lanes * size_of(operand.type);
        args.lanes[i] = {to_uint(stride), stride == 1 && is_aligned ? 1 : 0};
        whole |= has_whole_vectors && is_vector_aligned(operand, along, config.lanes) ? 1U << i : 0;
    }
    program.preamble += text("#define {}_WHOLE {}\n", name, whole);
    return args;
}

} // namespace cleat::detail
