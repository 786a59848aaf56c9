// Finding a device, and the OpenCL objects that a host program owns.
#pragma once

#include "common/opencl.hpp"

#include <cleat/context.hpp>
#include <cleat/program_store.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cleat::tools {

/// The help text for a `--device` flag whose value goes to `select_device`.
inline constexpr const char* device_help = "A number from `cleat devices`, or part of a device's name.\n"
                                           "Default: $CLEAT_DEVICE, else the first GPU, else the first device";

/// The devices of all platforms, in the order that gives them their numbers. Throws if there is none.
[[nodiscard]] std::vector<cl::Device> all_devices();
/// See `device_help`; an empty `choice` asks for the default. Case does not matter.
[[nodiscard]] cl::Device select_device(std::string_view choice = {});

[[nodiscard]] std::string name_of(const cl::Device& device);
/// `GPU`, `CPU` or `accelerator`.
[[nodiscard]] std::string_view kind_of(const cl::Device& device);

/// An OpenCL context on one device, and cleat's view of it.
struct Runtime {
    explicit Runtime(const cl::Device& chosen, std::shared_ptr<ProgramStore> store = nullptr)
        : device{chosen}, opencl{chosen}, context{opencl(), chosen(), std::move(store)} {}

    [[nodiscard]] cl::CommandQueue make_queue(cl_command_queue_properties properties = 0) const;
    /// Never smaller than a byte, because OpenCL has no empty buffers.
    [[nodiscard]] cl::Buffer allocate(std::size_t bytes) const;
    /// Host memory that transfers on `queue` need not block for. Its end waits for that queue.
    [[nodiscard]] std::shared_ptr<void> pinned(const cl::CommandQueue& queue, std::size_t size) const;
    /// A new buffer that holds a copy of `bytes`.
    [[nodiscard]] cl::Buffer upload(std::span<const std::byte> bytes) const;

    cl::Device device;
    cl::Context opencl;
    Context context;
};

/// Waits for the queue, and returns `bytes` bytes of the buffer.
[[nodiscard]] std::vector<std::byte> download(const cl::CommandQueue& queue, const cl::Buffer& buffer,
                                              std::size_t bytes, std::size_t offset = 0);

} // namespace cleat::tools
