#include "reference/activation.hpp"
#include "reference/lines.hpp"
#include "reference/status.hpp"
#include "support/suite.hpp"

#include <cleat/nn/lstm.hpp>

#include <algorithm>
#include <forward_list>
#include <sstream>

namespace cleat::test::lstm_test {
namespace {

Real clipped(Real x, float limit) { return limit == 0 ? x : min(max(x, -limit), limit); }

/// The weights of one direction at work on one stream.
class Cell {
public:
    Cell(const Problem& problem, std::int64_t direction, std::int64_t stream)
        : problem_{problem}, options_{problem.options<LstmOptions>()},
          direction_{direction}, gates_{options_.cifg ? 3 : 4}, cells_{problem[Slot::weights].shape[1] / gates_} {
        h = initial(Lstm::h0, stream, problem[Slot::recurrence].shape[2]);
        c = initial(Lstm::c0, stream, cells_);
    }

    void step(const Line& x) {
        // Counted from the end, the gates lie alike with and without CIFG.
        const Line f = gate(gates_ - 2, x), g = gate(gates_ - 1, x), i = options_.cifg ? Line{} : gate(0, x);
        for (std::int64_t u = 0; u < cells_; ++u)
            c[u] = clipped(f[u] * c[u] + (options_.cifg ? 1 - f[u] : i[u]) * g[u], options_.cell_clip);
        Line output = gate(gates_ - 3, x);
        for (std::int64_t u = 0; u < cells_; ++u)
            output[u] = output[u] * activated(2, c[u]);
        h = problem_.find(Lstm::projection) ? projected(output) : output;
    }

    Line h, c;

private:
    [[nodiscard]] Line initial(Slot slot, std::int64_t stream, std::int64_t size) const {
        Line line(size);
        if (const HostTensor* const state = problem_.find(slot))
            for (std::int64_t i = 0; i < size; ++i)
                line[i] = (*state)(direction_, stream, i);
        return line;
    }

    /// 0 if the slot is absent.
    [[nodiscard]] Real entry(Slot vector, std::int64_t index) const {
        return problem_.find(vector) ? problem_[vector](direction_, index) : 0;
    }

    void add_products(Sum& sum, Slot matrix, std::int64_t row, const Line& line) const {
        const HostTensor& weights = problem_[matrix];
        for (std::int64_t k = 0; k < std::ssize(line); ++k) {
            const double weight = weights(direction_, row, k);
            sum.add({weight * line[k].value, std::abs(weight) * line[k].error});
        }
    }

    [[nodiscard]] Real activated(std::int64_t role, Real x) const {
        return activate({options_.activations[(3 * direction_ + role) % options_.activations.size()]}, x);
    }

    [[nodiscard]] Line gate(std::int64_t which, const Line& x) const {
        const bool is_g = which == gates_ - 1, has_norm = problem_.find(Lstm::norm_weights);
        const HostTensor& weights = problem_[Slot::weights];
        const std::int64_t first = which * cells_;
        std::vector<Sum> sums(cells_, Sum{problem_.products(Slot::src, options_.math)});
        Line line(cells_);
        for (std::int64_t u = 0; u < cells_; ++u) {
            for (std::int64_t k = 0; k < std::ssize(x); ++k) // Only these may go to tensor cores.
                sums[u].add_product(weights(direction_, first + u, k) * x[k].value);
            add_products(sums[u], Slot::recurrence, first + u, h);
            if (!is_g && problem_.find(Lstm::peephole))
                sums[u].add(entry(Lstm::peephole, first + u) * c[u]);
            line[u] = sums[u].total();
        }
        if (has_norm)
            line = over_rms(less_mean(line), rounded(1e-8));
        for (std::int64_t u = 0; u < cells_; ++u) {
            if (has_norm)
                (sums[u] = {}).add(entry(Lstm::norm_weights, first + u) * line[u]);
            sums[u].add(entry(Slot::bias, first + u));
            sums[u].add(entry(Slot::bias, gates_ * cells_ + first + u));
            line[u] = activated(is_g ? 1 : 0, clipped(sums[u].total(), options_.clip));
        }
        return line;
    }

    [[nodiscard]] Line projected(const Line& output) const {
        Line line(h.size());
        for (std::int64_t p = 0; p < std::ssize(line); ++p) {
            Sum sum;
            add_products(sum, Lstm::projection, p, output);
            sum.add(entry(Lstm::projection_bias, p));
            line[p] = clipped(sum.total(), options_.projection_clip);
        }
        return line;
    }

