// The tensor-core variants, on any device. Where they are emulated, the contract suite leaves them out, and these
// few cases check their indexing. Each costs a CPU several seconds, so each has several purposes.
#include "contract/contract.hpp"
#include "support/errors.hpp"

#include <cleat/llm/gemm_blockwise.hpp>
#include <cleat/nn/attention.hpp>
#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/gemm.hpp>

namespace cleat::test::tensor_cores_test {
namespace {

struct Tile {
    explicit Tile(std::string_view variant) : name{variant} {}

    /// Each instruction has such a tile, which takes every type and math.
    [[nodiscard]] bool is_smallest() const { return m == 64 && n == 64; }
    [[nodiscard]] bool is_specialized() const { return find_variant(name).family == "specialized"; }
    [[nodiscard]] bool copies_in_bulk() const { return find_variant(name).needs == Capability::wgmma && m + n > 128; }

    std::string_view name;
    std::int64_t m = find_variant(name).tile_m, n = find_variant(name).tile_n;
};

std::vector<Tile> all_tiles(const Declaration& kind = Gemm::declaration(), bool specialized = false) {
    std::vector<Tile> tiles;
    for (const std::string_view variant : selected_variants(kind))
        if (uses_tensor_cores(variant) && find_variant(variant).tile_m > 0 &&
            Tile{variant}.is_specialized() == specialized)
            tiles.emplace_back(variant);
    return tiles;
}

/// All that the device has the instructions for. Under emulation the smallest stand for the rest, which share their
/// code.
std::vector<Tile> main_tiles(const Declaration& kind = Gemm::declaration()) {
    std::vector<Tile> tiles = all_tiles(kind);
    std::erase_if(tiles, [](const Tile& tile) { return runs_emulated(tile.name) && !tile.is_smallest(); });
    return tiles;
}

/// Under emulation, only the last and so the smallest.
std::vector<Tile> bulk_tiles() {
    std::vector<Tile> tiles = all_tiles();
    std::erase_if(tiles, [](const Tile& tile) { return !tile.copies_in_bulk(); });
    if (!tiles.empty() && runs_emulated(tiles.back().name))
        return {tiles.back()};
    return tiles;
}

/// Under emulation, one of each schedule.
std::vector<Tile> specialized_tiles(const Declaration& kind) {
    std::vector<Tile> tiles = all_tiles(kind, true);
    std::erase_if(tiles, [](const Tile& tile) { return runs_emulated(tile.name) && (tile.m == 128 || tile.n != 128); });
    return tiles;
}

/// The smallest tile takes 50 KB of local memory, and OpenCL promises 32.
bool has_room_for(const Tile& tile) {
    return !runs_emulated(tile.name) || runtime().device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>() > cl_ulong{32} * 1024;
}

void check_takes(const Tile& tile, const std::string& line, const Visit& visit = check_result) {
    INFO(line << " under " << tile.name);
    const bool taken = with_case(parse_case(line), tile.name, visit);
    // Split doubles the sums, for which a large tile has too few registers. A narrow one cannot transpose b, and
    // only constant weights are sure to be arranged for it.
    const bool may_decline = (mentions(line, "split") && tile.m * tile.n >= std::int64_t{128} * 128) ||
                             (tile.n == 32 && !mentions(line, ":const"));
    CHECK((has_room_for(tile) ? taken || may_decline : !taken));
}

void check_all(std::initializer_list<const char*> lines) {
    for (const Tile& tile : main_tiles())
        for (const char* line : lines)
            check_takes(tile, line);
}

std::string product(std::int64_t m, std::int64_t n, std::int64_t k, std::string_view b_terms = "") {
    return fmt::format("gemm a=f16[{0},{2}] b=f16[{2},{1}]{3} c=f16[{0},{1}] alpha=0.5", m, n, k, b_terms);
}

/// With more tiles than run at once, so that work-groups take several. Its five steps leave a ring at another stage.
std::string tall_product(const Tile& tile, std::string_view b_terms = "", std::int64_t k = 272) {
    const std::int64_t units = runtime().device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
    return product(tile.m * (3 * units + 1) + 5, 8, k, b_terms);
}

/// Its codes are 7 to 9. One of 0, as past the end of K, would overflow.
std::string with_large_scales(std::int64_t rows) {
    return fmt::format("gemm_blockwise a=f16[{},32]:in[-0.01,0.01] b=u8[8,1,16]:is[121,135] scales=f16[8,1]:is[16384]",
                       rows);
}

double error_of(const std::string& line, std::string_view variant) {
    double error = NAN;
    with_case(parse_case(line), variant, [&](const Subject& subject) { error = rms_error(subject); });
    return error;
}

// K is nine steps and a bit, which is more than any ring has stages.
TEST_CASE("every tensor-core tile covers a ragged product", "[tensor_cores]") {
    REQUIRE(!all_tiles().empty());
    for (const Tile& tile : all_tiles())
        check_takes(tile, product(tile.m + 9, tile.n + 24, 584, tile.n < 64 ? ":const" : ""));
}

TEST_CASE("tensor cores find their way through many tiles", "[tensor_cores]") {
    for (const Tile& tile : main_tiles()) {
        check_takes(tile, product(9 * tile.m + 5, tile.n + 8, 24)); // Two groups of rows, one of them lower.
        check_takes(tile, tall_product(tile));
    }
}

TEST_CASE("tensor cores copy a constant b in bulk", "[tensor_cores]") {
    const auto check_in_bulk = [](const Subject& subject) {
        CHECK(has_define(subject.op, "B_BULK_COPY=1"));
        check_result(subject);
    };
    for (const Tile& tile : bulk_tiles())
        for (const std::string& line : {
                 product(9, tile.n + 24, 584, ":const"),
                 product(9, 24, 2056, ":const"), // Deep enough to be split.
                 product(9, 8, 2056, ":const"),  // Too narrow to be interleaved.
                 tall_product(tile, ":const"),
                 fmt::format("gemm a=f32[9,85] b=f32[85,{}]:const math=split", tile.n + 5),
                 fmt::format("gemm_lowp a=u8[9,661]:q[1,131] b=s8[661,{}]:const:q[1,-7]", tile.n + 5),
             })
            check_takes(tile, line, check_in_bulk);
}

TEST_CASE("specialized warps go round their ring, and through many tiles", "[tensor_cores]") {
    for (const Tile& tile : all_tiles(Gemm::declaration(), true))
        check_takes(tile, product(tile.m + 9, tile.n + 24, tile.n == 64 ? 784 : 592, ":const"));
    for (const Tile& tile : specialized_tiles(Gemm::declaration())) {
        check_takes(tile, tall_product(tile, ":const"));
        check_takes(tile, product(10 * tile.m + 5, tile.n + 8, 32, ":const")); // Three groups of rows, the last lower.
        if (runs_emulated(tile.name) && tile.m > 64)
            continue;
        for (const char* line : {
                 "gemm a=bf16[67,131]:align[2] b=bf16[131,69]:const c=bf16[69] activation=gelu", // a is packed.
                 "gemm a=f32[9,4100] b=f32[4100,24]:const math=tf32",                            // K is split.
                 // A consumer holds the bias and some or all of the residual, in either width.
                 "conv2d src=f16[1,64,12,12]:last weights=f16[200,64,1,1]:const bias=f16[200] "
                 "residual=f16[1,200,12,12]:last dst=f16[1,200,12,12]:last activation=gelu",
                 "gemm a=f32[140,64] b=f32[64,200]:const c=f32[140,200] alpha=0.5 beta=-2 math=tf32",
                 "gemm_lowp a=s8[70,656]:q[0.01,0] b=s8[656,136]:const:q[0.02,0] bias=s32[136] dst=s8[70,136]:q[1,-3]",
                 "gemm_lowp a=u8[70,656]:q[0.01,131] b=s8[656,136]:const:q[0.02,0] bias=s32[136] "
                 "dst=s8[70,136]:q[1,-3]",
                 "gemm_lowp a=u8[70,656]:q[0.01,131] b=u8[656,136]:const:q[0.02,120] dst=s32[70,136]",
             })
            check_takes(tile, line);
    }
}

TEST_CASE("specialized warps end K after any k-block", "[tensor_cores]") {
    for (const Tile& tile : specialized_tiles(Gemm::declaration()))
        for (const std::int64_t k : {16, 80, 96, 112, 128})
            check_takes(tile, product(tile.m + 9, tile.n + 24, k, ":const"));
}

TEST_CASE("tensor cores take rows that start within sectors", "[tensor_cores]") {
    for (const Tile& tile : specialized_tiles(Gemm::declaration())) {
        const auto check_rotated = [&](const Subject& subject) {
            CHECK(has_define(subject.op, "DST_MISALIGNED=1"));
            CHECK(has_define(subject.op, "A_MISALIGNED=1") == (tile.m == 64 || tile.n < 192));
            check_result(subject);
        };
        check_takes(tile, product(tile.m + 9, 2 * tile.n - 8, 200, ":const"), check_rotated); // Too short to be split.
        check_takes(tile, tall_product(tile, ":const", 264));
        if (!runs_emulated(tile.name) || tile.m == 64)
            check_takes(tile,
                        "conv2d src=bf16[1,72,9,9]:last weights=bf16[296,72,1,1]:const bias=bf16[296] "
                        "residual=bf16[1,296,9,9]:last dst=bf16[1,296,9,9]:last activation=gelu",
                        check_rotated);
    }
}

TEST_CASE("specialized warps read batches and either layout in place", "[tensor_cores]") {
    const auto check_in_place = [](const Subject& subject) {
        CHECK(subject.op.stats().run_launches == 1);
        check_result(subject);
    };
    for (const Tile& tile : specialized_tiles(Gemm::declaration())) {
        if (runs_emulated(tile.name) && tile.m > 64)
            continue;
        // A matrix must not take the end of K from the next one.
        check_takes(tile, "gemm a=f16[2,3,70,72] b=f16[3,136,72] c=f16[2,1,70,136] trans_b=1", check_in_place);
        check_takes(tile, "gemm a=f16[2,70,80] b=f16[2,232,80] trans_b=1 alpha=-0.5", check_in_place);
        check_takes(tile, "gemm_lowp a=s8[2,70,144] b=s8[2,72,144]:q[1,7] trans_b=1", check_in_place);
        if (tile.n % 64 == 0)
            check_takes(tile, "gemm a=bf16[3,1,88,136] b=bf16[2,88,72] trans_a=1", check_in_place);
    }
}

TEST_CASE("tensor cores take 16-bit factors either way round", "[tensor_cores]") {
    check_all({
        "gemm a=bf16[2,200,72] b=bf16[88,200] c=bf16[88] trans_a=1 trans_b=1 activation=relu",
        // Both factors are packed, and no vector of the results is whole.
        "gemm a=f16[67,131]:align[2] b=f16[131,69]:const c=f16[67,1] beta=-2",
        "gemm a=f16[9,2056] b=f16[2056,24] c=f16[9,24] alpha=0.5", // Deep enough to be split.
        "gemm a=f16[8,8]:is[60000] b=f16[8,8]:is[2,2,2,2,2,2,2,2,-2,-2,-2,-2,-2,-2,-2,-2] dst=f16[8,8]:is[0]",
    });
}

TEST_CASE("tensor cores take f32 under either math", "[tensor_cores]") {
    check_all({
        "gemm a=f32[70,164] b=f32[164,72] math=tf32",
        "gemm a=f32[70,85] b=f32[85,72]:const math=split",
        // Both keep the range of f32, and under tf32 an infinity stays in its row.
        "gemm a=f32[8,12]:in[-1e30,1e30] b=f32[12,8]:in[-1e-25,1e-25] math=split",
        "gemm a=f32[2,3]:is[1,2,3,inf,1,1] b=f32[3,8]:is[1] math=tf32",
        "gemm a=f32[8,1]:is[3.4028234e38] b=f32[1,8]:is[0.5] math=tf32",
    });
}

TEST_CASE("tensor cores take bytes in any mix", "[tensor_cores]") {
    check_all({
        "gemm_lowp a=s8[70,656] b=s8[72,656] trans_b=1",
        "gemm_lowp a=u8[70,661]:q[0.01,131] b=u8[661,72]:scales[1,0.01,0.03,0.02]:zeros[120] "
        "bias=s32[72]:in[-9000,9000] dst=s8[70,72]:q[1,-3]",
        "gemm_lowp a=s8[5,4100] b=u8[4100,8]:q[1,255]", // One zero point alone, and deep enough to be split.
        // With constant weights, `prepare` makes up for the zero point of a: alone, beside theirs, and with K split.
        "gemm_lowp a=u8[2,70,661]:q[0.01,131] b=s8[2,661,72]:const:q[0.02,0] bias=s32[72] dst=s8[2,70,72]:q[1,-3]",
        "gemm_lowp a=s8[3,1,70,144]:q[1,-128] b=u8[2,144,40]:const:q[1,7]",
        "gemm_lowp a=u8[5,4100]:q[1,255] b=s8[4100,8]:const",
    });
}

TEST_CASE("tensor cores convolve", "[tensor_cores]") {
    check_all({
        "conv2d src=f16[2,48,9,8]:last weights=f16[144,24,3,3]:const bias=f16[144] residual=f16[2,144,5,7]:last "
        "group=2 strides=2,1 dilations=1,2 pads=1,2,1,1 activation=relu",
        "conv2d src=f16[1,3,19,17] weights=f16[24,3,7,7] strides=2,2 pads=3,3,3,3", // Few channels are folded.
        "deconv2d src=f16[1,16,5,6]:last weights=f16[16,24,4,4] bias=f16[24] strides=2,2 pads=1,1,1,1",
        // Padding is the zero point, of the image and of its channels.
        "conv2d src=u8[2,21,6,7]:last:q[0.02,131] weights=s8[24,21,3,3]:scales[0,0.01,0.03,0.02]:zeros[-7] "
        "dst=u8[2,24,6,7]:last:q[0.5,120] pads=1,1,1,1",
        "conv2d src=u8[2,42,6,7]:last:q[0.02,131] weights=s8[48,21,3,3]:const:q[0.01,0] "
        "dst=u8[2,48,6,7]:last:q[0.5,120] pads=1,1,1,1 group=2",
        "conv2d src=u8[1,3,11,9]:last:q[0.02,131] weights=s8[24,3,5,5]:q[0.01,-7] dst=u8[1,24,6,5]:last:q[0.5,120] "
        "strides=2,2 pads=2,2,2,2",
    });
}

TEST_CASE("tensor cores gather the windows of an image with few channels", "[tensor_cores]") {
    const std::int64_t images = 12 * runtime().device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>() / 2 + 1;
    for (const std::string& line : std::initializer_list<std::string>{
             "conv2d src=f16[2,3,19,17]:last weights=f16[40,3,7,7]:const bias=f16[40] residual=f16[2,40,10,9]:last "
             "strides=2,2 pads=3,3,3,3 activation=relu",
             "conv2d src=bf16[1,1,9,20] weights=bf16[5,1,15,15] pads=16,2,0,14", // Some windows miss the image.
             "conv2d src=f16[1,4,12,8]:last weights=f16[96,4,4,4]:const strides=4,4",
             // Some work-groups take two tiles.
             fmt::format("conv2d src=f16[{},2,13,13]:last weights=f16[8,2,2,3]:const", images),
         })
        if (std::ranges::count(selected_variants(Conv2d::declaration()), "wgmma-stem") > 0)
            check_takes(Tile{"wgmma-stem"}, line);
}

TEST_CASE("split is as accurate as f32 and tf32 is not", "[tensor_cores]") {
    const std::string line = "gemm a=f32[24,1024] b=f32[1024,24]";
    // Summed in order. A kernel that splits K errs less, so it is no fair yardstick.
    const double plain = error_of(line, "cpu");
    for (const Tile& tile : all_tiles()) {
        if (!tile.is_smallest() || !has_room_for(tile))
            continue;
        INFO(tile.name);
        CHECK(error_of(line + " math=split", tile.name) < 2 * plain);
        CHECK(error_of(line + " math=tf32", tile.name) > 100 * plain);
    }
}

/// With so many columns for each compute unit, which is what picks the larger tiles.
std::string wide_blockwise_case(std::int64_t rows, std::int64_t columns) {
    return fmt::format("gemm_blockwise a=f16[{0},32] b=u8[{1},1,16] scales=f16[{1},1]", rows,
                       columns * runtime().device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
}

TEST_CASE("tensor cores multiply a few rows by floats and by codes", "[tensor_cores]") {
    for (const std::string& line : std::vector<std::string>{
             "gemm a=f16[2,3,600] b=f16[2,37,600] c=f16[37] trans_b=1 activation=relu",
             "gemm a=bf16[19,131] b=bf16[131,24]:const", // Both factors are packed.
             "gemm_blockwise a=f16[11,1128] b=u8[21,18,32] scales=f16[21,18] zero_points=u8[21,9] block_size=64",
             "gemm_blockwise a=bf16[1,96] b=u8[16,3,16] scales=bf16[16,3] c=f32[16] dst=f32[1,16]",
             "gemm_blockwise a=f16[2,304] b=u8[9,19,16] scales=f16[9,19] zero_points=u8[9,19] bits=8 block_size=16",
             wide_blockwise_case(9, 67),
             // One row: in several rounds, with more tiles than a wave of work-groups takes, and too long to hold.
             "gemm a=f16[1,600] b=f16[37,600] c=f16[37] trans_b=1 activation=relu",
             "gemm_blockwise a=f16[1,304] b=u8[19,19,16] scales=f16[19,19] zero_points=u8[19,19] bits=8 block_size=16",
             wide_blockwise_case(1, 2100),
             with_large_scales(1),
             with_large_scales(9),
             "gemm_blockwise a=f16[1,16416] b=u8[5,513,16] scales=f16[5,513]",
         }) {
        INFO(line);
        CHECK(with_case(parse_case(line), "mma-gemv", check_result));
    }
}

TEST_CASE("tensor cores multiply many rows by codes", "[tensor_cores]") {
    for (const Tile& tile : all_tiles(GemmBlockwise::declaration(), true)) {
        check_takes(tile, "gemm_blockwise a=f16[2,37,584] b=u8[131,10,32] scales=f16[131,10] zero_points=u8[131,5] "
                          "block_size=64");
        if (runs_emulated(tile.name) && tile.m > 64)
            continue;
        for (const std::string& line : std::vector<std::string>{
                 "gemm_blockwise a=bf16[30,4096] b=u8[136,128,16] scales=bf16[136,128] c=f32[30,136] dst=f32[30,136]",
                 "gemm_blockwise a=f16[70,304] b=u8[8,19,16] scales=f16[8,19] zero_points=u8[8,19] bits=8 "
                 "block_size=16",
                 wide_blockwise_case(70, 131) + " activation=relu",
                 with_large_scales(70),
             })
            check_takes(tile, line);
    }
}

TEST_CASE("attention on tensor cores goes round its stages, and past the edges of its tiles", "[tensor_cores]") {
    for (const Tile& tile : main_tiles(Attention::declaration()))
        check_takes(tile, "attention q=f16[1,2,70,40] k=f16[1,1,150,40] v=f16[1,1,150,24] is_causal=1 window=100");
    check_takes(
        Tile{"wgmma-64x64"},
        "attention q=bf16[1,1,5,72] k=bf16[1,1,9,72] v=bf16[1,1,9,100] mask=u8[5,9]:in[0,2] dst=f32[1,1,5,100]");
    // The keys are split.
    check_takes(Tile{"wgmma-64x64"}, "attention q=f16[1,2,1,16] k=f16[1,1,1030,16] v=f16[1,1,1030,16]");
}

TEST_CASE("f32 stays off tensor cores unless math allows them", "[tensor_cores]") {
    for (const char* line :
         {"gemm a=f32[1024,1024] b=f32[1024,1024]", "conv2d src=f32[8,128,28,28]:last weights=f32[128,128,1,1]:const",
          "deconv2d src=f32[8,128,28,28]:last weights=f32[128,128,2,2]:const strides=2,2",
          "lstm src=f32[32,64,256] weights=f32[1,1024,256] recurrence=f32[1,1024,256]"}) {
        INFO(line);
        const Case test_case = parse_case(line);
        const Operator op = configured(line);
        CHECK(!variants_in(op).empty());
        CHECK(!methods_of(op).tensor_cores);
        // Unasked, nothing is emulated.
        CHECK(methods_of(configured(line + std::string{" math=tf32"})).tensor_cores == !runs_emulated("mma-64x64"));
        for (const std::string_view variant : test_case.declaration->variants)
            if (uses_tensor_cores(variant))
                check_refused(ErrorCode::unsupported, {variant, "math"}, [&] {
                    static_cast<void>(configured(line, runtime().context.with_variant(std::string{variant})));
                });
    }
}

TEST_CASE("tensor cores take an LSTM's f32 state in terms of 16 bits", "[tensor_cores]") {
    const bool may_wait = runtime().context.has(Capability::forward_progress);
    for (const char* line : {
             "lstm src=f16[3,11,4] weights=f16[1,108,4] recurrence=f16[1,108,36]:in[-0.1,0.1] h0=f16[1,11,36] "
             "lengths=s32[11]:is[3,1,2] cifg=1 direction=reverse h=? c=?",
             "lstm src=bf16[2,2,4] weights=bf16[1,528,4] recurrence=bf16[1,528,132]:in[-0.02,0.02] h0=bf16[1,2,132]",
             "lstm src=f16[2,1,1] weights=f16[1,16,1] recurrence=f16[1,16,4]:is[0.25] h0=f16[1,1,4]:is[inf,0,0,0]",
         }) {
        INFO(line);
        CHECK(with_case(parse_case(line), "mma-chained", check_result) == may_wait);
    }
}

// Oclgrind takes seconds for each step. The emulation of mma has barriers of its own, which would hide a race.
TEST_CASE("tensor cores stay inside buffers of exact size", "[tensor_cores][small]") {
    const std::pair<const char*, const char*> cases[]{
        {"wgmma-64x64", "gemm a=f32[5,196] b=f32[196,8] math=tf32"}, // Its last step reuses a stage.
        {"wgmma-64x64", "conv2d src=u8[1,3,2,2]:last:q[1,131] weights=s8[5,3,2,2]:q[1,-7] pads=1,0,0,1"},
        {"mma-64x64", "gemm a=f16[5,24] b=f16[24,8] c=f16[5,8]"},
    };
    const auto check_apart = [](const Subject& subject) {
        check_run(subject.op, Oracle{subject.test_case}, {.separate = true});
    };
    for (const Tile& tile : all_tiles())
        for (const auto& [variant, line] : cases)
            if (tile.name == variant)
                check_takes(tile, line, check_apart);
}

} // namespace
} // namespace cleat::test::tensor_cores_test
