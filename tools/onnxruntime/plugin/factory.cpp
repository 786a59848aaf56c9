// The plug-in's entry points, and the factory that they hand to ONNX Runtime.
#include "onnxruntime/plugin/allocator.hpp"
#include "onnxruntime/plugin/provider.hpp"
#include "onnxruntime/text.hpp"

#include <cleat/host.hpp>

#include <algorithm>
#include <map>

namespace cleat::onnx {
namespace {

OptionTexts provider_options(const OrtSessionOptions* session, std::string name) {
    OrtKeyValuePairs* entries = nullptr;
    Ort::ThrowOnError(Ort::GetApi().GetSessionOptionsConfigEntries(session, &entries));
    std::ranges::transform(name, name.begin(), [](char letter) { return static_cast<char>(letter | ' '); });
    const std::string prefix = "ep." + name + ".";
    OptionTexts texts;
    for (const auto& [key, value] : Ort::KeyValuePairs{entries}.GetKeyValuePairs())
        if (key.starts_with(prefix))
            texts.emplace_back(key.substr(prefix.size()), value);
    return texts;
}

/// Sessions that live at the same time share their compiled programs, and the memory of their runs.
class Runtimes {
public:
    std::shared_ptr<const SharedRuntime> on(const cl::Device& device) {
        const std::lock_guard lock{mutex_};
        latest_ = device;
        std::shared_ptr<const SharedRuntime> runtime = runtimes_[device()].lock();
        if (runtime == nullptr)
            runtimes_[device()] = runtime =
                std::make_shared<const SharedRuntime>(device, ProgramStore::in_user_cache());
        return runtime;
    }

    /// That on the device of the latest session, or else on the default one.
    std::shared_ptr<const SharedRuntime> latest() {
        std::unique_lock lock{mutex_};
        const cl::Device device = latest_;
        lock.unlock();
        return on(device() != nullptr ? device : tools::select_device());
    }

private:
    std::mutex mutex_;
    cl::Device latest_;
    std::map<cl_device_id, std::weak_ptr<const SharedRuntime>> runtimes_;
};

/// What the two factories share.
struct Shared {
    Runtimes runtimes;
    PinnedAllocator pinned{[this] { return runtimes.latest(); }};
};

/// ONNX Runtime puts all tensors of a provider that has an allocator in its memory, and copies them there on one thread
/// before the run starts. That is slower for those that come and go with each run, so there is one provider of each
/// kind.
class Factory : public OrtEpFactory {
public:
    Factory(std::shared_ptr<Shared> shared, std::unique_ptr<Allocator> allocator)
        : OrtEpFactory{}, shared_{std::move(shared)}, allocator_{std::move(allocator)} {
        ort_version_supported = ORT_API_VERSION;
        GetName = [](const OrtEpFactory* self) noexcept {
            return provider_name(static_cast<const Factory*>(self)->allocator_ != nullptr);
        };
        GetVendor = [](const OrtEpFactory* /*self*/) noexcept { return "cleat"; };
        GetVendorId = [](const OrtEpFactory* /*self*/) noexcept { return vendor_id; };
        GetVersion = [](const OrtEpFactory* /*self*/) noexcept { return CLEAT_VERSION; };
        GetSupportedDevices = offer;
        CreateEp = create_provider;
        ReleaseEp = [](OrtEpFactory* /*self*/, OrtEp* provider) noexcept {
            if (auto* own = static_cast<Provider*>(provider); own != nullptr && !is_inherited(own->context()))
                delete own;
        };

        // A run has finished when it returns.
        IsStreamAware = [](const OrtEpFactory* /*self*/) noexcept { return false; };
        CreateAllocator = [](OrtEpFactory* self, const OrtMemoryInfo* /*info*/, const OrtKeyValuePairs* /*options*/,
                             OrtAllocator** result) noexcept -> OrtStatus* {
            const Factory& factory = *static_cast<Factory*>(self);
            *result =
                factory.allocator_ ? static_cast<OrtAllocator*>(factory.allocator_.get()) : &factory.shared_->pinned;
            return nullptr;
        };
        ReleaseAllocator = [](OrtEpFactory* /*self*/, OrtAllocator* /*allocator*/) noexcept {};
        CreateDataTransfer = [](OrtEpFactory* self, OrtDataTransferImpl** result) noexcept -> OrtStatus* {
            *result = static_cast<Factory*>(self)->allocator_.get();
            return nullptr;
        };
    }

private:
    /// ONNX Runtime does not see every OpenCL device, but always a CPU. So there is one entry, and an option picks the
    /// device. That with an allocator stands by a GPU if one is seen.
    static OrtStatus* offer(OrtEpFactory* self, const OrtHardwareDevice* const* hardware, std::size_t count,
                            OrtEpDevice** offered, std::size_t room, std::size_t* offered_count) noexcept {
        return status_of([&] {
            const Factory& factory = *static_cast<Factory*>(self);
            const Allocator* const allocator = factory.allocator_.get();
            const std::span all{hardware, count};
            auto chosen = std::ranges::find(all, OrtHardwareDeviceType_GPU, Ort::GetApi().HardwareDevice_Type);
            if (chosen == all.end() || allocator == nullptr)
                chosen = std::ranges::find(all, OrtHardwareDeviceType_CPU, Ort::GetApi().HardwareDevice_Type);
            *offered_count = chosen != all.end() && room > 0 ? 1 : 0;
            if (*offered_count == 0)
                return;
            Ort::ThrowOnError(Ort::GetEpApi().CreateEpDevice(self, *chosen, nullptr, nullptr, offered));
            const OrtMemoryInfo* const memory =
                allocator != nullptr ? allocator->info() : factory.shared_->pinned.info();
            Ort::ThrowOnError(Ort::GetEpApi().EpDevice_AddAllocatorInfo(*offered, memory));
        });
    }

