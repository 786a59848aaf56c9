#include "reference/vision/hog.hpp"

#include "reference/vision/gradient.hpp"

#include <algorithm>
#include <numbers>

namespace cleat::test {
namespace {

using std::numbers::pi;

bool is_zero(Real x) { return x.value == 0 && x.error == 0; }
Real abs(Real x) { return {std::abs(x.value), x.error}; }
Real real(std::int64_t whole) { return static_cast<double>(whole); }

/// A term for a `Sum`, which accounts for the rounding.
Real term(Real x, Real y) {
    return {x.value * y.value, x.error * (std::abs(y.value) + y.error) + std::abs(x.value) * y.error};
}

std::int64_t fitting(std::int64_t size, std::int64_t part, std::int64_t stride) {
    return size < part ? 0 : (size - part) / stride + 1;
}

/// How much goes to one bin, or to one cell.
struct Share {
    std::int64_t index;
    Real weight;
};
using Shares = std::vector<Share>;

/// Linear interpolation at `position`. Next to a whole number three indices get a share, since rounding picks the two.
Shares split(Real amount, Real position) {
    Shares shares;
    for (double index = std::floor(position.value - position.error); index < position.value + position.error + 1;
         ++index) {
        const Real weight = Real{1} - abs(position - index);
        shares.push_back({std::llround(index), amount * Real{std::max(weight.value, 0.0), weight.error}});
    }
    return shares;
}

/// OpenCV's approximation, from 0 to 2 pi.
Real angle_of(Real gx, Real gy) {
    const auto arc = [](Real c) {
        const Real c2 = c * c;
        return (((rounded(-0.04432656) * c2 + rounded(0.15557865)) * c2 + rounded(-0.32580840)) * c2 +
                rounded(0.99978784)) *
               c;
    };
    const Real x = abs(gx), y = abs(gy);
    Real angle = y.value > x.value ? rounded(pi / 2) - arc(x / y) : arc(y / x);
    // The two branches do not quite meet, and rounding may take either.
    if (std::abs(x.value - y.value) < x.error + y.error)
        angle.error += pi / 2 - 2 * arc(1).value;
    if (gx.value < 0)
        angle = rounded(pi) - angle;
    return gy.value < 0 ? rounded(2 * pi) - angle : angle;
}

/// What each pixel gives to which bins. Indices have yet to wrap round.
using Votes = Array<Shares>;

Votes dalal_triggs_votes(const Picture& src, const HogDescriptorOptions& options) {
    const auto difference = [&](double a, double b) { return options.gamma && a != b ? sqrt(a) - sqrt(b) : a - b; };
    const Real bins_per_radian = real(options.bins) / rounded(options.signed_phase ? 2 * pi : pi);
    const Surround mirror;
    Votes votes{.shape = src.shape, .values = {}};
    for (std::int64_t y = 0; y < src.shape[0]; ++y)
        for (std::int64_t x = 0; x < src.shape[1]; ++x) {
            const Real gx = difference(mirror.at(src, y, x + 1), mirror.at(src, y, x - 1));
            const Real gy = difference(mirror.at(src, y + 1, x), mirror.at(src, y - 1, x));
            votes.values.push_back(is_zero(gx) && is_zero(gy)
                                       ? Shares{}
                                       : split(sqrt(gx * gx + gy * gy), angle_of(gx, gy) * bins_per_radian - 0.5));
        }
    return votes;
}

Votes cell_votes(const Picture& src, const HogDescriptorOptions& options) {
    const Gradient gradient = gradient_of(src, GradientKind::derivative, {});
    const HostTensor magnitude = magnitude_of(gradient, MagnitudeNorm::l2);
    const HostTensor phase = phase_of(gradient, options.signed_phase);
    const Real bins_per_step = real(options.bins) / (options.signed_phase ? 255 : 180);
    Votes votes{.shape = src.shape, .values = {}};
    for (std::size_t i = 0; i < src.values.size(); ++i)
        votes.values.push_back(
            magnitude.values[i] == 0 ? Shares{} : split(magnitude.values[i], phase.values[i] * bins_per_step + 0.5));
    return votes;
}

/// For each offset along one side of a block, the cells that a pixel there reaches.
std::vector<Shares> cells_along(std::int64_t block, std::int64_t cell, const HogDescriptorOptions& options) {
    const Real sigma = real(Size{options.block}.height + Size{options.block}.width) / 8;
    std::vector<Shares> reach;
    for (std::int64_t u = 0; u < block; ++u) {
        if (options.voting == HogVoting::cell) {
            reach.push_back({{u / cell, 1}});
            continue;
        }
        const Real from_centre = real(u).value - real(block).value / 2;
        const Real gaussian = exp(-(from_centre * from_centre) / (2 * sigma * sigma));
        std::erase_if(reach.emplace_back(split(gaussian, (real(u) + 0.5) / real(cell) - 0.5)),
                      [&](const Share& share) { return share.index < 0 || share.index >= block / cell; });
    }
    return reach;
}

/// Divides by the square root of the sum of `measure`, plus `epsilon`.
void divide_by_norm(std::vector<Real>& block, Real (*measure)(Real), Real epsilon) {
    Sum sum;
    for (const Real value : block)
        sum.add(measure(value));
    const Real divisor = sqrt(sum.total()) + epsilon;
    for (Real& value : block)
        value = is_zero(value) ? value : value / divisor;
}

std::vector<Real> normalized(const std::vector<Sum>& histograms, const HogDescriptorOptions& options) {
    const auto square = +[](Real x) { return term(x, x); };
    std::vector<Real> block;
    for (const Sum& bin : histograms)
        block.push_back(bin.total());
    divide_by_norm(block, options.norm == HogNorm::l1 ? abs : square, rounded(0.1) * real(std::ssize(block)));
    if (options.norm == HogNorm::l2hys) {
        for (Real& value : block)
            value = min(value, options.clip);
        divide_by_norm(block, square, rounded(0.001));
    }
    return block;
}

/// The place of `(y, x)` in a grid, of cells in a block or of blocks in a model.
std::int64_t place_in(Size grid, std::int64_t y, std::int64_t x, HogVoting voting) {
    return voting == HogVoting::cell ? y * grid.width + x : x * grid.height + y;
}

/// A sum that knows when f32 makes no error at all, which lets cases with whole numbers pin ties down.
class Score {
public:
    void add(Real value, double weight) {
        const Real product = term(value, weight);
        sum_.add(product);
        magnitude_ += std::abs(product.value);
        whole_ &= product.error == 0 && std::trunc(value.value) == value.value && std::trunc(weight) == weight;
    }
    [[nodiscard]] Real total() const { return whole_ && magnitude_ <= 0x1p24 ? sum_.total().value : sum_.total(); }

private:
    Sum sum_;
    double magnitude_ = 0;
    bool whole_ = true;
};

} // namespace

Array<Real> hog_descriptor(const Picture& src, const HogDescriptorOptions& options) {
    const Size cell{options.cell}, block{options.block}, stride{options.block_stride};
    const Size cells{{block.height / cell.height, block.width / cell.width}};
    const std::int64_t bins = options.bins, n = cells.height * cells.width * bins;
    const Votes votes = options.voting == HogVoting::cell ? cell_votes(src, options) : dalal_triggs_votes(src, options);
    const std::vector<Shares> rows = cells_along(block.height, cell.height, options);
    const std::vector<Shares> columns = cells_along(block.width, cell.width, options);

    const auto histograms_at = [&](std::int64_t top, std::int64_t left) {
        std::vector<Sum> histograms(n);
        for (std::int64_t v = 0; v < block.height; ++v)
            for (std::int64_t u = 0; u < block.width; ++u)
                for (const Share& row : rows[v])
                    for (const Share& column : columns[u]) {
                        const std::int64_t first = place_in(cells, row.index, column.index, options.voting) * bins;
                        const Real weight = term(row.weight, column.weight);
                        for (const Share& vote : votes(top + v, left + u))
                            histograms[first + (vote.index + bins) % bins].add(term(weight, vote.weight));
                    }
        return histograms;
    };

    const Dims blocks{fitting(src.shape[0], block.height, stride.height),
                      fitting(src.shape[1], block.width, stride.width)};
    Array<Real> descriptor{DataType::f32, {blocks[0], blocks[1], n}, {}};
    for_each_index(blocks, [&](const Dims& at) {
        std::ranges::copy(normalized(histograms_at(at[0] * stride.height, at[1] * stride.width), options),
                          std::back_inserter(descriptor.values));
    });
    return descriptor;
}

std::vector<Candidate> scored_windows(const Array<Real>& descriptor, const HostTensor& model,
                                      const HogDetectorOptions& options) {
    const Size block{options.block}, stride{options.block_stride};
    const Size window{options.window}, window_stride{options.window_stride};
    const Size blocks{
        {fitting(window.height, block.height, stride.height), fitting(window.width, block.width, stride.width)}};
    const std::int64_t n = descriptor.shape[2];

    const auto score_at = [&](std::int64_t top, std::int64_t left) {
        Score score;
        for (std::int64_t y = 0; y < blocks.height; ++y)
            for (std::int64_t x = 0; x < blocks.width; ++x)
                for (std::int64_t i = 0; i < n; ++i)
                    score.add(descriptor(top + y, left + x, i), model(place_in(blocks, y, x, options.voting) * n + i));
        score.add(1, model.values.back());
        return score.total();
    };

    std::vector<Candidate> windows;
    for (std::int64_t y = 0; y / stride.height + blocks.height <= descriptor.shape[0]; y += window_stride.height)
        for (std::int64_t x = 0; x / stride.width + blocks.width <= descriptor.shape[1]; x += window_stride.width)
            windows.push_back({{.y = y, .x = x, .height = window.height, .width = window.width},
                               score_at(y / stride.height, x / stride.width)});
    return windows;
}

} // namespace cleat::test
