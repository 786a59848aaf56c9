#include "reference/vision/detections.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <stdexcept>
#include <tuple>

namespace cleat::test {
namespace {

constexpr std::int64_t row_length = 6;

double lowest(const Candidate& window) { return window.score.value - window.score.error; }
double highest(const Candidate& window) { return window.score.value + window.score.error; }

/// Sorts as the output does.
auto rank(const Box& box, double score) { return std::tuple{box.model, -score, box}; }
bool may_precede(const Candidate& a, const Candidate& b) { return rank(a.box, highest(a)) <= rank(b.box, lowest(b)); }

void require(bool holds, const Candidate& window, std::string_view complaint) {
    if (!holds)
        throw std::runtime_error{fmt::format("the {}x{} box at x {}, y {} of class {}, with score {:.9g} +- {:.3g}, {}",
                                             window.box.height, window.box.width, window.box.x, window.box.y,
                                             window.box.model, window.score.value, window.score.error, complaint)};
}

/// The first `count` rows, each with the very score that the device gave it. The rest must be zeros.
std::vector<Candidate> rows_of(const HostTensor& detections, std::int64_t count) {
    std::vector<Candidate> rows;
    for (std::int64_t i = 0; i < detections.shape[0]; ++i) {
        const std::span row{&detections(i, 0), row_length};
        if (i >= count && std::ranges::count(row, 0) != row_length)
            throw std::runtime_error{fmt::format("row {} is left over, but not 0", i)};
        if (!std::ranges::all_of(row.first(row_length - 1), [](double x) { return x == std::trunc(x); }))
            throw std::runtime_error{fmt::format("the box of row {} is not in whole numbers", i)};
        if (i < count)
            rows.push_back({{.model = std::llround(row[4]),
                             .y = std::llround(row[1]),
                             .x = std::llround(row[0]),
                             .height = std::llround(row[3]),
                             .width = std::llround(row[2])},
                            row[5]});
    }
    return rows;
}

class DetectionJudge {
public:
    DetectionJudge(std::vector<Candidate> windows, const Selection& selection)
        : selection_{selection}, hits_{std::move(windows)} {
        std::erase_if(hits_, [&](const Candidate& window) { return !is_hit(highest(window)); });
        std::ranges::sort(hits_, {}, [](const Candidate& hit) { return rank(hit.box, hit.score.value); });
        bound_the_count();
    }

    void operator()(const HostTensors& outputs) const {
        const HostTensor &detections = outputs.at(HogOutputs::detections), &counts = outputs.at(HogOutputs::count);
        if (detections.type != DataType::f32 || detections.shape != Dims{selection_.capacity, row_length} ||
            counts.type != DataType::s32 || counts.shape != Dims{1})
            throw std::runtime_error{"detections is not f32[capacity,6], or count is not s32[1]"};
        const std::int64_t count = std::llround(counts(0));
        if (count < fewest_ || count > most_)
            throw std::runtime_error{fmt::format("count is {}, not from {} to {}", count, fewest_, most_)};

        const std::vector<Candidate> rows = rows_of(detections, count);
        for (auto row = rows.begin(); row != rows.end(); ++row) {
            require(is_hit(row->score.value), *row, "is under the threshold");
            require(row == rows.begin() || may_precede(row[-1], *row), *row, "is out of order");
            require(!may_be_suppressed(*row, {rows.begin(), row}), *row, "should have been suppressed");
        }
        for (const auto& [box, hit] : hits_not_among(rows)) {
            const bool may_overflow = count > std::ssize(rows) && (rows.empty() || may_precede(rows.back(), hit));
            require(!is_hit(lowest(hit)) || may_overflow || may_be_suppressed(hit, rows), hit, "is missing");
        }
    }

private:
    [[nodiscard]] bool is_hit(double score) const {
        return selection_.voting == HogVoting::cell ? score > selection_.threshold : score >= selection_.threshold;
    }

    [[nodiscard]] bool are_near(const Box& a, const Box& b) const {
        const std::int64_t twice_dx = 2 * (a.x - b.x) + a.width - b.width;
        const std::int64_t twice_dy = 2 * (a.y - b.y) + a.height - b.height;
        const double twice_limit = 2.0 * selection_.min_distance;
        return a.model == b.model &&
               static_cast<double>(twice_dx * twice_dx + twice_dy * twice_dy) < twice_limit * twice_limit;
    }

    [[nodiscard]] bool may_be_suppressed(const Candidate& hit, std::span<const Candidate> survivors) const {
        return selection_.min_distance > 0 && std::ranges::any_of(survivors, [&](const Candidate& survivor) {
                   return are_near(survivor.box, hit.box) && may_precede(survivor, hit);
               });
    }

    /// Throws for a row that is no hit of its own. Two levels may give one box, so the scores must match as well.
    [[nodiscard]] std::multimap<Box, Candidate> hits_not_among(const std::vector<Candidate>& rows) const {
        std::multimap<Box, Candidate> left;
        for (const Candidate& hit : hits_)
            left.emplace(hit.box, hit);
        for (const Candidate& row : rows) {
            const auto [first, last] = left.equal_range(row.box);
            require(first != last, row, "is no hit, or comes too often");
            const auto match = std::find_if(first, last, [&](const auto& entry) {
                return lowest(entry.second) <= row.score.value && row.score.value <= highest(entry.second);
            });
            if (match == last)
                require(false, first->second, fmt::format("came with score {:.9g}", row.score.value));
            left.erase(match);
        }
        return left;
    }

    /// Suppresses in three-valued logic, since the rows say nothing of the survivors that did not fit.
    void bound_the_count() {
        enum class Fate { open, kept, removed };
        std::vector fates(hits_.size(), Fate::open);
        for (std::size_t i = 0; i < hits_.size(); ++i) {
            bool safe = is_hit(lowest(hits_[i])), doomed = false;
            for (std::size_t j = 0; selection_.min_distance > 0 && j < hits_.size(); ++j)
                if (j != i && fates[j] != Fate::removed && are_near(hits_[j].box, hits_[i].box)) {
                    safe &= !may_precede(hits_[j], hits_[i]);
                    doomed |= fates[j] == Fate::kept;
                }
            fates[i] = doomed ? Fate::removed : safe ? Fate::kept : Fate::open;
        }
        fewest_ = std::ranges::count(fates, Fate::kept);
        most_ = fewest_ + std::ranges::count(fates, Fate::open);
    }

    Selection selection_;
    /// All that may reach the threshold.
    std::vector<Candidate> hits_;
    std::int64_t fewest_ = 0, most_ = 0;
};

} // namespace

OutputChecker judge_detections(std::vector<Candidate> windows, const Selection& selection) {
    return DetectionJudge{std::move(windows), selection};
}

} // namespace cleat::test
