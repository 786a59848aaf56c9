#include "command/tune/variant_names.hpp"

#include "common/device.hpp"

#include <string>

namespace cleat::tools {
namespace {

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string family_of(std::string_view variant) {
    const bool has_prefix = variant.starts_with("gpu-") || variant.starts_with("cpu-");
    std::string family{has_prefix ? variant.substr(variant.find('-')) : variant};
    std::erase_if(family, [](char letter) { return letter >= '0' && letter <= '9'; });
    return family;
}

} // namespace

bool uses_tensor_cores(std::string_view variant) { return contains(variant, "mma"); }

bool is_emulated(std::string_view variant, const cl::Device& device) {
    constexpr cl_uint ampere = 8;
    constexpr cl_uint hopper = 9;
    const bool has_ptx = contains(device.getInfo<CL_DEVICE_EXTENSIONS>(), "cl_nv_compiler_options");
    const cl_uint generation = has_ptx ? device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() : 0;
    return contains(variant, "wgmma") ? generation != hopper : uses_tensor_cores(variant) && generation < ampere;
}

bool is_foreign(std::string_view variant, const cl::Device& device) {
    return variant.starts_with("cpu") != (kind_of(device) == "CPU");
}

bool are_related(std::string_view one, std::string_view other) { return family_of(one) == family_of(other); }

} // namespace cleat::tools
