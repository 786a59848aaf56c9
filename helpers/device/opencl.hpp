// OpenCL's C++ bindings, for owning handles, and its status codes as Errors.
//
// The bindings overlook a retain that fails, and later release what they never held. So take a reference with
// `retained`, and move wrappers instead of copying them.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <cleat/opencl.hpp>

// The bindings are inline code that varies with CL_HPP_* settings. Under another name, the linker cannot merge ours
// with the host's.
#define cl cleat_cl
#include <CL/opencl.hpp>
#undef cl

#include <string_view>

namespace cleat::detail {

namespace cl = ::cleat_cl;

[[noreturn]] void fail_call(cl_int status, std::string_view call);

inline void check(cl_int status, std::string_view call) {
    if (status != CL_SUCCESS)
        fail_call(status, call);
}

template <class Wrapper>
Wrapper retained(typename Wrapper::cl_type handle) {
    check(cl::detail::ReferenceHandler<typename Wrapper::cl_type>::retain(handle), "retaining an OpenCL object");
    return Wrapper{handle, false};
}

/// One `clGet*Info` value of any wrapped object. Not for a value that is a wrapper too, which the bindings would
/// retain.
template <auto Name, class Object>
auto query(const Object& object) {
    cl_int status = CL_SUCCESS;
    auto value = object.template getInfo<Name>(&status);
    check(status, "a query of an OpenCL object");
    return value;
}

cl::Buffer allocate_buffer(cl_context context, std::size_t size);

} // namespace cleat::detail
