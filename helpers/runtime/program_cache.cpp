#include "helpers/runtime/program_cache.hpp"

namespace cleat::detail {

const Kernel& ProgramCache::kernel(const ProgramSource& source, std::string_view name) {
    Entry& cached = entry(source);
    const std::lock_guard lock{cached.mutex};
    if (!cached.is_built) {
        cached.program = compiler_.program(source);
        cached.is_built = true;
        ++built_;
    }
    const std::string key{name};
    return cached.kernels.try_emplace(key, cached.program, compiler_.device(), key).first->second;
}

ProgramCache::Entry& ProgramCache::entry(const ProgramSource& source) {
    const std::lock_guard lock{mutex_};
    return entries_[std::string{source.file} + source.options];
}

} // namespace cleat::detail
