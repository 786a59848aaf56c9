// What `configure` does on a device that allows or promises less than this one.
#include "contract/contract.hpp"
#include "spy/spy.hpp"
#include "support/errors.hpp"

#include <algorithm>

namespace cleat::test::device_limits_test {
namespace {

void check_within(std::size_t limit, const Context& context, std::string_view line) {
    INFO(line << " under '" << context.variant() << "' in groups of " << limit);
    Spy spy;
    spy.kernel_group_limit = limit;
    Case test_case = parse_case(line).completed();
    const Operator op = test_case.configure(context);
    test_case.methods = methods_of(op);
    check_run(op, Oracle{test_case});
    CHECK(spy.largest_group > 0);
    CHECK(spy.largest_group <= limit);
}

bool chains(const Operator& op) { return std::ranges::count(variants_in(op), "gpu-chained") > 0; }

constexpr const char* lstm = "lstm src=f32[3,2,5] weights=f32[1,36,5] recurrence=f32[1,36,9]";

TEST_CASE("a kernel that is allowed fewer work-items takes a smaller group", "[device_limits]") {
    const Context context = fresh_context();
    check_within(192, context.with_variant("gpu"), "reduce src=f32[3,5000] kind=sum axes=1");
    check_within(192, context.with_variant("gpu"), "softmax src=f32[3,5000]");
    check_within(192, context.with_variant("gpu-skinny"), "gemm a=f32[3,700] b=f32[700,40]");
    check_within(192, context.with_variant("gpu-128x128"), "gemm a=f32[137,40] b=f32[40,140]");
}

TEST_CASE("kernels shrink to one warp of work-items", "[device_limits]") {
    const Context context = fresh_context();
    check_within(32, context, "unary src=f32[5757] kind=neg");
    check_within(32, context.with_variant("gpu-64x64"), "gemm a=f32[70,40] b=f32[40,72]");
    for (const std::size_t most : {32, 64})
        check_within(most, context.with_variant("gpu-32x64-sliced"), "gemm a=f32[70,40] b=f32[40,72]");
    if (!is_unsafe("gpu-chained"))
        check_within(32, context.with_variant("gpu-chained"), lstm);
}

TEST_CASE("a variant that cannot shrink enough gives way", "[device_limits]") {
    const char* const line = "gemm a=f32[70,40] b=f32[40,72]";
    Spy spy;
    spy.device_says[CL_DEVICE_TYPE] = CL_DEVICE_TYPE_GPU;
    const Context context = fresh_context();
    spy.kernel_group_limit = 16;
    CHECK(variants_in(configured(line, context)) == std::vector<std::string_view>{"cpu"});
    const auto force = [&] { static_cast<void>(configured(line, context.with_variant("gpu-registers"))); };
    CHECK_THROWS(force()); // The context learns the limit here, as `check_refused` has a spy of its own.
    check_refused(ErrorCode::unsupported, {"work-groups", "16"}, force);
}

TEST_CASE("work-groups wait for each other only where that cannot hang", "[device_limits]") {
    const bool is_gpu = tools::kind_of(runtime().device) == "GPU";
    CHECK(chains(configured(lstm)) == (is_gpu && runtime().context.has(Capability::forward_progress)));

    // A card of NVIDIA's under another driver, or under its own a card from before Volta.
    Spy spy;
    spy.device_says = {{CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU},
                       {CL_DEVICE_VENDOR_ID, 0x10DE},
                       {CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, 6}};
    const Context context = fresh_context();
    CHECK(!chains(configured(lstm, context)));
    // The tuner and a tuning file can only force a variant.
    check_refused(ErrorCode::unsupported, {"gpu-chained", "hang"},
                  [&] { static_cast<void>(configured(lstm, context.with_variant("gpu-chained"))); });
}

} // namespace
} // namespace cleat::test::device_limits_test
