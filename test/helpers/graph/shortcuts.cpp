// Pointwise convolutions that are added, as in a residual block with a projection shortcut.
#include "random/random.hpp"
#include "support/catch.hpp"
#include "support/network.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cleat::test::shortcuts_test {
namespace {

struct Block : Network {
    explicit Block(const std::string& images) : x{conv(input("f16[" + images + "]:last"), 16, 1, "activation=relu")} {}

    Name conv(const Name& src, int channels, int size, const std::string& options = "", const Name& residual = {}) {
        std::vector inputs{src, input(fmt::format("f16[{0},{1},{2},{2}]:const", channels, shape(src)[1], size)),
                           input(fmt::format("f16[{}]:const", channels))};
        if (!residual.empty())
            inputs.push_back(residual);
        return step(fmt::format("conv2d pads={0},{0},{0},{0} {1}", size / 2, options), inputs);
    }
    /// A bottleneck up to its last convolution.
    Name branch(int channels, const std::string& strides) {
        return conv(conv(x, 8, 1, "activation=relu"), channels, 3, "activation=relu " + strides);
    }
    bool merges(const Name& result) {
        sequence.output(result);
        const Operator op = check_fusion(*this);
        UNSCOPED_INFO(op.describe());
        return has_merged(op);
    }
    static bool has_merged(const Operator& op) {
        return std::ranges::any_of(op.launches(), [](const LaunchInfo& launch) {
            return launch.label.find("conv2d + conv2d") != std::string::npos;
        });
    }

    Name x;
};

TEST_CASE("a projection shortcut joins the last convolution of its block", "[passes]") {
    const auto [images, channels, stride] = GENERATE(table<std::string, int, std::string>({
        {"2,8,6,6", 8, "1,1"},
        {"2,8,6,8", 8, "2,2"},
        {"2,8,7,5", 16, "2,2"}, // The last pixel of a row has no neighbour.
        {"1,8,6,6", 40, "2,2"}, // A pixel that is skipped has too little room.
        {"2,8,7,7", 24, "3,3"},
        {"2,8,6,4", 8, "2,1"},
        {"2,8,1,1", 8, "2,2"},
    }));
    Block block{images};
    const std::string strides = "strides=" + stride;
    const auto narrow = block.branch(channels, strides);
    CHECK(block.merges(block.conv(narrow, 24, 1, "activation=relu", block.conv(block.x, 24, 1, strides))));
}

TEST_CASE("a shortcut joins its block whichever comes first, also in parts of a batch", "[passes]") {
    Block block{"4,8,6,6"};
    const auto last = block.conv(block.branch(8, "strides=2,2"), 24, 1);
    const auto sum = block.step("binary", {last, block.conv(block.x, 24, 1, "strides=2,2")});
    CHECK(block.merges(block.step("unary kind=relu", {sum})));
    const Streamed streamed = check_streaming(block, 2);
    CHECK(streamed.parts == 2);
    CHECK(Block::has_merged(streamed.op));
}

TEST_CASE("a shortcut stays apart where joining it would change a result", "[passes]") {
    Block block{"2,8,6,6"};
    const std::string halves = "strides=2,2";
    const auto narrow = block.branch(8, halves);
    const auto ending_with = [&](const Network::Name& shortcut) { return block.conv(narrow, 24, 1, "", shortcut); };
    SECTION("the skipped pixels are read later") {
        block.sequence.output(block.conv(block.x, 8, 1));
        CHECK(!block.merges(ending_with(block.conv(block.x, 24, 1, halves))));
    }
    SECTION("the branch's last input comes straight from them") {
        CHECK(!block.merges(
            block.conv(block.conv(block.x, 8, 3, halves), 24, 1, "", block.conv(block.x, 24, 1, halves))));
    }
    SECTION("they are written later") {
        CHECK(!block.merges(ending_with(block.conv(block.conv(block.x, 16, 3), 24, 1, halves))));
    }
    SECTION("the caller takes them") {
        block.sequence.output(block.x);
        CHECK(!block.merges(ending_with(block.conv(block.x, 24, 1, halves))));
    }
    SECTION("it has an activation") {
        CHECK(!block.merges(ending_with(block.conv(block.x, 24, 1, halves + " activation=relu"))));
    }
    SECTION("the branch has an activation before the sum") {
        const auto shortcut = block.conv(block.x, 24, 1, halves);
        CHECK(!block.merges(block.step("binary", {block.conv(narrow, 24, 1, "activation=relu"), shortcut})));
    }
    SECTION("its results are read again") {
        const auto shortcut = block.conv(block.x, 24, 1, halves);
        CHECK(!block.merges(block.step("binary kind=mul", {ending_with(shortcut), shortcut})));
    }
}

TEST_CASE("random sums of convolutions give the same results fused and unfused", "[passes]") {
    int merged = 0;
    for (int index = 0; index < 100 * effort(); ++index) {
        Random random{"shortcuts", static_cast<std::uint64_t>(index)};
        Block block{fmt::format("2,8,{},{}", random.between(2, 5), random.between(2, 5))};
        std::vector<Network::Name> large{block.x}, small;
        const auto recent = [&](const std::vector<Network::Name>& names) {
            return names[random.between(std::max<std::int64_t>(std::ssize(names) - 3, 0), std::ssize(names) - 1)];
        };
        // It gives a small image, from one of either size.
        const auto conv = [&](int size, const std::string& options, const Network::Name& residual = {}) {
            const bool halves = small.empty() || random.between(0, 1) == 0;
            return block.conv(recent(halves ? large : small), 16, size, options + (halves ? " strides=2,2" : ""),
                              residual);
        };
        for (int i = 0; i < 7; ++i)
            switch (random.between(0, 2)) {
            case 0: large.push_back(block.conv(recent(large), 16, 1, "activation=relu")); break;
            case 1: small.push_back(conv(3, "activation=relu")); break;
            default: small.push_back(conv(1, "activation=relu", conv(1, "")));
            }
        merged += block.merges(conv(1, "", conv(1, ""))) ? 1 : 0;
        check_streaming(block, 2);
    }
    CHECK(merged > 10);
}

} // namespace
} // namespace cleat::test::shortcuts_test
