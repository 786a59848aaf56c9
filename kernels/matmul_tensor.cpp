// The variants of the matrix product for NVIDIA's tensor cores, and the rule that picks among their tiles.
#include "helpers/arithmetic.hpp"
#include "helpers/memory/layout.hpp"
#include "helpers/text.hpp"
#include "kernels/matmul_core.hpp"
#include "kernels/matmul_pack.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace cleat::detail {
namespace {

constexpr std::int64_t row_bytes = 128;

struct Tile {
    std::string_view name;
    std::int64_t m, n;
    std::int64_t warp_m, warp_n;
    std::int64_t stages;
    /// A step's multiplies run on into the next, at the price of a stage.
    bool overlaps;

    [[nodiscard]] bool uses_warpgroups() const { return name.starts_with("wgmma"); }
    [[nodiscard]] std::int64_t group_size() const { return (m / warp_m) * (n / warp_n) * 32; }
    [[nodiscard]] std::int64_t local_bytes() const { return std::max(stages * (m + n) * row_bytes, m * (n + 8) * 4); }
};

constexpr std::array tiles{
    Tile{"wgmma-128x256", 128, 256, 16, 256, 4, true}, Tile{"wgmma-128x128", 128, 128, 16, 128, 3, false},
    Tile{"wgmma-64x64", 64, 64, 16, 64, 3, false},     Tile{"mma-128x128", 128, 128, 64, 64, 3, false},
    Tile{"mma-64x64", 64, 64, 32, 32, 3, false},
};

bool has_instructions_for(const Device& device, const Tile& tile) {
    return tile.uses_warpgroups() ? device.generation == 9 : device.generation >= 8;
}

std::int64_t step_of(const MatMul& job) { return row_bytes / static_cast<std::int64_t>(size_of(job.a.info.type)); }

std::string_view ptx_name(DataType type) { return type == DataType::f32 ? "tf32" : to_string(type); }

/// With as many lanes as leave every vector of the results whole.
KernelShape result_shape(const Builder& builder, const MatMul& job, const Tile& tile, bool splits_k) {
    std::size_t widest = splits_k ? sizeof(float) : 1;
    std::vector<View> results;
    for (const View* view : {&job.dst, &job.c, &job.bias})
        if (*view && !splits_k) {
            widest = std::max(widest, size_of(view->info.type));
            results.push_back(*view);
        }
    KernelShape shape = KernelShape::of(builder.device(), false, widest);
    for (const View& view : results)
        shape = shape.narrowed_to_fit({view}, view.info.rank() - 1);
    shape.group_size = tile.group_size();
    return shape;
}

void build_tile(Builder& builder, const MatMul& plain, Tile tile) {
    const MatMul job = with_packed_operands(builder, plain, plan_packing(plain).value());
    const std::int64_t split_k = round_up(ceil_div(job.k(), 1), step_of(job));
    const std::size_t first = job.batch_rank();
    const TensorInfo& a = job.a.info;
    const TensorInfo& b = job.b.info;
    const bool twins = !has_instructions_for(builder.device(), tile);
    const auto is_transposed = [&](const TensorInfo& info, std::size_t k_axis) {
        return !is_vector_aligned(info, k_axis, step_of(job) / 8);
    };

    const KernelShape shape = result_shape(builder, job, tile, split_k < job.k());
    ProgramSource program = shape.program("matmul_tensor.cl");
    program.needs_sm_90a = tile.uses_warpgroups() && !twins;
    program.define("TWINS", twins ? 1 : 0)
        .define("WARPGROUPS", tile.uses_warpgroups() ? 1 : 0)
        .define("TILE_M", tile.m)
        .define("TILE_N", tile.n)
        .define("WARP_M", tile.warp_m)
        .define("WARP_N", tile.warp_n)
        .define("STAGES", tile.stages)
        .define("OVERLAP", tile.overlaps && !job.splits_factors() ? 1 : 0)
        .define("FENCE", 0)
        .define("CA", 0)
        .define("GAPS", 3)
        .define("G0", 0)
        .define("MMA_K", step_of(job) / 4)
        .define("MMA_TYPES", text("{}.{}.{}", is_float(a.type) ? "f32" : "s32", ptx_name(a.type), ptx_name(b.type)))
        .define("A_TRANSPOSED", is_transposed(a, first + 1) ? 1 : 0)
        .define("B_TRANSPOSED", is_transposed(b, first) ? 1 : 0)
        .define("SPLIT", job.splits_factors() ? 1 : 0)
        .define("ZERO_POINTS", a.quantization.zero_point() != 0 || b.quantization.zero_point() != 0 ? 1 : 0)
        .define("WHOLE_VECTORS", 1);
    launch_matmul(builder, job, shape, program, "matmul_tensor", {tile.m, tile.n, split_k, 8});
}

Verdict judge_tile(const Device& device, const MatMul& job, const Tile& tile) {
    const DataType type = job.a.info.type;
    if (is_byte(type) ? !is_byte(job.b.info.type) : type != job.b.info.type)
        return cannot("factors of different widths or formats");
    if (type == DataType::f32 && job.math == Math::f32)
        return cannot("math is f32");
    if (job.k() == 0 || !plan_packing(job))
        return cannot("an empty or unevenly spaced K");
    if (!has_instructions_for(device, tile))
        return std::cmp_less(tile.local_bytes(), device.local_memory) ? would_be_slow("no such tensor cores")
                                                                      : cannot("no such tensor cores");
    return tile.m == 64 ? Verdict{} : would_be_slow("another tile fits this shape better");
}

} // namespace

Variants<MatMul> tensor_matmul_variants() {
    Variants<MatMul> variants;
    for (const Tile& tile : tiles)
        variants.push_back({tile.name, [&](Builder& builder, const MatMul& job) { build_tile(builder, job, tile); },
                            [&](const Device& device, const MatMul& job) { return judge_tile(device, job, tile); }});
    return variants;
}

} // namespace cleat::detail
