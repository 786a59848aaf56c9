#pragma once

#include <array>
#include <filesystem>
#include <vector>

namespace resnet50 {

/// How a picture becomes the network's input. The defaults are those of microsoft/resnet-50.
struct Preprocessing {
    int size = 224;
    /// The part of the shorter side that the central square keeps.
    double crop_fraction = 0.875;
    std::array<float, 3> mean{0.485F, 0.456F, 0.406F};
    std::array<float, 3> deviation{0.229F, 0.224F, 0.225F};
};

/// Decodes a picture, resizes it bicubically, crops and normalizes it: RGB in `[size,size,3]`.
[[nodiscard]] std::vector<float> load_picture(const std::filesystem::path& path, const Preprocessing& preprocessing);

} // namespace resnet50
