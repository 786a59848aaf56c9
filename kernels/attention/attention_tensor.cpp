// The variants of attention for NVIDIA's tensor cores, and the rule that picks among their tiles.
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/attention/attention.hpp"
#include "kernels/mma.hpp"
#include "kernels/movement/copy.hpp"

#include <bit>
#include <utility>

namespace cleat::detail {

namespace {

constexpr std::int64_t chunk_elements = 8;

/// A tile for one job, as cl_kernels/attention/attention_tensor.cl lays it out.
struct FittedTile : AttentionTile {
    FittedTile(const AttentionTile& tile, const AttentionJob& job)
        : AttentionTile{tile}, qk_width{round_up(job.size(), 16)}, v_width{std::max<std::int64_t>(
                                                                       std::bit_ceil(to_uint(job.value_size())), 32)},
          other_registers{job.modifier ? 64 : 48} {}

    [[nodiscard]] std::int64_t group_size() const { return 2 * m; }
    /// For the scores, the weights, the sums, and all else.
    [[nodiscard]] std::int64_t registers() const { return n / 2 + n / 4 + v_width / 2 + other_registers; }
    /// With the driver's own kilobyte.
    [[nodiscard]] std::int64_t local_bytes() const {
        const std::int64_t qk = round_up(qk_width, 64), v = round_up(v_width, 64);
        return std::max(2 * (m * qk + stages * n * (qk + v)), 4 * m * (v_width + 8)) + 1024;
    }

