#include "kernels/attention/cache.hpp"

#include "cl_kernels/args/cache.h"
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/movement/copy.hpp"

namespace cleat::detail {
namespace {

HeadStrides head_strides(const View& view) {
    if (!view)
        return {};
    const Dims& by = view.info.strides;
    return {to_uint(by[0]), to_uint(by[1]), to_uint(by[2]), to_uint(by[3])};
}

HeadStrides angle_strides(const View& view) {
    const Dims& by = view.info.strides;
    return {by.size() == 3 ? to_uint(by[0]) : 0, 0, to_uint(by.end()[-2]), to_uint(by.back())};
}

} // namespace

void launch_cache_append(Builder& builder, const View& src, const View& positions, const View& cache,
                         std::int64_t axis) {
    if (src.info.elements() == 0)
        return;
    const std::int64_t count = src.info.shape[axis], stride = cache.info.strides[axis];
    TensorInfo entries = cache.slice(axis, 0, count).info;
    entries.alignment = alignment_after(entries, stride);
    TensorInfo conversations = src.info.with_strides(Dims(src.info.rank(), 0));
    conversations.strides[0] = positions.info.strides[0];
    std::vector<TensorInfo> tensors = coalesced({entries, src.info, conversations});
    if (tensors[2].strides.back() != 0) // A vector must keep to one conversation.
        for (TensorInfo& info : tensors) {
            info.shape.push_back(1);
            info.strides.push_back(0);
        }

    const KernelConfig config = KernelConfig::of(builder, std::max(size_of(src.info.type), size_of(cache.info.type)));
    const CacheAppendArgs args{elementwise_space(tensors, config), to_uint(stride),
                               to_uint(cache.info.shape[axis] - count + 1)};
    builder.launch(Conversion::between(src.info.type, cache.info.type)
                       .program(config, "attention/cache_append.cl")
                       .define("POSITION_TYPE", to_string(positions.info.type)),
                   {"cache_append", config.groups_for(args.space.count), {src, positions}, {cache}}, args);
}

std::int64_t Rotation::valid_positions() const {
    if (!positions)
        return 1;
    return std::max<std::int64_t>(cos.info.shape[0] - (positions.info.rank() == 1 ? src.info.shape[2] - 1 : 0), 0);
}

void launch_rotation(Builder& builder, const Rotation& job) {
    if (job.dst.info.elements() == 0)
        return;
    const Dims& shape = job.src.info.shape;
    const std::int64_t key_heads = job.keys ? job.keys.info.shape[1] : 0, heads = shape[1] + 2 * key_heads;
    KernelConfig config = KernelConfig::of(builder.device(), false, sizeof(float));
    config.lanes = shape[3] % 8 == 0 ? 4 : 1;
    config = config.narrowed_to_fit({job.src, job.dst, job.keys, job.values, job.key_cache, job.value_cache}, 3)
                 .narrowed_to_fit({job.cos, job.sin}, job.cos.info.rank() - 1);
    const std::int64_t items = ceil_div(shape[3], 2 * config.lanes);
    const bool is_each_given = job.positions && job.positions.info.rank() == 2;
    const RotaryArgs args{
        .count = to_uint(shape[0] * shape[2] * heads * items),
        .items = fast_divisor(items),
        .heads = fast_divisor(heads),
        .tokens = fast_divisor(shape[2]),
        .size = to_uint(shape[3]),
        .pairs = to_uint(job.cos.info.shape.back()),
        .src_heads = to_uint(shape[1]),
        .key_heads = to_uint(key_heads),
        .interleaved = job.interleaved ? 1 : 0,
        .position_batch = job.positions ? to_uint(job.positions.info.strides[0]) : 0,
        .position_token = is_each_given ? to_uint(job.positions.info.strides[1]) : 0,
        .position_step = is_each_given ? 0U : 1U,
        .valid_positions = to_uint(job.valid_positions()),
        .cache_positions = job.keys ? to_uint(job.key_cache.info.shape[2] - shape[2] + 1) : 0,
        .cos = angle_strides(job.cos),
        .sin = angle_strides(job.sin),
        .src = head_strides(job.src),
        .dst = head_strides(job.dst),
        .keys = head_strides(job.keys),
        .key_cache = head_strides(job.key_cache),
        .values = head_strides(job.values),
        .value_cache = head_strides(job.value_cache),
    };

    ProgramSource program = config.program("attention/rotary.cl");
    program.define("SRC_TYPE", to_string(job.src.info.type))
        .define("DST_TYPE", to_string(job.dst.info.type))
        .define("COS_TYPE", to_string(job.cos.info.type))
        .define("SIN_TYPE", to_string(job.sin.info.type))
        .define("HAS_POSITIONS", job.positions ? 1 : 0)
        .define("POSITION_TYPE", to_string(job.positions ? job.positions.info.type : DataType::s32))
        .define("APPENDS", job.keys ? 1 : 0);
    KernelCall call{"rotary", config.groups_for(args.count), {job.src, job.cos, job.sin, job.positions}, {job.dst}};
    if (job.keys) {
        program.define("KEYS_TYPE", to_string(job.keys.info.type))
            .define("VALUES_TYPE", to_string(job.values.info.type))
            .define("CACHE_TYPE", to_string(job.key_cache.info.type));
        call.reads.insert(call.reads.end(), {job.keys, job.values});
        call.writes.insert(call.writes.end(), {job.key_cache, job.value_cache});
    }
    builder.launch(program, call, args);
}

} // namespace cleat::detail
