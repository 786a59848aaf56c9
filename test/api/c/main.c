#include "support.h"

int main(int count, char** arguments) {
    CHECK(count == 2);
    test_descriptors();

    cl_device_id device = test_device();
    Fixture fixture = {.opencl = clCreateContext(NULL, 1, &device, NULL, NULL, NULL)};
    fixture.queue = make_queue(&fixture);
    // This variant runs on any device, and always packs its weights.
    cleat_context* plain;
    OK(cleat_context_create(fixture.opencl, device, &plain));
    OK(cleat_context_with_variant(plain, "cpu", &fixture.context));
    cleat_context_release(plain);

    test_refusals(&fixture);
    test_runs(&fixture, arguments[1]);
    test_sequences(&fixture);
    test_stores(&fixture);

    cleat_context_release(fixture.context);
    clReleaseCommandQueue(fixture.queue);
    clReleaseContext(fixture.opencl);
    return 0;
}
