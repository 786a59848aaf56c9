// CLHPP as the tools use it: OpenCL 1.2, with exceptions. Include it before any other header that brings in CLHPP.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120

#include <CL/opencl.hpp>
