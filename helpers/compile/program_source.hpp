#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cleat::detail {

/// The text of a file in cl_kernels/, with its includes expanded. The build generates this function.
std::string_view embedded_source(std::string_view file);

/// A program's compile key. Whatever varies from shape to shape belongs in kernel arguments instead.
struct ProgramSource {
    std::string_view file;
    std::string options{};
    /// The options define it too, as GROUP_SIZE.
    std::size_t group_size = 1;
    /// It has instructions that NVIDIA's compiler must not see; see cl_kernels/arch/ptx.h. The options tell it apart
    /// too.
    bool needs_sm_90a = false;
    /// With that, and unless 0: how many of its work-groups a compute unit must hold. The options decide it.
    std::size_t groups_per_unit = 0;
    /// It has no registers to spare for finding its tensors in shared buffer arguments.
    bool needs_own_buffers = false;
    /// Unless 0, its work-groups are tiles, and a work-item takes about this many on NVIDIA's cards.
    std::size_t registers = 0;
    /// Its work-groups take tile after tile, and as a part of a megakernel fetch weights before their turn.
    bool is_persistent = false;
    /// Generated code, which comes before the file's.
    std::string preamble{};
    /// Optional: another file, which comes between the two.
    std::string_view first_file{};

    [[nodiscard]] std::string key() const { return std::string{first_file}.append(file) + options + preamble; }
    [[nodiscard]] std::string code() const {
        return (preamble + std::string{first_file.empty() ? "" : embedded_source(first_file)})
            .append(embedded_source(file));
    }

    /// `symbol` is one of the library's own words, never a user's text.
    ProgramSource& define(std::string_view name, std::string_view symbol) {
        options.append(" -D").append(name).append("=").append(symbol);
        return *this;
    }
    ProgramSource& define(std::string_view name, std::int64_t value) { return define(name, std::to_string(value)); }
};

} // namespace cleat::detail
