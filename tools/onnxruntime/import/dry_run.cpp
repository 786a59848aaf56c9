#include "onnxruntime/import/dry_run.hpp"

#include "onnxruntime/import/open_sizes.hpp"
#include "onnxruntime/import/rules/lowering.hpp"
#include "onnxruntime/program/host_calls.hpp"
#include "onnxruntime/program/views.hpp"
#include "onnxruntime/text.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace cleat::onnx {
namespace {

/// Whether the host can do it, and it is too small to be worth a kernel.
bool is_shape_arithmetic(const Call& call) {
    const auto is_float = [](const Argument& one) { return one.value.info.type == DataType::f32; };
    return host_can_do(call) && std::cmp_less_equal(call.result().info.elements(), 2 * max_rank) &&
           std::ranges::none_of(call.inputs, is_float);
}

/// Most nodes take any sizes, and need no solving.
Dims by_example(Dims shape) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        if (shape[axis] < 0)
            shape[axis] = axis == 0 ? 1 : 64;
    return shape;
}

class DryRun {
public:
    DryRun(const Graph& graph, const Initializers& initializers, std::size_t max_allocation)
        : graph_{graph}, max_allocation_{max_allocation} {
        program_.is_dry_run = true;
        for (const auto& [name, tensor] : initializers)
            values_.emplace(name, program_.input(name, tensor));
    }

