// The plug-in's entry points, and the factory that they hand to ONNX Runtime.
#include "onnxruntime/plugin/provider.hpp"
#include "onnxruntime/text.hpp"

#include <cleat/host.hpp>

#include <algorithm>
#include <map>

namespace cleat::onnx {
namespace {

OptionTexts provider_options(const OrtSessionOptions* session) {
    OrtKeyValuePairs* entries = nullptr;
    Ort::ThrowOnError(Ort::GetApi().GetSessionOptionsConfigEntries(session, &entries));
    constexpr std::string_view prefix = "ep.cleatexecutionprovider.";
    OptionTexts texts;
    for (const auto& [key, value] : Ort::KeyValuePairs{entries}.GetKeyValuePairs())
        if (key.starts_with(prefix))
            texts.emplace_back(key.substr(prefix.size()), value);
    return texts;
}

class Factory : public OrtEpFactory {
public:
    Factory() : OrtEpFactory{} {
        ort_version_supported = ORT_API_VERSION;
        GetName = [](const OrtEpFactory* /*self*/) noexcept { return provider_name; };
        GetVendor = [](const OrtEpFactory* /*self*/) noexcept { return "cleat"; };
        GetVendorId = [](const OrtEpFactory* /*self*/) noexcept { return std::uint32_t{0}; };
        GetVersion = [](const OrtEpFactory* /*self*/) noexcept { return CLEAT_VERSION; };
        GetSupportedDevices = offer;
        CreateEp = create_provider;
        ReleaseEp = [](OrtEpFactory* /*self*/, OrtEp* provider) noexcept {
            if (auto* own = static_cast<Provider*>(provider); own != nullptr && !is_inherited(own->context()))
                delete own;
        };

        // It has no memory or streams of its own to tell of.
        IsStreamAware = [](const OrtEpFactory* /*self*/) noexcept { return false; };
        CreateDataTransfer = [](OrtEpFactory* /*self*/, OrtDataTransferImpl** transfer) noexcept -> OrtStatus* {
            *transfer = nullptr;
            return nullptr;
        };
    }

private:
    /// ONNX Runtime does not see every OpenCL device, but always a CPU. So the one entry stands by that, and an option
    /// picks the device.
    static OrtStatus* offer(OrtEpFactory* self, const OrtHardwareDevice* const* hardware, std::size_t count,
                            OrtEpDevice** offered, std::size_t room, std::size_t* offered_count) noexcept {
        return status_of([&] {
            const std::span all{hardware, count};
            const auto cpu = std::ranges::find(all, OrtHardwareDeviceType_CPU, Ort::GetApi().HardwareDevice_Type);
            *offered_count = cpu != all.end() && room > 0 ? 1 : 0;
            if (*offered_count > 0)
                Ort::ThrowOnError(Ort::GetEpApi().CreateEpDevice(self, *cpu, nullptr, nullptr, offered));
        });
    }

    static OrtStatus* create_provider(OrtEpFactory* self, const OrtHardwareDevice* const* /*hardware*/,
                                      const OrtKeyValuePairs* const* /*metadata*/, std::size_t /*count*/,
                                      const OrtSessionOptions* session, const OrtLogger* logger,
                                      OrtEp** provider) noexcept {
        return status_of([&] {
            const Options options = parse_options(provider_options(session));
            *provider = new Provider{static_cast<Factory*>(self)->runtime_for(options.device), options, logger};
        });
    }

    /// Sessions that live at the same time share their compiled programs.
    std::shared_ptr<const tools::Runtime> runtime_for(const cl::Device& device) {
        const std::lock_guard lock{mutex_};
        std::shared_ptr<const tools::Runtime> runtime = runtimes_[device()].lock();
        if (runtime == nullptr)
            runtimes_[device()] = runtime =
                std::make_shared<const tools::Runtime>(device, ProgramStore::in_user_cache());
        return runtime;
    }

    std::mutex mutex_;
    std::map<cl_device_id, std::weak_ptr<const tools::Runtime>> runtimes_;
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
    return cleat::onnx::status_of([&] {
        if (room == 0)
            cleat::onnx::refuse("there is no room for a factory");
        *factories = new cleat::onnx::Factory;
        *count = 1;
    });
}

[[gnu::visibility("default")]] OrtStatus* ReleaseEpFactory(OrtEpFactory* factory) {
    delete static_cast<cleat::onnx::Factory*>(factory);
    return nullptr;
}
}
