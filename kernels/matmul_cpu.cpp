// The CPU variants of the matrix product.
#include "helpers/arithmetic.hpp"
#include "kernels/matmul_core.hpp"

#include <numeric>

namespace cleat::detail {
namespace {

/// The fewest rows whose sums hide the latency of a multiply-add. Such strips make up what full ones do not divide.
constexpr std::int64_t short_rows = 4;

struct Blocking {
    std::int64_t lanes;
    std::int64_t rows, panel; ///< The sums held in registers.
    std::int64_t m, n, k;     ///< The most that one work-item takes at a time.

    static Blocking of(const Device& device) {
        // A GPU reserves the private arrays for every work-item that it could hold, so there they stay small.
        if (!device.is_cpu)
            return {8, 6, 16, 12, 32, 32};
        // Twelve sums, two vectors of B and one of A fill AVX2's sixteen registers.
        if (device.native_float_lanes < 16)
            return {8, 6, 16, 108, 256, 256};
        return {16, 8, 32, 112, 256, 256};
    }

    [[nodiscard]] KernelShape shape() const { return {.cpu = true, .group_size = 1, .lanes = lanes}; }
};

/// The size of the equal parts, each a multiple of `unit`, that cut `size` into at most `parts`.
std::int64_t even_part(std::int64_t size, std::int64_t parts, std::int64_t unit) {
    return round_up(ceil_div(size, parts), unit);
}

/// Blocks as large as the caches allow, cut further until the cores have equal shares, or so many that it matters
/// little. A cut between rows is the cheaper: B is then read again in the background, but A would be staged again.
Tiling tiling_for(const Device& device, const MatMul& job, const Blocking& blocking) {
    std::int64_t down = ceil_div(job.m(), blocking.m);
    std::int64_t across = ceil_div(job.n(), blocking.n);
    const auto is_fair = [&](std::int64_t blocks) {
        return blocks % device.compute_units == 0 || blocks >= 8 * device.compute_units;
    };
    while (!is_fair(job.batches() * down * across)) {
        const std::int64_t strips = job.m() / down / blocking.rows;
        const std::int64_t panels = job.n() / across / blocking.panel;
        if (strips < 4 && panels < 4)
            break;
        ++(2 * strips > panels && strips >= 4 ? down : across);
    }
    return {even_part(job.m(), down, std::gcd(blocking.rows, short_rows)), even_part(job.n(), across, blocking.panel)};
}

void build_blocked(Builder& builder, MatMul job) {
    const Blocking blocking = Blocking::of(builder.device());
    job.b = packed_b(builder, job, blocking.panel);
    const ProgramSource program = blocking.shape()
                                      .program("matmul_cpu.cl")
                                      .define("ROWS", blocking.rows)
                                      .define("SHORT_ROWS", short_rows)
                                      .define("PANEL", blocking.panel)
                                      .define("BLOCK_M", blocking.m)
                                      .define("BLOCK_N", blocking.n)
                                      .define("BLOCK_K", blocking.k);
    launch_matmul(builder, job, blocking.shape(), program, "matmul_cpu", tiling_for(builder.device(), job, blocking));
}

void build_skinny(Builder& builder, MatMul job) {
    // Longer runs than the blocked kernel's, since nothing is read twice.
    Blocking blocking = Blocking::of(builder.device());
    blocking.n *= 8;
    blocking.k *= 8;
    const std::optional<View> b = flat_b(job);
    job.b = b ? *b : packed_b(builder, job, job.n());
    const ProgramSource program = blocking.shape()
                                      .program("matmul_cpu_skinny.cl")
                                      .define("B_ALONG_K", is_row_major(job.b.info) ? 0 : 1)
                                      .define("ROWS", skinny_rows)
                                      .define("BLOCK_N", blocking.n)
                                      .define("BLOCK_K", blocking.k);
    launch_matmul(builder, job, blocking.shape(), program, "matmul_cpu_skinny",
                  tiling_for(builder.device(), job, blocking));
}

} // namespace

Variants<MatMul> cpu_matmul_variants() {
    return {{"cpu-skinny", build_skinny, judge_skinny}, {"cpu", build_blocked, any_job}};
}

} // namespace cleat::detail
