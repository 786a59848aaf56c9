#pragma once

#include "helpers/compile/compiler.hpp"
#include "helpers/compile/kernel.hpp"

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace cleat::detail {

/// A context's compiled programs. Each has its own lock, so threads that want the same program share one compilation
/// while different programs compile side by side. The compiler's refusal is final; after any other failure, such as a
/// lack of memory, the next request tries again.
class ProgramCache {
public:
    /// It must outlive the cache.
    explicit ProgramCache(const Compiler& compiler) : compiler_{compiler} {}

    /// The result lives as long as the cache.
    const Kernel& kernel(const ProgramSource& source, std::string_view name);
    /// Null if the driver refuses it, or if it is not built yet and may not be.
    const Kernel* megakernel(std::span<const Kernel* const> parts, std::size_t groups_per_unit, bool may_compile);
    /// It does not wait for a compilation that is under way.
    [[nodiscard]] bool has(const ProgramSource& source) { return entry(source.key()).is_built; }
    /// Whether `kernel` would return or throw at once.
    [[nodiscard]] bool has_answer(const ProgramSource& source) { return entry(source.key()).has_answer; }
    /// Without the megakernels, which are made of the others.
    [[nodiscard]] std::size_t size() const { return built_; }

private:
    struct Entry {
        std::mutex mutex;
        std::atomic<bool> is_built = false, has_answer = false;
        cl::Program program;
        std::string refusal;
        std::map<std::string, Kernel> kernels;
    };

    Entry& entry(const std::string& key);
    /// With the entry's lock held.
    void build(Entry& cached, const std::function<cl::Program()>& compile);

    const Compiler& compiler_;
    std::mutex mutex_;
    std::map<std::string, Entry> entries_;
    std::atomic<std::size_t> built_ = 0;
};

} // namespace cleat::detail
