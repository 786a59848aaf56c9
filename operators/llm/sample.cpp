#include <cleat/llm/sample.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/reduce/reduce.hpp"
#include "kernels/reduce/sample.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_sample(const Operands& operands, const SampleOptions& options) {
    common_float_type(operands, Sample::logits, {Sample::seed, Sample::step, Slot::dst});
    const Dims& shape = with_rank(operands, Sample::logits, 2, "[B,V]").shape;
    check_range("the words of logits", shape[1], 1, max_elements);
    check_magnitude("temperature", options.temperature);
    check_range("top_k", options.top_k, 0, max_elements);
    if (!(options.top_p >= 0 && options.top_p <= 1))
        refuse("top_p must be from 0 to 1, got {}", options.top_p);
    for (const Slot slot : {Sample::seed, Sample::step}) {
        if (options.temperature > 0 && operands.find(slot) == nullptr)
            refuse("slot '{}' is required unless temperature is 0", slot.name());
        check_index_type(operands, slot);
        check_shape(operands, slot, {shape[0]});
    }
    return {{Slot::dst, {{shape[0]}, DataType::s64}}};
}

void build_sample(Builder& builder, const SampleOptions& options) {
    View scores = builder.operand(Sample::logits);
    if (options.temperature > 0)
        scores = noisy_logits(builder, scores, builder.operand(Sample::seed), builder.operand(Sample::step), options);
    const View dst = builder.operand(Slot::dst);
    launch_reduction(builder,
                     {scores, dst.restrided({dst.info.shape[0], 1}, {dst.info.strides[0], 1}), ReduceKind::argmax});
}

} // namespace

const Declaration& Sample::declaration() {
    static const Defined<Options> sample{{
        .name = "sample",
        .summary = "Draws a token from each row of logits: greedy, or by temperature, top-k and top-p",
        .types = "logits is f32, f16 or bf16, seed and step are s32 or s64, and dst is s64.",
        .workspace = "Unless temperature is 0, an f32 for each logit.",
        .limits =
            "A draw depends only on its row, seed and step. Logits that equal the last of the top k, or of the top "
            "p, all take part. The first NaN of a row wins, as in the argmax of reduce.",
        .inputs = {{logits, "[B,V]"},
                   {seed, "[B]; needed unless temperature is 0", optional},
                   {step, "[B], such as the position; likewise", optional}},
        .outputs = {{Slot::dst, "[B]"}},
        .options = {{"temperature", &Options::temperature, "divides the logits; at 0 the first largest is taken"},
                    {"top_k", &Options::top_k, "unless 0, only the so many largest logits take part"},
                    {"top_p", &Options::top_p,
                     "of those, only the fewest largest whose probability reaches this share"}},
        .infer = infer_sample,
        .build = build_sample,
    }};
    return sample;
}

} // namespace cleat
