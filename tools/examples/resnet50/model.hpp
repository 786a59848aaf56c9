#pragma once

#include "examples/resnet50/picture.hpp"
#include "examples/resnet50/weights.hpp"

#include <filesystem>
#include <string>
#include <vector>

namespace resnet50 {

struct Model {
    Preprocessing preprocessing;
    std::vector<std::string> labels;
    Weights weights;
};

/// From a folder with the preprocessor_config.json, config.json and model.safetensors of microsoft/resnet-50.
[[nodiscard]] Model load_model(const std::filesystem::path& folder);
/// The same network with random weights and numbers for labels.
[[nodiscard]] Model seeded_model();

} // namespace resnet50
