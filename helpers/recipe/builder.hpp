// How operators and kernels write a recipe.
#pragma once

#include "helpers/compile/program_source.hpp"
#include "helpers/device/device.hpp"
#include "helpers/recipe/recipe.hpp"

#include <functional>
#include <span>
#include <type_traits>

namespace cleat::detail {

/// A tensor at configure time: a descriptor at some place in a storage. By default, an absent operand.
struct View {
    std::size_t storage = no_storage;
    std::uint64_t offset = 0;
    TensorInfo info{};

    explicit operator bool() const { return storage != no_storage; }
    bool operator==(const View&) const = default;

    /// The same memory under another descriptor.
    [[nodiscard]] View as(TensorInfo other) const { return {storage, offset, std::move(other)}; }
    /// The same memory under another shape and strides, starting `first` elements in.
    [[nodiscard]] View restrided(Dims shape, Dims strides, std::int64_t first = 0) const;
    /// `count` indices of one axis, from `first` on and `step` apart. Like `at`, it leaves an absent view absent.
    [[nodiscard]] View slice(std::size_t axis, std::int64_t first, std::int64_t count, std::int64_t step = 1) const;
    /// One index of an axis, which it drops.
    [[nodiscard]] View at(std::size_t axis, std::int64_t index) const;
};

/// A new storage that holds just this tensor: an operand if it has a slot, otherwise scratch.
View add_storage(Recipe& recipe, std::string label, const TensorInfo& info, std::optional<Slot> slot = {});

/// A kernel's work: its tensors in the order of its parameters, inputs first.
struct KernelCall {
    std::string_view name;
    std::int64_t groups;
    std::vector<View> reads;
    std::vector<View> writes;
};

class Builder {
public:
    /// `recipe` has its name, context and operands.
    explicit Builder(Recipe recipe);

    [[nodiscard]] const Context& context() const { return recipe_.context; }
    [[nodiscard]] const Device& device() const { return *device_; }
    /// Null if there is none.
    [[nodiscard]] const Variant* forced_variant() const { return forced_; }
    /// What kernels are tuned for: the forced variant's target, or else the device's.
    [[nodiscard]] Target target() const { return forced_ != nullptr ? forced_->target : device().target(); }

    /// Absent if the operator was configured without that slot.
    [[nodiscard]] View operand(Slot slot) const;
    /// `slot[0]`, `slot[1]`, ...
    [[nodiscard]] std::vector<View> numbered_operands(Slot slot) const;
    /// Workspace. If `info` is constant, whatever fills it runs in `prepare` and must read only constants.
    [[nodiscard]] View scratch(const TensorInfo& info);

    /// Compiles if need be. `scalars` is the struct that the kernel shares with the host. No groups, no launch.
    template <class Scalars>
    void launch(const ProgramSource& source, const KernelCall& call, const Scalars& scalars) {
        static_assert(std::is_trivially_copyable_v<Scalars> && alignof(Scalars) == 4, "fields must be 32 bits wide");
        add_launch(source, call, std::as_bytes(std::span{&scalars, 1}));
    }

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
    void add_launch(const ProgramSource& source, const KernelCall& call, std::span<const std::byte> scalars);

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
    std::vector<std::pair<Slot, View>> operands_;
};

} // namespace cleat::detail
