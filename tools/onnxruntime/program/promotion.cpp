#include "onnxruntime/program/promotion.hpp"

#include "onnxruntime/program/views.hpp"

#include <cleat/nn/lstm.hpp>
#include <cleat/nn/pool2d.hpp>
#include <cleat/tensor/copy.hpp>
#include <cleat/tensor/pad.hpp>
#include <cleat/tensor/resize.hpp>
#include <cleat/tensor/where.hpp>

#include <algorithm>
#include <utility>

namespace cleat::onnx {
namespace {

bool is_conversion(const Call& call) {
    return call.is_one_of<Copy>() && call.inputs[0].value.info.type != call.result().info.type;
}

/// Whether each result is one of the inputs' elements, so that it may as well be rounded before the call as after.
bool only_selects(const Call& call) {
    if (const Pool2dOptions* pool = call.as<Pool2d>())
        return pool->kind == PoolKind::max && call.outputs.size() == 1;
    if (const ResizeOptions* resize = call.as<Resize>())
        return resize->mode == ResizeMode::nearest;
    return call.is_one_of<Concatenate, Copy, Gather, Pad, Reverse, Where>() && !is_conversion(call);
}

/// What a call does with an input.
enum class Use {
    computes,
    selects,
    rounds, ///< It must have the narrow type.
    adds,   ///< To a product. If another product rounds the value anyway, it is not worth keeping twice.
};

/// What is known of one storage.
struct Traits {
    bool is_inexact = false; ///< Its narrow type would round it.
    bool is_computed_with = false, is_rounded = false, is_added = false;
    bool is_wide = false;
    /// Another storage that has just the same contents.
    std::optional<std::size_t> duplicate_of;
    /// Its copies in other types.
    std::map<DataType, std::size_t> conversions;
};

class Promotion {
public:
    Promotion(Program& program, FactorType factors)
        : program_{program}, factors_{factors}, traits_(program.storages.size()) {}

    void run() && {
        const std::vector<std::size_t> readers = program_.count_readers();
        std::vector<Step> steps;
        for (const Call& call : program_.calls)
            if (is_live(call, readers))
                steps.push_back(step_for(call));
        std::for_each(steps.rbegin(), steps.rend(), [&](const Step& step) { choose_types(step); });

        program_.calls.clear();
        for (Step& step : steps)
            rewrite(step);
        for (Value& output : program_.outputs)
            output = as_type(output, output.info.type);
    }

private:
    struct Step {
        Call call;
        std::vector<Use> uses;
    };

    [[nodiscard]] Use use_of(const Call& call, const Argument& input) const {
        const bool is_addend = input.slot == Slot::c || input.slot == Slot::bias || input.slot == Slot::residual;
        if (factors_ == FactorType::model && call.is_one_of<Conv2d, Deconv2d, Gemm, Lstm>())
            return is_addend && !call.is_one_of<Lstm>() ? Use::adds : Use::rounds;
        // To cast there and back is how a model asks for rounding.
        if (const Call* writer = program_.writer_of(input.value);
            is_conversion(call) && writer != nullptr && is_conversion(*writer))
            return Use::rounds;
        return only_selects(call) ? Use::selects : Use::computes;
    }

    /// Also finds out which of its results are inexact.
    Step step_for(const Call& call) {
        Step step{call, {}};
        // An LSTM has one type throughout.
        bool is_inexact = !only_selects(call) && !(call.is_one_of<Lstm>() && factors_ == FactorType::model);
        for (const Argument& input : call.inputs) {
            step.uses.push_back(use_of(call, input));
            is_inexact |= step.uses.back() == Use::selects && traits_[input.value.storage].is_inexact;
        }
        for (const Argument& output : call.outputs)
            traits_[output.value.storage].is_inexact = is_inexact && is_narrow(output.value.info.type);
        return step;
    }

