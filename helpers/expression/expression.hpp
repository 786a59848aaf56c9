// A function of single elements, as a list of operations from a closed set. kernels/expression.cpp turns it into code.
#pragma once

#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/compare.hpp>

#include "helpers/tensor/view.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <variant>

namespace cleat::detail {

/// Values are f32 or s64, whatever their tensors store. A truth value is the integer 0 or 1.
class Expression {
public:
    /// The index of the node that gives it.
    using Value = std::size_t;

    /// What the kernel around the expression has computed.
    struct Input {
        bool operator==(const Input&) const = default;
    };
    struct Load {
        std::size_t operand;
        bool operator==(const Load&) const = default;
    };
    /// Its arguments are loads: of floats, and of how many elements further on to read those. The latter is s32, a
    /// multiple of any vector's lanes, and the same along the contiguous axis of what the expression computes.
    struct Gather {
        bool operator==(const Gather&) const = default;
    };
    /// An integer, or the bits of a float. It becomes a kernel argument, so it makes no new program.
    struct Constant {
        std::int64_t bits;
        bool operator==(const Constant&) const = default;
    };
    /// The second argument where the first is not 0, and otherwise the third.
    struct Select {
        bool operator==(const Select&) const = default;
    };
    /// To a value that the type holds, as `copy` gives it.
    struct Cast {
        DataType type;
        bool saturate = true;
        bool operator==(const Cast&) const = default;
    };
    /// From an integer to the real value that it stands for, or back. Then the result has yet to be cast.
    struct Rescale {
        float scale;
        std::int32_t zero_point;
        bool operator==(const Rescale&) const = default;
    };
    using Operation =
        std::variant<Input, Load, Gather, Constant, Activation, BinaryKind, CompareKind, Select, Cast, Rescale>;

    /// Up to three. They are not on the heap, since the passes copy nodes by the thousand.
    class Values {
    public:
        Values(std::initializer_list<Value> values) : size_{values.size()} { std::ranges::copy(values, held_.begin()); }

        [[nodiscard]] std::size_t size() const { return size_; }
        [[nodiscard]] Value operator[](std::size_t index) const { return held_[index]; }
        [[nodiscard]] Value* begin() { return held_.data(); }
        [[nodiscard]] Value* end() { return held_.data() + size_; }
        bool operator==(const Values&) const = default;

    private:
        std::array<Value, 3> held_{};
        std::size_t size_ = 0;
    };

    struct Node {
        Operation operation;
        bool is_integer = false;
        Values arguments{};

        /// Null if its operation is another.
        template <class Kind>
        [[nodiscard]] const Kind* as() const {
            return std::get_if<Kind>(&operation);
        }
        bool operator==(const Node&) const = default;
    };

    /// What one launch can take, given that its arguments must fit in 1024 bytes.
    struct Limits {
        std::size_t operands, constant_words;
    };
    static constexpr Limits alone{7, 56}, fused{4, 20};
    /// Of several elements, where a fused one has operands.
    static constexpr std::size_t most_fused_axes = 4;

    /// Each after its arguments, and none twice. With none, the result is the input.
    std::vector<Node> nodes;
    /// All have the shape of the tensor that the expression computes. They broadcast by strides of 0.
    std::vector<View> operands;
    Value result = 0;

    explicit operator bool() const { return !nodes.empty(); }
    bool operator==(const Expression&) const = default;
    [[nodiscard]] bool fits(Limits limits) const;
    /// The value of a node that is a constant float.
    [[nodiscard]] std::optional<float> number(Value value) const;

    /// The argument at `index` of the node, if its operation is this one.
    template <class Kind>
    [[nodiscard]] std::optional<Value> argument_of(std::optional<Value> value, Kind kind, std::size_t index = 0) const {
        const Kind* found = value ? nodes[*value].as<Kind>() : nullptr;
        return found != nullptr && *found == kind ? std::optional{nodes[*value].arguments[index]} : std::nullopt;
    }
    /// Null unless the node loads one.
    [[nodiscard]] const View* operand_of(std::optional<Value> value) const;

    // Each of these finds or adds a node, and makes that the result.

    Value add(Node node);
    Value input() { return add({Input{}}); }
    /// The stored values.
    Value load(const View& operand);
    /// The real values, if the operand has integers.
    Value load_real(const View& operand);
    Value gather(Value first, Value offset) { return add({Gather{}, false, {first, offset}}); }
    Value constant(long double value, bool is_integer = false);
    Value unary(const Activation& function, Value x);
    /// Integers wrap at 64 bits. The exponent of a float may be one.
    Value binary(BinaryKind kind, Value a, Value b) { return add({kind, nodes[a].is_integer, {a, b}}); }
    Value compare(CompareKind kind, Value a, Value b) { return add({kind, true, {a, b}}); }
    Value select(Value condition, Value a, Value b) { return add({Select{}, nodes[a].is_integer, {condition, a, b}}); }
    /// A float is not rounded to a narrower one: those are for storage.
    Value cast(Value x, DataType type, bool saturate = true);
    /// A real value as a tensor of this descriptor stores it.
    Value quantize(Value real, const TensorInfo& info);

    /// May give a value in place of a node of another expression, which is then not copied, nor what only it needs.
    using Substitution = std::function<std::optional<Value>(Value theirs)>;
    /// Copies the nodes that the result of `other` depends on.
    Value append(const Expression& other, const Substitution& substitute = {});
};

/// `second`, with the result of `first` for its input.
Expression chain(Expression first, Expression second);

/// The same function with fewer nodes: arithmetic on constants is done, small powers are products, and a GELU that is
/// spelled out is one node.
Expression simplified(Expression expression);

/// Empty for the identity.
Expression expression_of(const Activation& function);

/// If the expression only uses its input to add an operand of floats that is `acceptable`, takes that addition out
/// of it and returns the operand. Kernels have a faster way to do that much.
View take_addend(Expression& expression, const std::function<bool(const TensorInfo&)>& acceptable);

/// The same for multiplying or dividing it by a positive number. Returns the factor, which is 1 if there is none.
float take_factor(Expression& expression);

} // namespace cleat::detail
