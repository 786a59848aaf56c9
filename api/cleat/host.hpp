// For a host that has no OpenCL plumbing of its own: devices, buffers, and what a fork leaves of them.
#pragma once

#include <cleat/context.hpp>

#include <cstddef>
#include <vector>

namespace [[gnu::visibility("default")]] cleat {

/// The devices of all platforms. If there is none, throws `unsupported` with the cause.
///
/// PoCL needs a folder to compile in. If it could not use its own, this sets `POCL_CACHE_DIR` to a private one among
/// the temporary files, so call it before anything else uses OpenCL.
[[nodiscard]] std::vector<cl_device_id> find_devices();

/// A buffer of at least one byte, for the caller to release, with a copy of `contents` unless that is null. On a CPU it
/// has its memory at once, so that a lack of it is an `out_of_memory` here and no abort in the driver later.
[[nodiscard]] cl_mem create_buffer(const Context& context, std::size_t size, const void* contents = nullptr);

/// Whether this process has the context through a `fork`. No OpenCL object works then, and even a release may hang.
[[nodiscard]] bool is_inherited(const Context& context) noexcept;
/// Throws `unsupported` if so, as does every call of cleat's that needs the driver.
void check_not_inherited(const Context& context);

} // namespace cleat
