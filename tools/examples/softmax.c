#include <cleat.h>
#include <stdio.h>
#include <stdlib.h>

static void check(cleat_status* status) {
    if (status == NULL)
        return;
    fprintf(stderr, "%s\n", cleat_status_message(status));
    cleat_status_release(status);
    exit(1);
}

int main(void) {
    // The context, the queue and all memory are yours. If one of them is null, cleat will say so.
    cl_context opencl = clCreateContextFromType(NULL, CL_DEVICE_TYPE_DEFAULT, NULL, NULL, NULL);
    cl_device_id device = NULL;
    clGetContextInfo(opencl, CL_CONTEXT_DEVICES, sizeof device, &device, NULL);
    cl_command_queue queue = clCreateCommandQueue(opencl, device, 0, NULL);
    float values[] = {1, 2, 3, 5, 5, 5};
    cl_mem src = clCreateBuffer(opencl, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    cl_mem dst = clCreateBuffer(opencl, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);

    // Configure once, from descriptors alone.
    const cleat_tensor_info info = {.type = CLEAT_F32, .rank = 2, .shape = (const int64_t[]){2, 3}};
    const cleat_operand operands[] = {{"src", &info}, {"dst", &info}};
    const cleat_option axis = {"axis", "-1"};
    const cleat_call call = {
        .name = "softmax", .operands = operands, .operand_count = 2, .options = &axis, .option_count = 1};
    cleat_context* context;
    cleat_operator* softmax;
    check(cleat_context_create(opencl, device, &context));
    check(cleat_configure(context, &call, &softmax));

    // Lend it memory for each run. A workspace that the pack lacks is allocated for the call.
    const cleat_tensor pack[] = {{"src", src, 0}, {"dst", dst, 0}};
    check(cleat_run(softmax, queue, pack, 2, NULL));

    const cl_int read = clEnqueueReadBuffer(queue, dst, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
    for (int i = 0; i < 6 && read == CL_SUCCESS; ++i)
        printf("%g\n", values[i]);

    cleat_operator_release(softmax);
    cleat_context_release(context);
    clReleaseMemObject(src);
    clReleaseMemObject(dst);
    clReleaseCommandQueue(queue);
    clReleaseContext(opencl);
    return read != CL_SUCCESS;
}
