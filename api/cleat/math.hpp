#pragma once

namespace [[gnu::visibility("default")]] cleat {

/// How an f32 product may be computed. The last two allow tensor cores, which `configure` takes only where the device
/// has them and they are faster. Sums are f32 throughout, and other types are not affected.
enum class Math {
    f32,
    /// Each factor keeps 11 significant bits, and its range.
    tf32,
    /// Each factor is two such parts, and three products of them are summed: about as accurate as `f32`. An infinite
    /// factor gives NaN.
    split,
};

} // namespace cleat
