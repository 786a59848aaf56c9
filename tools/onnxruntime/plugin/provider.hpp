#pragma once

#include "onnxruntime/plugin/ort.hpp"
#include "onnxruntime/runtime/engine.hpp"

namespace cleat::onnx {

/// The execution provider of one session. Its inputs and outputs are in host memory.
class Provider : public OrtEp {
public:
    Provider(std::shared_ptr<const tools::Runtime> runtime, Options options, const OrtLogger* logger);

    [[nodiscard]] const Context& context() const { return engine_.context(); }

private:
    void claim_nodes(Ort::ConstGraph graph, OrtEpGraphSupportInfo* support) const;
    std::unique_ptr<struct FusedNode> compile(Ort::ConstGraph graph, Ort::ConstNode fused);
    void log(OrtLoggingLevel level, const std::function<std::string()>& message) const;

    Engine engine_;
    Ort::Logger logger_;
};

} // namespace cleat::onnx
