#include "command/check/reference.hpp"

#include "common/elements.hpp"

#include <cleat/operators.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

namespace cleat::tools {
namespace {

using Line = std::vector<double>;

/// An input on the host. An absent one is all zeros.
class HostInput {
public:
    HostInput() = default;
    HostInput(TensorInfo info, std::vector<std::byte> bytes) : info_{std::move(info)}, bytes_{std::move(bytes)} {}

    explicit operator bool() const { return !bytes_.empty(); }
    [[nodiscard]] std::int64_t size(std::int64_t axis) const {
        return info_.shape.at(axis < 0 ? axis + info_.rank() : axis);
    }
    [[nodiscard]] double scale(std::int64_t channel = 0) const { return info_.quantization.scale(channel); }

    /// Less its zero point. The index broadcasts.
    [[nodiscard]] double centred(std::span<const std::int64_t> index) const {
        if (bytes_.empty())
            return 0;
        std::int64_t offset = 0;
        for (std::size_t axis = 0; axis < info_.rank(); ++axis)
            if (info_.shape[axis] > 1)
                offset += index[index.size() - info_.rank() + axis] * info_.strides[axis];
        return load_element(info_.type, bytes_.data(), offset) - info_.quantization.zero_point();
    }
    [[nodiscard]] double centred(std::initializer_list<std::int64_t> index) const {
        return centred(std::span{index.begin(), index.size()});
    }
    double operator()(const Dims& index) const { return centred(index) * scale(); }

    [[nodiscard]] Line line(Dims index, std::size_t axis) const {
        Line values;
        for (index[axis] = 0; index[axis] < info_.shape[axis]; ++index[axis])
            values.push_back((*this)(index));
        return values;
    }

private:
    TensorInfo info_;
    std::vector<std::byte> bytes_;
};

struct HostCall {
    const Task& task;
    const TuningHarness& harness;

