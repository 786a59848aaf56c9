#pragma once

#include "helpers/compile/compiler.hpp"
#include "helpers/compile/kernel.hpp"

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

namespace cleat::detail {

/// A context's compiled programs. Each has its own lock, so threads that want the same program share one compilation
/// while different programs compile side by side. The compiler's refusal is final; after any other failure, such as a
/// lack of memory, the next request tries again.
class ProgramCache {
public:
    explicit ProgramCache(Compiler compiler) : compiler_{std::move(compiler)} {}

    /// The result lives as long as the cache.
    const Kernel& kernel(const ProgramSource& source, std::string_view name);
    /// It does not wait for a compilation that is under way.
    [[nodiscard]] bool has(const ProgramSource& source) { return entry(source).is_built; }
    [[nodiscard]] std::size_t size() const { return built_; }

private:
    struct Entry {
        std::mutex mutex;
        std::atomic<bool> is_built = false;
        cl::Program program;
        std::string refusal;
        std::map<std::string, Kernel> kernels;
    };

    Entry& entry(const ProgramSource& source);

    Compiler compiler_;
    std::mutex mutex_;
    std::map<std::string, Entry> entries_;
    std::atomic<std::size_t> built_ = 0;
};

} // namespace cleat::detail
