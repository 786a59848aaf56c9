#include "helpers/runtime/program_cache.hpp"

#include "helpers/text.hpp"

namespace cleat::detail {

const Kernel& ProgramCache::kernel(const ProgramSource& source, std::string_view name) {
    Entry& cached = entry(source);
    const std::lock_guard lock{cached.mutex};
    if (cached.program() == nullptr) {
        cached.program = build(source);
        ++built_;
    }
    const std::string key{name};
    return cached.kernels.try_emplace(key, cached.program, device_, key).first->second;
}

ProgramCache::Entry& ProgramCache::entry(const ProgramSource& source) {
    const std::lock_guard lock{mutex_};
    return entries_[std::string{source.file} + source.options];
}

cl::Program ProgramCache::build(const ProgramSource& source) const {
    cl_int status = CL_SUCCESS;
    cl::Program program{context_, std::string{embedded_source(source.file)}, false, &status};
    check(status, "clCreateProgramWithSource");

    // Some compilers print their warnings in the host's terminal; -w keeps them quiet.
    const std::string options = "-cl-std=CL1.2 -w" + source.options;
    status = clBuildProgram(program(), 1, &device_(), options.c_str(), nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE)
        fail(ErrorCode::build_failed, "building {} with '{}' failed:\n{}", source.file, options,
             program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_));
    check(status, "clBuildProgram");
    return program;
}

} // namespace cleat::detail
