#include "onnxruntime/import/open_sizes.hpp"

#include <algorithm>
#include <set>

namespace cleat::onnx {
namespace {

/// `size` is given the input, and the axis counted from the end.
Shapes filled(Shapes shapes, const std::function<std::int64_t(std::size_t, std::size_t)>& size) {
    for (std::size_t input = 0; input < shapes.size(); ++input)
        for (std::size_t axis = 0; axis < shapes[input].size(); ++axis)
            if (std::int64_t& own = shapes[input].rbegin()[axis]; own < 0)
                own = size(input, axis);
    return shapes;
}

/// Each that the constraints name, each list's sum and product, and their multiples by single numbers, such as groups.
std::set<std::int64_t> named_sizes(const Constraints& constraints) {
    std::set<std::int64_t> sizes, factors;
    const auto add = [&](double size) {
        if (size > 1 && size <= max_elements)
            sizes.insert(static_cast<std::int64_t>(size));
    };
    for (const std::vector<Dims>* lists : {&constraints.shapes, &constraints.lists})
        for (const Dims& list : *lists) {
            double sum = 0, product = 1;
            for (const std::int64_t number : list) {
                add(static_cast<double>(number));
                sum += static_cast<double>(number);
                product *= std::max(static_cast<double>(number), 1.0);
            }
            add(product);
            if (lists == &constraints.lists)
                add(sum);
            if (lists == &constraints.lists && list.size() == 1)
                factors.insert(list[0]);
        }
    for (const std::int64_t size : std::set{sizes})
        for (const std::int64_t factor : factors)
            add(static_cast<double>(size) * static_cast<double>(factor));
    return sizes;
}

} // namespace

bool solve(const Shapes& open, const Constraints& constraints, const std::function<bool(const Shapes&)>& fits) {
    std::set<Shapes> tried;
    const auto offer = [&](const std::function<std::int64_t(std::size_t, std::size_t)>& size) {
        const auto [shapes, is_new] = tried.insert(filled(open, size));
        return is_new && fits(*shapes);
    };
    const std::set<std::int64_t> sizes = named_sizes(constraints);
    // What is not named may have to be 1 to broadcast, or long enough for any window.
    const Dims others{1, sizes.empty() ? 1 : std::min<std::int64_t>(*sizes.rbegin(), 1024), 16};

    Shapes models{{}};
    models.insert(models.end(), constraints.shapes.begin(), constraints.shapes.end());
    for (const std::int64_t other : others)
        for (const Dims& model : models)
            if (offer([&](std::size_t /*input*/, std::size_t axis) {
                    return axis < model.size() && model.rbegin()[axis] > 0 ? model.rbegin()[axis] : other;
                }))
                return true;

    for (const std::int64_t other : others)
        for (const std::int64_t size : sizes)
            for (std::size_t named = 0; named < max_rank; ++named)
                if (offer([&](std::size_t /*input*/, std::size_t axis) { return axis == named ? size : other; }) ||
                    offer([&](std::size_t input, std::size_t axis) {
                        return input == 0 && axis == named ? size : other;
                    }))
                    return true;
    return false;
}

} // namespace cleat::onnx
