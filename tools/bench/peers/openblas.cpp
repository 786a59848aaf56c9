// OpenBLAS is loaded at run time, so that a GPU machine needs no copy of its 35 MB.
#include "peers/blas.hpp"

#include <cblas.h>
#include <dlfcn.h>
#include <fmt/core.h>
#include <strings.h>

#include <cstdlib>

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

/// The name of its best kernels for this CPU, or null to leave it the choice. It goes by a table of models, and so
/// takes old kernels on a CPU that is newer than itself.
const char* best_kernels() {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"))
        return "SkylakeX";
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return __builtin_cpu_is("amd") ? "Zen" : "Haswell";
#endif
    return nullptr;
}

struct Matrices {
    std::vector<std::byte> a, b, c;
};

BlasResult measure(const Timing& timing, const BlasGemm& gemm) {
    const auto sgemm = LOAD(cblas_sgemm);
    const auto sgemv = LOAD(cblas_sgemv);
    const std::span all_a = gemm.a.bytes(), all_b = gemm.b.bytes();
    const Matrices original{
        {all_a.begin(), all_a.end()}, {all_b.begin(), all_b.end()}, std::vector(gemm.c.bytes(), std::byte{0xFF})};
    Rotation<Matrices> sets{gemm.sets, [&] { return original; }};
    const auto m = static_cast<blasint>(gemm.m), n = static_cast<blasint>(gemm.n), k = static_cast<blasint>(gemm.k);
    const auto rows = static_cast<blasint>(gemm.b_rows()), ldb = static_cast<blasint>(gemm.b_columns());

    const auto multiply = [&] {
        Matrices& set = sets.next();
        for (std::size_t i = 0; i < gemm.batch; ++i) {
            const float* const a = reinterpret_cast<const float*>(set.a.data()) + i * gemm.m * gemm.k;
            const float* const b = reinterpret_cast<const float*>(set.b.data()) + i * gemm.k * gemm.n;
            float* const c = reinterpret_cast<float*>(set.c.data()) + i * gemm.m * gemm.n;
            if (m == 1)
                sgemv(CblasRowMajor, gemm.b_transposed ? CblasNoTrans : CblasTrans, rows, ldb, 1, b, ldb, a, 1, 0, c,
                      1);
            else
                sgemm(CblasRowMajor, CblasNoTrans, gemm.b_transposed ? CblasTrans : CblasNoTrans, m, n, k, 1, a, k, b,
                      ldb, 0, c, n);
        }
    };
    const double us = timing.measure(multiply, [] {});
    return {us, {gemm.c, sets.used().back().c}};
}

} // namespace

Peer openblas_peer(const Device& device) {
    if (!device.is_cpu)
        throw PeerAbsent{"the device is not a CPU"};
    // It reads the variable as it is loaded.
    const char* const best = best_kernels();
    if (best != nullptr)
        setenv("OPENBLAS_CORETYPE", best, 1);
    else
        unsetenv("OPENBLAS_CORETYPE");
    const char* const kernels = LOAD(openblas_get_corename)();
    if (best != nullptr && strcasecmp(kernels, best) != 0)
        throw PeerAbsent{fmt::format("this build runs its {} kernels, and the CPU suits those for {}", kernels, best)};
    LOAD(openblas_set_num_threads)(static_cast<int>(device.cores));
    return blas_peer(
        fmt::format("OpenBLAS " OPENBLAS_RELEASE ", {} kernels, {} threads", kernels, LOAD(openblas_get_num_threads)()),
        [&device](const BlasGemm& gemm) { return measure(device.timing, gemm); });
}

} // namespace cleat::bench
