#include "reference/axes.hpp"
#include "reference/lines.hpp"
#include "reference/quantized/quantization.hpp"

#include <cleat/tensor/reduce.hpp>

#include <algorithm>

namespace cleat::test::reduce_test {
namespace {

using enum ReduceKind;

bool finds_index(ReduceKind kind) { return kind == argmin || kind == argmax; }

std::size_t winner(const Line& line, const ReduceOptions& options) {
    const double sign = options.kind == min || options.kind == argmin ? -1 : 1;
    const auto beats = [&](double a, double b) { return !std::isnan(b) && (std::isnan(a) || sign * a > sign * b); };
    std::size_t best = 0;
    for (std::size_t i = 1; i < line.size(); ++i)
        if (options.select_last_index ? !beats(line[best].value, line[i].value)
                                      : beats(line[i].value, line[best].value))
            best = i;
    return best;
}

/// Quotients and remainders are summed apart, so that nothing wraps.
double integer_mean(const Line& line) {
    const std::int64_t count = std::ssize(line);
    std::int64_t whole = 0, rest = 0;
    for (const Real element : line) {
        whole += std::llrint(element.value) / count;
        rest += std::llrint(element.value) % count;
    }
    whole += rest / count;
    rest %= count;
    return static_cast<double>(whole + (whole > 0 && rest < 0 ? -1 : whole < 0 && rest > 0 ? 1 : 0));
}

Real combine_integers(const Line& line, ReduceKind kind) {
    if (kind == mean)
        return integer_mean(line);
    std::uint64_t total = kind == prod ? 1 : 0;
    for (const Real element : line) {
        const auto x = static_cast<std::uint64_t>(static_cast<std::int64_t>(element.value));
        total = kind == prod ? total * x : total + (kind == sum_square ? x * x : x);
    }
    return static_cast<double>(static_cast<std::int64_t>(total));
}

/// Small whole numbers add up exactly in any order. So a long line of them shows the loss of even one element.
bool adds_exactly(const Line& line, ReduceKind kind) {
    double magnitude = 0;
    for (const auto& [value, error] : line) {
        if (error != 0 || value != std::floor(value))
            return false;
        magnitude += kind == sum_square ? value * value : std::abs(value);
    }
    return magnitude <= 0x1p24;
}

Real combine_reals(const Line& line, ReduceKind kind) {
    if (kind == prod)
        return std::accumulate(line.begin(), line.end(), Real{1}, std::multiplies{});
    if (kind == l2)
        return sqrt(sum_of_squares(line));
    Sum terms;
    for (const Real x : line)
        terms.add(kind == sum_square ? x * x : x);
    const Real total = adds_exactly(line, kind) ? terms.total().value : terms.total();
    return kind == mean ? total / static_cast<double>(line.size()) : total;
}

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<ReduceOptions>();
    const Array<Real> src = dequantized(problem, Slot::src);
    const bool indices = finds_index(options.kind), integers = src.type == DataType::s32 || src.type == DataType::s64;
    const Dims axes = axes_of(src.shape, indices && options.axes.empty() ? Dims{0} : options.axes);

    Expected dst{indices ? DataType::s64 : src.type, {}, {}};
    for (const std::int64_t axis : axes_of(src.shape, {}))
        if (const bool reduced = std::ranges::count(axes, axis) > 0; !reduced || options.keepdims)
            dst.shape.push_back(reduced ? 1 : src.shape[axis]);

