// An OpenCL driver that builds nothing. It answers as a given GPU would, and saves each program that it is given.
#pragma once

#include "cross/gpus.hpp"

#include <cleat/context.hpp>

#include <filesystem>

namespace cleat::tools {

/// Each program becomes a file in `folder`, whose first line is a comment with its options.
Context recording_context(const Gpu& gpu, const std::filesystem::path& folder);

} // namespace cleat::tools
