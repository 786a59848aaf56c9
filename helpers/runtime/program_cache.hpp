#pragma once

#include "helpers/runtime/kernel.hpp"
#include "helpers/runtime/program_source.hpp"

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

namespace cleat::detail {

/// A context's compiled programs. Each has its own lock, so threads that want the same program share one compilation
/// while different programs compile side by side. A failed build is tried again by the next request.
class ProgramCache {
public:
    ProgramCache(cl::Context context, cl::Device device) : context_{std::move(context)}, device_{std::move(device)} {}

    /// The result lives as long as the cache.
    const Kernel& kernel(const ProgramSource& source, std::string_view name);
    [[nodiscard]] std::size_t size() const { return built_; }

private:
    struct Entry {
        std::mutex mutex;
        cl::Program program;
        std::map<std::string, Kernel> kernels;
    };

    Entry& entry(const ProgramSource& source);
    [[nodiscard]] cl::Program build(const ProgramSource& source) const;

    cl::Context context_;
    cl::Device device_;
    std::mutex mutex_;
    std::map<std::string, Entry> entries_;
    std::atomic<std::size_t> built_ = 0;
};

} // namespace cleat::detail