    const auto reduce = [&](const Line& line) -> Real {
        if (indices)
            return static_cast<double>(winner(line, options));
        if (options.kind == min || options.kind == max)
            return line[winner(line, options)];
        return integers ? combine_integers(line, options.kind) : combine_reals(line, options.kind);
    };
    std::ranges::transform(lines_of(src, axes).values, std::back_inserter(dst.values), reduce);
    return {{Slot::dst, indices || integers ? dst : quantized(problem, Slot::dst, dst)}};
}

std::string random_case(Draw& draw) {
    const std::string_view kind = draw.pick({"sum", "mean", "sum_square", "prod", "min", "max", "argmin", "argmax"});
    const std::string type = draw.pick({"f32", "f32", "f16", "bf16", "s32", "s64", "u8", "s8"});
    const Dims shape = draw.shape(draw.pick({1, 2, 2, 3, 4, 6}), draw.pick({300, 30000}));
    Dims axes = draw.axes(shape.size());
    std::string text = fmt::format("src={}[{}]", type, commas(shape));

    // A long product stays in range only if its factors are near 1.
    if (type.ends_with('8'))
        text += kind == "prod" ? ":q[0.0078125,0]:in[126,130]" : draw.quantization(type.c_str());
    else if (!type.starts_with('s'))
        text += kind == "prod" ? ":in[0.998,1.002]" : "";
    else
        text += draw.pick({"", ":in[-9,9]"});
    if (kind.starts_with("arg")) {
        axes.resize(1);
        text += fmt::format(" select_last_index={}", draw.between(0, 1));
    }
    return text + fmt::format(" kind={} axes={} keepdims={}", kind, commas(axes), draw.between(0, 1));
}

const RegisteredSuite suite{{
    .name = "reduce",
    .reference = reference,
    .mixes_floats = true,
    .contract =
        {
            "src=f32[3,2,37] axes=0,2 keepdims=0",
            "src=f32[9001] kind=mean",
            "src=f32[1031,4] kind=argmax",
        },
    .edges =
        {
            "src=f32[2,3]:is[1,2,3,4,5,6] dst=f32[1,1]:is[21]",
            "src=f32[2,3]:is[1,2,3,4,5,6] axes=0 keepdims=0 dst=f32[3]:is[5,7,9]",
            "src=f32[2,3]:is[1,2,3,4,5,6] axes=-1 kind=mean dst=f32[2,1]:is[2,5]",
            "src=f32[3,3]:is[1,inf,2,inf,-inf,0,1,nan,2] axes=1 dst=f32[3,1]:is[inf,nan,nan]",
            "src=f32[4,3]:is[nan,1,2,1,2,nan,-inf,-inf,-inf,-3,-1,-2] axes=1 kind=max dst=f32[4,1]:is[nan,nan,-inf,-1]",
            // Ties, NaN, and lines of nothing but the worst value.
            "src=f32[3,3]:is[1,5,5,inf,nan,nan,-inf,-inf,-inf] axes=1 kind=argmax dst=s64[3,1]:is[1,1,0]",
            "src=f32[3,3]:is[5,5,1,nan,nan,inf,-inf,-inf,-inf] axes=1 kind=argmax select_last_index=1 "
            "dst=s64[3,1]:is[1,1,2]",
            "src=f32[2,100003]:is[0,1,2,3,3,2,1] axes=1 kind=argmax dst=s64[2,1]:is[3,2]",
            "src=f32[2,100003]:is[0,1,2,nan,nan,2,1] axes=1 kind=argmax select_last_index=1",
            "src=f32[50021,3]:is[3,5,2,5,1] kind=argmax select_last_index=1",
            "src=f32[3,100003] axes=1 kind=argmax",
            // Few long rows, few long columns, and both with other axes between.
            "src=f32[3,100003]:is[1,2,3,4,5,6,7] axes=1",
            "src=f32[1048576]:is[1,2,3,4,5,6,7]",
            "src=f32[100003,3]:is[1,2,3,4,5,6,7] axes=0",
            "src=f32[211,3,757]:is[1,2,3,4,5,6,7] axes=0,2 kind=mean",
            "src=f32[97,3,101,5]:is[1,2,3,4,5,6,7] axes=2,0",
            "src=f32[757,3] axes=1",
            "src=f32[3,757] axes=0",
            "src=f32[2,24,7,7] axes=2,3",
            "src=f32[2,24,7,7]:last axes=2,3 kind=mean",
            "src=f32[2,3,2,3,2,3,2,3] axes=0,2,4,6",
            "src=f32[2,3,2,3,2,3,2,3] axes=7,1,-3,3 keepdims=0",
            "src=f32[5,1] axes=1 kind=argmax dst=s64[5,1]:is[0]",
            "src=f32[]",
            "src=f32[3,0] axes=1 dst=f32[3,1]:is[0]",
            "src=f32[0,3] axes=1 kind=max",
            "src=f32[0,0] axes=1 kind=mean",
            // The sums on the way are past the range of the type.
            "src=f16[2,40000]:is[60000] axes=1 kind=mean dst=f16[2,1]:is[60000]",
            "src=s32[2,20001]:is[2147483647] axes=1 kind=mean dst=s32[2,1]:is[2147483647]",
        },
    .features =
        {
            "src=f32[2,3]:is[1,2,3,4,5,6] axes=1 kind=sum_square dst=f32[2,1]:is[14,77]",
            "src=f32[2,3]:is[1,2,3,4,5,-6] axes=1 kind=prod dst=f32[2,1]:is[6,-120]",
            "src=f32[3,3]:is[1,inf,3,nan,inf,1,0,inf,2] axes=0 kind=min dst=f32[1,3]:is[nan,inf,1]",
            "src=f32[3,3]:is[2,-inf,inf,1,nan,inf,1,nan,inf] kind=argmin dst=s64[1,3]:is[1,1,0]",
            "src=f32[3,100003]:is[1,2,3,4,5,6,7] axes=1 kind=sum_square",
            "src=bf16[2,4096]:is[1] axes=1 dst=bf16[2,1]:is[4096]", // A sum kept in bf16 would stop at 256.
            "src=f32[20011]:in[0.99,1.01] kind=prod",
            "src=f32[5,1,3] axes=1 kind=sum_square",
            // Squares beyond the range of f32.
            "src=f32[5,2]:is[3e30,-4e30,3e-30,4e-30,0,0,inf,1,nan,inf] axes=1 kind=l2 "
            "dst=f32[5,1]:is[5e30,5e-30,0,inf,nan]",
            "src=f32[2,100003]:in[-1e25,1e25] axes=1 kind=l2",
            "src=f32[0,3] axes=0 kind=l2 dst=f32[1,3]:is[0]",
            // Sums beyond 64 bits.
            "src=s64[2,100003]:in[-9e18,-8e18] axes=1 kind=mean",
            "src=s64[3,3]:is[-3,-4,0,7,0,1,-4294967296,1,-4294967297] axes=1 kind=mean "
            "dst=s64[3,1]:is[-2,2,-2863311530]",
            "src=f32[0,3] axes=0 kind=prod dst=f32[1,3]:is[1]",
            "src=s32[2,3]:is[-3,-4,0,16777217,16777217,16777218] axes=1 kind=mean dst=s32[2,1]:is[-2,16777217]",
            "src=u8[2,50001]:q[0.5,128] axes=1 kind=mean dst=u8[2,1]:q[0.01,128]",
            "src=s32[3,2]:is[2147483647,1,-2147483648,-1,16777217,2] axes=1 "
            "dst=s32[3,1]:is[2147483647,-2147483648,16777219]",
            "src=s64[2,3]:is[4294967296,4294967296,3,4294967297,-5,1] axes=1 kind=prod dst=s64[2,1]:is[0,-21474836485]",
            "src=s64[3]:is[9007199254740990,9007199254740991,-1] kind=argmax dst=s64[1]:is[1]",
            "src=s32[5,37]:in[-9,-1] axes=1 kind=max",
            "src=u8[3]:q[0.5,128]:is[130,126,140] dst=u8[1]:q[0.5,128]:is[140]",
            "src=u8[2,0]:q[0.5,128] axes=1 dst=u8[2,1]:q[0.5,128]:is[128]",
            "src=u8[2,3]:q[0.5,128]:is[255,255,255,0,0,0] axes=1 dst=u8[2,1]:q[0.5,128]:is[255,0]",
            "src=s8[3]:q[0.5,-10]:is[-14,-4,-8] kind=prod dst=s8[1]:q[2,5]:is[2]",
            "src=s8[3]:q[0.5,-10]:is[-14,-4,-8] kind=sum_square dst=s8[1]:q[2,5]:is[12]",
            "src=s8[5,37]:q[0.5,-10] axes=1 kind=max dst=s8[5,1]:q[0.7,3]",
            "src=u8[5,757]:q[0.5,128] axes=1 kind=argmin",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=s16[2,3] dst=s16[1,1]", "src"},
            {"src=u8[2,3]:scales[0,1,2] dst=u8[1,1]", "src"},
            {"src=f32[2,0] dst=f32[2,1] axes=1 kind=mean", "src"},
            {"src=f32[2,0] dst=f32[2,1] axes=1 kind=min", "src"},
            {"src=f32[0,2] dst=s64[1,2] kind=argmax", "src"},
            {"src=f32[2,3] dst=f32[2] axes=1", "dst"},
            {"src=f32[2,3] dst=f32[2,1] axes=1 keepdims=0", "dst"},
            {"src=f32[2,3] dst=s32[1,1]", "dst"},
            {"src=s32[2,3] dst=s32[1,1] kind=l2", "l2"},
            {"src=f32[2,3] dst=s32[1,3] kind=argmax", "dst"},
            {"src=f32[2,3] dst=f32[2,3] axes=2", "axes"},
            {"src=f32[2,3] dst=f32[2,3] axes=-3", "axes"},
            {"src=f32[2,3] dst=f32[2,1] axes=1,-1", "axes"},
            {"src=f32[2,3] dst=s64[1,1] axes=0,1 kind=argmin", "axes"},
            {"src=f32[] dst=s64[] kind=argmin", "axes"},
            {"src=f16[2097153,1024] dst=f16[1,1]", "2147483647"},
        },
}};

} // namespace
} // namespace cleat::test::reduce_test
