// OpenCL's own figure will not do: NVIDIA's driver gives the L1 caches, and PoCL one L3 of a CPU that may have several.
#include "device.hpp"

#include "common/device.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>

namespace cleat::bench {
namespace {

constexpr std::size_t assumed_bytes = 128 << 20;
constexpr cl_uint nvidia = 0x10DE;

/// The sum over the instances of the highest level, or 0.
std::size_t host_cache() {
    namespace fs = std::filesystem;
    std::map<int, std::map<std::string, std::size_t>> instances; // By level, then by the cores that share one.
    std::error_code absent;
    for (const fs::directory_entry& cpu : fs::directory_iterator{"/sys/devices/system/cpu", absent})
        for (const fs::directory_entry& entry : fs::directory_iterator{cpu.path() / "cache", absent}) {
            const fs::path& cache = entry.path();
            int level = 0;
            std::string cores;
            std::size_t kibibytes = 0;
            if (std::ifstream{cache / "level"} >> level && std::ifstream{cache / "shared_cpu_list"} >> cores &&
                std::ifstream{cache / "size"} >> kibibytes)
                instances[level][cores] = kibibytes << 10;
        }
    std::size_t total = 0;
    if (!instances.empty())
        for (const auto& [cores, bytes] : instances.rbegin()->second)
            total += bytes;
    return total;
}

/// The largest L2 among the CUDA driver's devices, or 0.
std::size_t cuda_cache() {
    constexpr int l2_cache_size = 38; // CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE
    void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (driver == nullptr)
        return 0;
    const auto init = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
    const auto get = reinterpret_cast<int (*)(int*, int)>(dlsym(driver, "cuDeviceGet"));
    const auto attribute = reinterpret_cast<int (*)(int*, int, int)>(dlsym(driver, "cuDeviceGetAttribute"));
    if (init == nullptr || get == nullptr || attribute == nullptr || init(0) != 0)
        return 0;
    int largest = 0;
    for (int ordinal = 0, device = 0; get(&device, ordinal) == 0; ++ordinal)
        if (int bytes = 0; attribute(&bytes, l2_cache_size, device) == 0)
            largest = std::max(largest, bytes);
    return static_cast<std::size_t>(largest);
}

} // namespace

std::size_t last_level_cache(const cl::Device& device) {
    std::size_t bytes = 0;
    if (tools::kind_of(device) == "CPU")
        bytes = host_cache();
    else if (device.getInfo<CL_DEVICE_VENDOR_ID>() == nvidia)
        bytes = cuda_cache();
    return std::max<std::size_t>(bytes != 0 ? bytes : assumed_bytes, device.getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>());
}

} // namespace cleat::bench
