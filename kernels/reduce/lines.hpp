// The host's side of cl_kernels/reduce/lines.h.
#pragma once

#include "cl_kernels/args/lines.h"
#include "kernels/arguments.hpp"

namespace cleat::detail {

/// The lines of `src` along one axis, which way vectors lie in them, and the teams that share them.
struct Lines {
    /// `dst` differs from `src` in shape along `axis` at most. Across the lines, a work-item takes `bundle` vectors.
    /// On a GPU, `config` is narrowed until the vectors of `src` are whole; with `in_vectors`, also those of `dst` and,
    /// along the lines, those of the `rows`, which have one axis.
    Lines(KernelConfig config, const View& src, const View& dst, std::int64_t axis, bool in_vectors,
          const std::vector<View>& rows = {}, std::int64_t bundle = 1);

    [[nodiscard]] ProgramSource program(std::string_view file) const;

    /// The smallest team that covers a line at `share` vectors a member, or else the largest.
    [[nodiscard]] std::int64_t team_for(std::int64_t share) const;
    /// The work-groups that give each line one team.
    [[nodiscard]] std::int64_t groups_for(std::int64_t team) const {
        return config.groups_for(args.starts.count * team);
    }
    /// Of `src` or of `dst`: the axis that vectors run along.
    [[nodiscard]] View lanes_in(const View& tensor, bool is_dst) const;

    void cut(std::int64_t team, std::int64_t vectors_per_segment);

    KernelConfig config;
    bool lanes_along;
    bool is_src_dense, is_dst_dense; ///< Along the lanes. The second counts only `in_vectors`, and covers the rows.
    LinesArgs args{};
    std::int64_t vectors; ///< To a line.
    std::int64_t largest_team;
};

} // namespace cleat::detail
