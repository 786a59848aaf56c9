// The CPU variants of the matrix product.
#include "helpers/arithmetic.hpp"
#include "kernels/gemm/matmul_quads.hpp"

#include <numeric>

namespace cleat::detail {
namespace {

/// The fewest rows whose sums hide the latency of a multiply-add. Such strips make up what full ones do not divide.
constexpr std::int64_t mr_tail = 4;

KernelConfig config_of(const Blocking& blocking) { return {.cpu = true, .group_size = 1, .lanes = blocking.lanes}; }

/// The size of the equal parts, each a multiple of `unit`, that cut `size` into at most `parts`.
std::int64_t even_part(std::int64_t size, std::int64_t parts, std::int64_t unit) {
    return round_up(ceil_div(size, parts), unit);
}

/// Blocks as large as the caches allow, cut further until the cores have equal shares, or so many that it matters
/// little. A cut between rows is the cheaper: B is then read again in the background, but A would be staged again.
Tiling tiling_for(const Device& device, const MatMul& job, const Blocking& blocking) {
    std::int64_t down = ceil_div(job.m(), blocking.mc);
    std::int64_t across = ceil_div(job.n(), blocking.nc);
    const auto is_fair = [&](std::int64_t blocks) {
        return blocks % device.compute_units == 0 || blocks >= 8 * device.compute_units;
    };
    while (!is_fair(job.batches() * down * across)) {
        const std::int64_t strips = job.m() / down / blocking.mr;
        const std::int64_t panels = job.n() / across / blocking.nr;
        if (strips < 4 && panels < 4)
            break;
        ++(2 * strips > panels && strips >= 4 ? down : across);
    }
    return {even_part(job.m(), down, std::gcd(blocking.mr, mr_tail)), even_part(job.n(), across, blocking.nr)};
}

template <bool Dot>
void build_blocked(Builder& builder, MatMul job, Blocking blocking) {
    const bool dot_bytes = Dot && multiplies_bytes(job);
    job.b = packed_b(builder, job, blocking.nr);
    const ProgramSource program = config_of(blocking)
                                      .program("gemm/matmul_cpu.cl")
                                      .define("MR", blocking.mr)
                                      .define("MR_TAIL", mr_tail)
                                      .define("NR", blocking.nr)
                                      .define("BLOCK_M", blocking.mc)
                                      .define("BLOCK_N", blocking.nc)
                                      .define("BLOCK_K", blocking.kc * (dot_bytes ? quad : 1))
                                      .define("HEAVY_EPILOGUE", job.stage.is_heavy(job.dst.info.type) ? 1 : 0)
                                      .define("DOT_BYTES", dot_bytes ? 1 : 0)
                                      .define("HAS_VNNI", dot_bytes && builder.device().has_vnni ? 1 : 0);
    launch_matmul_kernel(builder, job, config_of(blocking), program, "matmul_cpu",
                         tiling_for(builder.device(), job, blocking));
}

MaybeRejection check_cpu_dot(const Device& device, const MatMul& job) {
    if (!multiplies_bytes(job))
        return only_if_forced("factors that are not bytes, which it takes as cpu does");
    return device.has_vnni ? MaybeRejection{} : only_if_forced("the device has no VNNI, which it would emulate");
}

MaybeRejection check_cpu_skinny(const Device& device, const MatMul& job) {
    const MaybeRejection rejection = check_skinny(device, job);
    return !rejection && job.b.info.constant && job.m() > 1 ? would_be_slow("each row reads packed weights again")
                                                            : rejection;
}

void build_cpu_skinny(Builder& builder, MatMul job, Blocking blocking) {
    // Longer runs than the blocked kernel's, since nothing is read twice.
    blocking.nc *= 8;
    blocking.kc *= 8;
    // Weights are packed once, for all shapes.
    const bool in_panels = job.b.info.constant;
    const std::optional<View> b = in_panels ? packed_b(builder, job, blocking.nr) : flat_b(job);
    job.b = b ? *b : packed_b(builder, job, job.n());
    const ProgramSource program = config_of(blocking)
                                      .program("gemm/matmul_cpu_skinny.cl")
                                      .define("B_IN_PANELS", in_panels ? 1 : 0)
                                      .define("B_ALONG_K", is_row_major(job.b.info) ? 0 : 1)
                                      .define("NR", blocking.nr)
                                      .define("ROWS", skinny_rows)
                                      .define("BLOCK_N", blocking.nc)
                                      .define("BLOCK_K", blocking.kc);
    launch_matmul_kernel(builder, job, config_of(blocking), program, "matmul_cpu_skinny",
                         tiling_for(builder.device(), job, blocking));
}

/// A variant in two forms, with wide panels and with narrow ones. N alone decides between them, so all shapes share the
/// packed weights.
Family<MatMul> in_both_widths(std::string_view name, void (*build)(Builder&, MatMul, Blocking),
                              MaybeRejection (*check)(const Device&, const MatMul&) = nullptr) {
    return {forms_of(name, 2),
            [=](Builder& builder, const MatMul& job, std::size_t form) {
                const CpuProfile& cpu = *builder.device().cpu;
                build(builder, job, form == 0 ? cpu.blocking : cpu.narrow);
            },
            [=](const Device& device, const MatMul& job) {
                constexpr double narrow_slowdown = 1.125;
                const MaybeRejection rejection = check != nullptr ? check(device, job) : std::nullopt;
                const auto time_of_step = [&](const Blocking& blocking) {
                    return static_cast<double>(round_up(job.n(), blocking.nr)) / device.cpu->costs.macs_per_us;
                };
                return std::vector<Estimate>{{rejection, time_of_step(device.cpu->blocking)},
                                             {rejection, time_of_step(device.cpu->narrow) * narrow_slowdown}};
            }};
}

} // namespace

Variants<MatMul> cpu_matmul_variants() {
    return {in_both_widths("cpu-skinny", build_cpu_skinny, check_cpu_skinny),
            in_both_widths("cpu-dot", build_blocked<true>, check_cpu_dot), in_both_widths("cpu", build_blocked<false>)};
}

} // namespace cleat::detail
