#include "helpers/device/device.hpp"

#include "helpers/device/opencl.hpp"
#include "helpers/text.hpp"

#include <algorithm>
#include <charconv>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace cleat::detail {
namespace {

/// NVIDIA's major compute capabilities.
constexpr unsigned sm_volta = 7, sm_ampere = 8, sm_hopper = 9;

/// 0 if it does not start with a number.
int driver_major_version(const cl::Device& device) {
    const std::string version = query<CL_DRIVER_VERSION>(device);
    int major = 0;
    std::from_chars(version.data(), version.data() + version.size(), major);
    return major;
}

/// A context takes up to half a gigabyte, and all together should take only a few percent of the memory.
std::size_t spare_contexts_of(const cl::Device& device) {
    constexpr cl_ulong most = 4, memory_for_each = cl_ulong{15} << 30;
    return std::min(most, query<CL_DEVICE_GLOBAL_MEM_SIZE>(device) / memory_for_each);
}

/// The processor is asked, as a driver that is older than it would take it for one without.
bool host_has_vnni() {
#ifdef __x86_64__
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (ecx & bit_AVX512VNNI) != 0;
#else
    return false;
#endif
}

Device::Kind kind_of(cl_device_type type) {
    if ((type & CL_DEVICE_TYPE_CPU) == 0)
        return Device::Kind::gpu;
    return (type & CL_DEVICE_TYPE_GPU) == 0 ? Device::Kind::cpu : Device::Kind::simulator;
}

/// By PCI's vendor ids, and for GPUs that are on no such bus by their makers' extensions. One that is unknown is taken
/// for AMD's if it has local memory of its own, and otherwise for a Mali.
const GpuProfile& profile_of(const cl::Device& device, std::string_view extensions, unsigned sm) {
    constexpr cl_uint intel_id = 0x8086, arm_id = 0x13B5, qualcomm_id = 0x5143;
    const cl_uint vendor = query<CL_DEVICE_VENDOR_ID>(device);
    const auto has = [&](std::string_view prefix) { return extensions.find(prefix) != std::string_view::npos; };
    if (sm >= sm_ampere)
        return hopper;
    if (vendor == qualcomm_id || has("cl_qcom_"))
        return adreno;
    if (vendor == arm_id || has("cl_arm_core_id") || query<CL_DEVICE_LOCAL_MEM_TYPE>(device) != CL_LOCAL)
        return mali;
    if (vendor == intel_id)
        return intel_xe;
    return sm > 0 ? turing : rdna;
}

} // namespace

Device Device::inspect(cl_device_id handle) {
    const auto device = retained<cl::Device>(handle);
    const std::string platform = query<CL_PLATFORM_NAME>(cl::Platform{query<CL_DEVICE_PLATFORM>(device)});
    const bool is_mesa = platform == "rusticl", is_pocl = platform == "Portable Computing Language";
    const Kind kind = kind_of(query<CL_DEVICE_TYPE>(device));
    const bool on_cpu = kind != Kind::gpu;
    const std::string extensions = " " + query<CL_DEVICE_EXTENSIONS>(device) + " ";
    const auto has = [&](std::string_view name) { return extensions.find(text(" {} ", name)) != std::string::npos; };
    if (query<CL_DEVICE_PROFILE>(device) != "FULL_PROFILE" && !has("cles_khr_int64"))
        fail(ErrorCode::unsupported, "the device has the embedded profile without 64-bit integers (cles_khr_int64)");
    // Other drivers for these cards have NVIDIA's vendor id, but not its compiler.
    const bool has_ptx = has("cl_nv_compiler_options");
    const unsigned sm = has_ptx ? query<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>(device) : 0;
    const bool has_avx512 = query<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>(device) >= 16;
    const CpuProfile& native = has_avx512 ? avx512 : avx2;
    return {
        .name = query<CL_DEVICE_NAME>(device),
        .kind = kind,
        .compute_units = query<CL_DEVICE_MAX_COMPUTE_UNITS>(device),
        .max_group_size = query<CL_DEVICE_MAX_WORK_GROUP_SIZE>(device),
        .local_memory = query<CL_DEVICE_LOCAL_MEM_SIZE>(device),
        .max_allocation = query<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(device),
        .max_argument_bytes = query<CL_DEVICE_MAX_PARAMETER_SIZE>(device),
        .has_ptx = has_ptx,
        .has_sm_80 = sm >= sm_ampere,
        .has_mma = sm >= sm_ampere,
        .has_wgmma = sm == sm_hopper,
        .has_tensor_maps = sm == sm_hopper && driver_major_version(device) >= 560,
        // PoCL 5 lists them, but emulates them with barriers.
        .has_intel_sub_groups = has("cl_intel_subgroups") && has("cl_intel_required_subgroup_size") && !is_pocl,
        .has_fp16 = has("cl_khr_fp16") && kind != Kind::simulator, // Oclgrind lists it, but cannot run it.
        .dot_product = sm >= sm_volta                           ? "PTX_DP4A"
                       : has("cl_khr_integer_dot_product")      ? "KHR_DOT"
                       : has("cl_arm_integer_dot_product_int8") ? "ARM_DOT"
                       : has("cl_amd_device_attribute_query")   ? "AMD_SDOT4"
                                                                : "",
        .has_vnni = is_pocl && kind == Kind::cpu && query<CL_DEVICE_HOST_UNIFIED_MEMORY>(device) == CL_TRUE &&
                    has_avx512 && host_has_vnni(),
        // NVIDIA documents it. On a CPU, the operating system schedules the groups' threads.
        .has_forward_progress = sm >= sm_volta || on_cpu,
        .has_device_fence = has_ptx || (is_pocl && kind == Kind::cpu),
        .has_megakernels = sm == sm_hopper,
        .spare_contexts = has_ptx ? spare_contexts_of(device) : 0,
        .shares_buffer_arguments = has_ptx || kind == Kind::simulator, // The latter, so that it is tested.
        .takes_null_buffers = has_ptx,
        .has_long_loops = !(on_cpu && is_mesa && driver_major_version(device) < 25),
        .groups_along_z = on_cpu && is_pocl && driver_major_version(device) < 6,
        .avoids_forced_inlining = is_mesa,
        .gpu = on_cpu ? &hopper : &profile_of(device, extensions, sm),
        .cpu = kind == Kind::cpu ? &native : &cpu_on_gpu,
    };
}

bool Device::has(Capability capability) const {
    switch (capability) {
    case Capability::long_loops: return has_long_loops;
    case Capability::forward_progress: return has_forward_progress;
    case Capability::mma: return has_mma;
    case Capability::wgmma: return has_wgmma;
    case Capability::sub_groups: return has_ptx || has_intel_sub_groups;
    case Capability::fp16: return has_fp16 && kind == Kind::gpu;
    case Capability::dot_products: return !dot_product.empty();
    }
    return false;
}

} // namespace cleat::detail
