// This device, presented as a GPU of each family: what `configure` chooses then, and whether that is right.
#include "contract/contract.hpp"
#include "cross/gpus.hpp"
#include "spy/spy.hpp"
#include "support/errors.hpp"

#include <algorithm>
#include <sstream>

namespace cleat::test::families_test {
namespace {

/// The kernels must still build here, so it has only those of the GPU's extensions that they can do without or that
/// this device has too.
Context presented_as(std::string_view name, cl_ulong most_local_bytes = 1 << 20) {
    const tools::Gpu& gpu = *std::ranges::find(tools::gpus, name, &tools::Gpu::name);
    const std::string own = runtime().device.getInfo<CL_DEVICE_EXTENSIONS>();
    std::string extensions;
    std::istringstream words{std::string{gpu.extensions}};
    for (std::string word; words >> word;)
        if (mentions(own, word) || !(word == "cl_khr_fp16" || word.starts_with("cl_intel")))
            extensions += word + ' ';
    Spy spy;
    spy.device_says = gpu.numbers();
    spy.device_says[CL_DEVICE_LOCAL_MEM_SIZE] =
        std::min({gpu.local_bytes, most_local_bytes, runtime().device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()});
    spy.device_writes[CL_DEVICE_EXTENSIONS] = extensions;
    return fresh_context();
}

void check_choice(const Context& context, std::string_view line, std::string_view family) {
    INFO(line);
    const Case test_case = parse_case(line).completed();
    const Operator op = test_case.configure(context);
    CHECK(variants_in(op).at(0).starts_with(family));
    check_run(op, Oracle{test_case});
}

TEST_CASE("each family of GPUs takes the products that suit it", "[families]") {
    const std::string_view gpu = GENERATE("mali", "adreno", "dg2", "gfx1030");
    INFO(gpu);
    const Context context = presented_as(gpu);
    const std::string_view floats = gpu == "gfx1030"                      ? "gpu-64x64"
                                    : context.has(Capability::sub_groups) ? "gpu-sub-groups"
                                                                          : "gpu-registers";
    check_choice(context, "conv2d src=f16[1,8,9,7]:last weights=f16[40,8,3,3]:const pads=1,1,1,1", floats);
    // An instruction that has never been run is no default.
    CHECK(context.has(Capability::dot_products) == (gpu == "mali" || gpu == "gfx1030"));
    check_choice(context, "gemm_lowp a=u8[37,72]:q[1,131] b=s8[72,40]:const:q[1,-7]", "gpu-registers");
    if (context.has(Capability::fp16))
        check_choice(context,
                     "gemm_blockwise a=f16[3,192] b=u8[21,3,32] scales=f16[21,3] zero_points=u8[21,2] block_size=64",
                     "gpu-skinny");
}

TEST_CASE("a GPU with too little local memory for a tile takes none", "[families]") {
    check_choice(presented_as("gfx1030", 16384),
                 "conv2d src=f16[1,8,9,7]:last weights=f16[40,8,3,3]:const pads=1,1,1,1", "gpu-registers");
}

TEST_CASE("the embedded profile needs its 64-bit integers", "[families]") {
    Spy spy;
    spy.device_writes = {{CL_DEVICE_PROFILE, "EMBEDDED_PROFILE"}, {CL_DEVICE_EXTENSIONS, "cles_khr_int64"}};
    CHECK_NOTHROW(Context{runtime().opencl(), runtime().device()});
    spy.device_writes[CL_DEVICE_EXTENSIONS] = "cl_khr_fp16";
    CHECK_THROWS_WITH((Context{runtime().opencl(), runtime().device()}), Catch::Contains("cles_khr_int64"));
}

TEST_CASE("an absent tensor is no null buffer", "[families]") {
    const Case test_case = parse_case("gemm a=f32[5,8] b=f32[8,12]").completed();
    const Operator op = test_case.configure(presented_as("mali"));
    const Spy spy;
    check_run(op, Oracle{test_case});
    // Each buffer is followed by its offset.
    CHECK(!spy.commands.empty());
    CHECK(std::ranges::none_of(spy.zero_arguments, [](cl_uint position) { return position % 2 == 0; }));
}

} // namespace
} // namespace cleat::test::families_test
