// The device's memory and pinned memory, as ONNX Runtime allocates them and copies to and from them.
#pragma once

#include "onnxruntime/memory/device_memory.hpp"
#include "onnxruntime/memory/pinned_memory.hpp"
#include "onnxruntime/plugin/ort.hpp"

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

/// What ONNX Runtime calls host-accessible memory. One serves all sessions.
class PinnedAllocator : public OrtAllocator {
public:
    explicit PinnedAllocator(PinnedMemory::RuntimeSource runtime);

    [[nodiscard]] const OrtMemoryInfo* info() const { return info_; }
    [[nodiscard]] const PinnedMemory& memory() const { return memory_; }

private:
    Ort::MemoryInfo info_;
    PinnedMemory memory_;
};

} // namespace cleat::onnx
