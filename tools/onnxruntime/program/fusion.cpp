#include "onnxruntime/program/fusion.hpp"

#include "onnxruntime/program/evaluator.hpp"
#include "onnxruntime/program/integer_calls.hpp"
#include "onnxruntime/program/views.hpp"

#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/deconv2d.hpp>
#include <cleat/nn/gemm.hpp>
#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/unary.hpp>

#include <cmath>

namespace cleat::onnx {
namespace {

/// A call that reads all that another writes, and is alone in that.
struct Link {
    const Call& first;
    const Call& second;
    /// Through which `second` reads it.
    const Argument& argument;

    /// Of a `binary`.
    [[nodiscard]] const Value& other() const { return *second.input(argument.slot == Slot::a ? Slot::b : Slot::a); }
};

/// Null unless the call can take one.
Activation* free_activation(Call& call) {
    Activation* found = nullptr;
    const auto look_in = [&]<class... Options>(Options*... options) {
        ((found = options != nullptr ? &options->activation : found), ...);
    };
    std::any* options = &call.options;
    look_in(std::any_cast<Conv2dOptions>(options), std::any_cast<Deconv2dOptions>(options),
            std::any_cast<GemmOptions>(options), std::any_cast<BinaryOptions>(options),
            std::any_cast<UnaryOptions>(options));
    return found != nullptr && found->kind == UnaryKind::identity ? found : nullptr;
}

std::optional<Call> with_activation(const Program& /*program*/, const Link& link) {
    const UnaryOptions* unary = link.second.as<Unary>();
    Call call = link.first;
    Activation* activation = free_activation(call);
    if (unary == nullptr || unary->activation.kind != UnaryKind::identity || activation == nullptr)
        return std::nullopt;
    *activation = {unary->kind, unary->alpha, unary->beta};
    return call;
}

std::optional<Call> with_addend(const Program& /*program*/, const Link& link) {
    const BinaryOptions* binary = link.second.as<Binary>();
    Call call = link.first;
    if (binary == nullptr || binary->kind != BinaryKind::add || free_activation(call) == nullptr ||
        !same_layout(link.argument.value.info, call.result().info))
        return std::nullopt;

    const Dims& shape = call.result().info.shape;
    const Value addend = broadcast(link.other(), shape);
    const auto varies = [&](std::size_t axis) { return shape[axis] > 1 && addend.info.strides[axis] != 0; };
    if (auto* gemm = std::any_cast<GemmOptions>(&call.options); gemm != nullptr && call.input(Slot::c) == nullptr) {
        gemm->beta = 1;
        call.inputs.push_back({Slot::c, link.other()});
    } else if (call.as<Conv2d>() == nullptr && call.as<Deconv2d>() == nullptr) {
        return std::nullopt;
    } else if (call.input(Slot::bias) == nullptr && !varies(0) && !varies(2) && !varies(3)) {
        call.inputs.push_back({Slot::bias, squeezed(squeezed(squeezed(addend, 3), 2), 0)});
    } else if (call.input(Slot::residual) == nullptr && same_layout(addend.info, call.result().info)) {
        call.inputs.push_back({Slot::residual, addend});
    } else {
        return std::nullopt;
    }
    return call;
}

std::optional<Call> with_scale(const Program& program, const Link& link) {
    const BinaryOptions* binary = link.second.as<Binary>();
    Call call = link.first;
    auto* gemm = std::any_cast<GemmOptions>(&call.options);
    if (binary == nullptr || gemm == nullptr || free_activation(call) == nullptr)
        return std::nullopt;
    const bool divides = binary->kind == BinaryKind::div && link.argument.slot == Slot::a;
    const std::optional<double> number = constant_scalar(program, link.other());
    if (!number || !(divides || binary->kind == BinaryKind::mul))
        return std::nullopt;
    const double scale = divides ? 1 / *number : *number;
    gemm->alpha = static_cast<float>(gemm->alpha * scale);
    gemm->beta = static_cast<float>(gemm->beta * scale);
    return std::isnormal(gemm->alpha) ? std::optional{call} : std::nullopt;
}

std::optional<Call> with_quantization(const Program& program, const Link& link) {
    return is_quantization(link.second) ? on_integers(program, link.first) : std::nullopt;
}

/// One call that does the work of both, and writes where the second does.
std::optional<Call> fused(const Program& program, const Link& link) {
    for (const auto rule : {with_activation, with_addend, with_scale, with_quantization})
        if (std::optional<Call> call = rule(program, link)) {
            Value result = link.second.result();
            result.info.shape = link.first.result().info.shape;
            result.info.strides = link.first.result().info.strides;
            call->outputs = {{Slot::dst, result}};
            if (call->validate())
                return call;
        }
    return std::nullopt;
}

} // namespace

void fuse(Program& program) {
    // A fused call takes over the inputs of the two that it replaces, so these counts stay true.
    const std::vector<std::size_t> readers = program.count_readers();
    for (Call& call : program.calls) {
        if (!is_live(call, readers))
            continue;
        for (const Argument& argument : call.inputs) {
            const Value& value = argument.value;
            const Call* first = program.writer_of(value);
            if (first == nullptr || first->outputs.size() != 1 || readers[value.storage] != 1 ||
                !covers(value, first->result().info, call.result().info))
                continue;
            if (std::optional<Call> both = fused(program, {*first, call, argument})) {
                call = *std::move(both);
                break;
            }
        }
        if (is_quantization(call))
            if (const std::optional<Value> integers = integers_behind(program, *call.input(Slot::src)))
                call.inputs = {{Slot::src, *integers}};
    }
}

} // namespace cleat::onnx
