#include "common/device.hpp"

#include "common/errors.hpp"

#include <cleat/host.hpp>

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
    std::vector<cl::Device> devices;
    for (cl_device_id device : find_devices())
        devices.emplace_back(device);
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

std::shared_ptr<void> Runtime::pinned(const cl::CommandQueue& queue, std::size_t size) const {
    const cl::Buffer buffer{opencl, CL_MEM_ALLOC_HOST_PTR, size};
    return {queue.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size),
            [queue, buffer](void* memory) {
                clEnqueueUnmapMemObject(queue(), buffer(), memory, 0, nullptr, nullptr);
                clFinish(queue());
            }};
}

cl::Buffer Runtime::allocate(std::size_t bytes) const { return cl::Buffer{create_buffer(context, bytes)}; }

cl::Buffer Runtime::upload(std::span<const std::byte> bytes) const {
    return cl::Buffer{create_buffer(context, bytes.size(), bytes.data())};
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