    HostInput operator[](Slot slot) const {
        const TensorInfo* info = task.operands.find(slot);
        return info == nullptr ? HostInput{} : HostInput{*info, harness.input(slot, *info)};
    }
    template <class Options>
    [[nodiscard]] Options options() const {
        return task.options.has_value() ? std::any_cast<Options>(task.options) : Options{};
    }
    [[nodiscard]] const TensorInfo& dst() const { return task.operands.at(Slot::dst); }
    [[nodiscard]] std::size_t axis(std::int64_t given) const { return given < 0 ? given + dst().rank() : given; }
};

[[noreturn]] void lacks_reference() { throw std::logic_error{"the host has no reference for this kind"}; }

double activated(UnaryKind kind, double x) {
    switch (kind) {
    case UnaryKind::identity: return x;
    case UnaryKind::relu: return std::max(x, 0.0);
    case UnaryKind::sigmoid: return 1 / (1 + std::exp(-x));
    case UnaryKind::silu: return x / (1 + std::exp(-x));
    case UnaryKind::gelu: return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case UnaryKind::tanh: return std::tanh(x);
    case UnaryKind::exp: return std::exp(x);
    case UnaryKind::sin: return std::sin(x);
    default: lacks_reference();
    }
}

double sum_of(const Line& x) { return std::accumulate(x.begin(), x.end(), 0.0); }
double mean_of(const Line& x) { return sum_of(x) / static_cast<double>(x.size()); }
double squares_of(const Line& x) { return std::inner_product(x.begin(), x.end(), x.begin(), 0.0); }

Line scaled(Line x, double factor) {
    for (double& value : x)
        value *= factor;
    return x;
}

Line softmax_of(Line x) {
    const double largest = std::ranges::max(x);
    for (double& value : x)
        value = std::exp(value - largest);
    return scaled(x, 1 / sum_of(x));
}

/// For results that come a line at a time. It remembers the last line.
std::function<double(const Dims&)> by_lines(std::size_t axis, std::function<Line(const Dims&)> line_at) {
    return [=, start = Dims{}, line = Line{}](Dims at) mutable {
        const std::int64_t place = std::exchange(at[axis], 0);
        if (at != start)
            line = line_at(start = at);
        return line[place];
    };
}

/// The sum over the columns of `a` and the rows of `b`, each of which may be stored transposed.
double dot_at(const HostInput& a, bool trans_a, const HostInput& b, bool trans_b, const Dims& at) {
    const std::size_t row = at.size() - 2, column = at.size() - 1;
    Dims in_a = at, in_b = at;
    in_a[column] = at[row];
    in_b[row] = at[column];
    double sum = 0;
    for (std::int64_t k = 0, count = a.size(trans_a ? -2 : -1); k < count; ++k) {
        in_a[trans_a ? row : column] = in_b[trans_b ? column : row] = k;
        sum += a.centred(in_a) * b.centred(in_b);
    }
    return sum;
}

Reference gemm_reference(const HostCall& call) {
    const auto options = call.options<GemmOptions>();
    const HostInput a = call[Slot::a], b = call[Slot::b], c = call[Slot::c];
    return {[=](const Dims& at) {
                const double product = dot_at(a, options.trans_a, b, options.trans_b, at);
                return activated(options.activation.kind, options.alpha * product + options.beta * c(at));
            },
            a.size(options.trans_a ? -2 : -1)};
}

Reference gemm_lowp_reference(const HostCall& call) {
    const auto options = call.options<GemmLowpOptions>();
    const HostInput a = call[Slot::a], b = call[Slot::b], bias = call[Slot::bias];
    return {[=, gives_sums = call.dst().type == DataType::s32](const Dims& at) {
                const double sum = dot_at(a, false, b, options.trans_b, at) + bias.centred(at);
                return activated(options.activation.kind, gives_sums ? sum : sum * a.scale() * b.scale(at.back()));
            },
            a.size(-1)};
}

Reference gemm_blockwise_reference(const HostCall& call) {
    const auto options = call.options<GemmBlockwiseOptions>();
    const HostInput a = call[Slot::a], b = call[Slot::b], c = call[Slot::c], scales = call[GemmBlockwise::scales];
    return {[=](const Dims& at) {
                const Line row = a.line(at, at.size() - 1);
                const std::int64_t n = at.back(), codes = std::int64_t{1} << options.bits, middle = codes / 2;
                double sum = c(at);
                for (std::int64_t k = 0; k < std::ssize(row); ++k) {
                    const std::int64_t block = k / options.block_size, bit = k % options.block_size * options.bits;
                    const std::int64_t code = (std::lround(b.centred({n, block, bit / 8})) >> bit % 8) % codes;
                    sum += row[k] * static_cast<double>(code - middle) * scales.centred({n, block});
                }
                return activated(options.activation.kind, sum);
            },
            a.size(-1)};
}

/// Calls `visit(y, x, row, column)` for each tap of the window at `at` that lies inside `src`.
void for_each_tap(const auto& options, const Dims& kernel, const HostInput& src, const Dims& at, const auto& visit) {
    for (std::int64_t row = 0; row < kernel[0]; ++row)
        for (std::int64_t column = 0; column < kernel[1]; ++column) {
            const std::int64_t y = at[2] * options.strides[0] - options.pads[0] + row * options.dilations[0];
            const std::int64_t x = at[3] * options.strides[1] - options.pads[1] + column * options.dilations[1];
            if (y >= 0 && y < src.size(2) && x >= 0 && x < src.size(3))
                visit(y, x, row, column);
        }
}

Reference conv2d_reference(const HostCall& call) {
    const auto options = call.options<Conv2dOptions>();
    const HostInput src = call[Slot::src], weights = call[Slot::weights], bias = call[Slot::bias],
                    residual = call[Slot::residual];
    const Dims kernel{weights.size(2), weights.size(3)};
    const std::int64_t channels = weights.size(1);
    return {[=, gives_sums = call.dst().type == DataType::s32](const Dims& at) {
                const std::int64_t first = at[1] / (weights.size(0) / options.group) * channels;
                double sum = bias.centred({at[1]}) + residual(at);
                for_each_tap(options, kernel, src, at, [&](auto y, auto x, auto row, auto column) {
                    for (std::int64_t c = 0; c < channels; ++c)
                        sum += src.centred({at[0], first + c, y, x}) * weights.centred({at[1], c, row, column});
                });
                return activated(options.activation.kind, gives_sums ? sum : sum * src.scale() * weights.scale(at[1]));
            },
            channels * kernel[0] * kernel[1]};
}

Reference pool2d_reference(const HostCall& call) {
    return {[options = call.options<Pool2dOptions>(), src = call[Slot::src]](const Dims& at) {
        Line window;
        for_each_tap(options, options.kernel_shape.empty() ? Dims{src.size(2), src.size(3)} : options.kernel_shape, src,
                     at, [&](auto y, auto x, auto /*row*/, auto /*column*/) {
                         window.push_back(src({at[0], at[1], y, x}));
                     });
        switch (options.kind) {
        case PoolKind::max: return std::ranges::max(window);
        case PoolKind::avg: return mean_of(window);
        default: lacks_reference();
        }
    }};
}

Reference attention_reference(const HostCall& call) {
    const auto options = call.options<AttentionOptions>();
    const HostInput q = call[Attention::q], k = call[Attention::k], v = call[Attention::v],
                    mask = call[Attention::mask];
    const auto attend = [=](const Dims& at) {
        const std::int64_t group = at[1] / (q.size(1) / k.size(1));
        const Line query = scaled(q.line(at, 3), options.scale.value_or(1 / std::sqrt(q.size(3))));
        Line scores(k.size(2) - (options.is_causal ? q.size(2) - 1 - at[2] : 0));
        for (std::int64_t key = 0; key < std::ssize(scores); ++key)
            scores[key] = std::inner_product(query.begin(), query.end(), k.line({at[0], group, key, 0}, 3).begin(),
                                             mask.centred({at[0], at[1], at[2], key}));
        const Line weights = softmax_of(scores);
        Line result(v.size(3));
        for (std::int64_t key = 0; key < std::ssize(weights); ++key)
            for (std::int64_t i = 0; i < std::ssize(result); ++i)
                result[i] += weights[key] * v.centred({at[0], group, key, i});
        return result;
    };
    const std::int64_t keys = k.size(2) - (options.is_causal ? q.size(2) / 2 : 0);
    return {by_lines(3, attend), keys * (q.size(3) + v.size(3)) / v.size(3)};
}

/// The two halves of a head pair up.
Reference rotary_embedding_reference(const HostCall& call) {
    return {
        [src = call[Slot::src], cos = call[RotaryEmbedding::cos], sin = call[RotaryEmbedding::sin]](const Dims& at) {
            const std::int64_t pairs = src.size(3) / 2, pair = at[3] % pairs;
            const double x = src({at[0], at[1], at[2], pair}), y = src({at[0], at[1], at[2], pair + pairs});
            const double c = cos({at[0], at[2], pair}), s = sin({at[0], at[2], pair});
            return at[3] < pairs ? x * c - y * s : x * s + y * c;
        }};
}

Reference softmax_reference(const HostCall& call) {
    const auto options = call.options<SoftmaxOptions>();
    const std::size_t axis = call.axis(options.axis);
    return {by_lines(axis, [=, src = call[Slot::src]](const Dims& at) {
        return softmax_of(scaled(src.line(at, axis), options.beta));
    })};
}

/// Along the last axis.
template <bool Centres>
Reference norm_reference(const HostCall& call) {
    const double epsilon = call.options<LayerNormOptions>().epsilon;
    const std::size_t axis = call.axis(-1);
    return {
        by_lines(axis, [=, src = call[Slot::src], scale = call[Slot::scale], bias = call[Slot::bias]](const Dims& at) {
            Line x = src.line(at, axis);
            const double mean = Centres ? mean_of(x) : 0;
            for (double& value : x)
                value -= mean;
            const double deviation = std::sqrt(squares_of(x) / static_cast<double>(x.size()) + epsilon);
            for (std::int64_t i = 0; i < std::ssize(x); ++i)
                x[i] = x[i] / deviation * scale.centred({i}) + bias.centred({i});
            return x;
        })};
}

Reference l2_normalize_reference(const HostCall& call) {
    const auto options = call.options<L2NormalizeOptions>();
    const std::size_t axis = call.axis(options.axis);
    return {by_lines(axis, [=, src = call[Slot::src]](const Dims& at) {
        const Line x = src.line(at, axis);
        return scaled(x, 1 / std::sqrt(std::max<double>(squares_of(x), options.epsilon)));
    })};
}

/// Along one axis, which is kept.
Reference reduce_reference(const HostCall& call) {
    const auto options = call.options<ReduceOptions>();
    return {[=, axis = call.axis(options.axes.at(0)), src = call[Slot::src]](const Dims& at) {
        const Line x = src.line(at, axis);
        switch (options.kind) {
        case ReduceKind::sum: return sum_of(x);
        case ReduceKind::mean: return mean_of(x);
        case ReduceKind::max: return std::ranges::max(x);
        case ReduceKind::argmax: return static_cast<double>(std::ranges::max_element(x) - x.begin());
        default: lacks_reference();
        }
    }};
}

Reference unary_reference(const HostCall& call) {
    return {[options = call.options<UnaryOptions>(), src = call[Slot::src]](const Dims& at) {
        return activated(options.activation.kind, activated(options.kind, src(at)));
    }};
}

Reference binary_reference(const HostCall& call) {
    return {[options = call.options<BinaryOptions>(), a = call[Slot::a], b = call[Slot::b]](const Dims& at) {
        switch (options.kind) {
        case BinaryKind::add: return activated(options.activation.kind, a(at) + b(at));
        case BinaryKind::mul: return activated(options.activation.kind, a(at) * b(at));
        default: lacks_reference();
        }
    }};
}

Reference compare_reference(const HostCall& call) {
    if (call.options<CompareOptions>().kind != CompareKind::less)
        lacks_reference();
    return {[a = call[Slot::a], b = call[Slot::b]](const Dims& at) { return a(at) < b(at) ? 1.0 : 0.0; }};
}

Reference where_reference(const HostCall& call) {
    return {[condition = call[Where::condition], a = call[Slot::a], b = call[Slot::b]](const Dims& at) {
        return condition(at) != 0 ? a(at) : b(at);
    }};
}

Reference copy_reference(const HostCall& call) { return {call[Slot::src]}; }

const std::map<std::string_view, Reference (*)(const HostCall&)> reference_makers{
    {"attention", attention_reference},
    {"binary", binary_reference},
    {"compare", compare_reference},
    {"conv2d", conv2d_reference},
    {"copy", copy_reference},
    {"gemm", gemm_reference},
    {"gemm_blockwise", gemm_blockwise_reference},
    {"gemm_lowp", gemm_lowp_reference},
    {"l2_normalize", l2_normalize_reference},
    {"layer_norm", norm_reference<true>},
    {"pool2d", pool2d_reference},
    {"reduce", reduce_reference},
    {"rms_norm", norm_reference<false>},
    {"rotary_embedding", rotary_embedding_reference},
    {"softmax", softmax_reference},
    {"unary", unary_reference},
    {"where", where_reference},
};

} // namespace

bool has_reference(const Task& task) { return reference_makers.contains(task.declaration->name); }

Reference make_reference(const Task& task, const TuningHarness& harness) {
    return reference_makers.at(task.declaration->name)({task, harness});
}

} // namespace cleat::tools
