#pragma once

#include "onnxruntime/plugin/ort.hpp"
#include "onnxruntime/runtime/engine.hpp"

#include <cleat/sequence.hpp>

namespace cleat::onnx {

/// The execution provider of one session.
class Provider : public OrtEp {
public:
    /// Its inputs and outputs are in `memory`, or if that is null in the host's.
    Provider(std::shared_ptr<const SharedRuntime> runtime, Options options, DeviceMemory* memory,
             const PinnedMemory& pinned, const OrtLogger* logger);

    [[nodiscard]] const Context& context() const { return engine_.context(); }

private:
    void claim_nodes(Ort::ConstGraph graph, OrtEpGraphSupportInfo* support) const;
    std::unique_ptr<struct FusedNode> compile(Ort::ConstGraph graph, Ort::ConstNode fused);
    void log(OrtLoggingLevel level, const std::function<std::string()>& message) const;

    Engine engine_;
    Ort::Logger logger_;
    /// While it exists the driver loads its compiler, which so overlaps ONNX Runtime's own work on the graph. To reset
    /// it waits for that.
    std::optional<Sequence> early_start_{engine_.context()};
};

} // namespace cleat::onnx