    NodeSupport judge(const Node& node) {
        try {
            const std::size_t first_call = program_.calls.size();
            visit(node);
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
    void visit(const Node& node) {
        if (!node.provider.empty())
            refuse("{} has it", node.provider);
        const std::vector<std::string> reads = reads_of(node);
        for (const std::string& name : reads)
            if (has_rule(node) && !values_.contains(name))
                values_.emplace(name, arriving(name));
        const std::size_t guesses = program_.guesses;
        const bool reads_open =
            std::ranges::any_of(reads, [&](const std::string& name) { return open_.contains(name); });
        std::optional<std::vector<Node>> sequel;
        try {
            sequel = lower_and_check(node);
        } catch (const Error&) {
            if (sequel = reads_open && has_rule(node) ? lower_at_solved_sizes(node) : std::nullopt; !sequel)
                throw;
        }
        for (const Node& next : sequel.value())
            visit(next);
        for (const std::string& name : node.outputs)
            if (!name.empty()) {
                heed_declared_shape(name);
                if (reads_open || program_.guesses != guesses)
                    open_.insert(name);
            }
    }

    std::vector<Node> lower_and_check(const Node& node) {
        const std::size_t first_call = program_.calls.size();
        std::vector<Node> sequel = lower(node, graph_, Math::f32, program_, values_);
        check_sizes(node, first_call);
        return sequel;
    }

    /// Each tensor must fit in one of the device's buffers, and a narrow one that is computed may become f32.
    void check_sizes(const Node& node, std::size_t first_call) const {
        const auto check = [&](const Value& value) {
            const TensorInfo& info = value.info;
            const bool may_promote = is_narrow(info.type) && program_.writer_of(value) != nullptr;
            const std::size_t element_size = size_of(may_promote ? DataType::f32 : info.type);
            if (std::cmp_greater(info.elements(), max_allocation_ / element_size))
                refuse("{} is past the device's largest allocation, of {} bytes", to_string(info), max_allocation_);
        };
        for (const std::vector<std::string>* names : {&node.inputs, &node.outputs})
            for (const std::string& name : *names)
                if (values_.contains(name))
                    check(values_.at(name));
        for (const Call& call : std::span{program_.calls}.subspan(first_call))
            for (const Argument& output : call.outputs)
                check(output.value);
    }

    /// An input of unknown rank keeps the one that its writer gave it, if that will do.
    std::optional<std::vector<Node>> lower_at_solved_sizes(const Node& node) {
        const Constraints constraints = constraints_of(node);
        std::optional<std::vector<Node>> sequel;
        const auto fits = [&](const Shapes& shapes) { return (sequel = lower_at(node, shapes)).has_value(); };
        std::set<Shapes> tried;
        const auto solve_with = [&](std::size_t inputs, std::size_t rank) {
            const auto [shapes, is_new] = tried.insert(open_shapes(node, inputs, rank));
            return is_new && solve(*shapes, constraints, fits);
        };
        if (solve_with(0, 0))
            return sequel;
        for (const std::size_t rank : {4, 3, 2, 1, 0, 5, 6})
            if (solve_with(1, rank) || solve_with(node.inputs.size(), rank))
                break;
        return sequel;
    }

    /// Those of the first `inputs` whose rank is unknown get `rank`.
    [[nodiscard]] Shapes open_shapes(const Node& node, std::size_t inputs, std::size_t rank) const {
        Shapes shapes;
        for (const std::string& name : node.inputs) {
            const Dims example = name.empty() ? Dims{} : values_.at(name).info.shape;
            const Dims unknown(shapes.size() < inputs ? rank : example.size(), -1);
            shapes.push_back(open_.contains(name) ? graph_.declared(name).shape.value_or(unknown) : example);
        }
        return shapes;
    }

    [[nodiscard]] Constraints constraints_of(const Node& node) const {
        Constraints constraints{open_shapes(node, 0, 0), {}};
        for (const std::string& name : node.outputs)
            constraints.shapes.push_back(graph_.declared(name).shape.value_or(Dims{}));
        for (const std::string& name : node.inputs)
            if (const Value value = name.empty() ? Value{} : values_.at(name);
                value.info.type == DataType::s64 && value.info.constant &&
                std::cmp_less_equal(value.info.elements(), 2 * max_rank)) {
                constraints.lists.push_back(fixed_integers(program_, value));
            }
        for (const auto& [name, attribute] : node.attributes)
            if (const auto* number = std::get_if<std::int64_t>(&attribute))
                constraints.lists.push_back({*number});
            else if (const auto* list = std::get_if<Dims>(&attribute))
                constraints.lists.push_back(*list);
        return constraints;
    }

    /// The values of its open inputs are unknown too.
    std::optional<std::vector<Node>> lower_at(const Node& node, const Shapes& shapes) {
        const std::size_t calls = program_.calls.size(), storages = program_.storages.size();
        Values examples;
        std::optional<std::vector<Node>> sequel;
        try {
            for (std::size_t i = 0; i < shapes.size(); ++i)
                if (const std::string& name = node.inputs[i]; open_.contains(name)) {
                    Value& value = values_.at(name);
                    examples.emplace(name, value);
                    value = program_.opaque(name, {shapes[i], value.info.type});
                }
            sequel = lower_and_check(node);
        } catch (const Error&) {
            program_.calls.erase(program_.calls.begin() + static_cast<std::ptrdiff_t>(calls), program_.calls.end());
            program_.storages.erase(program_.storages.begin() + static_cast<std::ptrdiff_t>(storages),
                                    program_.storages.end());
        }
        for (const auto& [name, value] : examples)
            values_.at(name) = value;
        return sequel;
    }

    /// A value that no claimed node writes.
    Value arriving(const std::string& name) {
        const Declared declared = graph_.declared(name);
        if (!declared.type)
            refuse("'{}' is not a tensor of a type that cleat has", name);
        if (!declared.has_fixed_shape())
            open_.insert(name);
        const TensorInfo info{by_example(declared.shape.value_or(Dims{-1, -1})), *declared.type};
        return from_cpu_.contains(name) ? program_.opaque(name, info) : program_.input(name, {info});
    }

    /// The model knows better than a shape that rests on guesses.
    void heed_declared_shape(const std::string& name) {
        Value& value = values_.at(name);
        std::optional<Dims> shape = graph_.declared(name).shape;
        if (!shape)
            return;
        for (std::size_t axis = 0; shape->size() == value.info.rank() && axis < shape->size(); ++axis)
            if ((*shape)[axis] < 0)
                (*shape)[axis] = value.info.shape[axis];
        if (*shape != value.info.shape)
            value = program_.opaque(name, {by_example(*shape), value.info.type});
    }

    const Graph& graph_;
    std::size_t max_allocation_;
    Program program_;
    Values values_;
    /// Values whose shape or contents are only an example.
    std::unordered_set<std::string> open_;
    std::unordered_set<std::string> from_cpu_;
};

} // namespace

std::vector<NodeSupport> check_support(const Graph& graph, const Initializers& initializers,
                                       std::size_t max_allocation) {
    DryRun dry_run{graph, initializers, max_allocation};
    std::vector<NodeSupport> verdicts;
    for (const Node& node : graph.nodes)
        verdicts.push_back(dry_run.judge(node));
    return verdicts;
}

} // namespace cleat::onnx
