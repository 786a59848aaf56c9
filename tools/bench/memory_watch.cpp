// The program defines clCreateBuffer itself, so every call to it passes through here on its way to the loader.
#include "memory_watch.hpp"

#include "common/opencl.hpp"

#include <dlfcn.h>

#include <atomic>
#include <memory>

namespace cleat::bench {
namespace {

std::atomic<bool> is_watching = false;
std::atomic<std::size_t> watched_bytes = 0;

void watch_buffer(cl_mem buffer, std::size_t size) {
    const auto forget = [](cl_mem /*buffer*/, void* bytes) {
        watched_bytes -= *std::unique_ptr<std::size_t>{static_cast<std::size_t*>(bytes)};
    };
    watched_bytes += size;
    clSetMemObjectDestructorCallback(buffer, forget, new std::size_t{size});
}

} // namespace

MemoryWatch::MemoryWatch() : before_{watched_bytes} { is_watching = true; }
MemoryWatch::~MemoryWatch() { is_watching = false; }

std::size_t MemoryWatch::bytes() const { return watched_bytes - before_; }

} // namespace cleat::bench

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host_ptr, cl_int* errcode_ret) {
    static const auto loader = reinterpret_cast<decltype(&clCreateBuffer)>(dlsym(RTLD_NEXT, __func__));
    cl_mem buffer = loader(context, flags, size, host_ptr, errcode_ret);
    if (buffer != nullptr && cleat::bench::is_watching)
        cleat::bench::watch_buffer(buffer, size);
    return buffer;
}
