#include "helpers/compile/program_cache.hpp"

#include <cleat/error.hpp>

#include <algorithm>

namespace cleat::detail {

const Kernel& ProgramCache::kernel(const ProgramSource& source, std::string_view name) {
    Entry& cached = entry(source.key());
    const std::lock_guard lock{cached.mutex};
    build(cached, [&] {
        cl::Program program = compiler_.program(source);
        ++built_;
        return program;
    });
    const std::string key{name};
    return cached.kernels.try_emplace(key, cached.program, compiler_.device(), key, source).first->second;
}

const Kernel* ProgramCache::megakernel(std::span<const Kernel* const> parts, std::size_t groups_per_unit,
                                       bool may_compile) {
    // The parts live as long as the cache, so their addresses tell them apart.
    Entry& cached = entry({reinterpret_cast<const char*>(parts.data()), parts.size_bytes()});
    if (!may_compile && !cached.is_built)
        return nullptr;
    std::vector<const PtxEntry*> entries;
    std::size_t group_size = 0;
    for (const Kernel* part : parts) {
        entries.push_back(part->ptx());
        group_size = std::max(group_size, part->group_size());
    }
    const std::lock_guard lock{cached.mutex};
    try {
        build(cached, [&] { return compiler_.from_ptx(megakernel_ptx(entries, groups_per_unit)); });
    } catch (const Error& error) {
        if (error.code() != ErrorCode::build_failed)
            throw;
        return nullptr;
    }
    const std::string name = "megakernel";
    return &cached.kernels
                .try_emplace(name, cached.program, compiler_.device(), name,
                             ProgramSource{.file = name, .group_size = group_size})
                .first->second;
}

void ProgramCache::build(Entry& cached, const std::function<cl::Program()>& compile) {
    if (!cached.refusal.empty())
        throw Error{ErrorCode::build_failed, cached.refusal};
    if (cached.is_built)
        return;
    try {
        cached.program = compile();
    } catch (const Error& error) {
        if (error.code() == ErrorCode::build_failed) {
            cached.refusal = error.what();
            cached.has_answer = true;
        }
        throw;
    }
    cached.has_answer = cached.is_built = true;
}

ProgramCache::Entry& ProgramCache::entry(const std::string& key) {
    const std::lock_guard lock{mutex_};
    return entries_[key];
}

} // namespace cleat::detail
