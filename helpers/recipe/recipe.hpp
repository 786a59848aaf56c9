// What `configure` produces, before any memory is planned: launches over numbered storages.
#pragma once

#include <cleat/context.hpp>
#include <cleat/declaration.hpp>

#include "helpers/compile/program_source.hpp"
#include "helpers/tensor/view.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace cleat::detail {

class Kernel;

/// A stretch of device memory: one of the caller's tensors, or scratch that ends up in the workspace.
struct Storage {
    std::string label;
    std::optional<Slot> slot; ///< Nothing for scratch.
    std::size_t size = 0;
    std::size_t alignment = 0;
    /// Holds the same values on every run. A launch that writes constant scratch belongs to `prepare`.
    bool constant = false;
    /// It will lie in the Temporary workspace, and so most likely in one buffer with all others that do.
    bool is_temporary = false;
    /// The caller keeps it from run to run, so what a step does not write of it counts too.
    bool is_state = false;

    bool operator==(const Storage&) const = default;
};

/// The most buffer arguments that a launch shares, and the most tensors that share them. See cl_kernels/common.h.
inline constexpr std::size_t most_shared_buffers = 6, most_sharing_tensors = 32;

/// One tensor argument of a kernel: a buffer and a byte offset, or a null buffer for `no_storage`.
struct Binding {
    std::size_t storage = no_storage;
    std::uint64_t offset = 0;
    bool writes = false;
    /// Among the shared buffer arguments of its launch.
    std::uint8_t buffer = 0;
};

/// Once a launch is enqueued, the last `launches`, itself among them, are enqueued `repeats` more times.
struct Loop {
    std::size_t launches = 0;
    std::size_t repeats = 0;
};

struct Launch;

/// The `parts` launches of a run that start with this one can be enqueued as `whole`, which takes their arguments and
/// then its own. See helpers/compile/ptx.hpp.
struct Megakernel {
    std::shared_ptr<const Launch> whole{};
    std::size_t parts = 1;

    explicit operator bool() const { return whole != nullptr; }
    /// Its parts run at once, and not in turn.
    [[nodiscard]] bool is_parallel() const;
};

/// One whose program has yet to be built. See helpers/recipe/pending.hpp.
struct PendingKernel {
    ProgramSource program;
    std::string name;
    std::string step; ///< As errors name it.
};

/// A one-dimensional grid of whole work-groups. The kernel takes its tensors, then one struct of scalars.
struct Launch {
    std::shared_ptr<const Kernel> kernel;
    std::string label;
    std::size_t groups = 0;
    std::vector<Binding> tensors;
    std::vector<std::byte> scalars;
    Loop loop{};
    /// How many buffer arguments its tensors share, after their offsets; or 0, if each has its own.
    std::size_t buffers = 0;
    /// If they share any, the program in which they do not.
    std::shared_ptr<const ProgramSource> unshared{};
    Megakernel megakernel{};
    /// So much of a sequence's StreamedInput must have arrived, unless an earlier launch needed more.
    std::size_t streamed_bytes = 0;
    /// Only in a draft, in place of the kernel.
    std::shared_ptr<const PendingKernel> pending{};
};

inline bool Megakernel::is_parallel() const { return whole->tensors.front().storage == no_storage; }

/// An output that may have the very address of an input.
struct InPlace {
    Slot output;
    Slot input;
    bool operator==(const InPlace&) const = default;
};

struct Recipe {
    std::string name;
    Context context;
    Operands inputs{};
    Operands outputs{};
    std::vector<Slot> states{}; ///< The outputs that are also read.
    std::vector<InPlace> in_place{};
    std::vector<Storage> storages{};
    std::vector<Launch> launches{};
    std::vector<Choice> choices{};
    /// What a Tuning knows the operator by. Empty unless it was configured with a forced variant or a tuning.
    std::string signature{};
    /// Of a sequence: the signatures of those of its steps that are worth tuning.
    std::set<std::string> calls{};
    /// The call that it was written for, so that a Sequence can fuse it. Null for a sequence.
    const Declaration* kind = nullptr;
    std::any options{};
    /// Unless empty, the step that it is a draft of: its launches do not wait for programs that are missing.
    std::string draft_of{};

    [[nodiscard]] bool is_in_prepare(const Launch& launch) const {
        return std::ranges::any_of(launch.tensors, [&](const Binding& binding) {
            return binding.storage != no_storage && binding.writes && storages[binding.storage].constant;
        });
    }
};

} // namespace cleat::detail
