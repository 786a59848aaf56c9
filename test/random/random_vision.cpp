#include "random/random_vision.hpp"

#include <fmt/core.h>

namespace cleat::test {
namespace {

const char* any_of(Draw& draw, std::initializer_list<const char*> choices) {
    return choices.begin()[draw.between(0, std::ssize(choices) - 1)];
}

} // namespace

std::string random_picture(Draw& draw, std::string_view type) {
    const std::int64_t height = draw.size(draw.pick({7, 40, 100}));
    return fmt::format("{}[{},{}]", type, height, draw.size(draw.pick({7, 100, 400})));
}

std::string random_border(Draw& draw) {
    return fmt::format("border={}", any_of(draw, {"reflect101", "constant", "replicate", "undefined"}));
}

std::string random_border_and_value(Draw& draw) {
    const std::string border = random_border(draw);
    return fmt::format("{} border_value={}", border, draw.between(0, 255));
}

HogGeometry::HogGeometry(Draw& draw, std::string_view voting, std::int64_t bins) : values{bins}, weights{bins} {
    for (int axis = 0; axis < 2; ++axis) {
        const std::int64_t side = draw.between(1, 8), cells = draw.between(1, 3), blocks = draw.between(1, 4);
        const std::int64_t stride = voting == "cell" ? side * draw.between(1, 2) : draw.between(2, 9);
        cell.push_back(side);
        block.push_back(side * cells);
        block_stride.push_back(stride);
        window.push_back(side * cells + (blocks - 1) * stride);
        window_stride.push_back(stride * draw.between(1, 2));
        values *= cells;
        weights *= cells * blocks;
    }
}

std::string random_hog_options(Draw& draw) {
    const char* const norm = any_of(draw, {"l2hys", "l2hys clip=0.1", "l2", "l1"});
    const std::int64_t gamma = draw.between(0, 1);
    return fmt::format("norm={} gamma={} signed_phase={}", norm, gamma, draw.between(0, 1));
}

} // namespace cleat::test
