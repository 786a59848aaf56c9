// From a picture to its HOG descriptors.
#pragma once

#include <cleat/hog.hpp>

#include "helpers/recipe/builder.hpp"

#include <array>
#include <map>

namespace cleat::detail {

/// Pixels along one axis.
struct BlockAxis {
    std::int64_t cell, block, stride;

    [[nodiscard]] std::int64_t cells() const { return block / cell; }
    [[nodiscard]] std::int64_t blocks_in(std::int64_t size) const {
        return size < block ? 0 : (size - block) / stride + 1;
    }
    auto operator<=>(const BlockAxis&) const = default;
};

struct BlockGeometry {
    BlockAxis y, x;
    std::int64_t bins;

    [[nodiscard]] std::int64_t values() const { return y.cells() * x.cells() * bins; }
    [[nodiscard]] Dims descriptor_shape(const Dims& picture) const {
        return {y.blocks_in(picture[0]), x.blocks_in(picture[1]), values()};
    }
    auto operator<=>(const BlockGeometry&) const = default;
};

/// What models must have in common to scan one picture together.
struct HogMethod {
    HogVoting voting;
    HogNorm norm;
    float clip;
    bool gamma, signed_phase;
};

/// The descriptors of one picture. Each stage is launched once, however many geometries need it.
class HogFeatures {
public:
    HogFeatures(Builder& builder, const View& picture, const HogMethod& method);

    /// Into `dst[BY,BX,n]`, which has elements.
    void describe(const BlockGeometry& geometry, const View& dst);
    /// In the workspace, laid out for `HogSearch`.
    const View& descriptor(const BlockGeometry& geometry);

private:
    /// `[block y, cell y, bin, cell x, block x]`
    const View& histograms(const BlockGeometry& geometry);

    Builder& builder_;
    HogMethod method_;
    View magnitude_, phase_;
    std::map<BlockGeometry, View> histograms_, descriptors_;
};

/// A descriptor with its blocks innermost.
TensorInfo planar_descriptor(Dims shape);

} // namespace cleat::detail
