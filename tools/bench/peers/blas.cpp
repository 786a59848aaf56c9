#include "peers/blas.hpp"

#include <algorithm>
#include <cstring>

namespace cleat::bench {
namespace {

BlasGemm with_b_transposed(BlasGemm gemm) {
    const std::byte* const from = gemm.b.bytes().data();
    std::vector<std::byte> to(gemm.b.bytes().size());
    constexpr std::size_t strip = 16; // Rows at a time, so that whole cache lines are written.
    for (std::size_t first = 0; first < gemm.k; first += strip)
        for (std::size_t column = 0; column < gemm.n; ++column)
            for (std::size_t row = first; row < std::min(first + strip, gemm.k); ++row)
                std::memcpy(&to[(column * gemm.k + row) * sizeof(float)],
                            from + (row * gemm.n + column) * sizeof(float), sizeof(float));
    const Dims& shape = gemm.b.info().shape;
    gemm.b = HostTensor{{{1, shape[2], shape[1]}, DataType::f32}, std::move(to)};
    gemm.b_transposed = true;
    return gemm;
}

} // namespace

Peer blas_peer(std::string about, std::function<BlasResult(const BlasGemm&)> measure) {
    return {std::move(about),
            [measure](const Workload& workload, const Problem& problem) -> std::optional<Measurement> {
                if (workload.op != "gemm" || problem.output.type != DataType::f32 || problem.math != Math::f32)
                    return std::nullopt;
                const auto checked = [&](const BlasGemm& gemm) {
                    const BlasResult result = measure(gemm);
                    const std::vector<double> values = values_at(problem.samples, result.c);
                    return Measurement{result.us, check_peer(problem.samples, values, DataType::f32)};
                };
                const BlasGemm gemm{.batch = workload.fields.value("batch", std::size_t{1}),
                                    .m = workload.fields.at("m"),
                                    .n = workload.fields.at("n"),
                                    .k = workload.fields.at("k"),
                                    .a = problem.inputs.at("a"),
                                    .b = problem.inputs.at("b"),
                                    .b_transposed = false,
                                    .c = problem.output,
                                    .sets = problem.sets};
                if (!gemm.b.info().constant)
                    return checked(gemm);
                return std::ranges::min({checked(gemm), checked(with_b_transposed(gemm))}, {}, &Measurement::us);
            }};
}

} // namespace cleat::bench
