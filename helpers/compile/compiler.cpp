#include "helpers/compile/compiler.hpp"

#include "helpers/compile/kernel.hpp"
#include "helpers/compile/ptx.hpp"
#include "helpers/compile/stored_program.hpp"
#include "helpers/device/headroom.hpp"
#include "helpers/text.hpp"

#include <algorithm>

namespace cleat::detail {
namespace {

/// Some compilers print their warnings in the host's terminal; -w keeps them quiet.
std::string options_of(const ProgramSource& source) { return "-cl-std=CL1.2 -w" + source.options; }

std::string identity_of(const cl::Device& device) {
    const cl::Platform platform{query<CL_DEVICE_PLATFORM>(device)};
    return key_of({query<CL_PLATFORM_NAME>(platform), query<CL_PLATFORM_VERSION>(platform),
                   query<CL_DEVICE_NAME>(device), query<CL_DEVICE_VERSION>(device), query<CL_DRIVER_VERSION>(device),
                   query<CL_DEVICE_EXTENSIONS>(device)});
}

std::span<const std::byte> bytes_of(std::string_view binary) { return std::as_bytes(std::span{binary}); }

} // namespace

Compiler::Compiler(const cl::Context& context, const cl::Device& device, std::shared_ptr<ProgramStore> store)
    : context_{context}, device_{device}, store_{std::move(store)}, identity_{store_ != nullptr ? identity_of(device_)
                                                                                                : ""} {}

cl::Program Compiler::program(const ProgramSource& source) const {
    if (store_ == nullptr)
        return from_source(source);

    const std::string key = key_of({identity_, options_of(source), source.code()});
    try {
        const std::vector<std::byte> entry = store_->load(key);
        if (const std::span binary = unseal(key, entry); !binary.empty())
            return from_binary(source, binary);
    } catch (const std::exception&) { // Whether the store or the driver failed, the source remains.
    }
    cl::Program program = from_source(source);
    try {
        store_->save(key, seal(key, bytes_of(binary_of(program))));
    } catch (const std::exception&) { // The program is as good unsaved.
    }
    return program;
}

cl::Program Compiler::from_ptx(std::string_view module) const {
    return from_binary({.file = "a megakernel"}, bytes_of(module));
}

cl::Program Compiler::from_source(const ProgramSource& source) const {
    check_room_to_compile();
    cl_int status = CL_SUCCESS;
    cl::Program program{context_, source.code(), false, &status};
    check(status, "clCreateProgramWithSource");
    program = built(std::move(program), source);
    if (source.needs_sm_90a)
        return from_binary(source, bytes_of(for_sm_90a(binary_of(program))));
    return program;
}

cl::Program Compiler::from_binary(const ProgramSource& source, std::span<const std::byte> binary) const {
    const std::size_t size = binary.size();
    const auto* data = reinterpret_cast<const unsigned char*>(binary.data());
    cl_int status = CL_SUCCESS;
    cl::Program program{clCreateProgramWithBinary(context_(), 1, &device_(), &size, &data, nullptr, &status)};
    if (status == CL_INVALID_BINARY)
        fail(ErrorCode::build_failed, "the driver does not take the binary of {}", source.file);
    check(status, "clCreateProgramWithBinary");
    return built(std::move(program), source);
}

cl::Program Compiler::built(cl::Program program, const ProgramSource& source) const {
    const std::string options = options_of(source);
    const cl_int status = clBuildProgram(program(), 1, &device_(), options.c_str(), nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE)
        fail(ErrorCode::build_failed, "building {} with '{}' failed:\n{}", source.file, options,
             program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_));
    check(status, "clBuildProgram");
    return program;
}

} // namespace cleat::detail
