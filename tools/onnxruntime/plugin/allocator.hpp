// The device's memory, as ONNX Runtime allocates it and copies to and from it.
#pragma once

#include "onnxruntime/plugin/ort.hpp"
#include "onnxruntime/runtime/device_memory.hpp"

namespace cleat::onnx {

/// Khronos's own. With it, users name the memory whoever made the device.
inline constexpr std::uint32_t vendor_id = 0x10000;

/// One serves all sessions, since a tensor may go from one to another.
class Allocator : public OrtAllocator, public OrtDataTransferImpl {
public:
    Allocator();

    [[nodiscard]] const OrtMemoryInfo* info() const { return info_; }
    [[nodiscard]] DeviceMemory& memory() { return memory_; }

private:
    [[nodiscard]] bool owns(const OrtMemoryDevice* device) const;
    void copy(const OrtValue* from, OrtValue* to);

    Ort::MemoryInfo info_;
    DeviceMemory memory_;
};

} // namespace cleat::onnx
