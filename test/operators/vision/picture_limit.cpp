// The limit on a picture's side, which is too long for the tables of cases.
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/suite.hpp"

#include <cleat/border.hpp>

namespace cleat::test::picture_limit_test {
namespace {

TEST_CASE("the limit on a picture's side is exact", "[validation]") {
    for (const char* line : {"image_convolution src=u8[{0}] matrix=1", "image_gradient src=u8[{0}] gx=?",
                             "gaussian_pyramid src=u8[{0}]", "hog_gradient src=u8[{0}]", "hog_descriptor src=u8[{0}]",
                             "optical_flow old=u8[{0}] new=u8[{0}] points=f32[1,2]"}) {
        INFO(line);
        const auto sized = [&](const Dims& shape) {
            return parse_case(fmt::format(fmt::runtime(line), commas(shape)));
        };
        for (const Dims& shape : {Dims{max_picture_side, 1}, Dims{1, max_picture_side}})
            CHECK(sized(shape).completed().validate().message().empty());
        for (const Dims& shape : {Dims{max_picture_side + 1, 1}, Dims{1, max_picture_side + 1}}) {
            const Case too_long = sized(shape);
            check_refused(ErrorCode::invalid_argument,
                          {too_long.operands.begin()->slot.name(), std::to_string(max_picture_side)},
                          [&] { static_cast<void>(too_long.completed()); });
        }
    }
}

} // namespace
} // namespace cleat::test::picture_limit_test
