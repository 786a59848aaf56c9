// A subgraph at one set of shapes, as calls of cleat's operators. Making one needs no device.
#pragma once

#include "onnxruntime/program/graph.hpp"

#include <cleat/declaration.hpp>

#include <span>

namespace cleat::onnx {

inline bool is_narrow(DataType type) { return type == DataType::f16 || type == DataType::bf16; }

/// A view of a storage. Reshapes, transposes, slices and broadcasts make new values and no calls.
struct Value {
    std::size_t storage = 0;
    std::int64_t first = 0; ///< In elements.
    TensorInfo info{};

    bool operator==(const Value&) const = default;
};

struct Argument {
    Slot slot;
    Value value;
    /// Of an input whose values may make the call an error: the node to blame then. Otherwise empty.
    std::string blamed_node{};
};
using Arguments = std::vector<Argument>;

struct Call {
    const Declaration* kind;
    Arguments inputs;
    /// Each fills a storage that nothing else writes, unless it is a state.
    Arguments outputs;
    std::any options;

    /// Null if the call is of another operator.
    template <class Op>
    [[nodiscard]] const typename Op::Options* as() const {
        return kind == &Op::declaration() ? std::any_cast<typename Op::Options>(&options) : nullptr;
    }
    template <class... Ops>
    [[nodiscard]] bool is_one_of() const {
        return ((kind == &Ops::declaration()) || ...);
    }
    /// Null if the slot is absent.
    [[nodiscard]] const Value* input(Slot slot) const;
    [[nodiscard]] const Value& result() const { return outputs.front().value; }
    /// That of any of its inputs.
    [[nodiscard]] std::string blamed_node() const;
    [[nodiscard]] Operands operands() const;
};

Operands descriptors_of(const Arguments& arguments);
/// Throws unless `validate` accepts it.
void check_call(const Declaration& kind, const Arguments& inputs, const Operands& outputs, const std::any& options);

struct Storage {
    enum class Origin {
        input,   ///< ONNX Runtime hands it over in host memory. Initializers too.
        literal, ///< Known from the shapes alone.
        call,
        opaque, ///< In a dry run, something that cannot be read while configuring.
    };
    Origin origin;
    std::string name;
    TensorInfo info;
    const std::byte* lent = nullptr; ///< Of an input, if it is known.
    std::vector<std::byte> bytes{};  ///< Of a literal.
    std::size_t writer = 0;          ///< The index of its call.
    /// An input whose values, and not only its shape, went into the program.
    bool was_read = false;
    bool is_state = false, is_on_device = false; ///< See HostTensor.

    /// It is an initializer or a literal.
    [[nodiscard]] bool is_fixed() const {
        return origin == Origin::literal || (origin == Origin::input && info.constant);
    }
    [[nodiscard]] const std::byte* data() const { return origin == Origin::literal ? bytes.data() : lent; }
};

/// A status that a run reads back with its outputs.
struct Check {
    std::size_t storage;
    const SlotInfo* status;
    std::string blamed_node;
};

/// A tensor for the next stage comes back to the host if it is no larger, since it may give a shape.
inline constexpr std::size_t most_read_back = 4096;

struct Program {
    std::vector<Storage> storages;
    /// Each after those that it reads from.
    std::vector<Call> calls;
    /// Dense, and each the whole of a state or of a storage of its own that a run writes.
    std::vector<Value> outputs;
    /// How many of those, at their end, are for the next stage.
    std::size_t carried = 0;
    /// In the order of their calls.
    std::vector<Check> checks;
    /// The host does no call that reads or writes more elements.
    std::int64_t host_limit = 1024;
    /// Sizes that vary are only examples, and values that only a run brings are guessed.
    bool is_dry_run = false;
    std::size_t guesses = 0;

    Value input(std::string name, const HostTensor& tensor);
    Value opaque(std::string name, const TensorInfo& info);
    Value literal(const TensorInfo& info, std::span<const std::byte> bytes);
    /// The call must be valid. Outputs are constant if all inputs are.
    std::vector<Value> call(const std::string& name, const Declaration& kind, Arguments inputs, const Operands& outputs,
                            std::any options);
    /// A call that changes a state, or the result of an earlier call. Throws unless it is valid.
    Value update(const Declaration& kind, Arguments inputs, Argument state, std::any options);
    /// Copies the value first, if it is not as `outputs` needs it.
    void output(const std::string& name, Value value);
    /// Gives a status to each call that leads to an output and has an input with a `blamed_node`. It comes last.
    void add_checks();

    /// Null unless a call writes its storage.
    [[nodiscard]] const Call* writer_of(const Value& value) const;
    /// For each storage, how many arguments and outputs read it. Calls that lead to no output do not count.
    [[nodiscard]] std::vector<std::size_t> count_readers() const;
};

/// Whether something reads what it writes.
bool is_live(const Call& call, const std::vector<std::size_t>& readers);

} // namespace cleat::onnx
