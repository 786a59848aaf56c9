// Operators by name: what a command line, a binding or a model loader needs to drive any of them.
#pragma once

#include <cleat/operator.hpp>

#include <any>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace [[gnu::visibility("default")]] cleat {

struct SlotInfo {
    Slot slot;
    std::string_view help;
    bool optional = false;
    /// For an output: the inputs whose memory it may take over, given the same shape, strides and element size.
    std::vector<Slot> in_place_of{};
    /// It stands for the numbered slots `slot[0]`, `slot[1]`, ...: at least one, with no gaps.
    bool numbered = false;
    /// It may be quantized per axis.
    bool per_axis = false;
    /// For a `status`: what it reports, such as "index out of range". Empty for any other slot.
    ///
    /// `run` cannot wait for the device, so bad data is reported in this optional s64 `[2]`: the row-major position of
    /// the first bad element and its value, or -1 and 0. `infer` gives it only if it is among the operands, and refuses
    /// it for a call that can meet no bad data.
    std::string_view fault{};
    /// For an output: it is read as well as written, as a cache is. Its descriptor is given, and never inferred.
    bool is_state = false;
};

struct OptionInfo {
    std::string_view name;
    /// What the text must look like, such as `INT`, `INT,...` or `max|avg|l2`.
    std::string syntax;
    /// Empty where leaving the option out has a meaning of its own, which `help` gives.
    std::string default_value;
    std::string_view help;
};

/// Options as names and texts, such as `{"strides", "2,2"}`. Lists are comma-separated.
using OptionTexts = std::vector<std::pair<std::string, std::string>>;

/// One kind of operator. Wherever it takes `options`, that is the result of `parse` or the operator's own options
/// struct; an empty `std::any` stands for the defaults.
class Declaration {
public:
    std::string_view name;
    std::string_view summary;
    /// For people: the element types that it takes, when it needs a workspace, and its own limits and corner cases.
    std::string_view types, workspace, limits;
    std::vector<SlotInfo> inputs;
    std::vector<SlotInfo> outputs;
    std::vector<OptionInfo> options;
    /// The kernel variants, in the order they are tried. See `find_variant` and `Context::with_variant`.
    std::vector<std::string_view> variants;

    virtual ~Declaration() = default;

    /// Throws for an unknown, repeated or malformed option.
    [[nodiscard]] virtual std::any parse(const OptionTexts& texts) const = 0;
    /// The descriptors of all outputs, optional ones included but for a status, laid out like the input they follow.
    /// An output that is among `operands` settles what the inputs leave open, such as the type that `copy` casts to.
    [[nodiscard]] Operands infer(const Operands& operands, const std::any& options = {}) const;
    /// Whether `configure` would accept these. It needs no device and throws no `Error`.
    Status validate(const Operands& operands, const std::any& options = {}) const;
    /// Chooses kernels and compiles those that the context has not seen.
    [[nodiscard]] Operator configure(const Context& context, const Operands& operands,
                                     const std::any& options = {}) const;

private:
    virtual Operands infer_outputs(const Operands& operands, const std::any& options) const = 0;
    virtual Operator build(const Context& context, const Operands& operands, const std::any& options) const = 0;
};

/// Every operator, sorted by name.
[[nodiscard]] std::span<const Declaration* const> catalog();
/// Throws for an unknown name, suggesting the nearest.
[[nodiscard]] const Declaration& find_operator(std::string_view name);

/// The typed front of an operator, which takes its slots by name:
///
///     Conv2d::configure(context, {{Slot::src, src}, ...}, options);
template <class Self, class OptionsType>
struct OperatorByName {
    using Options = OptionsType;

    [[nodiscard]] static Operands infer(const Operands& operands, const Options& options = {}) {
        return Self::declaration().infer(operands, options);
    }
    static Status validate(const Operands& operands, const Options& options = {}) {
        return Self::declaration().validate(operands, options);
    }
    [[nodiscard]] static Operator configure(const Context& context, const Operands& operands,
                                            const Options& options = {}) {
        return Self::declaration().configure(context, operands, options);
    }
};

/// One with the required `Inputs` and the output `dst` takes those in order as well:
///
///     Conv2d::configure(context, src, weights, dst, options);
template <class Self, class Options, const Slot&... Inputs>
class OperatorType : public OperatorByName<Self, Options> {
    template <const Slot&>
    using Info = const TensorInfo&;

public:
    using OperatorByName<Self, Options>::infer;
    using OperatorByName<Self, Options>::validate;
    using OperatorByName<Self, Options>::configure;

    [[nodiscard]] static TensorInfo infer(Info<Inputs>... inputs, const Options& options = {}) {
        return infer(Operands{Operand{Inputs, inputs}...}, options).at(Slot::dst);
    }
    static Status validate(Info<Inputs>... inputs, const TensorInfo& dst, const Options& options = {}) {
        return validate(Operands{Operand{Inputs, inputs}..., Operand{Slot::dst, dst}}, options);
    }
    [[nodiscard]] static Operator configure(const Context& context, Info<Inputs>... inputs, const TensorInfo& dst,
                                            const Options& options = {}) {
        return configure(context, Operands{Operand{Inputs, inputs}..., Operand{Slot::dst, dst}}, options);
    }
};

} // namespace cleat
