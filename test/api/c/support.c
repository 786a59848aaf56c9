#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void check(int holds, const char* condition, const char* file, int line) {
    if (holds)
        return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    _Exit(1);
}

void check_status(cleat_status* status, cleat_code code, const char* words, const char* file, int line) {
    const char* message = cleat_status_message(status);
    if (cleat_status_code(status) != code || strstr(message, words) == NULL) {
        fprintf(stderr, "%s:%d: expected code %d with \"%s\", got code %d with \"%s\"\n", file, line, code, words,
                cleat_status_code(status), message);
        _Exit(1);
    }
    cleat_status_release(status);
}

int same_text(const char* left, const char* right) { return left != NULL && strcmp(left, right) == 0; }

cl_command_queue make_queue(const Fixture* fixture) {
    cl_command_queue queue = clCreateCommandQueue(fixture->opencl, test_device(), 0, NULL);
    CHECK(queue != NULL);
    return queue;
}

cl_mem make_buffer(const Fixture* fixture, size_t size, const void* contents) {
    const cl_mem_flags flags = CL_MEM_READ_WRITE | (contents != NULL ? CL_MEM_COPY_HOST_PTR : 0);
    cl_mem buffer = clCreateBuffer(fixture->opencl, flags, size, (void*)contents, NULL);
    CHECK(buffer != NULL);
    return buffer;
}

void download(cl_command_queue queue, cl_mem buffer, size_t offset, size_t size, void* contents) {
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, size, contents, 0, NULL, NULL) == CL_SUCCESS);
}

cleat_operator* configure_product(const cleat_context* context, int64_t rows) {
    const cleat_tensor_info a = {.rank = 2, .shape = (const int64_t[]){rows, DEPTH}};
    const cleat_tensor_info b = {.flags = CLEAT_TENSOR_CONSTANT, .rank = 2, .shape = (const int64_t[]){DEPTH, WIDTH}};
    const cleat_tensor_info dst = {.rank = 2, .shape = (const int64_t[]){rows, WIDTH}};
    const cleat_operand operands[] = {{"a", &a}, {"b", &b}, {"dst", &dst}};
    const cleat_call call = {.name = "gemm", .operands = operands, .operand_count = COUNT(operands)};
    cleat_operator* op;
    OK(cleat_configure(context, &call, &op));
    return op;
}

void fill(float* values, size_t count, unsigned seed) {
    for (size_t i = 0; i < count; ++i) {
        seed = seed * 1664525U + 1013904223U;
        values[i] = (float)(seed >> 29U) - 3;
    }
}

void multiply(const float* a, const float* b, float* dst) {
    for (int i = 0; i < ROWS * WIDTH; ++i) {
        dst[i] = 0;
        for (int k = 0; k < DEPTH; ++k)
            dst[i] += a[i / WIDTH * DEPTH + k] * b[k * WIDTH + i % WIDTH];
    }
}
