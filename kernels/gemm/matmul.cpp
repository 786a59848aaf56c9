#include "kernels/gemm/matmul.hpp"

#include "helpers/tensor/layout.hpp"
#include "kernels/gemm/matmul_producer.hpp"

#include <utility>

namespace cleat::detail {
namespace {

/// The transposed product is the same product. It makes few columns few rows, and a column-major dst row-major.
MatMul in_best_orientation(Builder& builder, MatMul job) {
    const bool is_skinny = std::min(job.m(), job.n()) <= skinny_rows;
    const bool is_best = is_skinny ? job.m() <= skinny_rows : is_row_major(job.dst.info);
    if (is_best || job.blocks || job.b.info.rank() != job.dst.info.rank() || job.bias || job.stage.multipliers ||
        !job.stage.epilogue.expression.operands.empty())
        return job;
    job = with_producer_launched(builder, std::move(job));
    std::swap(job.a, job.b);
    for (View* view : {&job.a, &job.b, &job.c, &job.dst})
        if (*view)
            view->info = transposed(view->info);
    return job;
}

} // namespace

const Variants<MatMul>& matmul_variants() {
    static const Variants<MatMul> all = [] {
        Variants<MatMul> variants = tensor_matmul_variants();
        for (const Variants<MatMul>& portable : {gpu_matmul_variants(), cpu_matmul_variants()})
            for (const Family<MatMul>& family : portable)
                variants.emplace_back(
                    family.members,
                    [=](Builder& builder, const MatMul& job, std::size_t member) {
                        family.build(builder, with_producer_launched(builder, job), member);
                    },
                    family.evaluate);
        return variants;
    }();
    return all;
}

const Variants<MatMul>& gemm_variants() {
    static const Variants<MatMul> all = [] {
        Variants<MatMul> variants{gemv_family()};
        variants.insert(variants.end(), matmul_variants().begin(), matmul_variants().end());
        return variants;
    }();
    return all;
}

MatMul with_batch_folded(const MatMul& job) {
    const Dims batch = axes_up_to(job.batch_rank());
    const Dims rows = axes_up_to(job.batch_rank() + 1);
    if (select_axes(job.b.info, batch).bytes() > size_of(job.b.info.type) ||
        (job.bias && job.bias.info.strides[0] != 0))
        return job;

    MatMul folded = job;
    for (View* view : {&folded.a, &folded.c, &folded.dst}) {
        if (!*view)
            continue;
        const std::optional<std::int64_t> stride = merged_stride(view->info, rows);
        if (!stride)
            return job;
        *view =
            view->restrided({job.batches() * job.m(), view->info.shape.back()}, {*stride, view->info.strides.back()});
    }
    folded.b.info = select_axes(job.b.info, axes_up_to(job.b.info.rank(), batch));
    return folded;
}

MatMul gate_of(const Builder& builder, const MatMul& job) {
    return {.a = job.a,
            .b = {},
            .dst = builder.fusion().gate[Slot::dst],
            .alpha = job.alpha,
            .stage = {.counters = job.stage.counters},
            .math = job.math};
}

void take_addends(MatMul& job) {
    const auto has_dense_rows = [](const TensorInfo& info) { return info.strides.back() == 1; };
    const auto is_row = [&](const TensorInfo& info) {
        return has_dense_rows(info) && info.bytes() == info.shape.back() * size_of(info.type);
    };
    // Any other product is better transposed, which a bias would prevent.
    if (job.dst.info.elements() == 0 || job.n() <= skinny_rows || !is_row_major(job.dst.info))
        return;
    if (job.gate) // Its results are not there in time to be added first.
        return;
    Expression& epilogue = job.stage.epilogue.expression;
    const View row =
        job.c && job.beta == 1 && is_row(job.c.info) ? std::exchange(job.c, {}) : take_addend(epilogue, is_row);
    job.bias = row ? for_every_batch(row.restrided({job.n()}, {1})) : row;
    if (!job.c) {
        job.c = take_addend(epilogue, has_dense_rows);
        job.beta = 1;
    }
}

void launch_matmul(Builder& builder, MatMul job, const Variants<MatMul>& variants) {
    if (job.dst.info.elements() == 0) {
        with_producer_launched(builder, job);
        return;
    }
    if (job.gate) {
        MatMul gate = with_batch_folded(*job.gate), both = with_batch_folded(job);
        both.gate = std::make_shared<const MatMul>(gate);
        if (gate.dst.info.shape == both.dst.info.shape &&
            (try_gated_gemv(builder, both) || try_gated_tiles(builder, both)))
            return;
        gate.producer = std::exchange(job.producer, {});
        job.gate.reset();
        launch_matmul(builder, std::move(gate), variants);
    }
    build_best(builder, variants, in_best_orientation(builder, with_batch_folded(job)));
}

View for_every_batch(const View& row) { return row ? row.as(broadcast_to(row.info, {1, row.info.shape[0]})) : row; }

} // namespace cleat::detail
