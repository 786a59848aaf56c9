#pragma once

#include "common/opencl.hpp"

#include <cleat/declaration.hpp>
#include <cleat/math.hpp>
#include <cleat/sequence.hpp>
#include <cleat/tuning.hpp>

#include <optional>

namespace cleat::onnx {

/// What a user may set for a session.
struct Options {
    cl::Device device;
    Math math = Math::f32;
    BuildOptions build{};
    /// Whether each run logs the time of each launch.
    bool profile = false;
    std::optional<Tuning> tuning;
    /// Unless empty, the file to which each configuration adds its calls, for `cleat tune`.
    std::string calls;
    /// How many sets of input shapes each subgraph stays configured for.
    std::size_t shapes = 16;
    /// How many runs may be on the device at once.
    std::size_t workspaces = 4;
};

/// Adds them to the end of the file, which it creates if need be.
void append_calls(const std::string& file, const std::set<std::string>& calls);

/// Throws for an unknown option or a bad value.
Options parse_options(const OptionTexts& texts);

} // namespace cleat::onnx
