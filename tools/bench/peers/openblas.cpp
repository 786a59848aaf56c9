// OpenBLAS is loaded at run time, so that a GPU machine needs no copy of its 35 MB.
#include "peers/blas.hpp"

#include <cblas.h>
#include <dlfcn.h>
#include <fmt/core.h>

namespace cleat::bench {
namespace {

template <class Function>
Function* load(const char* name) {
    void* const library = dlopen("libopenblas.so.0", RTLD_NOW);
    void* const function = library != nullptr ? dlsym(library, name) : nullptr;
    if (function == nullptr)
        throw PeerAbsent{dlerror()};
    return reinterpret_cast<Function*>(function);
}
#define LOAD(function) load<decltype(function)>(#function)

BlasResult measure(const Timing& timing, const BlasGemm& gemm) {
    const auto sgemm = LOAD(cblas_sgemm);
    const auto sgemv = LOAD(cblas_sgemv);
    std::vector<std::byte> result(gemm.c.bytes(), std::byte{0xFF});
    const auto m = static_cast<blasint>(gemm.m), n = static_cast<blasint>(gemm.n), k = static_cast<blasint>(gemm.k);
    const auto rows = static_cast<blasint>(gemm.b_rows()), ldb = static_cast<blasint>(gemm.b_columns());

    const auto multiply = [&] {
        for (std::size_t i = 0; i < gemm.batch; ++i) {
            const float* const a = reinterpret_cast<const float*>(gemm.a.bytes().data()) + i * gemm.m * gemm.k;
            const float* const b = reinterpret_cast<const float*>(gemm.b.bytes().data()) + i * gemm.k * gemm.n;
            float* const c = reinterpret_cast<float*>(result.data()) + i * gemm.m * gemm.n;
            if (m == 1)
                sgemv(CblasRowMajor, gemm.b_transposed ? CblasNoTrans : CblasTrans, rows, ldb, 1, b, ldb, a, 1, 0, c,
                      1);
            else
                sgemm(CblasRowMajor, CblasNoTrans, gemm.b_transposed ? CblasTrans : CblasNoTrans, m, n, k, 1, a, k, b,
                      ldb, 0, c, n);
        }
    };
    const double us = timing.measure(multiply, [] {});
    return {us, {gemm.c, std::move(result)}};
}

} // namespace

Peer openblas_peer(const Device& device) {
    if (!device.is_cpu)
        throw PeerAbsent{"the device is not a CPU"};
    LOAD(openblas_set_num_threads)(static_cast<int>(device.cores));
    // The kernels' name shows when OPENBLAS_CORETYPE, or a processor newer than the library, holds it back.
    return blas_peer(fmt::format("OpenBLAS " OPENBLAS_RELEASE ", {} kernels, {} threads", LOAD(openblas_get_corename)(),
                                 LOAD(openblas_get_num_threads)()),
                     [&device](const BlasGemm& gemm) { return measure(device.timing, gemm); });
}

} // namespace cleat::bench
