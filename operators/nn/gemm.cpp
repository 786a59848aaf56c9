#include <cleat/nn/gemm.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/memory/layout.hpp"
#include "kernels/activation.hpp"
#include "kernels/arguments.hpp"
#include "kernels/matmul.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

TensorInfo transposed(TensorInfo matrix, bool really = true) {
    if (really) {
        std::swap(matrix.shape[matrix.rank() - 2], matrix.shape.back());
        std::swap(matrix.strides[matrix.rank() - 2], matrix.strides.back());
    }
    return matrix;
}

Dims batch_of(const TensorInfo& matrix) { return {matrix.shape.begin(), matrix.shape.end() - 2}; }
std::int64_t rows_of(const TensorInfo& matrix) { return matrix.shape[matrix.rank() - 2]; }
std::int64_t columns_of(const TensorInfo& matrix) { return matrix.shape.back(); }

Dims matrices(Dims batch, std::int64_t rows, std::int64_t columns) {
    batch.insert(batch.end(), {rows, columns});
    return batch;
}

Operands infer_outputs(const Operands& operands, const GemmOptions& options) {
    const DataType type = common_float_type(operands, Slot::a);
    check_activation(options.activation);
    for (const Slot slot : {Slot::a, Slot::b})
        if (operands.at(slot).rank() < 2)
            refuse("{} must have a rank of at least 2, got {}", slot.name(), to_string(operands.at(slot).shape));

    const TensorInfo a = transposed(operands.at(Slot::a), options.trans_a);
    const TensorInfo b = transposed(operands.at(Slot::b), options.trans_b);
    if (columns_of(a) != rows_of(b))
        refuse("b must have {} rows to match the columns of a, got {} (after trans_a and trans_b, a is {} and b is {})",
               columns_of(a), rows_of(b), to_string(a.shape), to_string(b.shape));
    const std::optional<Dims> batch = broadcast_shapes(batch_of(a), batch_of(b));
    if (!batch)
        refuse("the batch axes of a and b must broadcast, got {} and {}", to_string(batch_of(a)),
               to_string(batch_of(b)));

    const Dims shape = matrices(*batch, rows_of(a), columns_of(b));
    if (const TensorInfo* c = operands.find(Slot::c); c != nullptr && broadcast_shapes(c->shape, shape) != shape)
        refuse("c must broadcast to {}, got {}", to_string(shape), to_string(c->shape));
    return {{Slot::dst, {shape, type}}};
}

/// A batch that shares its B is one taller product, if its rows are evenly spaced.
MatMul with_batch_folded(const MatMul& job) {
    const Dims batch = axes_up_to(job.batch_rank());
    const Dims rows = axes_up_to(job.batch_rank() + 1);
    if (select_axes(job.b.info, batch).bytes() > size_of(job.b.info.type))
        return job;

    MatMul folded = job;
    for (View* view : {&folded.a, &folded.c, &folded.dst}) {
        if (!*view)
            continue;
        const std::optional<std::int64_t> stride = merged_stride(view->info, rows);
        if (!stride)
            return job;
        *view =
            view->restrided({job.batches() * job.m(), columns_of(view->info)}, {*stride, view->info.strides.back()});
    }
    folded.b.info = select_axes(job.b.info, axes_up_to(job.b.info.rank(), batch));
    return folded;
}

/// The transposed product is the same product. It makes few columns few rows, and a column-major dst row-major.
MatMul in_best_orientation(MatMul job) {
    const bool is_skinny = std::min(job.m(), job.n()) <= skinny_rows;
    if (is_skinny ? job.m() <= skinny_rows : job.dst.info.strides.back() <= job.dst.info.strides[job.batch_rank()])
        return job;
    std::swap(job.a, job.b);
    for (View* view : {&job.a, &job.b, &job.c, &job.dst})
        view->info = transposed(view->info, static_cast<bool>(*view));
    return job;
}

void build(Builder& builder, const GemmOptions& options) {
    const View dst = builder.operand(Slot::dst);
    const auto factor = [&](Slot slot, bool transpose) {
        const TensorInfo info = transposed(builder.operand(slot).info, transpose);
        return builder.operand(slot).as(
            broadcast_to(info, matrices(batch_of(dst.info), rows_of(info), columns_of(info))));
    };
    const View c = options.beta != 0 ? builder.operand(Slot::c) : View{};
    const MatMul job{
        .a = factor(Slot::a, options.trans_a),
        .b = factor(Slot::b, options.trans_b),
        .c = c.as(broadcast_to(c.info, dst.info.shape)),
        .dst = dst,
        .alpha = options.alpha,
        .beta = options.beta,
        .activation = options.activation,
    };
    build_best(builder, matmul_variants(), in_best_orientation(with_batch_folded(job)));
}

} // namespace

const Declaration& Gemm::declaration() {
    static const Defined<Options> gemm{{
        .name = "gemm",
        .summary = "Matrix product: activation(alpha a b + beta c), with broadcast batch axes",
        .inputs = {{Slot::a, "[..., M, K], or [..., K, M] with trans_a"},
                   {Slot::b, "[..., K, N], or [..., N, K] with trans_b"},
                   {Slot::c, "broadcasts to dst", optional}},
        .outputs = {{.slot = Slot::dst, .help = "[..., M, N]", .in_place_of = {Slot::c}}},
        .options = {{"alpha", &Options::alpha, "scales the product"},
                    {"beta", &Options::beta, "scales c; at 0, c is not read"},
                    {"trans_a", &Options::trans_a, "swaps the last two axes of a"},
                    {"trans_b", &Options::trans_b, "swaps the last two axes of b"},
                    {"activation", &Options::activation, "applied last; any kind of unary"}},
        .variants = names_of(matmul_variants()),
        .infer = infer_outputs,
        .build = build,
    }};
    return gemm;
}

} // namespace cleat
