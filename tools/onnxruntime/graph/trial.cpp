#include "onnxruntime/graph/trial.hpp"

#include "onnxruntime/program/evaluator.hpp"
#include "onnxruntime/rules/lowering.hpp"
#include "onnxruntime/text.hpp"

#include <algorithm>
#include <unordered_set>

namespace cleat::onnx {
namespace {

/// What stands in for the sizes that vary.
struct Example {
    std::int64_t first_axis, other_axes;
};

/// Models often assume more of their sizes than they declare: that two are equal, that the batch is one picture of the
/// usual size, or that there is one of everything.
constexpr Example examples[] = {{64, 64}, {1, 224}, {1, 1}};

class Trial {
public:
    Trial(const Graph& graph, const Initializers& initializers, Example example) : graph_{graph}, example_{example} {
        for (const auto& [name, tensor] : initializers)
            values_.emplace(name, program_.input(name, tensor));
    }

    Verdict judge(const Node& node) {
        try {
            for (const std::string& name : node.inputs)
                if (!name.empty() && !values_.contains(name))
                    values_.emplace(name, arriving(name));
            const std::size_t first_call = program_.calls.size();
            lower(node, graph_, Math::f32, program_, values_);
            for (const std::string& name : node.outputs)
                if (!name.empty())
                    heed_declared_shape(name);
            return {std::nullopt, !std::all_of(program_.calls.begin() + static_cast<std::ptrdiff_t>(first_call),
                                               program_.calls.end(), is_shape_arithmetic)};
        } catch (const Error& error) {
            for (const std::string& name : node.outputs) {
                values_.erase(name);
                from_cpu_.insert(name);
            }
            return {error.what()};
        }
    }

private:
    [[nodiscard]] Dims by_example(Dims shape) const {
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
            if (shape[axis] < 0)
                shape[axis] = axis == 0 ? example_.first_axis : example_.other_axes;
        return shape;
    }

    /// A value that no claimed node writes.
    Value arriving(const std::string& name) {
        const auto& [type, shape] = graph_.values.at(name);
        if (!type || !shape)
            refuse("'{}' is {}", name, type ? "of unknown rank" : "not a tensor of a type that cleat has");
        const TensorInfo info{by_example(*shape), *type};
        // Shapes recur. A scale that the CPU has just computed does not, and would have every run configure anew.
        const bool may_configure = !from_cpu_.contains(name) || *type == DataType::s64;
        return may_configure ? program_.input(name, {info}) : program_.opaque(name, info);
    }

    /// The model knows better than a shape that rests on guesses.
    void heed_declared_shape(const std::string& name) {
        Value& value = values_.at(name);
        std::optional<Dims> shape = graph_.values.at(name).shape;
        if (!shape)
            return;
        for (std::size_t axis = 0; shape->size() == value.info.rank() && axis < shape->size(); ++axis)
            if ((*shape)[axis] < 0)
                (*shape)[axis] = value.info.shape[axis];
        if (*shape != value.info.shape)
            value = program_.opaque(name, {by_example(*shape), value.info.type});
    }

    const Graph& graph_;
    Example example_;
    Program program_;
    Values values_;
    std::unordered_set<std::string> from_cpu_;
};

std::ptrdiff_t refusals(const std::vector<Verdict>& verdicts) {
    return std::ranges::count_if(verdicts, [](const Verdict& verdict) { return verdict.refusal.has_value(); });
}

} // namespace

std::vector<Verdict> try_nodes(const Graph& graph, const Initializers& initializers) {
    std::vector<Verdict> best;
    for (const Example example : examples) {
        Trial trial{graph, initializers, example};
        std::vector<Verdict> verdicts;
        for (const Node& node : graph.nodes)
            verdicts.push_back(trial.judge(node));
        if (best.empty() || refusals(verdicts) < refusals(best))
            best = std::move(verdicts);
        if (refusals(best) == 0)
            break;
    }
    return best;
}

} // namespace cleat::onnx
