#include "support.h"

int main(int count, char** arguments) {
    CHECK(count == 2);
    test_descriptors();

    cl_device_id device = test_device();
    Rig rig = {.opencl = clCreateContext(NULL, 1, &device, NULL, NULL, NULL)};
    rig.queue = make_queue(&rig);
    // This variant runs on any device, and always packs its weights.
    cleat_context* plain;
    OK(cleat_context_create(rig.opencl, device, &plain));
    OK(cleat_context_with_variant(plain, "cpu", &rig.context));
    cleat_context_release(plain);

    test_refusals(&rig);
    test_runs(&rig, arguments[1]);
    test_sequences(&rig);
    test_stores(&rig);

    cleat_context_release(rig.context);
    clReleaseCommandQueue(rig.queue);
    clReleaseContext(rig.opencl);
    return 0;
}