    /// Of its results, whose readers have all had their say.
    void choose_types(const Step& step) {
        for (const Argument& output : step.call.outputs) {
            Traits& result = traits_[output.value.storage];
            result.is_wide = result.is_inexact && (result.is_computed_with || (result.is_added && !result.is_rounded));
        }
        const bool passes_on_wide = traits_[step.call.result().storage].is_wide;
        for (std::size_t i = 0; i < step.uses.size(); ++i) {
            Traits& input = traits_[step.call.inputs[i].value.storage];
            input.is_computed_with |= step.uses[i] == Use::computes || (step.uses[i] == Use::selects && passes_on_wide);
            input.is_rounded |= step.uses[i] == Use::rounds;
            input.is_added |= step.uses[i] == Use::adds;
        }
    }

    void rewrite(Step& step) {
        Call& call = step.call;
        const bool gives_narrow = !traits_[call.result().storage].is_wide;
        bool is_changed = !gives_narrow;
        for (std::size_t i = 0; i < call.inputs.size(); ++i) {
            Value& input = call.inputs[i].value;
            // A copy rounds by itself.
            const bool takes_narrow = step.uses[i] == Use::rounds ||
                                      (step.uses[i] == Use::selects && gives_narrow && !call.is_one_of<Copy>());
            const bool takes_wide = traits_[input.storage].is_wide && !takes_narrow;
            is_changed |= takes_wide;
            input = as_type(input, takes_wide ? DataType::f32 : input.info.type);
        }
        for (Argument& output : call.outputs)
            if (traits_[output.value.storage].is_wide) {
                make_wide(output.value);
                is_changed = true;
            }
        if (is_changed && !call.validate())
            make_all_wide(call);
        if (!is_changed || !is_needless_copy(call))
            return append(std::move(call));
        traits_[call.result().storage].duplicate_of = call.inputs[0].value.storage;
    }

    /// For an operator that does not mix types.
    void make_all_wide(Call& call) {
        for (Argument& input : call.inputs)
            if (is_narrow(input.value.info.type))
                input.value = as_type(input.value, DataType::f32);
        for (Argument& output : call.outputs)
            if (is_narrow(output.value.info.type))
                make_wide(output.value);
    }

    void make_wide(Value& result) {
        traits_[result.storage].is_wide = true;
        result.info.type = program_.storages[result.storage].info.type = DataType::f32;
    }

    /// As is left of a cast to or from a value that has become wide.
    [[nodiscard]] bool is_needless_copy(const Call& call) const {
        const Value &src = call.inputs[0].value, &dst = call.result();
        return call.is_one_of<Copy>() && src.info.type == dst.info.type &&
               covers(src, program_.storages[src.storage].info, dst.info) &&
               std::ranges::count(program_.outputs, dst.storage, &Value::storage) == 0;
    }

    void append(Call call) {
        for (const Argument& output : call.outputs)
            program_.storages[output.value.storage].writer = program_.calls.size();
        program_.calls.push_back(std::move(call));
    }

    /// The same view of the storage that has its elements in this type, which it makes if there is none yet.
    Value as_type(Value value, DataType type) {
        if (size_of(type) > size_of(value.info.type))
            value.info.alignment = std::min(2 * value.info.alignment, TensorInfo{}.alignment);
        value.info.type = type;
        value.storage = traits_[value.storage].duplicate_of.value_or(value.storage);
        if (program_.storages[value.storage].info.type == type)
            return value;
        if (!traits_[value.storage].conversions.contains(type)) {
            const Value whole{value.storage, 0, program_.storages[value.storage].info};
            TensorInfo converted = whole.info;
            converted.type = type;
            const std::string name = program_.storages[value.storage].name;
            const std::vector<Value> copy =
                program_.call(name, Copy::declaration(), {{Slot::src, whole}}, {{Slot::dst, converted}}, CopyOptions{});
            traits_.resize(program_.storages.size());
            traits_[value.storage].conversions[type] = copy[0].storage;
        }
        value.storage = traits_[value.storage].conversions.at(type);
        return value;
    }

    Program& program_;
    FactorType factors_;
    std::vector<Traits> traits_;
};

} // namespace

void promote_to_f32(Program& program, FactorType factors) {
    if (std::ranges::any_of(program.storages, [](const Storage& storage) { return is_narrow(storage.info.type); }))
        Promotion{program, factors}.run();
}

} // namespace cleat::onnx
