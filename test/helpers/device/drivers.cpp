// Faults of drivers that the library steers round. These run in a process of their own, where PoCL has eight workers.
#include "contract/contract.hpp"

#include <cleat/program_store.hpp>

#include <algorithm>
#include <cmath>
#include <future>

namespace cleat::test::drivers_test {
namespace {

/// Turns rows of equal values into equal shares, in place and on a queue of its own.
class Softmaxer {
public:
    Softmaxer(int rows, int columns, const Context& context)
        : op_{configured(fmt::format("softmax src=f32[{},{}]", rows, columns), context)}, columns_{columns},
          values_(static_cast<std::size_t>(rows) * columns) {}

    void start() {
        done_ = {};
        op_.run(queue_(), TensorPack{{Slot::src, {buffer_()}}, {Slot::dst, {buffer_()}}}, {.event = &done_()});
        queue_.flush();
    }
    void finish() const { done_.wait(); }

    [[nodiscard]] bool is_right() {
        queue_.enqueueReadBuffer(buffer_, CL_TRUE, 0, values_.size() * sizeof(float), values_.data());
        const auto [least, most] = std::ranges::minmax(values_);
        return least == most && std::abs(least * static_cast<float>(columns_) - 1) < 1e-6F;
    }

private:
    Operator op_;
    int columns_;
    std::vector<float> values_;
    cl::Buffer buffer_ = runtime().upload(std::as_bytes(std::span{values_}));
    cl::CommandQueue queue_ = runtime().make_queue();
    cl::Event done_;
};

void run_together(std::vector<Softmaxer>& all) {
    for (Softmaxer& one : all)
        one.start();
    for (const Softmaxer& one : all)
        one.finish();
}

bool are_right(std::vector<Softmaxer>& all) { return std::ranges::all_of(all, &Softmaxer::is_right); }

constexpr int long_row = 1 << 21;

/// Each is one work-group on a CPU, so they run side by side.
std::vector<Softmaxer> long_runs() {
    std::vector<Softmaxer> all;
    while (all.size() < 7)
        all.emplace_back(1, long_row, runtime().context);
    return all;
}

TEST_CASE("a context launches a wider grid of a kernel that another is running", "[.][drivers]") {
    const Context other = fresh_context();
    std::vector<Softmaxer> all = long_runs();
    for (int rows = 2; rows < 10; ++rows) {
        all.emplace_back(rows, 64, other);
        run_together(all);
        CHECK(all.back().is_right());
        all.pop_back();
    }
    CHECK(are_right(all));
}

struct ForgetfulStore : ProgramStore {
    std::vector<std::byte> load(const std::string& /*key*/) override { return {}; }
    void save(const std::string& /*key*/, std::span<const std::byte> /*entry*/) override { ++saves; }
    int saves = 0;
};

TEST_CASE("a context saves a program that another is running", "[.][drivers]") {
    constexpr int rounds = 12;
    std::vector<Softmaxer> all = long_runs();
    run_together(all);

    const auto store = std::make_shared<ForgetfulStore>();
    std::future<void> saving = std::async(std::launch::async, [&] {
        for (int round = 0; round < rounds; ++round)
            static_cast<void>(configured(fmt::format("softmax src=f32[1,{}]", long_row),
                                         Context{runtime().opencl(), runtime().device(), store}));
    });
    while (saving.wait_for(std::chrono::seconds{0}) != std::future_status::ready)
        run_together(all);
    saving.get();
    CHECK(store->saves >= rounds);
    CHECK(are_right(all));
}

// PoCL compiles a kernel for grids of fewer than 65,535 work-items, unless it sees a wider one.
TEST_CASE("a grid may have more work-groups than 16 bits count", "[.][drivers]") {
    std::vector<Softmaxer> one{{140000, 8, runtime().context}};
    run_together(one);
    CHECK(are_right(one));
}

TEST_CASE("no term of a sum is lost to the compiler", "[.][drivers]") {
    for_each_variant(parse_case("reduce src=f32[4]:is[1,10,100,1000] kind=sum dst=f32[1]:is[1111]"), check_result);
}

TEST_CASE("no loop over a long line is cut short", "[.][drivers]") {
    const Case test_case = parse_case("softmax src=f32[1,400000]");
    with_case(test_case, "", check_result);
    CHECK(with_case(test_case, "cpu", check_result) != is_unsafe("cpu"));
}

} // namespace
} // namespace cleat::test::drivers_test
