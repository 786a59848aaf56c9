#include "kernels/elementwise.hpp"

#include "cl_kernels/args/elementwise.h"
#include "helpers/memory/layout.hpp"
#include "kernels/arguments.hpp"

namespace cleat::detail {
namespace {

void launch_elementwise(Builder& builder, std::string_view file, std::string_view kernel,
                        const std::vector<View>& inputs, const View& dst, const DeviceFunction& function,
                        const Activation& activation) {
    std::vector<TensorInfo> tensors{dst.info};
    for (const View& input : inputs)
        tensors.push_back(broadcast_to(input.info, dst.info.shape));

    const KernelShape shape = KernelShape::of(builder, size_of(dst.info.type));
    const DeviceFunction last = device_function(activation);
    const TensorInfo& a = inputs.front().info;
    const TensorInfo& b = inputs.back().info;
    const ElementwiseArgs args{sweep_over(simplified(tensors), shape),
                               function.args,
                               last.args,
                               affine_of(dst.info),
                               affine_of(a),
                               affine_of(b)};
    builder.launch(shape.program(file)
                       .define("TYPE", to_string(dst.info.type))
                       .define("A_TYPE", to_string(a.type))
                       .define("B_TYPE", to_string(b.type))
                       .define("FUNCTION", function.name)
                       .define("ACTIVATION", last.name),
                   {kernel, shape.groups_for(args.sweep.count), inputs, {dst}}, args);
}

} // namespace

void launch_unary(Builder& builder, const View& src, const View& dst, const Activation& function,
                  const Activation& activation) {
    launch_elementwise(builder, "unary.cl", "unary", {src}, dst, device_function(function), activation);
}

void launch_binary(Builder& builder, const View& a, const View& b, const View& dst, const BinaryOptions& options) {
    const DeviceFunction function{"binary_" + OptionText<BinaryKind>::print(options.kind), {}};
    launch_elementwise(builder, "binary.cl", "binary", {a, b}, dst, function, options.activation);
}

} // namespace cleat::detail
