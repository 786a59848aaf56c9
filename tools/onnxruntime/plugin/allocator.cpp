#include "onnxruntime/plugin/allocator.hpp"

#include "onnxruntime/text.hpp"

namespace cleat::onnx {
namespace {

/// With the id of the device's memory, ONNX Runtime would pass it off as that, whose addresses only stand for buffers.
constexpr std::int32_t pinned_device_id = 1;

bool is_on_host(const OrtMemoryDevice* device) {
    return Ort::GetEpApi().MemoryDevice_GetDeviceType(device) == OrtMemoryInfoDeviceType_CPU ||
           Ort::GetEpApi().MemoryDevice_GetMemoryType(device) == OrtDeviceMemoryType_HOST_ACCESSIBLE;
}

DeviceMemory::Bytes bytes_of(const OrtValue* value) {
    const Ort::ConstValue tensor{value};
    const auto* const data = static_cast<const std::byte*>(tensor.GetTensorRawData());
    if (data == nullptr && tensor.GetTensorSizeInBytes() > 0)
        throw std::bad_alloc{};
    return {data, tensor.GetTensorSizeInBytes()};
}

} // namespace

Allocator::Allocator()
    : OrtAllocator{}, OrtDataTransferImpl{},
      info_{"cleat", OrtMemoryInfoDeviceType_GPU, vendor_id, 0, OrtDeviceMemoryType_DEFAULT, 0, OrtDeviceAllocator} {
    version = ort_version_supported = ORT_API_VERSION;
    Alloc = Reserve = [](OrtAllocator* self, std::size_t size) {
        return static_cast<Allocator*>(self)->memory_.allocate(size);
    };
    Free = [](OrtAllocator* self, void* block) { static_cast<Allocator*>(self)->memory_.release(block); };
    Info = [](const OrtAllocator* self) { return static_cast<const Allocator*>(self)->info(); };

    Release = [](OrtDataTransferImpl* /*self*/) noexcept {};
    CanCopy = [](const OrtDataTransferImpl* self, const OrtMemoryDevice* from, const OrtMemoryDevice* to) noexcept {
        const auto* const own = static_cast<const Allocator*>(self);
        return own->owns(from) ? own->owns(to) || is_on_host(to) : own->owns(to) && is_on_host(from);
    };
    CopyTensors = [](OrtDataTransferImpl* self, const OrtValue** from, OrtValue** to, OrtSyncStream** /*streams*/,
                     std::size_t count) noexcept {
        return status_of([&] {
            for (std::size_t i = 0; i < count; ++i)
                static_cast<Allocator*>(self)->copy(from[i], to[i]);
        });
    };
}

bool Allocator::owns(const OrtMemoryDevice* device) const {
    return Ort::GetEpApi().MemoryDevice_AreEqual(device, Ort::GetEpApi().MemoryInfo_GetMemoryDevice(info_));
}

void Allocator::copy(const OrtValue* from, OrtValue* to) {
    const DeviceMemory::Bytes source = bytes_of(from), target = bytes_of(to);
    if (source.size() != target.size())
        refuse("cannot copy {} bytes to a tensor of {}", source.size(), target.size());
    if (source.data() == target.data())
        return;
    if (!owns(Ort::GetEpApi().Value_GetMemoryDevice(to)))
        return memory_.read(source, const_cast<std::byte*>(target.data()));
    memory_.fetch(source);
    memory_.write(source.data(), target);
}

PinnedAllocator::PinnedAllocator(PinnedMemory::RuntimeSource runtime)
    : OrtAllocator{}, info_{"cleat pinned",    OrtMemoryInfoDeviceType_GPU,         vendor_id,
                            pinned_device_id,  OrtDeviceMemoryType_HOST_ACCESSIBLE, 0,
                            OrtDeviceAllocator},
      memory_{std::move(runtime)} {
    version = ORT_API_VERSION;
    Alloc = Reserve = [](OrtAllocator* self, std::size_t size) {
        return static_cast<PinnedAllocator*>(self)->memory_.allocate(size);
    };
    Free = [](OrtAllocator* self, void* block) { static_cast<PinnedAllocator*>(self)->memory_.release(block); };
    Info = [](const OrtAllocator* self) { return static_cast<const PinnedAllocator*>(self)->info(); };
}

} // namespace cleat::onnx
