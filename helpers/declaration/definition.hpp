// The one statement of an operator, from which its Declaration, and so every way of calling it, follows.
#pragma once

#include <cleat/declaration.hpp>

#include "helpers/declaration/implementation.hpp"
#include "helpers/declaration/option_text.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace cleat::detail {

/// For SlotInfo::optional.
inline constexpr bool optional = true;

/// One member of an options struct, by name.
template <class Options>
struct Option {
    template <class T>
    Option(std::string_view name, T Options::*member, std::string_view help)
        : info{name, OptionText<T>::syntax(), OptionText<T>::print(Options{}.*member), help},
          set{[member](Options& options, std::string_view value) { options.*member = OptionText<T>::parse(value); }},
          print{[member](const Options& options) { return OptionText<T>::print(options.*member); }},
          agree{[member](const Options& left, const Options& right) {
              if constexpr (std::floating_point<T>)
                  if (std::signbit(left.*member) != std::signbit(right.*member))
                      return false;
              return left.*member == right.*member;
          }} {}

    OptionInfo info;
    std::function<void(Options&, std::string_view)> set;
    std::function<std::string(const Options&)> print;
    std::function<bool(const Options&, const Options&)> agree;
};

template <class Options>
struct Definition {
    std::string_view name;
    std::string_view summary;
    std::string_view types;
    std::string_view workspace = "None.";
    std::string_view limits{};
    std::vector<SlotInfo> inputs{};
    std::vector<SlotInfo> outputs{};
    std::vector<Option<Options>> options{};
    /// By default one kernel, which takes its vector width and work-group size from either kind of device.
    std::vector<std::string_view> variants{"gpu", "cpu"};
    /// The shape function: refuses bad inputs and options, and returns every output. It may count on the required
    /// inputs being there and on every descriptor being well formed.
    Operands (*infer)(const Operands&, const Options&);
    /// Adds the launches. It may count on `infer` having passed and on some output having elements.
    std::function<void(Builder&, const Options&)> build;
    /// For an operator that works element by element: the same work as an expression, if this call can be one.
    std::optional<Expression> (*expression)(const Arguments&, const Options&) = nullptr;
};

/// The index of each text's option. Refuses one that is unknown or repeated.
std::vector<std::size_t> match_options(const Declaration& declaration, const OptionTexts& texts);

struct AnyValue {
    template <class T>
    operator T() const;
};

/// Of an aggregate: the most values that can initialize it.
template <class T, class... Values>
consteval std::size_t member_count() {
    if constexpr (requires { T{Values{}..., AnyValue{}}; })
        return member_count<T, Values..., AnyValue>();
    return sizeof...(Values);
}

template <class Options>
class Defined final : public Implementation {
public:
    explicit Defined(Definition<Options> definition) : definition_{std::move(definition)} {
        // Calls that differ in a member that is not listed would count as the same.
        if (definition_.options.size() != member_count<Options>())
            refuse("{} must list each member of its options", definition_.name);
        name = definition_.name;
        summary = definition_.summary;
        types = definition_.types;
        workspace = definition_.workspace;
        limits = definition_.limits;
        inputs = definition_.inputs;
        outputs = definition_.outputs;
        variants = definition_.variants;
        for (const Option<Options>& option : definition_.options)
            options.push_back(option.info);
    }

    [[nodiscard]] std::any parse(const OptionTexts& texts) const override {
        Options values;
        const std::vector<std::size_t> matches = match_options(*this, texts);
        for (std::size_t i = 0; i < texts.size(); ++i)
            with_error_prefix(text("{}: option '{}'", name, texts[i].first),
                              [&] { definition_.options[matches[i]].set(values, texts[i].second); });
        return values;
    }

    [[nodiscard]] OptionTexts changed_options(const std::any& options_struct) const override {
        const Options& values = unpack(options_struct);
        OptionTexts texts;
        for (const Option<Options>& option : definition_.options)
            if (std::string value = option.print(values); value != option.info.default_value)
                texts.emplace_back(option.info.name, std::move(value));
        return texts;
    }

    [[nodiscard]] bool same_options(const std::any& left, const std::any& right) const override {
        return std::ranges::all_of(definition_.options, [&](const Option<Options>& option) {
            return option.agree(unpack(left), unpack(right));
        });
    }

    void write(Builder& builder, const std::any& values) const override { definition_.build(builder, unpack(values)); }

    [[nodiscard]] std::optional<Expression> expression(const Arguments& operands,
                                                       const std::any& values) const override {
        return definition_.expression != nullptr ? definition_.expression(operands, unpack(values)) : std::nullopt;
    }

private:
    static const Options& unpack(const std::any& values) {
        static const Options defaults{};
        const Options* const given = values.has_value() ? std::any_cast<Options>(&values) : &defaults;
        if (given == nullptr)
            refuse("the options are those of another operator");
        return *given;
    }

    [[nodiscard]] Operands infer_outputs(const Operands& operands, const std::any& values) const override {
        return definition_.infer(operands, unpack(values));
    }

    Definition<Options> definition_;
};

} // namespace cleat::detail
