#pragma once

#include <cleat/operator.hpp>

#include "common/opencl.hpp"

namespace cleat::onnx {

/// Where the time of one prepared run goes on the device, by launch. Its queue must have profiling on.
class Profile {
public:
    /// For RunOptions::on_launch.
    void record(std::size_t launch, cl_event event) { events_.emplace_back(launch, cl::Event{event, true}); }

    /// For people, once the run has finished.
    [[nodiscard]] std::string table(const Operator& op) const;

private:
    std::vector<std::pair<std::size_t, cl::Event>> events_;
};

} // namespace cleat::onnx
