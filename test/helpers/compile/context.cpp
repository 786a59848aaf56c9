// The context and its cache of programs.
#include "spy/spy.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"
#include "support/oracle.hpp"
#include "support/threads.hpp"
#include "support/variants.hpp"

#include <algorithm>
#include <atomic>
#include <locale>

namespace cleat::test::context_test {
namespace {

float read_float(const cl::CommandQueue& queue, const cl::Buffer& buffer) {
    float value = 0;
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof value, &value);
    return value;
}

void check_fills(const tools::Runtime& owner, const Operator& fill, float value) {
    const cl::CommandQueue own = owner.make_queue();
    const cl::Buffer buffer = owner.allocate(sizeof value);
    fill.run(own(), TensorPack{{Slot::dst, {buffer()}}});
    CHECK(read_float(own, buffer) == value);
}

TEST_CASE("threads that need one program share one compilation", "[context][threads]") {
    const Context context = fresh_context();
    const char* const line = "softmax src=f32[3,37]";
    const Oracle oracle{parse_case(line).completed()};
    std::atomic<std::size_t> builds = 0;
    in_threads([&](int) {
        const Spy spy;
        const Operator op = configured(line, context);
        builds += std::ranges::count(spy.slow_calls, "clBuildProgram");
        oracle.check(Fixture{op, oracle.inputs()}.run(runtime().make_queue()));
    });
    CHECK(builds == 1);
    CHECK(context.program_count() == 1);
}

TEST_CASE("threads configure different operators side by side", "[context][threads]") {
    const Context context = fresh_context();
    const std::array lines{"softmax src=f32[3,37]", "unary src=f32[757] kind=relu", "fill dst=f32[5] value=2"};
    in_threads([&](int thread) {
        const Case test_case = parse_case(lines.at(thread % lines.size())).completed();
        const Oracle oracle{test_case};
        oracle.check(Fixture{test_case.configure(context), oracle.inputs()}.run(runtime().make_queue()));
    });
    CHECK(context.program_count() == lines.size());
}

TEST_CASE("threads never see each other's kernel arguments", "[context][threads]") {
    constexpr std::size_t rounds = 1000;
    const Operator product = configured("gemm a=f32[1,1]:align[4] b=f32[1,1]:align[4] dst=f32[1,1]:align[4]");
    in_threads([&](int thread) {
        const cl::CommandQueue own = runtime().make_queue();
        const std::array factors{static_cast<float>(thread), 2.0F};
        std::vector<float> results(rounds, -1);
        const cl::Buffer in = runtime().upload(std::as_bytes(std::span{factors}));
        const cl::Buffer out = runtime().upload(std::as_bytes(std::span{results}));
        for (std::size_t round = 0; round < rounds; ++round)
            product.run(own(), TensorPack{{Slot::a, {in(), 0}}, {Slot::b, {in(), 4}}, {Slot::dst, {out(), 4 * round}}});
        own.enqueueReadBuffer(out, CL_TRUE, 0, 4 * rounds, results.data());
        if (results != std::vector(rounds, 2 * factors[0]))
            throw std::runtime_error{fmt::format("thread {} got a wrong product", thread)};
    });
    SUCCEED("no thread threw");
}

TEST_CASE("a new batch size or scalar compiles nothing", "[context]") {
    for (const char* pattern :
         {"gemm a=f32[{0},40,24] b=f32[24,16] alpha={0}", "softmax src=f32[{0},37] beta={0}",
          "conv2d src=f32[{0},8,6,6]:last weights=f32[16,8,3,3]:const", "pool2d src=f32[{0},8,7,7]:last kind=avg",
          "unary src=f32[{0},16] kind=linear alpha={0}", "binary a=f32[{0},16] b=f32[16] kind=sub",
          "fill dst=f32[{0},16] value={0}"}) {
        INFO(pattern);
        const Operator first = configured(fmt::format(fmt::runtime(pattern), 2));
        // On a GPU, another size may suit another tile.
        const Variant& variant = find_variant(variants_in(first).at(0));
        const Context context = runtime().context.with_variant(std::string{variant.tile_m > 0 ? variant.name : ""});
        const Spy spy;
        for (const int batch : {3, 8, 757})
            static_cast<void>(configured(fmt::format(fmt::runtime(pattern), batch), context));
        CHECK(spy.slow_calls.empty());
    }
}

struct DecimalComma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    std::string do_grouping() const override { return "\1"; }
    char do_thousands_sep() const override { return '.'; }
};

TEST_CASE("the host's locale changes no result and no program", "[context]") {
    const Case test_case = parse_case("gemm a=f32[1,1]:is[25] b=f32[1,1]:is[1] alpha=0.04 dst=f32[1,1]:is[1]");
    const Oracle oracle{test_case};
    const std::string description = test_case.configure(runtime().context).describe();
    const std::size_t programs = runtime().context.program_count();

    const std::locale before = std::locale::global(std::locale{std::locale::classic(), new DecimalComma});
    CHECK_NOTHROW(oracle.check(Fixture{test_case.configure(runtime().context), oracle.inputs()}.run(queue())));
    CHECK(test_case.configure(runtime().context).describe() == description);
    std::locale::global(before);
    CHECK(runtime().context.program_count() == programs);
}

TEST_CASE("each context has programs of its own", "[context]") {
    const tools::Runtime lasting{runtime().device};
    for (const float value : {1.0F, 2.0F}) {
        // The second may well get the handle that the first had.
        const tools::Runtime passing{runtime().device};
        CHECK(passing.context.program_count() == 0);
        for (const tools::Runtime* owner : {&passing, &lasting})
            check_fills(*owner, configured(fmt::format("fill dst=f32[] value={}", value), owner->context), value);
    }
}

TEST_CASE("an operator keeps its context alive and then lets go of it", "[context]") {
    const tools::Runtime owner{runtime().device};
    const auto references = [&] { return owner.opencl.getInfo<CL_CONTEXT_REFERENCE_COUNT>(); };
    const cl_uint before = references();
    static_cast<void>(configured("fill dst=f32[] value=3", Context{owner.opencl(), owner.device()}));
    CHECK(references() == before);

    const Operator fill = configured("fill dst=f32[] value=3", Context{owner.opencl(), owner.device()});
    CHECK(references() > before);
    check_fills(owner, fill, 3);
}

TEST_CASE("a context needs both of its handles", "[context]") {
    check_refused(ErrorCode::invalid_argument, {}, [] { static_cast<void>(Context{nullptr, runtime().device()}); });
    check_refused(ErrorCode::invalid_argument, {}, [] { static_cast<void>(Context{runtime().opencl(), nullptr}); });
}

TEST_CASE("an unknown variant is refused and an empty one is automatic", "[context]") {
    const char* const line = "gemm a=f32[40,24] b=f32[24,16]";
    const Context unknown = runtime().context.with_variant("no-such-variant");
    check_refused(ErrorCode::invalid_argument, {"gemm", "no-such-variant"},
                  [&] { static_cast<void>(configured(line, unknown)); });
    CHECK(runtime().context.variant().empty());
    CHECK(configured(line, unknown.with_variant("")).describe() == configured(line).describe());
}

} // namespace
} // namespace cleat::test::context_test
