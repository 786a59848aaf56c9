// The fuzz targets. Each feeds any bytes to one parser, and checks what must hold whatever they are.
#pragma once

#include <array>
#include <string_view>

namespace cleat::fuzz {

/// Each tells whether the input was accepted, and throws if a property fails.
bool fuzz_cache_entry(std::string_view input);
bool fuzz_call(std::string_view input);
bool fuzz_netpbm(std::string_view input);
bool fuzz_npy(std::string_view input);
bool fuzz_option(std::string_view input);
bool fuzz_picture_damage(std::string_view input);
bool fuzz_planner(std::string_view input);
bool fuzz_safetensors(std::string_view input);
bool fuzz_tuning(std::string_view input);

/// As the text of a call spells them, in the order of the C API.
inline constexpr std::array<std::string_view, 8> type_names{"f32", "f16", "bf16", "u8", "s8", "s16", "s32", "s64"};

struct Target {
    std::string_view name;
    bool (*run)(std::string_view input);
};

inline constexpr std::array<Target, 9> targets{{
    {"cache_entry", fuzz_cache_entry},
    {"call", fuzz_call},
    {"netpbm", fuzz_netpbm},
    {"npy", fuzz_npy},
    {"option", fuzz_option},
    {"picture_damage", fuzz_picture_damage},
    {"planner", fuzz_planner},
    {"safetensors", fuzz_safetensors},
    {"tuning", fuzz_tuning},
}};

} // namespace cleat::fuzz
