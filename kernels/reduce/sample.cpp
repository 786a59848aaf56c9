#include "kernels/reduce/sample.hpp"

#include "cl_kernels/args/sample.h"
#include "kernels/arguments.hpp"

namespace cleat::detail {

View noisy_logits(Builder& builder, const View& logits, const View& seed, const View& step,
                  const SampleOptions& options) {
    const std::int64_t rows = logits.info.shape[0], words = logits.info.shape[1];
    const bool has_top_k = options.top_k > 0 && options.top_k < words, has_top_p = options.top_p < 1;
    const SampleArgs args{
        .count = to_uint(rows * words),
        .words = fast_divisor(words),
        .row_stride = to_uint(logits.info.strides[0]),
        .word_stride = to_uint(logits.info.strides[1]),
        .seed_stride = to_uint(seed.info.strides[0]),
        .step_stride = to_uint(step.info.strides[0]),
        .temperature = options.temperature,
        .top_k = to_uint(options.top_k),
        .top_p = options.top_p,
    };
    KernelConfig config = KernelConfig::of(builder, sizeof(float));
    config.lanes = 1;
    config.group_size = config.cpu ? 1 : config.group_size;
    const ProgramSource program = config.program("reduce/sample.cl")
                                      .define("TYPE", to_string(logits.info.type))
                                      .define("SEED_TYPE", to_string(seed.info.type))
                                      .define("STEP_TYPE", to_string(step.info.type))
                                      .define("TOP_K", has_top_k ? 1 : 0)
                                      .define("TOP_P", has_top_p ? 1 : 0);
    View least_keys;
    if (has_top_k || has_top_p) {
        least_keys = builder.scratch({{rows}, DataType::s32});
        builder.launch(program, {"find_least_key", rows, {logits}, {least_keys}}, args);
    }
    View scores = builder.scratch({logits.info.shape, DataType::f32});
    builder.launch(program, {"add_noise", config.groups_for(args.count), {logits, least_keys, seed, step}, {scores}},
                   args);
    return scores;
}

} // namespace cleat::detail
