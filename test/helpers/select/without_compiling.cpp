// A context that takes only the programs that it has.
#include "contract/contract.hpp"
#include "spy/spy.hpp"
#include "support/errors.hpp"

#include <cleat/program_store.hpp>

#include <future>

namespace cleat::test::without_compiling_test {
namespace {

// The first splits K. With no activation, that would take the very program of the second.
constexpr const char* deep = "gemm a=f32[8,8192] b=f32[8192,8] activation=tanh";
constexpr const char* shallow = "gemm a=f32[8,40] b=f32[40,8] activation=tanh";

/// Configures without a call to the compiler, and checks the results.
Operator checked(std::string_view line, const Context& context) {
    Case test_case = parse_case(line).completed();
    const Operator op = [&] {
        const Spy spy;
        Operator result = test_case.configure(context.without_compiling());
        CHECK(spy.slow_calls.empty());
        return result;
    }();
    INFO(op.describe());
    test_case.methods = methods_of(op);
    check_run(op, Oracle{test_case});
    return op;
}

TEST_CASE("a context that may not compile refuses what needs a new program", "[without_compiling]") {
    const Context context = fresh_context(), settled = context.without_compiling();
    const char* const fill = "fill dst=f32[5] value=2";
    check_refused(ErrorCode::unsupported, {"fill", "compiled"}, [&] { std::ignore = configured(fill, settled); });
    check_refused(ErrorCode::unsupported, {"gemm", "compiled"},
                  [&] { std::ignore = configured("gemm a=f32[9,9] b=f32[9,9]", settled); });
    CHECK(context.program_count() == 0);

    std::ignore = configured(fill, context);
    checked("fill dst=f32[757] value=3", context);

    // The variant is known by now, but not with this activation.
    std::ignore = configured("gemm a=f32[9,9] b=f32[9,9]", context);
    check_refused(ErrorCode::unsupported, {"gemm", "compiled"},
                  [&] { std::ignore = configured("gemm a=f32[9,9] b=f32[9,9] activation=tanh", settled); });
}

TEST_CASE("every batch between two that were configured needs no new program", "[without_compiling]") {
    for (const char* pattern :
         {"gemm a=f16[{},1024] b=f16[1024,40]:const",
          "conv2d src=f32[{},32,7,7]:last weights=f32[32,32,3,3]:const pads=1,1,1,1",
          "deconv2d src=f32[{},8,2,2]:last weights=f32[8,8,4,4]:const strides=2,2 pads=1,1,1,1"}) {
        const auto line = [&](int batch) { return fmt::format(fmt::runtime(pattern), batch); };
        const Context context = fresh_context();
        for (const int batch : {1, 64})
            std::ignore = configured(line(batch), context);
        const std::size_t programs = context.program_count();
        for (int batch = 2; batch < 64; ++batch)
            std::ignore = configured(line(batch), context.without_compiling());
        checked(line(3), context);
        CHECK(context.program_count() == programs);
    }
}

TEST_CASE("a CPU's product takes any number of columns with the panels that are compiled", "[without_compiling]") {
    const auto line = [](int columns) { return fmt::format("gemm a=f32[9,16] b=f32[16,{}]", columns); };
    for (const auto& [first, second] : {std::pair{128, 96}, {96, 128}}) {
        const Context context = fresh_context().with_variant("cpu");
        std::ignore = configured(line(first), context);
        checked(line(second), context);
    }
}

TEST_CASE("a variant stands in with the form that is compiled", "[without_compiling]") {
    const auto splits = [](const Operator& op) { return op.launches().back().kernel == "matmul_split_sum"; };
    for (const auto& [first, second] : {std::pair{deep, shallow}, {shallow, deep}}) {
        const Context context = fresh_context().with_variant("gpu-64x64");
        const bool first_splits = splits(configured(first, context));
        CHECK(splits(checked(second, context)) == first_splits);
        CHECK(splits(configured(second, context)) != first_splits);
    }
}

TEST_CASE("a product of one row stands in for one of a few", "[without_compiling]") {
    const Context context = fresh_context().with_variant("gpu-skinny");
    std::ignore = configured("gemm a=f32[1,256] b=f32[256,40]", context);
    checked("gemm a=f32[3,256] b=f32[256,40]", context);
}

TEST_CASE("a form that another call compiles takes nothing away", "[without_compiling]") {
    const Context context = fresh_context().with_variant("gpu-64x64");
    std::ignore = configured(deep, context);
    std::ignore = configured("gemm a=f16[8,40] b=f16[40,8]", context);
    checked(shallow, context);
}

TEST_CASE("an operator may use the programs of another", "[without_compiling]") {
    const Context context = fresh_context();
    std::ignore = configured("gemm a=f32[64,32] b=f32[32,32]:const trans_b=1", context);
    checked("conv2d src=f32[1,32,8,8]:last weights=f32[32,32,1,1]:const", context);
}

/// Holds a compilation up at its start.
struct SlowStore : ProgramStore {
    std::vector<std::byte> load(const std::string& /*key*/) override {
        started.set_value();
        released.get_future().wait();
        return {};
    }
    void save(const std::string& /*key*/, std::span<const std::byte> /*entry*/) override {}

    std::promise<void> started, released;
};

TEST_CASE("a context that may not compile does not wait for one that does", "[without_compiling][threads]") {
    const auto store = std::make_shared<SlowStore>();
    const Context context{runtime().opencl(), runtime().device(), store};
    const Case fill = parse_case("fill dst=f32[5] value=2").completed();
    std::future<Operator> compiling = std::async(std::launch::async, [&] { return fill.configure(context); });
    store->started.get_future().wait();
    check_refused(ErrorCode::unsupported, {"compiled"},
                  [&] { std::ignore = fill.configure(context.without_compiling()); });
    store->released.set_value();
    std::ignore = compiling.get();
    CHECK_NOTHROW(fill.configure(context.without_compiling()));
}

} // namespace
} // namespace cleat::test::without_compiling_test
