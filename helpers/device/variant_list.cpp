#include <cleat/variant.hpp>

#include "helpers/device/profile.hpp"
#include "helpers/text.hpp"

#include <vector>

namespace cleat {

// Tuning files store these names, so each keeps its meaning.
std::span<const Variant> all_variants() {
    static const std::vector<Variant> all = [] {
        using enum Capability;
        std::vector<Variant> variants{
            {"gpu", "gpu"},
            {"cpu", "cpu", Target::cpu, long_loops},
            {"gpu-skinny", "skinny"},
            {"cpu-skinny", "skinny", Target::cpu, long_loops},
            {"cpu-dot", "cpu", Target::cpu, long_loops},
            {"gpu-depthwise", "depthwise"},
            {"gpu-depthwise-sliding", "sliding"},
            {"cpu-depthwise", "depthwise", Target::cpu, long_loops},
            {"gpu-winograd", "winograd"},
            {"cpu-winograd", "winograd", Target::cpu, long_loops},
            {"gpu-dequantized", "dequantized"},
            {"cpu-dequantized", "dequantized", Target::cpu, long_loops},
            {"mma-gemv", "gemv", Target::gpu, mma},
            {"wgmma-stem", "stem", Target::gpu, wgmma},
            {"gpu-registers", "registers"},
            {"gpu-sub-groups", "registers", Target::gpu, sub_groups},
            {"gpu-dot", "registers", Target::gpu, dot_products},
            {"gpu-split", "split"},
            {"gpu-cooperative", "cooperative"},
            {"gpu-chained", "chained", Target::gpu, forward_progress},
            {"mma-chained", "mma-chained", Target::gpu, mma},
        };
        const auto add_tiles = [&](const auto& tiles, std::string_view family, std::optional<Capability> needs) {
            for (const auto& tile : tiles)
                variants.push_back({tile.name, family, Target::gpu, needs, tile.m, tile.n});
        };
        add_tiles(detail::hopper.simt.tiles, "tiled", {});
        add_tiles(detail::hopper.tensor.mma_tiles, "mma", mma);
        for (const detail::TensorTile& tile : detail::hopper.tensor.wgmma_tiles)
            add_tiles(std::array{tile}, tile.is_specialized() ? "specialized" : "wgmma", wgmma);
        add_tiles(detail::hopper.tensor.mixed_tiles, "specialized", wgmma);
        return variants;
    }();
    return all;
}

const Variant& find_variant(std::string_view name) {
    static const std::vector<std::string_view> names = [] {
        std::vector<std::string_view> all;
        for (const Variant& variant : all_variants())
            all.push_back(variant.name);
        return all;
    }();
    return all_variants()[detail::index_of_name(name, names, "variant")];
}

} // namespace cleat