    static OrtStatus* create_provider(OrtEpFactory* self, const OrtHardwareDevice* const* /*hardware*/,
                                      const OrtKeyValuePairs* const* /*metadata*/, std::size_t /*count*/,
                                      const OrtSessionOptions* session, const OrtLogger* logger,
                                      OrtEp** provider) noexcept {
        return status_of([&] {
            const Factory& factory = *static_cast<Factory*>(self);
            if (Ort::ConstSessionOptions{session}.GetConfigEntryOrDefault("ep.context_enable", "0") == "1")
                refuse("ep.context_enable is not supported: a compiled model would hold for one shape and one driver. "
                       "Leave it off; compiled kernels are kept on disk anyway");
            const Options options = parse_options(provider_options(session, self->GetName(self)));
            *provider = new Provider{factory.shared_->runtimes.on(options.device), options,
                                     factory.allocator_ ? &factory.allocator_->memory() : nullptr,
                                     factory.shared_->pinned.memory(), logger};
        });
    }

    std::shared_ptr<Shared> shared_;
    std::unique_ptr<Allocator> allocator_;
};

} // namespace
} // namespace cleat::onnx

extern "C" {

[[gnu::visibility("default")]] OrtStatus* CreateEpFactories(const char* /*name*/, const OrtApiBase* base,
                                                            const OrtLogger* /*logger*/, OrtEpFactory** factories,
                                                            std::size_t room, std::size_t* count) {
    const OrtApi* api = base->GetApi(ORT_API_VERSION);
    if (api == nullptr)
        return base->GetApi(1)->CreateStatus(ORT_FAIL, "cleat: this ONNX Runtime is older than the plug-in's headers");
    Ort::InitApi(api);
    using namespace cleat::onnx;
    return status_of([&] {
        if (room < 2)
            refuse("there is no room for two factories");
        const auto shared = std::make_shared<Shared>();
        factories[0] = new Factory{shared, nullptr};
        factories[1] = new Factory{shared, std::make_unique<Allocator>()};
        *count = 2;
    });
}

[[gnu::visibility("default")]] OrtStatus* ReleaseEpFactory(OrtEpFactory* factory) {
    delete static_cast<cleat::onnx::Factory*>(factory);
    return nullptr;
}
}
