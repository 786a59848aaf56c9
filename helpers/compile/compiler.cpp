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
    const auto compile = [&] {
        return in_any_context(source, [&](const cl::Context& context) { return from_source(context, source); });
    };
    if (store_ == nullptr)
        return compile();

    const std::string key = key_of({identity_, options_of(source), source.code()});
    try {
        const std::vector<std::byte> entry = store_->load(key);
        if (const std::span binary = unseal(key, entry); !binary.empty())
            return from_binary(context_, source, binary);
    } catch (const std::exception&) { // Whether the store or the driver failed, the source remains.
    }
    cl::Program program = compile();
    try {
        store_->save(key, seal(key, bytes_of(binary_of(program))));
    } catch (const std::exception&) { // The program is as good unsaved.
    }
    return program;
}

cl::Program Compiler::from_ptx(std::string_view module) const {
    const ProgramSource source{.file = "a megakernel"};
    return in_any_context(source,
                          [&](const cl::Context& context) { return from_binary(context, source, bytes_of(module)); });
}

std::shared_ptr<SpareContexts> Compiler::allow_spare_contexts(std::size_t most) {
    const std::lock_guard lock{mutex_};
    std::shared_ptr<SpareContexts> spares = spares_.lock();
    if (spares == nullptr && most > 0)
        spares_ = spares = std::make_shared<SpareContexts>(context_, device_, most);
    return spares;
}

std::future<void> Compiler::load_ahead() {
    return std::async([this] {
        const std::string_view module = ".version 6.0\n.target sm_50\n.address_size 64\n";
        const std::size_t size = module.size();
        const auto* data = reinterpret_cast<const unsigned char*>(module.data());
        cl_int status = CL_SUCCESS;
        const cl::Program unused{clCreateProgramWithBinary(context_(), 1, &device_(), &size, &data, nullptr, &status)};
        if (status == CL_OUT_OF_HOST_MEMORY) // The driver need not like the module.
            check(status, "clCreateProgramWithBinary");
    });
}

cl::Program Compiler::in_any_context(const ProgramSource& source,
                                     const std::function<cl::Program(const cl::Context&)>& build) const {
    std::unique_lock lock{mutex_};
    const std::shared_ptr<SpareContexts> spares = spares_.lock();
    lock.unlock();
    if (spares == nullptr)
        return build(context_);
    bool is_own = false;
    try {
        cl::Program program = spares->build_in_one([&](const cl::Context& context) {
            is_own = context() == context_();
            return build(context);
        });
        // The driver's cache has its machine code by now.
        return is_own ? std::move(program) : from_binary(context_, source, bytes_of(binary_of(program)));
    } catch (const Error&) {
        if (is_own)
            throw;
        return build(context_); // The device may have had no room for both.
    }
}

cl::Program Compiler::from_source(const cl::Context& context, const ProgramSource& source) const {
    check_room_to_compile();
    cl_int status = CL_SUCCESS;
    cl::Program program{context, source.code(), false, &status};
    check(status, "clCreateProgramWithSource");
    program = built(std::move(program), source);
    if (source.needs_sm_90a)
        return from_binary(context, source, bytes_of(for_sm_90a(binary_of(program), source.groups_per_unit)));
    return program;
}

cl::Program Compiler::from_binary(const cl::Context& context, const ProgramSource& source,
                                  std::span<const std::byte> binary) const {
    const std::size_t size = binary.size();
    const auto* data = reinterpret_cast<const unsigned char*>(binary.data());
    cl_int status = CL_SUCCESS;
    cl::Program program{clCreateProgramWithBinary(context(), 1, &device_(), &size, &data, nullptr, &status)};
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