    std::int64_t qk_width, v_width, other_registers;
};

std::span<const AttentionTile> attention_tiles(const GpuProfile& gpu, Capability instruction) {
    const AttentionProfile& profile = gpu.attention;
    return instruction == Capability::wgmma ? std::span<const AttentionTile>{profile.wgmma_tiles} : profile.mma_tiles;
}

/// A work-group that takes a share of the keys is alone on its compute unit, so only its own copies keep memory busy.
FittedTile fit_tile(const Device& device, const AttentionJob& job, const AttentionTile& plain, Capability instruction) {
    constexpr std::int64_t most_stages = 4;
    FittedTile tile{plain, job};
    const bool is_alone = instruction == Capability::wgmma && device.has_wgmma && key_splits(device, job) > 1;
    for (FittedTile deeper = tile; is_alone && ++deeper.stages <= most_stages;)
        tile = deeper.local_bytes() <= device.gpu->unit.local_bytes ? deeper : tile;
    return tile;
}

MaybeRejection check_attention_tile(const Device& device, const AttentionJob& job, const FittedTile& tile,
                                    Capability instruction) {
    const DataType type = job.q.info.type;
    if (type == DataType::f32 || job.k.info.type != type || job.v.info.type != type)
        return cannot("q, k and v that are not all f16 or all bf16");
    if (job.keys() == 0 || std::max(job.keys(), job.queries()) > max_elements / 2)
        return cannot("no keys, or more than 2^30");
    const ComputeUnit& unit = device.gpu->unit;
    if (tile.registers() > unit.item_registers || tile.local_bytes() > unit.local_bytes)
        return cannot("heads too large for the tile");
    // It would gain no time, and with so few keys the rounding of their weights to 16 bits shows.
    const bool is_tiny = job.keys() < 16 && job.size() < 16;
    if (device.has(instruction))
        return is_tiny ? would_be_slow("fewer than 16 keys, of fewer than 16 elements") : MaybeRejection{};
    return reject_emulated(device, tile.local_bytes(), tile.group_size());
}

/// By a model of the busiest compute unit.
double estimate_attention(const Device& device, const AttentionJob& job, const FittedTile& tile) {
    const ComputeUnit& unit = device.gpu->unit;
    // The softmax costs the same for any head.
    const double size = 0.45 + 0.55 * static_cast<double>(tile.qk_width + tile.v_width) / 128;
    if (key_splits(device, job) > 1) // Memory sets the pace, so only the last step counts.
        return device.gpu->attention.prologue + size * tile.lone_step;

    const std::int64_t longest = std::min(job.keys(), job.before + job.after + tile.m);
    const std::int64_t mean =
        job.after == 0 ? std::min(longest, std::max(job.keys() - (job.queries() - tile.m) / 2, tile.m)) : longest;
    const auto steps = [&](std::int64_t keys) { return size * static_cast<double>(ceil_div(keys, tile.n)); };

    const std::int64_t per_unit = ceil_div(job.heads() * ceil_div(job.queries(), tile.m), device.compute_units);
    const std::int64_t at_once = unit.groups_at_once(tile.group_size() * tile.registers(), tile.local_bytes());
    const auto alone = [&](std::int64_t keys) { return device.gpu->attention.prologue + steps(keys) * tile.lone_step; };
    return std::max({alone(longest), static_cast<double>(ceil_div(per_unit, at_once)) * alone(mean),
                     device.gpu->attention.prologue + static_cast<double>(per_unit) * steps(mean) * tile.shared_step});
}

/// Where it lies, or else a copy whose rows are padded with zeros.
View in_whole_chunks(Builder& builder, const View& rows) {
    const std::int64_t size = rows.info.shape[3], padded = round_up(size, chunk_elements);
    if (size == padded && is_vector_aligned(rows.info, 3, chunk_elements))
        return rows;
    TensorInfo layout{followed_by(rows.info.shape, 3, {padded}), rows.info.type};
    layout.constant = rows.info.constant;
    const View copy = builder.scratch(layout);
    launch_copy(builder, rows, copy.slice(3, 0, size));
    launch_fill(builder, copy.slice(3, size, padded - size), 0);
    return copy;
}

void build_attention_tile(Builder& builder, AttentionJob job, const FittedTile& tile, Capability instruction) {
    for (View* rows : {&job.q, &job.k, &job.v})
        *rows = in_whole_chunks(builder, *rows);
    const bool emulated = !builder.device().has(instruction), uses_wgmma = instruction == Capability::wgmma;
    const std::string_view type = to_string(job.q.info.type);
    ProgramSource program = KernelConfig{.cpu = false, .group_size = tile.group_size(), .lanes = 1}.program(
        "attention/attention_tensor.cl");
    define_mma(program, job.q.info.type, emulated)
        .define("USE_WGMMA", uses_wgmma ? 1 : 0)
        .define("TILE_N", tile.n)
        .define("STAGES", tile.stages)
        .define("QK_WIDTH", tile.qk_width)
        .define("V_WIDTH", tile.v_width)
        .define("A_TYPE", type)
        .define("B_TYPE", type);
    program.registers = tile.registers();
    program.needs_sm_90a = uses_wgmma && !emulated;
    launch_attention(builder, job, {.cpu = false, .group_size = tile.group_size(), .lanes = chunk_elements},
                     std::move(program), "attention_tensor", tile.m);
}

} // namespace

Family<AttentionJob> tensor_attention_family(Capability instruction) {
    std::vector<const Variant*> members;
    for (const AttentionTile& tile : attention_tiles(hopper, instruction))
        members.push_back(&find_variant(tile.name));
    return {members,
            [=](Builder& builder, const AttentionJob& job, std::size_t member) {
                const AttentionTile& plain = attention_tiles(*builder.device().gpu, instruction)[member];
                build_attention_tile(builder, job, fit_tile(builder.device(), job, plain, instruction), instruction);
            },
            [=](const Device& device, const AttentionJob& job) {
                std::vector<Estimate> estimates;
                for (const AttentionTile& plain : attention_tiles(*device.gpu, instruction)) {
                    const FittedTile tile = fit_tile(device, job, plain, instruction);
                    const MaybeRejection rejection = check_attention_tile(device, job, tile, instruction);
                    const bool can = !rejection || rejection->kind != Rejection::Kind::impossible;
                    estimates.push_back({rejection, can ? estimate_attention(device, job, tile) : 0});
                }
                return estimates;
            }};
}

} // namespace cleat::detail
