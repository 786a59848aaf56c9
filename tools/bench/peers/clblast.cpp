#include "peers/blas.hpp"

#include <clblast.h>
#include <fmt/core.h>

#include <array>

namespace cleat::bench {
namespace {

using clblast::Transpose;
constexpr auto row_major = clblast::Layout::kRowMajor;

void require(clblast::StatusCode status) {
    if (status != clblast::StatusCode::kSuccess)
        throw std::runtime_error{fmt::format("CLBlast failed with status {}", static_cast<int>(status))};
}

BlasResult measure(const Device& device, const BlasGemm& gemm) {
    // Zeros and not poison, because some of its kernels multiply C by a beta of zero.
    const HostTensor zeros{gemm.c, std::vector<std::byte>(gemm.c.bytes())};
    const auto upload = [&] { return std::array{device.write(gemm.a), device.write(gemm.b), device.write(zeros)}; };
    Rotation<std::array<cl::Buffer, 3>> sets{gemm.sets, upload};
    const std::size_t m = gemm.m, n = gemm.n, k = gemm.k, ldb = gemm.b_columns();
    const Transpose trans_b = gemm.b_transposed ? Transpose::kYes : Transpose::kNo;
    cl_command_queue queue = device.queue();

    std::size_t scratch_bytes = 0;
    require(clblast::GemmTempBufferSize<float>(row_major, Transpose::kNo, trans_b, m, n, k, 0, k, 0, ldb, 0, n, &queue,
                                               scratch_bytes));
    const cl::Buffer scratch = device.allocate(scratch_bytes);

    const double us = device.time([&] {
        const auto& [a, b, c] = sets.next();
        if (gemm.batch > 1)
            require(clblast::GemmStridedBatched(row_major, Transpose::kNo, trans_b, m, n, k, 1.0F, a(), 0, k, m * k,
                                                b(), 0, ldb, k * n, 0.0F, c(), 0, n, m * n, gemm.batch, &queue));
        else if (m == 1)
            require(clblast::Gemv(row_major, gemm.b_transposed ? Transpose::kNo : Transpose::kYes, gemm.b_rows(), ldb,
                                  1.0F, b(), 0, ldb, a(), 0, 1, 0.0F, c(), 0, 1, &queue));
        else
            require(clblast::Gemm(row_major, Transpose::kNo, trans_b, m, n, k, 1.0F, a(), 0, k, b(), 0, ldb, 0.0F, c(),
                                  0, n, &queue, nullptr, scratch()));
    });
    return {us, device.read(sets.used().back()[2], gemm.c)};
}

} // namespace

Peer clblast_peer(const Device& device) {
    // Its programs would otherwise be released after `main`, when the driver may be gone.
    const std::shared_ptr<void> cache{nullptr, [](void*) { clblast::ClearCache(); }};
    return blas_peer("CLBlast " CLBLAST_RELEASE,
                     [&device, cache](const BlasGemm& gemm) { return measure(device, gemm); });
}

} // namespace cleat::bench
