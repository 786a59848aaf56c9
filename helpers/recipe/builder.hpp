// How operators and kernels write a recipe.
#pragma once

#include "helpers/compile/program_source.hpp"
#include "helpers/device/device.hpp"
#include "helpers/expression/expression.hpp"
#include "helpers/recipe/recipe.hpp"

#include <cstring>
#include <functional>
#include <span>
#include <type_traits>

namespace cleat::detail {

/// A new storage that holds just this tensor: an operand if it has a slot, otherwise scratch.
View add_storage(Recipe& recipe, std::string label, const TensorInfo& info, std::optional<Slot> slot = {});

/// A kernel's work: its tensors in the order of its parameters, inputs first.
struct KernelCall {
    std::string_view name;
    std::int64_t groups;
    std::vector<View> reads;
    std::vector<View> writes;
    /// Of the expressions in its program.
    std::vector<View> operands{};
};

/// As a struct of them would have them.
template <class... Scalars>
std::vector<std::byte> bytes_of_scalars(const Scalars&... scalars) {
    static_assert(((std::is_trivially_copyable_v<Scalars> && alignof(Scalars) == 4) && ...),
                  "fields must be 32 bits wide");
    std::vector<std::byte> bytes((sizeof scalars + ...));
    std::size_t at = 0;
    ((std::memcpy(&bytes[at], &scalars, sizeof scalars), at += sizeof scalars), ...);
    return bytes;
}

/// A call that comes before a product, and gives its first factor.
struct ProducerCall {
    const Declaration* kind = nullptr;
    std::any options;
    Arguments operands;
    Expression epilogue;

    template <class Options>
    [[nodiscard]] Options options_as() const {
        return options.has_value() ? std::any_cast<Options>(options) : Options{};
    }
};

/// What the graph compiler has added to a call. Only products, norms, reductions and attention get any.
struct Fusion {
    /// It gives the values of `src`, which has memory but holds nothing yet. For attention it modifies the scores.
    Expression prologue;
    /// Whether `src` must be written, for other steps to read.
    bool keeps_src = false;
    /// It is applied to the results, before they are stored in `dst`.
    Expression epilogue;
    /// Optional. Before a gemm, a norm along the last axis; before a pointwise conv2d, a depthwise one; and before
    /// either, a call with no inputs, which is its epilogue alone.
    ProducerCall producer;
    /// Optional: the weights and the f32 `dst` of another product of the same `a`, with the same options and shapes.
    /// Only the epilogue reads its results, as that of a gated unit does, so they need not be stored.
    Arguments gate;
    std::size_t gate_operand = 0; ///< Which of the epilogue's they are.
};

/// Optional s32 zeros, which a Sequence lends to its steps.
struct Counters {
    /// Each launch that counts in these leaves them as zeros.
    View shared;
    /// One more, for a call with a producer. It is that call's alone, and need not be left so.
    View own;

    bool operator==(const Counters&) const = default;
};

class Builder {
public:
    /// `recipe` has its name and context, and the storages that the views lie in.
    Builder(Recipe recipe, Arguments operands, Fusion fusion, Counters counters);

    [[nodiscard]] const Context& context() const { return recipe_.context; }
    [[nodiscard]] const Device& device() const { return *device_; }
    /// Null if there is none.
    [[nodiscard]] const Variant* forced_variant() const { return forced_; }
    /// What kernels are tuned for: the forced variant's target, or else the device's.
    [[nodiscard]] Target target() const { return forced_ != nullptr ? forced_->target : device().target(); }

    /// Absent if the operator was configured without that slot.
    [[nodiscard]] View operand(Slot slot) const { return operands_[slot]; }
    [[nodiscard]] const Arguments& operands() const { return operands_; }
    [[nodiscard]] const Fusion& fusion() const { return fusion_; }
    [[nodiscard]] const Counters& counters() const { return counters_; }
    /// `slot[0]`, `slot[1]`, ...
    [[nodiscard]] std::vector<View> numbered_operands(Slot slot) const;
    /// Workspace. If `info` is constant, whatever fills it runs in `prepare` and must read only constants.
    [[nodiscard]] View scratch(const TensorInfo& info);

    /// Compiles if need be. `scalars` is the struct that the kernel shares with the host. No groups, no launch.
    template <class Scalars>
    void launch(const ProgramSource& source, const KernelCall& call, const Scalars& scalars) {
        launch(source, call, bytes_of_scalars(scalars));
    }
    void launch(const ProgramSource& source, const KernelCall& call, std::vector<std::byte> scalars);

    /// The launches of `body`, `count` times over, in a recipe whose size does not grow with that. Loops do not nest.
    void repeat(std::int64_t count, const std::function<void()>& body);

    /// What `make` derives from `source`. Until `source` is written again, the same `key` gives the same view.
    View memoized(const View& source, std::int64_t key, const std::function<View()>& make);

    /// One that is there already is dropped.
    void record(Choice choice);

    /// Runs `work`. If the device, its compiler or the context refuses a kernel, rolls it back and returns the Error.
    std::optional<Error> attempt(const std::function<void()>& work);

    /// Runs `work`. A kernel's own limit on its work-group is known only once it is built: if one is past it, this
    /// rolls the work back and runs it again, on a `device()` whose largest work-group is that limit.
    void fit_groups(const std::function<void()>& work);

    [[nodiscard]] Recipe finish() && { return std::move(recipe_); }

private:
    /// Numbers the buffers that the tensors will lie in. Returns their count, or 0 if sharing them would gain little.
    [[nodiscard]] std::size_t share_buffers(std::vector<Binding>& tensors) const;

    /// How much has been written.
    struct Checkpoint {
        std::size_t storages, launches, choices;
    };
    [[nodiscard]] Checkpoint checkpoint() const;
    void roll_back(const Checkpoint& since);

    struct Derived {
        View source;
        std::int64_t key;
        View result;
    };

    Recipe recipe_;
    const Device* device_;
    const Variant* forced_;
    std::vector<Derived> derived_;
    Arguments operands_;
    Fusion fusion_;
    Counters counters_;
};

} // namespace cleat::detail
