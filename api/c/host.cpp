#include <cleat/host.hpp>

#include "c/handles.hpp"
#include "c/status.hpp"

#include <algorithm>

using namespace cleat;
using namespace cleat::c;

cleat_status* cleat_find_devices(cl_device_id* devices, size_t room, size_t* count) {
    return produce(count, [&] {
        const std::span places = read_array(devices, room, "the array for the devices");
        const std::vector<cl_device_id> found = find_devices();
        std::copy_n(found.begin(), std::min(room, found.size()), places.begin());
        return found.size();
    });
}

cleat_status* cleat_create_buffer(const cleat_context* context, size_t size, const void* contents, cl_mem* buffer) {
    return produce(buffer, [&] { return create_buffer(required(context, "the context").value, size, contents); });
}
