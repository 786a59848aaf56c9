#include "examples/resnet50/model.hpp"

#include "common/files.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace resnet50 {
namespace {

using cleat::tools::InputFile;
using nlohmann::json;

/// From this size on, the model's preprocessor stretches the whole picture instead of cropping it.
constexpr int stretching_size = 384;
constexpr int bicubic = 3; // Pillow's number for it.
constexpr std::uint64_t max_json_size = 1 << 20;

auto read_json(const std::filesystem::path& path, const auto& extract) {
    InputFile file{path};
    try {
        return extract(json::parse(file.whole_text(max_json_size)));
    } catch (const json::exception& error) {
        file.refuse(error.what());
    } catch (const std::invalid_argument& error) {
        file.refuse(error.what());
    }
}

void require(bool condition, const char* expectation) {
    if (!condition)
        throw std::invalid_argument{fmt::format("expected {}", expectation)};
}

Preprocessing preprocessing_from(const json& config) {
    const json& size = config.at("size");
    const double side = size.is_object() ? size.at("shortest_edge") : size;
    require(side >= 1 && side < stretching_size, "a size from 1 to 383");
    Preprocessing result;
    result.size = static_cast<int>(side);
    config.at("crop_pct").get_to(result.crop_fraction);
    config.at("image_mean").get_to(result.mean);
    config.at("image_std").get_to(result.deviation);
    require(result.crop_fraction >= 0.1 && result.crop_fraction <= 1, "a crop_pct from 0.1 to 1");
    require(std::ranges::min(result.deviation) > 0, "a positive image_std");
    require(config.value("resample", bicubic) == bicubic, "resample 3, which is bicubic");
    for (const char* step : {"do_resize", "do_rescale", "do_normalize"})
        require(config.value(step, true), "do_resize, do_rescale and do_normalize to be true");
    return result;
}

std::vector<std::string> labels_from(const json& config) {
    std::vector<std::string> labels(classes);
    for (std::size_t id = 0; id < labels.size(); ++id)
        config.at("id2label").at(std::to_string(id)).get_to(labels[id]);
    return labels;
}

} // namespace

Model load_model(const std::filesystem::path& folder) {
    return {read_json(folder / "preprocessor_config.json", preprocessing_from),
            read_json(folder / "config.json", labels_from), load_weights(folder / "model.safetensors")};
}

Model seeded_model() {
    Model model{{}, {}, seeded_weights()};
    for (int id = 0; id < classes; ++id)
        model.labels.push_back(fmt::format("class {}", id));
    return model;
}

} // namespace resnet50
