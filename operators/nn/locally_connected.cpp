#include <cleat/nn/locally_connected.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/gemm/matmul.hpp"
#include "kernels/movement/copy.hpp"
#include "kernels/movement/resample.hpp"
#include "operators/checks.hpp"
#include "operators/window.hpp"

namespace cleat {

using namespace detail;

namespace {

Window window_of(const TensorInfo& src, const TensorInfo& weights, const LocallyConnectedOptions& options) {
    return slide_window(
        src, {"the kernel of weights", {weights.shape[3], weights.shape[4]}, options.strides, options.pads, {1, 1}});
}

Operands infer_locally_connected(const Operands& operands, const LocallyConnectedOptions& options) {
    const DataType type = common_float_type(operands, Slot::src);
    const TensorInfo& src = with_rank(operands, Slot::src, 4, "[N,IC,H,W]");
    const TensorInfo& weights = with_rank(operands, Slot::weights, 5, "[OH OW,OC,IC,kh,kw]");
    const auto [y, x] = window_of(src, weights, options);
    const std::int64_t pixels = std::int64_t{y.output} * x.output;
    const std::int64_t outputs = weights.shape[1];
    check_shape(operands, Slot::weights, {pixels, outputs, src.shape[1], y.kernel_size, x.kernel_size});
    check_shape(operands, Slot::bias, {pixels, outputs});
    return {{Slot::dst, dense_like(src, {src.shape[0], outputs, y.output, x.output}, type)}};
}

View padded(Builder& builder, const View& src, const Window& window) {
    const auto [y, x] = window;
    Dims shape = src.info.shape;
    shape[2] += y.pad_before + y.pad_after;
    shape[3] += x.pad_before + x.pad_after;
    if (shape == src.info.shape)
        return src;
    View wider = builder.scratch(dense_like(src.info, shape, src.info.type));
    launch_resample(builder, src, wider, {padded_axis(2, y.pad_before), padded_axis(3, x.pad_before)}, "constant");
    return wider;
}

/// One product for each output pixel. Its patches are written out, which costs little beside reading its weights.
void build_locally_connected(Builder& builder, const LocallyConnectedOptions& options) {
    View weights = builder.operand(Slot::weights);
    const View dst = builder.operand(Slot::dst);
    const Window window = window_of(builder.operand(Slot::src).info, weights.info, options);
    const auto [y, x] = window;
    const View src = padded(builder, builder.operand(Slot::src), window);
    const std::int64_t images = src.info.shape[0];
    const std::int64_t channels = src.info.shape[1];
    const Dims& by = src.info.strides;
    View windows = src.restrided({y.output, x.output, images, channels, y.kernel_size, x.kernel_size},
                                 {y.stride * by[2], x.stride * by[3], by[0], by[1], by[2], by[3]});

    // Patches of a channels-last image are whole vectors if the channels come last in the weights too.
    if (weights.info.constant && channels > 1 && by[1] == 1) {
        windows.info = select_axes(windows.info, {0, 1, 2, 4, 5, 3});
        weights.info = select_axes(weights.info, {0, 1, 3, 4, 2});
        weights = copied_to(builder, weights, {weights.info.shape, weights.info.type});
    }
    const View patches = copied_to(builder, windows, {windows.info.shape, src.info.type});

    // As [OH, OW, K..., OC].
    View b = weights.as(select_axes(weights.info, {0, 0, 2, 3, 4, 1}));
    b.info.shape[0] = y.output;
    b.info.shape[1] = x.output;
    b.info.strides[0] *= x.output;
    launch_matmul(builder,
                  {
                      .a = patches.restrided({y.output, x.output, images, channels * y.kernel_size * x.kernel_size},
                                             followed_by(patches.info.strides, 3, {1})),
                      .b = b,
                      .bias = builder.operand(Slot::bias),
                      .dst = dst.as(select_axes(dst.info, {2, 3, 0, 1})),
                  });
}

/// Specialized warps take only one product of plain matrices.
std::vector<std::string_view> batched_variants() {
    std::vector<std::string_view> names = names_of(matmul_variants());
    std::erase_if(names, [](std::string_view name) { return find_variant(name).family == "specialized"; });
    return names;
}

} // namespace

const Declaration& LocallyConnected::declaration() {
    static const Defined<Options> locally_connected{{
        .name = "locally_connected",
        .summary = "Convolution with separate weights for each output pixel",
        .types = "f32, f16 or bf16, the same throughout.",
        .workspace = "The patches of src, N/OC times the size of the weights, and a padded copy of src. Constant "
                     "weights are reordered for a channels-last src. Otherwise as "
                     "for gemm, with weights for b.",
        .inputs = {{Slot::src, "[N,IC,H,W]"},
                   {Slot::weights, "[OH OW,OC,IC,kh,kw]"},
                   {Slot::bias, "[OH OW,OC]", optional}},
        .outputs = {{Slot::dst, "[N,OC,OH,OW]"}},
        .options = {{"strides", &Options::strides, "height, width"},
                    {"pads", &Options::pads, "top, left, bottom, right"}},
        .variants = batched_variants(),
        .infer = infer_locally_connected,
        .build = build_locally_connected,
    }};
    return locally_connected;
}

} // namespace cleat
