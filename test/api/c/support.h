// What the tests of the C API share. A check that fails ends the program.
#pragma once

#include <cleat.h>

#ifdef __cplusplus
extern "C" {
#endif

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define OK(call) check_status(call, CLEAT_OK, "", __FILE__, __LINE__)
/// The call must fail with this code, and have these words in its message.
#define FAILS(call, code, words) check_status(call, code, words, __FILE__, __LINE__)
#define REFUSED(call, words) FAILS(call, CLEAT_INVALID_ARGUMENT, words)

void check(int holds, const char* condition, const char* file, int line);
void check_status(cleat_status* status, cleat_code code, const char* words, const char* file, int line);
int same_text(const char* left, const char* right);

/// The one that CLEAT_DEVICE picks.
cl_device_id test_device(void);

/// Has this thread's `operator new` succeed that many times, and then fail for good. A negative count ends that.
void limit_allocations(long count);

typedef struct Fixture {
    cl_context opencl;
    cl_command_queue queue;
    cleat_context* context;
} Fixture;

cl_command_queue make_queue(const Fixture* fixture);
/// `contents` may be null.
cl_mem make_buffer(const Fixture* fixture, size_t size, const void* contents);
void download(cl_command_queue queue, cl_mem buffer, size_t offset, size_t size, void* contents);

/// Every test multiplies [rows,DEPTH] by a constant [DEPTH,WIDTH], so that they share their programs.
enum { ROWS = 12, DEPTH = 40, WIDTH = 48 };
cleat_operator* configure_product(const cleat_context* context, int64_t rows);
/// Small whole numbers, whose products are exact.
void fill(float* values, size_t count, unsigned seed);
void multiply(const float* a, const float* b, float* dst);

void test_descriptors(void);
void test_refusals(const Fixture* fixture);
void test_runs(const Fixture* fixture, const char* tuning_file);
void test_sequences(const Fixture* fixture);
void test_stores(const Fixture* fixture);

#ifdef __cplusplus
}
#endif
