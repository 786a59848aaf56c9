#pragma once

#include <cleat/context.hpp>
#include <cleat/memory.hpp>
#include <cleat/operands.hpp>
#include <cleat/tensor_pack.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace [[gnu::visibility("default")]] cleat {

namespace detail {
struct Plan;
struct PreparedState;
} // namespace detail

/// The result of `Operator::prepare`. It retains the buffers of the Persistent slots and knows when they are ready, so
/// a run on any queue may use it at once. Copies share them. Thread-safe.
class Prepared {
private:
    friend class Operator;
    explicit Prepared(std::shared_ptr<const detail::PreparedState> state) : state_{std::move(state)} {}
    std::shared_ptr<const detail::PreparedState> state_;
};

struct RunOptions {
    /// With it, `run` takes the Persistent slots from here and needs neither the Prepare slots nor the inputs in
    /// `unused_after_prepare`. Without it, `run` derives them anew and so writes to every workspace slot.
    const Prepared* prepared = nullptr;
    /// The work starts after these.
    std::span<const cl_event> wait_for{};
    /// Receives one event that covers all the work. The caller releases it.
    cl_event* event = nullptr;
    /// Whether a workspace slot that the pack lacks is allocated for the call, or is an error.
    bool allocate = true;
    /// For profiling: hears of each launch as it is enqueued, by its place among those of the call and by its event,
    /// which it must retain to keep. The launches of a prepared run are the last of `Operator::launches`. The parts of
    /// a megakernel are then enqueued one by one.
    std::function<void(std::size_t launch, cl_event)> on_launch{};
    /// For a `prepare` whose pack has no Persistent slot. What any of these has derived in the same way is shared and
    /// not made again, and the pack is not asked for inputs that only that needs. The caller vouches that constant
    /// inputs in equal slots are the same.
    std::span<const Prepared> share_with{};
    /// For a sequence with a `StreamedInput`: it is called before each launch that needs more of that than the ones
    /// before, and must have the queue wait until its first `bytes` are there.
    std::function<void(std::size_t bytes)> before_reading{};
};

/// What a configured operator costs, beside its workspace.
struct OperatorStats {
    /// A megakernel counts once, though `Operator::launches` lists its parts.
    std::size_t run_launches = 0;
    std::size_t prepare_launches = 0;
    /// The sum of all that a run keeps in its Temporary slots: their size if nothing were overlaid.
    std::size_t intermediate_bytes = 0;
    /// The largest total of those live at any one launch: the least that their size could be.
    std::size_t peak_live_bytes = 0;
};

/// One kernel launch. Names and labels may change in any release.
struct LaunchInfo {
    std::string kernel;
    /// Its program's file and defines, and in a Sequence its step.
    std::string label;
    std::size_t groups = 0, group_size = 0;
    bool in_prepare = false;

    bool operator==(const LaunchInfo&) const = default;
};

/// A configured operator. It is immutable and cheap to copy, keeps its context alive, and serves any number of threads.
class Operator {
public:
    [[nodiscard]] const std::string& name() const noexcept;
    [[nodiscard]] const Context& context() const noexcept;
    [[nodiscard]] const Operands& inputs() const noexcept;
    [[nodiscard]] const Operands& outputs() const noexcept;
    /// The outputs that it also reads. What a run does not write of them keeps its values.
    [[nodiscard]] const std::vector<Slot>& states() const noexcept;
    [[nodiscard]] const MemoryRequirements& workspace() const noexcept;
    /// The constant inputs that may be freed once the work of `prepare` has finished.
    [[nodiscard]] const std::vector<Slot>& unused_after_prepare() const noexcept;
    [[nodiscard]] const OperatorStats& stats() const noexcept;
    /// The variants that were taken or turned down, in order.
    [[nodiscard]] const std::vector<Choice>& choices() const noexcept;
    /// Those of `prepare`, then those of a prepared run. A launch that repeats is listed once.
    [[nodiscard]] std::vector<LaunchInfo> launches() const;
    /// Of a Sequence whose context has a tuning, if only an empty one: the calls of a run that have a choice of
    /// variants, once each, as lines for `cleat tune --workloads`.
    [[nodiscard]] const std::set<std::string>& calls() const noexcept;
    /// For people: the operands, the variants chosen and declined, the launches and the workspace table.
    [[nodiscard]] std::string describe() const;

    /// Enqueues the work that depends on constant inputs alone. The pack needs those inputs and the Prepare and
    /// Persistent slots. An absent Persistent slot is allocated, if allowed, and lives as long as the result.
    [[nodiscard]] Prepared prepare(cl_command_queue queue, const ITensorPack& pack,
                                   const RunOptions& options = {}) const;

    /// Another operator's `Prepared` as this one's, sharing its memory, if that has all that `prepare` would derive,
    /// as it mostly does for other batch sizes. The caller vouches that their constant inputs are the same.
    [[nodiscard]] std::optional<Prepared> adopt(const Prepared& prepared) const;

    /// Checks the whole pack, then enqueues. It never blocks. An empty tensor needs no slot in the pack.
    void run(cl_command_queue queue, const ITensorPack& pack, const RunOptions& options = {}) const;

private:
    friend struct detail::Plan;
    explicit Operator(std::shared_ptr<const detail::Plan> plan) : plan_{std::move(plan)} {}
    std::shared_ptr<const detail::Plan> plan_;
};

} // namespace cleat
