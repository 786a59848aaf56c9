#include "random/random_vision.hpp"
#include "reference/vision/picture.hpp"
#include "support/suite.hpp"

#include <cleat/vision/image_convolution.hpp>

#include <algorithm>
#include <numeric>

namespace cleat::test::image_convolution_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<ImageConvolutionOptions>();
    const std::int64_t side = std::llround(std::sqrt(options.matrix.size()));
    const Dims& given = options.matrix_shape;
    const Dims shape = given.empty() ? Dims{side, side} : Dims{given.front(), given.back()};
    const std::int64_t total = std::reduce(options.matrix.begin(), options.matrix.end());
    const std::int64_t scale = options.scale != 0 ? options.scale : std::max<std::int64_t>(std::abs(total), 1);

    Picture dst = correlate(problem[Slot::src], options.matrix, shape,
                            {options.border, static_cast<double>(options.border_value)});
    for (double& sum : dst.values)
        sum = std::trunc(sum / static_cast<double>(scale));
    return {{Slot::dst, expected_as(problem.operands.at(Slot::dst).type, dst)}};
}

std::string with_matrix(std::string_view text, const Dims& matrix, std::size_t height) {
    return fmt::format("{} matrix={} matrix_shape={},{}", text, commas(matrix), height, matrix.size() / height);
}

/// A column times a row, with `flaw` added to the first coefficient.
std::string outer(std::string_view text, const Dims& column, const Dims& row, std::int64_t flaw = 0) {
    Dims matrix;
    for (const std::int64_t factor : column)
        for (const std::int64_t coefficient : row)
            matrix.push_back(factor * coefficient);
    matrix.front() += flaw;
    return with_matrix(text, matrix, column.size());
}

// The matrix's shape, its separability and the type of dst choose the program, so all cases keep to a few forms.
std::string random_case(Draw& draw) {
    struct Form {
        std::size_t height, width;
        bool separable;
        const char* type;
    };
    const auto form = draw.pick<Form>(
        {{3, 3, false, "u8"}, {5, 5, true, "s16"}, {9, 9, false, "s16"}, {9, 9, true, "u8"}, {3, 7, false, "s16"}});
    const auto coefficients = [&](std::size_t count, std::int64_t largest) {
        Dims list(count);
        std::ranges::generate(list, [&] { return draw.between(-largest / 2, largest); });
        return list;
    };
    const std::string shape = random_picture(draw, ""), border = random_border_and_value(draw);
    const std::int64_t factor = draw.between(0, 1) == 0 ? 9 : 181;
    const std::string text = fmt::format("src=u8{0} dst={1}{0} {2} scale={3}", shape, form.type, border,
                                         draw.between(0, 3) * (factor * factor - 2));
    if (!form.separable)
        return with_matrix(text, coefficients(form.height * form.width, factor * factor), form.height);
    const Dims column = coefficients(form.height, factor);
    return outer(text, column, coefficients(form.width, factor));
}

const Dims binomial{1, 4, 6, 4, 1}, ones(9, 1), steep{181, 180, 179, 177, 181, 173, 181, 167, 178};

