#include "helpers/compile/program_cache.hpp"

#include <cleat/error.hpp>

namespace cleat::detail {

const Kernel& ProgramCache::kernel(const ProgramSource& source, std::string_view name) {
    Entry& cached = entry(source);
    const std::lock_guard lock{cached.mutex};
    if (!cached.refusal.empty())
        throw Error{ErrorCode::build_failed, cached.refusal};
    if (!cached.is_built) {
        try {
            cached.program = compiler_.program(source);
        } catch (const Error& error) {
            if (error.code() == ErrorCode::build_failed)
                cached.refusal = error.what();
            throw;
        }
        cached.is_built = true;
        ++built_;
    }
    const std::string key{name};
    return cached.kernels.try_emplace(key, cached.program, compiler_.device(), key, source.group_size).first->second;
}

ProgramCache::Entry& ProgramCache::entry(const ProgramSource& source) {
    const std::lock_guard lock{mutex_};
    return entries_[source.key()];
}

} // namespace cleat::detail