    const Problem& problem_;
    const LstmOptions& options_;
    std::int64_t direction_, gates_, cells_;
};

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<LstmOptions>();
    const HostTensor &src = problem[Slot::src], *const lengths = problem.find(Lstm::lengths);
    const std::int64_t steps = src.shape[0], streams = src.shape[1], outputs = problem[Slot::recurrence].shape[2];
    const std::int64_t directions = options.direction == Direction::bidirectional ? 2 : 1;
    const std::int64_t cells = problem[Slot::weights].shape[1] / (options.cifg ? 3 : 4);
    const Array<Line> inputs = lines_of({src.type, src.shape, {src.values.begin(), src.values.end()}}, {2});

    Expected dst = tabulate(src.type, {steps, directions, streams, outputs}, [](const Dims&) { return 0; });
    Expected h{src.type, {directions, streams, outputs}, {}}, c{src.type, {directions, streams, cells}, {}};
    for_each_index({directions, streams}, [&](const Dims& index) {
        const std::int64_t direction = index[0], stream = index[1];
        const bool backwards = direction == 1 || options.direction == Direction::reverse;
        const std::int64_t length = lengths ? std::min(static_cast<std::int64_t>((*lengths)(stream)), steps) : steps;
        Cell cell{problem, direction, stream};
        for (std::int64_t step = 0; step < length; ++step) {
            const std::int64_t time = backwards ? length - 1 - step : step;
            cell.step(inputs(time, stream, 0));
            std::ranges::copy(cell.h, dst.values.data() + position_of({time, direction, stream, 0}, dst.shape));
        }
        h.values.insert(h.values.end(), cell.h.begin(), cell.h.end());
        c.values.insert(c.values.end(), cell.c.begin(), cell.c.end());
    });
    const auto is_bad = [&](double length) { return length < 0 || length > static_cast<double>(steps); };
    return {{Slot::dst, std::move(dst)},
            {Lstm::h, std::move(h)},
            {Lstm::c, std::move(c)},
            {Slot::status, first_fault(lengths ? *lengths : HostTensor{}, is_bad)}};
}

struct Sizes {
    std::int64_t steps, streams, inputs, cells;
    /// With any, there is a projection.
    std::int64_t projected = 0;
    const char* type = "f32";
};

/// A case with its shapes worked out. Each word of `extras` is an option, or a slot with any of a tensor's `:` terms.
/// Matrices are small enough that errors shrink from step to step, so the bounds stay tight.
std::string case_text(const Sizes& sizes, const std::string& extras) {
    const auto [t, n, i, h, projected, type] = sizes;
    const auto has = [&](const char* word) { return extras.find(word) != std::string::npos; };
    const std::int64_t d = has("bidirectional") ? 2 : 1, g = has("cifg") ? 3 : 4, p = projected > 0 ? projected : h;
    const auto tensor = [&](const Dims& shape) { return fmt::format("{}[{}]", sizes.type, commas(shape)); };
    const auto within = [](double limit) { return fmt::format(":in[-{0:.3},{0:.3}]", limit); };
    const auto matrix = [&](const Dims& shape) { return tensor(shape) + within(2.0 / (shape.back() + 1.0)); };
    const std::unordered_map<std::string, std::string> tensors{
        {"src", tensor({t, n, i})},
        {"weights", tensor({d, g * h, i}) + within(2 / std::sqrt(i + 1.0))},
        {"recurrence", matrix({d, g * h, p})},
        {"bias", tensor({d, 2 * g * h}) + within(0.5)},
        {"lengths", fmt::format("s32[{}]:in[0,{}]", n, t + 2)},
        {"h0", tensor({d, n, p})},
        {"c0", tensor({d, n, h})},
        {"peephole", tensor({d, (g - 1) * h}) + within(0.5)},
        {"projection", matrix({d, p, h})},
        {"projection_bias", tensor({d, p}) + within(0.5)},
        {"norm_weights", tensor({d, g * h}) + within(0.7)},
        {"dst", tensor({t, d, n, p})},
        {"h", tensor({d, n, p})},
        {"c", tensor({d, n, h})},
        {"status", "s64[2]"},
    };

    // A later word for a slot replaces an earlier one.
    std::istringstream words{fmt::format("src weights recurrence {} {}", projected > 0 ? "projection" : "", extras)};
    std::string text;
    for (std::string word; words >> word; text += word + " ")
        if (const std::string name = word.substr(0, word.find(':')); tensors.contains(name))
            word.insert(name.size(), "=" + tensors.at(name));
    return text;
}

/// The same, kept for the suite's tables.
const char* layer(const Sizes& sizes, const std::string& extras = "") {
    static std::forward_list<std::string> kept;
    return kept.emplace_front(case_text(sizes, extras)).c_str();
}

std::string random_case(Draw& draw) {
    const bool has_norm = draw.chance(0.25);
    // A norm magnifies errors, the more so over few cells.
    const Sizes sizes{.steps = has_norm ? 2 : draw.between(2, 7),
                      .streams = draw.pick({3, 5, 8, 19}),
                      .inputs = draw.size(32),
                      .cells = draw.size(draw.pick({8, 80})) + (has_norm ? 8 : 0),
                      .projected = draw.chance(0.3) ? draw.size(32) : 0,
                      .type = draw.float_type()};
    std::string extras = fmt::format("direction={}", draw.pick({"forward", "reverse", "bidirectional"}));
    const auto perhaps = [&](std::initializer_list<const char*> words) {
        for (const char* word : words)
            extras += draw.chance(0.5) ? fmt::format(" {}", word) : "";
    };
    perhaps({"bias", "lengths", "h0", "c0", "peephole", "h", "c", "cifg=1", "clip=0.8", "cell_clip=0.4"});
    if (sizes.projected > 0)
        perhaps({"projection_bias", "projection_clip=0.1"});
    return case_text(sizes, extras + draw.math() + (has_norm ? " norm_weights" : ""));
}

/// With the gates i, o, f and g at 1, 2, 3 and 4 times the input, and no activations, each answer is plain arithmetic.
const char* by_hand(std::int64_t steps, const std::string& extras) {
    return layer({steps, 1, 1, 1},
                 "src:is[1] weights:is[1,2,3,4] recurrence:is[0] activations=identity,identity,identity " + extras);
}

Refusal refusal(const std::string& extras, const char* culprit, std::int64_t projected = 0) {
    return {layer({2, 3, 4, 5, projected}, "dst " + extras), culprit};
}

const RegisteredSuite suite{{
    .name = "lstm",
    .reference = reference,
    .contract =
        {
            layer({3, 3, 5, 7}, "direction=bidirectional bias lengths:is[3,0,2] h0 c0 peephole h c status"),
            layer({2, 2, 5, 9, 3}, "cifg=1 h0 c0 peephole norm_weights projection_bias h c"),
            layer({3, 3, 4, 20}, "bias h0 c0 h c"),
        },
    .edges =
        {
            by_hand(2, "dst:is[8,32] h:is[32] c:is[16]"),
            by_hand(2, "direction=reverse dst:is[32,8] h:is[32] c:is[16]"),
            by_hand(3, "direction=reverse lengths:is[2] dst:is[32,8,0] h:is[32] c:is[16]"),
            by_hand(2, "lengths:is[0] h0:is[5] c0:is[6] dst:is[0] h:is[5] c:is[6]"),
            by_hand(1, "recurrence:is[1] h0:is[1] c0:is[1] bias:is[1,0,0,0,0,0,0,1] c:is[22] dst:is[66]"),
            // The output gate's peephole sees the new cell.
            by_hand(1, "c0:is[1] peephole:is[1,2,3] c:is[14] dst:is[420]"),
            by_hand(2, "clip=2.5 c:is[8.75] dst:is[5,17.5]"),
            by_hand(2, "cell_clip=5 c:is[5] dst:is[8,10]"),
            layer({0, 2, 3, 5}, "h0 c0 h c"),
            layer({0, 2, 3, 5}, "h:is[0] c:is[0]"),
            layer({2, 0, 3, 5}, "lengths h c"),
            layer({1, 1, 1, 1}),
            layer({40, 2, 3, 5}, "direction=bidirectional bias"),
            layer({4, 6, 3, 5}, "direction=bidirectional lengths:is[0,1,4,5,2147483647,-1] h0 c0 h c status:is[3,5]"),
            // What lies past a stream's length has no effect.
            layer({2, 2, 1, 5}, "direction=bidirectional src:is[1,nan,nan,nan] lengths:is[1,0] h0 c0 h c"),
            // Saturated gates stay finite.
            layer({3, 2, 1, 5}, "src:is[1e30,-1e30,3e5] h c"),
            layer({3, 9, 8, 64}, "weights:const recurrence:const bias:const h0 c0 h"),
            layer({3, 2, 5, 131}, "direction=reverse cifg=1 bias peephole clip=0.8 cell_clip=0.3 c0 c"),
            layer({2, 2, 4, 512}, "h0"),
            layer({2, 1, 3, 513}, "h0"),
            layer({3, 3, 5, 7, 19},
                  "direction=bidirectional lengths:is[2,0,3] projection_bias projection_clip=0.2 h0 h c"),
            layer({2, 2, 9, 300, 5}, "direction=bidirectional bias norm_weights clip=0.8 lengths:is[1,2] h c"),
            layer({5, 3, 8, 24, 0, "f16"}, "direction=bidirectional bias lengths h0 c0 peephole h c"),
            layer({3, 2, 5, 7},
                  "direction=bidirectional activations=hard_sigmoid,relu,softsign,sigmoid,elu,identity h c"),
        },
    .features =
        {
            by_hand(1, "cifg=1 weights:is[2,0.25,4] c0:is[8] c:is[5] dst:is[10]"),
            layer({2, 3, 0, 5}, "bias"),
            layer({1, 3, 757, 7}, "h0 c0 h c"),
            // Large enough for tensor cores, where there are any.
            layer({4, 64, 256, 64}, "math=tf32"),
            layer({4, 64, 256, 64}, "math=split weights:const"),
            layer({4, 64, 256, 64, 0, "bf16"}),
            layer({3, 11, 4, 276, 0, "f16"}, "direction=reverse cifg=1 bias lengths h0 c0 peephole h c"),
            layer({1, 1, 4, 1024, 0, "f16"}, "h0"),
            layer({2, 2, 1, 4, 0, "f16"}, "h0:is[inf,0,0,0] recurrence:is[0.25] h c"),
            layer({2, 757, 3, 5}, "lengths c"),
            layer({2, 3, 8, 24, 8, "f16"}, "bias norm_weights projection_bias h0 c0 h c"),
            layer({3, 2, 5, 7}, "direction=bidirectional activations=hard_sigmoid,relu,softsign"),
            // ONNX's batchwise layout.
            layer({3, 2, 5, 7}, "direction=bidirectional src:strides[5,15,1] dst:strides[14,7,42,1] "
                                "h0:strides[7,14,1] h:strides[7,14,1]"),
        },
    .random_case = random_case,
    .refusals =
        {
            refusal("status", "lengths"),
            refusal("src=f32[3,4]", "src"),
            refusal("src=s8[2,3,4]", "src"),
            refusal("weights=f32[20,4]", "weights"),
            refusal("weights=f32[1,20,3]", "weights"),
            refusal("weights=f32[1,21,4]", "weights"),
            refusal("weights=f32[2,20,4]", "weights"),
            refusal("weights=f16[1,20,4]", "weights"),
            refusal("cifg=1 weights=f32[1,20,4]", "weights"),
            refusal("direction=bidirectional weights=f32[1,20,4]", "weights"),
            refusal("recurrence=f32[1,20,4]", "recurrence"),
            refusal("recurrence=f32[20,5]", "recurrence"),
            refusal("recurrence=f16[1,20,5]", "recurrence"),
            refusal("bias=f32[1,20]", "bias"),
            refusal("lengths=s64[3]", "lengths"),
            refusal("lengths=s32[2]", "lengths"),
            refusal("h0=f32[3,5]", "h0"),
            refusal("h0=f32[1,3,5]", "h0", 2),
            refusal("c0=f32[1,3,2]", "c0", 2),
            refusal("c0=f16[1,3,5]", "c0"),
            refusal("peephole=f32[1,20]", "peephole"),
            refusal("cifg=1 peephole=f32[1,15]", "peephole"),
            refusal("norm_weights=f32[1,5]", "norm_weights"),
            refusal("projection=f32[1,5,2]", "projection", 2),
            refusal("projection_bias=f32[1,5]", "projection_bias", 2),
            refusal("projection_bias", "projection_bias"),
            refusal("dst=f32[2,3,5]", "dst"),
            refusal("h=f32[1,3,4]", "h"),
            refusal("c=f16[1,3,5]", "c"),
            refusal("clip=-1", "clip"),
            refusal("cell_clip=-1", "cell_clip"),
            refusal("projection_clip=-1", "projection_clip", 2),
            refusal("activations=sigmoid,tanh", "activations"),
            refusal("activations=sigmoid,tanh,tanh,sigmoid,tanh,tanh", "activations"),
        },
}};

} // namespace
} // namespace cleat::test::lstm_test
