// What a typical GPU of each family tells of itself, for whoever must stand in for one.
#pragma once

#include <cleat/opencl.hpp>

#include <array>
#include <map>
#include <string_view>

namespace cleat::tools {

struct Gpu {
    std::string_view name;
    cl_ulong vendor, compute_units, local_type, local_bytes, largest_group;
    std::string_view extensions;

    [[nodiscard]] std::map<cl_device_info, cl_ulong> numbers() const {
        return {{CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU},         {CL_DEVICE_VENDOR_ID, vendor},
                {CL_DEVICE_MAX_COMPUTE_UNITS, compute_units}, {CL_DEVICE_LOCAL_MEM_TYPE, local_type},
                {CL_DEVICE_LOCAL_MEM_SIZE, local_bytes},      {CL_DEVICE_MAX_WORK_GROUP_SIZE, largest_group}};
    }
};

inline constexpr std::string_view intel_extensions = "cl_khr_fp16 cl_intel_subgroups cl_intel_required_subgroup_size";

inline constexpr std::array gpus{
    Gpu{"mali", 0x13B5, 4, CL_GLOBAL, 32768, 256, "cl_khr_fp16 cl_arm_core_id cl_arm_integer_dot_product_int8"},
    Gpu{"adreno", 0x5143, 6, CL_LOCAL, 32768, 1024, "cl_khr_fp16 cl_qcom_perf_hint"},
    Gpu{"tgllp", 0x8086, 96, CL_LOCAL, 65536, 512, intel_extensions},
    Gpu{"dg2", 0x8086, 512, CL_LOCAL, 65536, 1024, intel_extensions},
    Gpu{"gfx1030", 0x1002, 30, CL_LOCAL, 65536, 256, "cl_khr_fp16 cl_amd_device_attribute_query"},
};

} // namespace cleat::tools
