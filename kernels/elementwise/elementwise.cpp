#include "kernels/elementwise/elementwise.hpp"

#include "cl_kernels/args/elementwise.h"
#include "helpers/tensor/layout.hpp"
#include "kernels/movement/copy.hpp"

#include <algorithm>

namespace cleat::detail {
namespace {

/// How a kernel covers `dst` and the inputs that broadcast to it.
struct Coverage {
    KernelConfig config;
    IterSpace space;

    [[nodiscard]] std::int64_t groups() const { return config.groups_for(space.count); }
};

Coverage cover(const Builder& builder, const std::vector<View>& inputs, const View& dst) {
    std::vector<TensorInfo> tensors{dst.info};
    std::size_t widest = size_of(dst.info.type);
    for (const View& input : inputs) {
        tensors.push_back(broadcast_to(input.info, dst.info.shape));
        widest = std::max(widest, size_of(input.info.type));
    }
    const KernelConfig config = KernelConfig::of(builder, widest);
    return {config, elementwise_space(coalesced(tensors), config)};
}

void launch_real_valued(Builder& builder, std::string_view file, std::string_view kernel,
                        const std::vector<View>& inputs, const View& dst, const DeviceFunction& function,
                        const Activation& activation) {
    const Coverage coverage = cover(builder, inputs, dst);
    const DeviceFunction last = device_function(activation);
    const TensorInfo& a = inputs.front().info;
    const TensorInfo& b = inputs.back().info;
    const ElementwiseArgs args{coverage.space,     function.args,     last.args, quant_params_of(dst.info),
                               quant_params_of(a), quant_params_of(b)};
    builder.launch(coverage.config.program(file)
                       .define("TYPE", to_string(dst.info.type))
                       .define("A_TYPE", to_string(a.type))
                       .define("B_TYPE", to_string(b.type))
                       .define("FUNCTION", function.name)
                       .define("ACTIVATION", last.name),
                   {kernel, coverage.groups(), inputs, {dst}}, args);
}

TruthTable truth_table_of(CompareKind kind) {
    using enum CompareKind;
    const auto is_any = [&](auto... kinds) { return ((kind == kinds) || ...) ? 1 : 0; };
    return {.less = is_any(less, less_equal, not_equal),
            .equal = is_any(equal, less_equal, greater_equal),
            .greater = is_any(greater, greater_equal, not_equal),
            .unordered = is_any(not_equal)};
}

} // namespace

void launch_unary(Builder& builder, const View& src, const View& dst, const Activation& function,
                  const Activation& activation) {
    launch_real_valued(builder, "elementwise/unary.cl", "unary", {src}, dst, device_function(function), activation);
}

void launch_binary(Builder& builder, const View& a, const View& b, const View& dst, const BinaryOptions& options) {
    const DeviceFunction function{"binary_" + OptionText<BinaryKind>::print(options.kind), {}};
    const DataType type = dst.info.type;
    if (is_float(type) || is_byte(type))
        return launch_real_valued(builder, "elementwise/binary.cl", "binary", {a, b}, dst, function,
                                  options.activation);

    const Coverage coverage = cover(builder, {a, b}, dst);
    builder.launch(Conversion::between(type, type)
                       .program(coverage.config, "elementwise/binary_integer.cl")
                       .define("FUNCTION", function.name),
                   {"binary", coverage.groups(), {a, b}, {dst}}, coverage.space);
}

void launch_compare(Builder& builder, const View& a, const View& b, const View& dst, CompareKind kind) {
    const DataType type = a.info.type;
    const Conversion conversion{to_string(type),
                                is_float(type)          ? "float"
                                : type == DataType::s64 ? "long"
                                                        : "int",
                                "u8"};
    const Coverage coverage = cover(builder, {a, b}, dst);
    builder.launch(conversion.program(coverage.config, "elementwise/compare.cl"),
                   {"compare", coverage.groups(), {a, b}, {dst}}, CompareArgs{coverage.space, truth_table_of(kind)});
}

void launch_where(Builder& builder, const View& condition, const View& a, const View& b, const View& dst) {
    const Coverage coverage = cover(builder, {condition, a, b}, dst);
    builder.launch(Conversion::between(dst.info.type, dst.info.type).program(coverage.config, "elementwise/where.cl"),
                   {"where", coverage.groups(), {condition, a, b}, {dst}}, coverage.space);
}

} // namespace cleat::detail
