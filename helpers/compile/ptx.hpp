// NVIDIA's binaries are PTX text, which can be edited before its assembler sees it.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace cleat::detail {

/// The compiler always targets sm_90 on Hopper, but the assembler also takes sm_90a. Unless `groups_per_unit` is 0,
/// it leaves registers for that many work-groups at once. It ignores `setmaxnreg` without that.
std::string for_sm_90a(std::string module, std::size_t groups_per_unit);

/// One kernel of a module.
struct PtxEntry {
    /// Nothing unless it is whole in itself, and so can be a part of a megakernel.
    [[nodiscard]] static std::optional<PtxEntry> find(std::string_view module, std::string_view name);

    std::string name{};
    std::string header{}; ///< The module's version, target and address size.
    std::string parameters{};
    std::string body{}; ///< As a part of a megakernel has it.
    std::size_t group_size = 0;
    std::size_t local_bytes = 0;
};

/// The bytes from one counter to the next, so that those who wait on one do not delay another.
inline constexpr std::size_t counter_pitch = 128;

/// A module whose kernel `megakernel` runs the parts in turn, each in a range of its work-groups. Those of a part wait
/// until all of the one before have ended: where it has the line `//griddepcontrol.wait`, or else as they start.
///
/// It takes the parameters of each part; then a buffer and an offset, where a counter for each part but the last is
/// zero; and then, as 32-bit words, the number of each part's work-groups. If the counters are absent, as
/// cl_kernels/common.h has it, no part waits.
///
/// Parts with the same entry share its code, which is then assembled once and stays in the instruction cache. The
/// assembler leaves registers for `groups_per_unit` work-groups at once.
std::string megakernel_ptx(std::span<const PtxEntry* const> parts, std::size_t groups_per_unit);

} // namespace cleat::detail
