#include "command/call.hpp"

#include "command/drawing.hpp"
#include "command/quantization.hpp"
#include "common/command_line.hpp"
#include "common/errors.hpp"
#include "common/status.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

namespace cleat::tools {
namespace {

using Assignment = std::pair<std::string, std::string>;
using BySlot = std::map<std::string, std::string>;

/// Splits at the first `=`, since a file's name may hold more.
Assignment split(const std::string& word, std::string_view syntax) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos || equals == 0 || equals + 1 == word.size())
        throw InputError{fmt::format("expected {}, got '{}'", syntax, word)};
    return {word.substr(0, equals), word.substr(equals + 1)};
}

OptionTexts option_texts(const std::vector<std::string>& words) {
    OptionTexts texts;
    for (const std::string& word : words)
        texts.push_back(split(word, "OPTION=VALUE"));
    return texts;
}

/// With no `value_name`, a word may be a slot alone.
BySlot by_slot(const std::vector<std::string>& words, std::string_view flag, std::string_view value_name) {
    const std::string syntax = fmt::format("{} SLOT={}", flag, value_name);
    BySlot values;
    for (const std::string& word : words) {
        const auto [slot, value] =
            value_name.empty() ? Assignment{word.substr(0, word.find('=')), ""} : split(word, syntax);
        if (!values.emplace(slot, value).second)
            throw InputError{fmt::format("{} names the slot '{}' twice", flag, slot)};
    }
    return values;
}

std::vector<std::string> slot_names(const auto& items) {
    std::vector<std::string> names;
    names.reserve(items.size());
    for (const auto& item : items)
        names.push_back(to_string(item.slot));
    return names;
}

bool contains(const std::vector<std::string>& names, const std::string& name) {
    return std::ranges::find(names, name) != names.end();
}

void require_among(const std::vector<std::string>& choices, const std::string& name, std::string_view problem) {
    if (!contains(choices, name))
        throw InputError{fmt::format("{} '{}'; {}", problem, name, suggest(name, choices))};
}

/// The declaration that a slot's name falls under, if any: `src2` falls under a numbered `src`.
const SlotInfo* find_declared(const std::vector<SlotInfo>& slots, std::string_view name) {
    const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    const auto found = std::ranges::find_if(
        slots, [&](const SlotInfo& slot) { return slot.slot.name() == (slot.numbered ? stem : name); });
    return found == slots.end() ? nullptr : &*found;
}

/// What `--type`, `--quant`, `--channels-last` and `--constant` ask of the descriptors.
class Adjustments {
public:
    explicit Adjustments(const CallArguments& arguments)
        : types_{by_slot(arguments.types, "--type", "TYPE")},
          channels_last_{arguments.channels_last}, constant_{arguments.constant} {
        for (const auto& [slot, text] : by_slot(arguments.quantizations, "--quant", "SCALE,ZERO"))
            try {
                quantizations_[slot] = parse_quantization(text);
            } catch (const InputError& error) {
                throw InputError{fmt::format("--quant {}: {}", slot, error.what())};
            }
    }

    [[nodiscard]] bool has_type(Slot slot) const { return types_.contains(to_string(slot)); }
    [[nodiscard]] bool has_quantization(Slot slot) const { return quantizations_.contains(to_string(slot)); }

    [[nodiscard]] TensorInfo apply(Slot slot, TensorInfo info) const {
        const std::string name = to_string(slot);
        if (has_type(slot) && parse_data_type(types_.at(name)) != info.type) {
            info.type = parse_data_type(types_.at(name));
            info.quantization = {}; // It was inferred for the other type.
        }
        if (has_quantization(slot))
            info.quantization = quantizations_.at(name);
        if (contains(channels_last_, name))
            info.strides = TensorInfo::channels_last(info.shape, info.type).strides;
        info.constant = contains(constant_, name);
        return info;
    }

    /// Scalars that stand in for the outputs of a chosen type, while their shapes are unknown.
    [[nodiscard]] Operands shapeless_outputs(const Declaration& declaration) const {
        Operands outputs;
        for (const auto& [name, type] : types_)
            if (find_declared(declaration.outputs, name) != nullptr) {
                TensorInfo scalar = apply(Slot{name}, {});
                if (scalar.quantization.is_per_axis())
                    scalar.quantization = {};
                outputs.add(Slot{name}, scalar);
            }
        return outputs;
    }

    void check_slots(const Call& call) const {
        for (const auto& [slot, type] : types_)
            require_among(slot_names(call.operands), slot, "--type: this call has no slot");
        for (const auto& [slot, quantization] : quantizations_)
            require_among(slot_names(call.operands), slot, "--quant: this call has no slot");
        for (const std::string& slot : channels_last_)
            require_among(slot_names(call.operands), slot, "--channels-last: this call has no slot");
        for (const std::string& slot : constant_)
            require_among(slot_names(call.inputs), slot, "--constant: this call has no input");
    }

private:
    BySlot types_;
    std::map<std::string, Quantization> quantizations_;
    std::vector<std::string> channels_last_;
    std::vector<std::string> constant_;
};

TensorInfo describe_input(Call::Input& input, const std::string& source, Purpose purpose) {
    std::error_code ignored;
    if (purpose == Purpose::run || std::filesystem::exists(source, ignored))
        return input.file.emplace(source).info();
    if (const std::optional<Dims> shape = parse_shape(source))
        return {*shape, DataType::f32};
    throw InputError{source, "neither a file nor a shape such as 1,3,224,224"};
}