const RegisteredSuite suite{{
    .name = "image_convolution",
    .reference = reference,
    .contract =
        {
            "src=u8[5,19] matrix=1,-2,3,4,9,-6,7,8,2 scale=23",
            outer("src=u8[6,16] dst=s16[6,16] border=constant border_value=200 scale=3", binomial, {-1, -2, 0, 2, 3}),
        },
    .edges =
        {
            // The border of a view is not its parent's pixels.
            "src=u8[3,3]:strides[4,1]:align[1]:is[1] matrix=1,1,1 matrix_shape=1,3 border=constant "
            "dst=u8[3,3]:is[2,3,2]",
            // It correlates, so the first coefficient takes the pixel to the left.
            "src=u8[1,3]:is[1,2,3] matrix=1,0,0 matrix_shape=1,3 dst=u8[1,3]:is[2,1,2]",
            "src=u8[1,3]:is[1,2,3] matrix=1,0,0 matrix_shape=1,3 border=replicate dst=u8[1,3]:is[1,1,2]",
            "src=u8[1,3]:is[1,2,3] matrix=1,0,0 matrix_shape=1,3 border=constant border_value=9 dst=u8[1,3]:is[9,1,2]",
            "src=u8[1,4]:is[0,200,10,200] matrix=-1,2,0 matrix_shape=1,3 dst=u8[1,4]:is[0,255,0,255]",
            // Division is toward zero.
            "src=u8[1,1]:is[7] matrix=0,0,0,-1,0,0,0 matrix_shape=7,1 scale=2 dst=s16[1,1]:is[-3]",
            "src=u8[75,9] dst=s16[75,9] matrix=3,-1,4,-1,-5,9,-12 matrix_shape=7,1 scale=0",
            "src=u8[4,9] matrix=0,1,0,1,-4,1,0,1,0 scale=0",
            "src=u8[4,9] matrix=0,0,0,0,0,0,0,0,0 scale=0 dst=u8[4,9]:is[0]",
            "src=u8[73,331] matrix=1,2,1,2,5,2,1,2,1 scale=0",
            "src=u8[73,331] matrix=1,2,1,2,5,2,1,2,1 scale=17 border=undefined",
            outer("src=u8[73,331] dst=s16[73,331] border=replicate", binomial, {-1, -2, 0, 2, 1}),
            // Beyond the top and the bottom, a filtered row of the constant is not the constant.
            outer("src=u8[9,37] dst=s16[9,37] border=constant border_value=255 scale=7", binomial, {2, -7, 0, 1, 1}),
            // No coefficient of the first row divides the others; and a first row of zeros.
            outer("src=u8[9,37] dst=s16[9,37] scale=50", {3, -2, 5, 0, 7}, {6, 10, -15, 0, 4}),
            outer("src=u8[9,37] dst=s16[9,37]", {0, 1, -2, 1, 0}, {0, 0, 3, 2, 0}),
            // Sums that f32 cannot hold, on multiples of the scale and next to them.
            outer("src=u8[75,310] scale=0 border=constant border_value=77", steep, steep),
            outer("src=u8[9,37]:is[255] scale=0 dst=u8[9,37]:is[255]", steep, steep),
            outer("src=u8[9,37]:is[253] scale=0 dst=s16[9,37]:is[253]", steep, steep, 1),
            outer("src=u8[9,37]:is[1] scale=2550410 dst=u8[9,37]:is[0]", steep, steep),
            outer("src=u8[75,310] dst=s16[75,310] scale=20011", steep, steep, -1),
            outer("src=u8[9,37]:is[255] dst=s16[9,37]:is[-32768]", Dims(9, -32768), ones, 1),
            outer("src=u8[9,37]:is[255] dst=s16[9,37]:is[32767]", Dims(9, 32767), ones, -1),
            outer("src=u8[9,37] dst=s16[9,37] scale=32771", Dims(9, -32768), ones, 1),
            outer("src=u8[9,37] dst=s16[9,37]:is[0] scale=2147483647", Dims(9, -32768), ones, 1),
            // Pictures smaller than the radius reflect back and forth.
            outer("src=u8[1,1] scale=0", ones, steep),
            outer("src=u8[2,3] scale=0", steep, steep),
            outer("src=u8[3,2] dst=s16[3,2] scale=20011", steep, steep, 5),
            outer("src=u8[1,757] dst=s16[1,757] scale=200 border=replicate", ones, steep, 5),
            outer("src=u8[757,1] scale=0 border=constant border_value=3", steep, ones),
            "src=u8[0,5] matrix=1,2,1,2,5,2,1,2,1",
            "src=u8[5,0] matrix=1,2,1,2,5,2,1,2,1",
        },
    .features = {"src=u8[3,37] matrix=3 scale=2"},
    .random_case = random_case,
    .refusals =
        {
            {"src=u8[4,4] dst=u8[4,4]", "matrix"},
            {"src=u8[4,4] dst=u8[4,4] matrix=1,2,3", "matrix"},
            {"src=u8[4,4] dst=u8[4,4] matrix=1,2,3,4", "matrix"},
            {"src=u8[4,4] dst=u8[4,4] matrix=32768", "matrix"},
            {"src=u8[4,4] dst=u8[4,4] matrix=-32769", "matrix"},
            {"src=u8[4,4] dst=u8[4,4] matrix=1,2,3 matrix_shape=3,3", "matrix"},
            {"src=u8[4,4] dst=u8[4,4] matrix=1,2 matrix_shape=1,2", "matrix_shape"},
            {"src=u8[4,4] dst=u8[4,4] matrix=1,2,3 matrix_shape=-1,-3", "matrix_shape"},
            {"src=u8[4,4] dst=u8[4,4] matrix=1,2,3 matrix_shape=1,3,1", "matrix_shape"},
            {with_matrix("src=u8[4,4] dst=u8[4,4]", Dims(ImageConvolution::max_side + 2, 1), 1), "matrix_shape"},
            {"src=u8[4,4] dst=u8[4,4] matrix=1 scale=-1", "scale"},
            {"src=u8[4,4] dst=u8[4,4] matrix=1 border=constant border_value=256", "border_value"},
            {"src=u8[4,4] dst=u8[4,4] matrix=1 border=constant border_value=-1", "border_value"},
            {"src=s8[4,4] dst=u8[4,4] matrix=1", "src"},
            {"src=u8[1,4,4] dst=u8[1,4,4] matrix=1", "src"},
            {"src=u8[4,4] dst=f32[4,4] matrix=1", "dst"},
            {"src=u8[4,4] dst=u8[4,3] matrix=1", "dst"},
        },
}};

} // namespace
} // namespace cleat::test::image_convolution_test
