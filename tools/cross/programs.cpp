// Writes the programs that three models take by default on a GPU that is not here. compile.py does the rest.
#include "common/errors.hpp"
#include "cross/driver.hpp"
#include "examples/llama/network.hpp"
#include "examples/resnet50/network.hpp"

#include <cleat/cleat.hpp>

#include <algorithm>
#include <tuple>

namespace cleat::tools {
namespace {

/// A layer of MiniLM, for one sentence.
class EncoderLayer {
public:
    EncoderLayer(const Context& context, DataType type) : sequence_{context}, type_{type} {}

    Operator build() && {
        const std::string x = input({{tokens, width}, type_});
        const auto heads = [&] { return viewed(linear(x, width), by_head()); };
        const std::string attended = step<Attention>({{Attention::q, heads()},
                                                      {Attention::k, heads()},
                                                      {Attention::v, heads()},
                                                      {Attention::mask, input({{1, 1, 1, tokens}, type_})}},
                                                     {}, {{Slot::dst, by_head()}});
        const std::string y = norm_of_sum(x, linear(viewed(attended, {{tokens, width}, type_}), width));
        const std::string hidden = step<Unary>({{Slot::src, linear(y, 4 * width)}}, {.kind = UnaryKind::gelu});
        sequence_.output(norm_of_sum(y, linear(hidden, width)));
        return sequence_.build();
    }

private:
    static constexpr std::int64_t tokens = 128, width = 384, head_size = 32;

    [[nodiscard]] TensorInfo by_head() const {
        return TensorInfo{{1, width / head_size, tokens, head_size}, type_}.with_strides(
            {tokens * width, head_size, width, 1});
    }

    std::string linear(const std::string& x, std::int64_t columns) {
        return step<Gemm>(
            {{Slot::a, x}, {Slot::b, weights({sequence_.info(x).shape[1], columns})}, {Slot::c, weights({columns})}});
    }

    std::string norm_of_sum(const std::string& a, const std::string& b) {
        return step<LayerNorm>({{Slot::src, step<Binary>({{Slot::a, a}, {Slot::b, b}})},
                                {Slot::scale, weights({width})},
                                {Slot::bias, weights({width})}});
    }

    std::string weights(Dims shape) { return input(TensorInfo{std::move(shape), type_}.as_constant()); }

    std::string input(const TensorInfo& info) {
        std::string name = fresh_name();
        sequence_.input(name, info);
        return name;
    }

    std::string viewed(const std::string& of, const TensorInfo& info) {
        std::string name = fresh_name();
        sequence_.alias(name, of, info);
        return name;
    }

    template <class Op>
    std::string step(Sequence::Wiring wiring, const typename Op::Options& options = {}, const Operands& outputs = {}) {
        wiring.emplace_back(Slot::dst, fresh_name());
        sequence_.append<Op>(wiring, options, outputs);
        return wiring.back().second;
    }

    std::string fresh_name() { return "t" + std::to_string(names_++) + "_"; }

    Sequence sequence_;
    DataType type_;
    int names_ = 0;
};

/// A product and a convolution of those models, as a quantizer leaves them.
void configure_quantized(const Context& context) {
    const auto activations = [](const TensorInfo& info) { return info.quantized(0.02F, 131); };
    const auto weights = [](Dims shape) {
        return TensorInfo{std::move(shape), DataType::s8}.quantized(0.01F).as_constant();
    };
    std::ignore = GemmLowp::configure(context, {{Slot::a, activations({{128, 384}, DataType::u8})},
                                                {Slot::b, weights({384, 1536})},
                                                {Slot::dst, {{128, 1536}, DataType::s32}}});
    const TensorInfo image = activations(TensorInfo::channels_last({1, 64, 56, 56}, DataType::u8));
    std::ignore =
        Conv2d::configure(context, {{Slot::src, image}, {Slot::weights, weights({64, 64, 3, 3})}, {Slot::dst, image}},
                          {.pads = {1, 1, 1, 1}});
}

void configure_models(const Context& context) {
    const resnet50::Weights weights = resnet50::seeded_weights();
    for (const DataType type : {DataType::f32, DataType::f16}) {
        std::ignore = resnet50::configure_network(context, weights, {.type = type});
        std::ignore = EncoderLayer{context, type}.build();
    }
    configure_quantized(context);
    if (context.has(Capability::dot_products))
        configure_quantized(context.with_variant("gpu-dot"));

    llama::Config smol{2, 576, 9, 3, 64, 1536, 49152}; // Two of SmolLM2-135M's layers.
    smol.ties_embeddings = true;
    smol.capacity = 2048;
    for (const std::int64_t bits : {16, 4})
        for (const std::int64_t tokens : {1, 64}) {
            smol.bits = bits;
            std::ignore = llama::configure_network(context, smol, tokens);
        }
}

} // namespace
} // namespace cleat::tools

int main(int argc, char** argv) {
    using namespace cleat::tools;
    return report_errors("programs", [&] {
        const auto* const gpu = argc == 3 ? std::ranges::find(gpus, argv[1], &Gpu::name) : gpus.end();
        if (gpu == gpus.end())
            throw InputError{"usage: programs GPU FOLDER, with a GPU of tools/cross/gpus.hpp"};
        configure_models(recording_context(*gpu, argv[2]));
        return 0;
    });
}
