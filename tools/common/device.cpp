#include "common/device.hpp"

#include "common/errors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

namespace cleat::tools {
namespace {

bool contains_ignoring_case(std::string_view text, std::string_view part) {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    return !std::ranges::search(text, part, {}, lower, lower).empty();
}

std::string_view choice_from_environment() {
    const char* choice = std::getenv("CLEAT_DEVICE");
    return choice != nullptr ? choice : "";
}

} // namespace

std::vector<cl::Device> all_devices() {
    // With no driver the loader reports an error, not an empty list.
    cl_uint platform_count = 0;
    std::vector<cl::Platform> platforms;
    if (clGetPlatformIDs(0, nullptr, &platform_count) == CL_SUCCESS && platform_count > 0)
        cl::Platform::get(&platforms);

    std::vector<cl::Device> devices;
    for (const cl::Platform& platform : platforms) {
        std::vector<cl::Device> found;
        platform.getDevices(CL_DEVICE_TYPE_ALL, &found);
        devices.insert(devices.end(), found.begin(), found.end());
    }
    if (devices.empty())
        throw std::runtime_error{"no OpenCL device found: install your GPU's OpenCL driver, or PoCL to run on the CPU "
                                 "(apt install pocl-opencl-icd)"};
    return devices;
}

cl::Device select_device(std::string_view choice) {
    if (choice.empty())
        choice = choice_from_environment();
    const std::vector<cl::Device> devices = all_devices();
    if (choice.empty()) {
        const auto gpu = std::ranges::find(devices, "GPU", kind_of);
        return gpu != devices.end() ? *gpu : devices.front();
    }

    // A single digit is in most names, so it is only ever a number; "4090" may be either.
    const bool may_be_name = choice.size() > 1 || std::isdigit(static_cast<unsigned char>(choice[0])) == 0;
    std::string listing;
    for (std::size_t index = 0; index < devices.size(); ++index) {
        if (choice == std::to_string(index))
            return devices[index];
        listing += fmt::format("\n  {}  {}", index, name_of(devices[index]));
    }
    for (const cl::Device& device : devices)
        if (may_be_name && contains_ignoring_case(name_of(device), choice))
            return device;
    throw InputError{fmt::format("no device matches '{}'. The devices are:{}", choice, listing)};
}

std::string name_of(const cl::Device& device) { return device.getInfo<CL_DEVICE_NAME>(); }

std::string_view kind_of(const cl::Device& device) {
    const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
    if ((type & CL_DEVICE_TYPE_GPU) != 0)
        return "GPU";
    return (type & CL_DEVICE_TYPE_CPU) != 0 ? "CPU" : "accelerator";
}

cl::CommandQueue Runtime::make_queue(cl_command_queue_properties properties) const {
    return {opencl, device, properties};
}

cl::Buffer Runtime::allocate(std::size_t bytes) const {
    const cl_ulong limit = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
    if (bytes > limit)
        throw std::runtime_error{
            fmt::format("a buffer of {} bytes is needed, but {} allows at most {}", bytes, name_of(device), limit)};
    return {opencl, CL_MEM_READ_WRITE, std::max<std::size_t>(bytes, 1)};
}

cl::Buffer Runtime::upload(std::span<const std::byte> bytes) const {
    if (bytes.empty())
        return allocate(0);
    // OpenCL only reads through the pointer.
    return {opencl, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes.size(), const_cast<std::byte*>(bytes.data())};
}

std::vector<std::byte> download(const cl::CommandQueue& queue, const cl::Buffer& buffer, std::size_t bytes,
                                std::size_t offset) {
    std::vector<std::byte> result(bytes);
    queue.finish();
    if (bytes > 0)
        queue.enqueueReadBuffer(buffer, CL_TRUE, offset, bytes, result.data());
    return result;
}

} // namespace cleat::tools
