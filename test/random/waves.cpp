#include "random/waves.hpp"

#include "random/random.hpp"

#include <cmath>
#include <numbers>

namespace cleat::test {

std::vector<double> waves(const Dims& shape, const std::vector<double>& view, std::uint64_t data_set) {
    using std::numbers::pi;
    constexpr int count = 10;
    constexpr double amplitude = 20, shortest = 11, growth = 1.25;
    constexpr double golden_angle = pi / std::numbers::phi; // So that no two waves run the same way.
    const double right = view.at(0), down = view.at(1), spacing = view.size() > 2 ? view[2] : 1;

    Random random{"waves", data_set};
    const double first_direction = random.uniform(0, pi);
    std::vector<double> picture(static_cast<std::size_t>(shape.at(0) * shape.at(1)), 128);
    for (int wave = 0; wave < count; ++wave) {
        const double frequency = 2 * pi / (shortest * std::pow(growth, wave)), phase = random.uniform(0, 2 * pi);
        const double direction = first_direction + wave * golden_angle;
        const double along_x = frequency * std::cos(direction), along_y = frequency * std::sin(direction);
        // What is too fine for the spacing fades, as in a pyramid.
        const double height = amplitude * std::exp(-std::pow(frequency * spacing, 2) / 4);
        auto pixel = picture.begin();
        for (double y = 0; y < static_cast<double>(shape[0]); ++y)
            for (double x = 0; x < static_cast<double>(shape[1]); ++x)
                *pixel++ += height * std::sin(along_x * (x * spacing - right) + along_y * (y * spacing - down) + phase);
    }
    return picture;
}

} // namespace cleat::test