void add_inputs(Call& call, const BySlot& sources, const Adjustments& adjustments, Purpose purpose) {
    for (const auto& [name, source] : sources) {
        if (const SlotInfo* output = find_declared(call.declaration.outputs, name); output && !output->is_state)
            throw InputError{fmt::format("'{}' is an output of {}: use --out", name, call.declaration.name)};
        Call::Input& input = call.inputs.emplace_back(Call::Input{Slot{name}, std::nullopt});
        call.operands.add(input.slot, adjustments.apply(input.slot, describe_input(input, source, purpose)));
        if (input.file && !input.file->foreign_type().empty() && !adjustments.has_type(input.slot))
            fmt::print(stderr, "cleat: note: {} holds {}, which is read as {}\n", source, input.file->foreign_type(),
                       to_string(input.file->info().type));
    }
}

/// As in an output file.
TensorInfo row_major(const TensorInfo& info) { return info.with_strides(TensorInfo{info.shape, info.type}.strides); }

/// As the operator would have them. Some options suit only an output of another type, as relu6 suits no sums.
Operands draft_outputs(const Call& call, const Adjustments& adjustments) {
    try {
        return call.declaration.infer(call.operands, call.options);
    } catch (const Error&) {
        return call.declaration.infer(adjustments.shapeless_outputs(call.declaration).add(call.operands), call.options);
    }
}

Operands infer_outputs(const Call& call, const BySlot& paths, const Adjustments& adjustments) {
    // An output's chosen type and quantization are a hint to `infer`, but a hint needs a shape, so it takes two rounds.
    Operands hinted = call.operands;
    for (const auto& [slot, info] : draft_outputs(call, adjustments))
        if (adjustments.has_type(slot) || adjustments.has_quantization(slot))
            hinted.add(slot, adjustments.apply(slot, row_major(info)));
    for (const SlotInfo& output : call.declaration.outputs)
        if (!output.fault.empty() && paths.contains(to_string(output.slot)))
            hinted.add(output.slot, status_info());
    return call.declaration.infer(hinted, call.options);
}

/// The operator gets the outputs that it requires, named or not. If all are optional and none is named, it gets all.
void add_outputs(Call& call, BySlot paths, const Adjustments& adjustments) {
    const Operands inferred = infer_outputs(call, paths, adjustments);
    const bool wants_all = paths.empty() && std::ranges::all_of(call.declaration.outputs, &SlotInfo::optional);
    for (const std::string& name : slot_names(inferred))
        if (wants_all || !find_declared(call.declaration.outputs, name)->optional)
            paths.try_emplace(name);

    for (const auto& [name, path] : paths) {
        require_among(slot_names(inferred), name, fmt::format("{} has no output", call.declaration.name));
        const Slot slot{name};
        call.outputs.push_back({slot, path, adjustments.has_quantization(slot)});
        call.operands.add(slot, adjustments.apply(slot, row_major(inferred.at(slot))));
    }
}

void check_output_files(const Call& call) {
    std::set<std::filesystem::path> files;
    const auto claim = [&](const std::filesystem::path& path) {
        std::error_code unresolved; // Writing the file will report it.
        const auto file = std::filesystem::weakly_canonical(std::filesystem::absolute(path), unresolved);
        if (!unresolved && !files.insert(file).second)
            throw InputError{path, "named for two outputs"};
    };
    if (call.drawing) {
        check_drawing(call);
        claim(*call.drawing);
    }
    for (const Call::Output& output : call.outputs)
        if (!output.path.empty()) {
            check_output_format(output.path, output.slot, call.operands.at(output.slot));
            claim(output.path);
        }
}

} // namespace

std::optional<Dims> parse_shape(std::string_view text) {
    if (text.starts_with('[') && text.ends_with(']'))
        text = text.substr(1, text.size() - 2);
    Dims shape;
    for (const char *next = text.data(), *const end = next + text.size(); next != end;) {
        if (!shape.empty() && *next != ',' && *next != 'x')
            return std::nullopt;
        const char* const digits = shape.empty() ? next : next + 1;
        const auto parsed = std::from_chars(digits, end, shape.emplace_back());
        if (parsed.ec != std::errc{})
            return std::nullopt;
        next = parsed.ptr;
    }
    return shape;
}

Call::Call(const CallArguments& arguments, Purpose purpose)
    : declaration{find_operator(arguments.op)}, options{declaration.parse(option_texts(arguments.options))},
      variant{arguments.variant}, drawing{arguments.drawing}, arrow_scale{arguments.arrow_scale} {
    if (purpose == Purpose::run && arguments.outputs.empty() && !drawing)
        throw InputError{"--out is required, unless there is --draw"};
    const BySlot output_paths = by_slot(arguments.outputs, "--out", purpose == Purpose::run ? "FILE" : "");
    const Adjustments adjustments{arguments};
    add_inputs(*this, by_slot(arguments.inputs, "--in", "FILE"), adjustments, purpose);
    add_outputs(*this, output_paths, adjustments);
    adjustments.check_slots(*this);
    if (const Status verdict = declaration.validate(operands, options); !verdict)
        throw Error{verdict.code(), verdict.message()};
    check_output_files(*this);
    if (const SlotInfo* found = find_status(declaration, operands, options);
        purpose == Purpose::run && found != nullptr && operands.find(found->slot) == nullptr) {
        status = found;
        outputs.push_back({status->slot, {}, false});
        operands.add(status->slot, status_info());
    }
    if (arguments.tuning && purpose != Purpose::tune)
        tuning = Tuning::load(*arguments.tuning);
}

Operator Call::configure(const Context& context) const {
    const Context tuned = tuning ? context.with_tuning(*tuning) : context;
    return declaration.configure(tuned.with_variant(variant), operands, options);
}

} // namespace cleat::tools
