#pragma once

namespace [[gnu::visibility("default")]] cleat {

/// How an f32 product may be computed. `tf32` and `split` allow tensor cores. `configure` takes what a value allows
/// only where the device has it and it is faster. Sums are f32 throughout, and other types are not affected.
enum class Math {
    f32,
    /// Each factor keeps 11 significant bits, and its range.
    tf32,
    /// Each factor is two such parts, and three products of them are summed: about as accurate as `f32`. An infinite
    /// factor gives NaN.
    split,
    /// As `f32`, but a 3x3 convolution may take Winograd's transform. An output then feels the inputs up to 3 pixels
    /// away: their NaNs, and the rounding of their large values.
    winograd,
};

} // namespace cleat
