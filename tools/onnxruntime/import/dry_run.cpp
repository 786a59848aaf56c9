#include "onnxruntime/import/dry_run.hpp"

#include "onnxruntime/import/rules/lowering.hpp"
#include "onnxruntime/program/host_calls.hpp"
#include "onnxruntime/program/views.hpp"
#include "onnxruntime/text.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace cleat::onnx {
namespace {

/// What stands in for the sizes that vary.
struct Example {
    std::int64_t first_axis, other_axes;
};

/// Models often assume more of their sizes than they declare: that two are equal, that the batch is one picture of the
/// usual size, or that there is one of everything.
constexpr Example examples[] = {{64, 64}, {1, 224}, {1, 1}};

/// A shape that rests on more values than this is left to the CPU, so that claiming takes no time or memory to speak
/// of.
constexpr std::int64_t host_limit = 1 << 20;

/// Whether the host can do it, and it is too small to be worth a kernel.
bool is_shape_arithmetic(const Call& call) {
    return host_can_do(call) && std::cmp_less_equal(call.result().info.elements(), 2 * max_rank);
}

class DryRun {
public:
    DryRun(const Graph& graph, const Initializers& initializers, Example example, std::size_t max_allocation)
        : graph_{graph}, example_{example}, max_allocation_{max_allocation} {
        program_.host_limit = host_limit;
        program_.is_dry_run = true;
        for (const auto& [name, tensor] : initializers)
            values_.emplace(name, program_.input(name, tensor));
    }

    NodeSupport judge(const Node& node) {
        try {
            if (!node.provider.empty())
                refuse("{} has it", node.provider);
            for (const std::string& name : node.inputs)
                if (!name.empty() && !values_.contains(name))
                    values_.emplace(name, arriving(name));
            const std::size_t first_call = program_.calls.size();
            lower_with_fitting_sizes(node);
            for (const std::string& name : node.outputs)
                if (!name.empty())
                    heed_declared_shape(name);
            check_sizes(node, first_call);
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
                if (!name.empty())
                    check(values_.at(name));
        for (const Call& call : std::span{program_.calls}.subspan(first_call))
            for (const Argument& output : call.outputs)
                check(output.value);
    }

    /// Weights often tell a size that the model leaves open, such as the channels of a convolution's input.
    void lower_with_fitting_sizes(const Node& node) {
        try {
            return lower(node, graph_, Math::f32, program_, values_);
        } catch (const Error&) {
            for (const TensorInfo& info : other_examples(node))
                if (lowers_with_first_input(node, info))
                    return;
            throw;
        }
    }

    /// The node's first input, with one open size replaced by one of its weights'.
    [[nodiscard]] std::vector<TensorInfo> other_examples(const Node& node) const {
        if (node.inputs.size() < 2 || node.inputs[0].empty())
            return {};
        const auto group = node.attributes.find("group");
        const std::int64_t* groups =
            group != node.attributes.end() ? std::get_if<std::int64_t>(&group->second) : nullptr;
        const TensorInfo& first = values_.at(node.inputs[0]).info;
        const Dims declared = graph_.values.at(node.inputs[0]).shape.value_or(Dims(first.rank(), -1));
        std::vector<TensorInfo> others;
        for (const std::string& name : std::span{node.inputs}.subspan(1))
            for (std::size_t axis = 0; axis < declared.size() && !name.empty(); ++axis)
                if (declared[axis] < 0 && values_.at(name).info.constant)
                    for (const std::int64_t size : values_.at(name).info.shape) {
                        Dims shape = first.shape;
                        shape[axis] = groups != nullptr ? product({size, *groups}, 0, 2) : size;
                        others.emplace_back(shape, first.type);
                    }
        return others;
    }

    bool lowers_with_first_input(const Node& node, const TensorInfo& info) {
        Value& first = values_.at(node.inputs[0]);
        const Value original = std::exchange(first, program_.opaque(node.inputs[0], info));
        try {
            lower(node, graph_, Math::f32, program_, values_);
            return true;
        } catch (const Error&) {
            first = original;
            return false;
        }
    }

    [[nodiscard]] Dims by_example(Dims shape) const {
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
            if (shape[axis] < 0)
                shape[axis] = axis == 0 ? example_.first_axis : example_.other_axes;
        return shape;
    }

    /// A value that no claimed node writes.
    Value arriving(const std::string& name) {
        const auto& [type, shape, is_bool] = graph_.values.at(name);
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
    std::size_t max_allocation_;
    Program program_;
    Values values_;
    std::unordered_set<std::string> from_cpu_;
};

std::ptrdiff_t refusals(const std::vector<NodeSupport>& verdicts) {
    return std::ranges::count_if(verdicts, [](const NodeSupport& verdict) { return verdict.refusal.has_value(); });
}

} // namespace

std::vector<NodeSupport> check_support(const Graph& graph, const Initializers& initializers,
                                       std::size_t max_allocation) {
    std::vector<NodeSupport> best;
    for (const Example example : examples) {
        DryRun dry_run{graph, initializers, example, max_allocation};
        std::vector<NodeSupport> verdicts;
        for (const Node& node : graph.nodes)
            verdicts.push_back(dry_run.judge(node));
        if (best.empty() || refusals(verdicts) < refusals(best))
            best = std::move(verdicts);
        if (refusals(best) == 0)
            break;
    }
    return best;
}

} // namespace cleat::onnx
