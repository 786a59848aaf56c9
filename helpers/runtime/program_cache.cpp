#include "helpers/runtime/program_cache.hpp"

#include "helpers/text.hpp"

#include <algorithm>

namespace cleat::detail {
namespace {

using Binary = std::vector<unsigned char>;

/// Of the one device that the program was built for.
Binary binary_of(const cl::Program& program) {
    return std::ranges::max(query<CL_PROGRAM_BINARIES>(program), {}, &Binary::size);
}

/// NVIDIA's binaries are PTX text. Its compiler always targets sm_90 on Hopper, but its assembler also takes sm_90a.
Binary for_sm_90a(const Binary& binary) {
    std::string ptx{binary.begin(), binary.end()};
    const auto replace_all = [&](std::string_view from, std::string_view to) {
        std::size_t at = ptx.find(from);
        if (at == std::string::npos)
            fail(ErrorCode::build_failed, "the driver's binary is not PTX with '{}' in it", from);
        for (; at != std::string::npos; at = ptx.find(from, at + to.size()))
            ptx.replace(at, from.size(), to);
    };
    replace_all(".target sm_90", ".target sm_90a");
    replace_all("//sm_90a ", "");
    return {ptx.begin(), ptx.end()};
}

} // namespace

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
    // Some compilers print their warnings in the host's terminal; -w keeps them quiet.
    const std::string options = "-cl-std=CL1.2 -w" + source.options;
    const auto built = [&](cl::Program program) {
        const cl_int status = clBuildProgram(program(), 1, &device_(), options.c_str(), nullptr, nullptr);
        if (status == CL_BUILD_PROGRAM_FAILURE)
            fail(ErrorCode::build_failed, "building {} with '{}' failed:\n{}", source.file, options,
                 program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_));
        check(status, "clBuildProgram");
        return program;
    };

    cl_int status = CL_SUCCESS;
    cl::Program program{context_, std::string{embedded_source(source.file)}, false, &status};
    check(status, "clCreateProgramWithSource");
    program = built(program);
    if (!source.needs_sm_90a)
        return program;

    program = cl::Program{context_, {device_}, {for_sm_90a(binary_of(program))}, nullptr, &status};
    if (status == CL_INVALID_BINARY)
        fail(ErrorCode::build_failed, "the driver does not take {} for the target sm_90a", source.file);
    check(status, "clCreateProgramWithBinary");
    return built(program);
}

} // namespace cleat::detail
