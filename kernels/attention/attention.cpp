// The portable variants of attention, and the arguments of all.
#include "kernels/attention/attention.hpp"

#include "cl_kernels/args/attention.h"
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"

namespace cleat::detail {

namespace {

HeadLayout head_layout(const View& view, const KernelConfig& access) {
    const Dims& strides = view.info.strides;
    return {to_uint(strides[0]), to_uint(strides[1]), to_uint(strides[2]), access.lane_stride(view.info, 3)};
}

void locate_operands(ProgramSource& program, AttentionArgs& args, const std::vector<View>& operands) {
    std::int64_t same_for_all_queries = 0; // A work-item loads a mask of padding once for all its queries.
    std::vector<TensorInfo> tensors;
    for (const View& operand : operands) {
        args.query_strides[tensors.size()] = to_uint(operand.info.strides.end()[-2]);
        args.key_strides[tensors.size()] = to_uint(operand.info.strides.back());
        args.element_sizes[tensors.size()] = to_uint(size_of(operand.info.type));
        same_for_all_queries |= (operand.info.strides.end()[-2] == 0 ? 1 : 0) << tensors.size();
        tensors.push_back(operand.info);
    }
    program.define("SAME_FOR_ALL_QUERIES", same_for_all_queries);
    if (!tensors.empty())
        args.operand_heads = offset_calculator(tensors, axes_up_to(tensors[0].rank() - 2));
}

void build_gpu_attention(Builder& builder, const AttentionJob& job) {
    constexpr std::int64_t team = 16, slice = 32;
    // Its local memory is 9 KB, and 120 bytes for each work-item.
    const std::int64_t most = builder.device().local_memory < (25 << 10) ? 32 : 128;
    const KernelConfig config{
        .cpu = false, .group_size = std::min(largest_group(builder.device(), team), most), .lanes = 4};
    launch_attention(
        builder, job, config,
        config.program("attention/attention_gpu.cl").define("VALUE_SLICES", ceil_div(job.value_size(), slice)),
        "attention_gpu", config.group_size / team * 4);
}

std::int64_t size_limit(const AttentionJob& job) { return round_up(std::max(job.size(), job.value_size()), 64); }

/// A GPU reserves the private arrays for every work-item that it could hold.
MaybeRejection check_cpu_attention(const Device& device, const AttentionJob& job) {
    return !device.runs_on_cpu() && size_limit(job) > 64 ? cannot("heads of more than 64 on a GPU") : MaybeRejection{};
}

void build_cpu_attention(Builder& builder, const AttentionJob& job) {
    const KernelConfig config{.cpu = true, .group_size = 1, .lanes = builder.device().cpu->blocking.lanes};
    const auto is_in_vectors = [&](const View& view) {
        return view.info.shape[3] % config.lanes == 0 && view.info.strides[3] == 1;
    };
    const bool is_skinny = job.queries() <= config.lanes && is_in_vectors(job.k) && is_in_vectors(job.v);
    // Each tile reads all of k and v, so it takes as many queries as the registers allow. Wider vectors have twice as
    // many.
    const std::int64_t vectors = config.lanes < 16 ? 2 : 4;
    launch_attention(builder, job, config,
                     config.program(is_skinny ? "attention/attention_cpu_skinny.cl" : "attention/attention_cpu.cl")
                         .define("SIZE_LIMIT", size_limit(job))
                         .define("TILE_N", builder.device().runs_on_cpu() ? 64 : 8),
                     is_skinny ? "attention_cpu_skinny" : "attention_cpu", is_skinny ? 4 : vectors * config.lanes);
}

} // namespace

AttentionJob with_heads_packed(AttentionJob job) {
    const Dims& shape = job.q.info.shape;
    const std::int64_t shared = job.k.info.shape[1], group = shape[1] / shared;
    const auto has_its_heads = [&](const View& operand) {
        return operand.info.rank() == 4 && operand.info.shape[1] == shape[1];
    };
    if (job.queries() != 1 || group == 1 || !std::ranges::all_of(job.modifier.operands, has_its_heads))
        return job;
    const auto pack = [&](View& view) {
        const Dims& by = view.info.strides;
        view = view.restrided({view.info.shape[0], shared, group, view.info.shape[3]},
                              {by[0], group * by[1], by[1], by[3]});
    };
    pack(job.q);
    pack(job.dst);
    std::ranges::for_each(job.modifier.operands, pack);
    job.has_one_position = true;
    return job;
}

std::int64_t key_splits(const Device& device, const AttentionJob& job) {
    constexpr std::int64_t least_share = 256, most_queries = 64;
    const std::int64_t seen = std::min(job.keys(), job.before + job.after + job.queries());
    if (job.queries() > most_queries || seen < 4 * least_share) // Merging takes microseconds.
        return 1;
    return std::clamp<std::int64_t>(std::max<std::int64_t>(device.compute_units, 8) / job.heads(), 1,
                                    seen / least_share);
}

void launch_attention(Builder& builder, const AttentionJob& job, const KernelConfig& access, ProgramSource program,
                      std::string_view kernel, std::int64_t tile_m) {
    const std::int64_t splits = access.cpu ? 1 : key_splits(builder.device(), job),
                       columns = round_up(job.value_size(), 8);
    const View parts =
        splits == 1
            ? View{}
            : builder.scratch(
                  {{splits, job.dst.info.shape[0], job.dst.info.shape[1], job.queries(), columns + 8}, DataType::f32});
    const View dst = parts ? parts.at(0, 0).slice(3, 0, job.value_size()) : job.dst;
    const std::int64_t tiles = ceil_div(job.queries(), tile_m), heads = job.q.info.shape[1];
    AttentionArgs args{
        .queries = to_int(job.queries()),
        .keys = to_int(job.keys()),
        .size = to_int(job.size()),
        .value_size = to_int(job.value_size()),
        .tiles = fast_divisor(tiles),
        .heads = fast_divisor(heads),
        .group = fast_divisor(heads / job.k.info.shape[1]),
        .before = to_int(job.before),
        .after = to_int(job.after),
        .query_step = job.has_one_position ? 0 : 1,
        .scale = job.scale,
        .without_keys = job.without_keys,
        .lengths_stride = job.lengths ? to_uint(job.lengths.info.strides[0]) : 0,
        .q = head_layout(job.q, access),
        .k = head_layout(job.k, access),
        .v = head_layout(job.v, access),
        .dst = head_layout(dst, access),
        .splits = fast_divisor(splits),
        .split_stride = parts ? to_uint(parts.info.strides[0]) : 0,
        .statistics_column = to_uint(columns),
        .merged = head_layout(job.dst, access),
        .all_heads = to_uint(job.heads()),
        .quads = fast_divisor(ceil_div(job.value_size(), 4)),
        .operand_heads = {},
        .query_strides = {},
        .key_strides = {},
        .element_sizes = {},
        .constants = {},
    };
    // The kernel for tensor cores has no path for the ragged end of a dense row.
    args.dst.column.dense &= access.cpu || job.value_size() % access.lanes == 0 ? 1 : 0;
    program.define("TILE_M", tile_m)
        .define("Q_TYPE", to_string(job.q.info.type))
        .define("K_TYPE", to_string(job.k.info.type))
        .define("V_TYPE", to_string(job.v.info.type))
        .define("DST_TYPE", to_string(dst.info.type))
        .define("SPLITS_KEYS", parts ? 1 : 0);
    KernelCall call{kernel, job.heads() * tiles * splits, {job.q, job.k, job.v, job.lengths}, {dst}};
    if (job.modifier && job.keys() > 0) {
        generate(program, call.operands, "MODIFIER", job.modifier, args.constants);
        locate_operands(program, args, call.operands);
    }
    const View& counters = builder.counters().shared;
    const bool merges = parts && counters && job.heads() <= counters.info.elements();
    if (merges) {
        program.define("MERGED_TYPE", to_string(job.dst.info.type));
        call.writes.insert(call.writes.end(), {job.dst, counters});
    }
    builder.launch(program, call, args);
    if (parts && !merges) {
        const KernelConfig config{
            .cpu = false, .group_size = std::min<std::int64_t>(largest_group(builder.device()), 64), .lanes = 1};
        const std::int64_t team = std::min<std::int64_t>(config.group_size, 8);
        builder.launch(config.program("attention/attention_merge.cl")
                           .define("TEAM", team)
                           .define("MERGED_TYPE", to_string(job.dst.info.type)),
                       {"attention_merge",
                        config.groups_for(job.heads() * job.queries() * args.quads.value * team),
                        {parts},
                        {job.dst}},
                       args);
    }
}

const Variants<AttentionJob>& attention_variants() {
    static const Variants<AttentionJob> all{tensor_attention_family(Capability::wgmma),
                                            tensor_attention_family(Capability::mma),
                                            {"gpu", build_gpu_attention},
                                            {"cpu", build_cpu_attention, check_cpu_attention}};
    return all;
}

} // namespace cleat::detail
