#include <cleat/host.hpp>

#include "helpers/device/fork.hpp"
#include "helpers/device/opencl.hpp"
#include "helpers/device/pocl_folder.hpp"
#include "helpers/text.hpp"

namespace cleat {

using namespace detail;

namespace {

/// OpenCL reports an empty list as an error.
template <class Handle, class Function, class... Arguments>
std::vector<Handle> listed(Function function, Arguments... arguments) {
    cl_uint count = 0;
    if (function(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0)
        return {};
    std::vector<Handle> handles(count);
    check(function(arguments..., count, handles.data(), nullptr), "listing the OpenCL devices");
    return handles;
}

} // namespace

std::vector<cl_device_id> find_devices() {
    check_not_forked();
    const std::optional<std::string> pocl_problem = provide_pocl_folder(); // First: a loader may start the drivers.
    std::string cause = "install your GPU's OpenCL driver, or PoCL to run on the CPU (apt install pocl-opencl-icd)";
    std::vector<cl_device_id> devices;
    for (cl_platform_id platform : listed<cl_platform_id>(clGetPlatformIDs)) {
        if (pocl_problem && query<CL_PLATFORM_NAME>(cl::Platform{platform}) == "Portable Computing Language") {
            cause = *pocl_problem;
            continue;
        }
        for (cl_device_id device : listed<cl_device_id>(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL))
            devices.push_back(device);
    }
    if (devices.empty())
        fail(ErrorCode::unsupported, "no OpenCL device found: {}", cause);
    return devices;
}

} // namespace cleat
