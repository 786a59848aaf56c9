// Null pointers and values out of range give a status.
#include "support.h"

static const int64_t shape[] = {2, 3};
static const cleat_tensor_info good = {.rank = 2, .shape = shape};
static const cleat_operand operands[] = {{"src", &good}, {"dst", &good}};
static const cleat_call softmax = {.name = "softmax", .operands = operands, .operand_count = 2};

static cleat_status* validate_src(cleat_tensor_info src) {
    const cleat_operand both[] = {{"src", &src}, {"dst", &good}};
    return cleat_validate(&(cleat_call){.name = "softmax", .operands = both, .operand_count = 2});
}

static cleat_status* validate_operand(const char* slot, const cleat_tensor_info* info) {
    const cleat_operand both[] = {{"src", &good}, {slot, info}};
    return cleat_validate(&(cleat_call){.name = "softmax", .operands = both, .operand_count = 2});
}

static cleat_status* validate_option(const char* name, const char* value) {
    return cleat_validate(&(cleat_call){"softmax", operands, 2, &(cleat_option){name, value}, 1, NULL});
}

static void bad_descriptors(void) {
    typedef cleat_tensor_info Info;
    OK(validate_src(good));
    REFUSED(validate_src((Info){.type = 8}), "unknown type 8 in the descriptor of 'src'");
    REFUSED(validate_src((Info){.type = -1}), "unknown type -1");
    REFUSED(validate_src((Info){.flags = 4 | CLEAT_TENSOR_CONSTANT}), "unknown flags 4");
    REFUSED(validate_src((Info){.reserved = shape}), "'reserved' must be null");
    REFUSED(validate_src((Info){.rank = 2}), "shape is null");
    REFUSED(validate_src((Info){.rank = SIZE_MAX, .shape = shape}), "the limit is 8");
    REFUSED(validate_src((Info){.rank = 2, .shape = shape, .alignment = 3}), "power of two");
    REFUSED(validate_src((Info){.rank = 1, .shape = (const int64_t[]){-1}}), "negative size");
    REFUSED(validate_src((Info){.flags = CLEAT_TENSOR_CHANNELS_LAST, .strides = shape}), "has both strides");
    REFUSED(validate_src((Info){.quantization = {.scale_count = 1}}), "scales is null");
    REFUSED(validate_src((Info){.quantization = {.zero_point_count = 1}}), "zero points is null");
}

static void bad_calls(void) {
    REFUSED(cleat_validate(NULL), "the call is null");
    REFUSED(cleat_validate(&(cleat_call){.name = NULL}), "name is null");
    REFUSED(cleat_validate(&(cleat_call){.name = "softmax", .operand_count = 1}), "operands is null");
    REFUSED(cleat_validate(&(cleat_call){.name = "softmax", .option_count = 1}), "options is null");
    REFUSED(cleat_validate(&(cleat_call){.name = "softmax", .reserved = shape}), "'reserved' must be null");
    REFUSED(validate_operand(NULL, &good), "slot's name is null");
    REFUSED(validate_operand("dst", NULL), "the descriptor of 'dst' is null");
    REFUSED(validate_operand("src", &good), "slot 'src' is given twice");
    REFUSED(validate_operand("a_name_past_the_limit", &good), "longer than 16");
    REFUSED(validate_option(NULL, "1"), "name is null");
    REFUSED(validate_option("axis", NULL), "value is null");
    REFUSED(validate_option("axes", "1"), "did you mean 'axis'");
    REFUSED(validate_option("axis", "one"), "expected an integer");
}

static void null_handles(const Fixture* fixture) {
    cleat_context* context = fixture->context;
    cleat_operator* op;
    cleat_prepared* prepared;
    cleat_pool* pool;
    cleat_lease* lease;
    cleat_sequence* sequence;
    const cleat_tensor_info* info;
    char* text;
    size_t size;
    REFUSED(cleat_context_create(NULL, test_device(), &context), "got null");
    CHECK(context == NULL);
    REFUSED(cleat_context_create(fixture->opencl, NULL, &context), "got null");
    REFUSED(cleat_context_with_variant(NULL, "cpu", &context), "the context is null");
    REFUSED(cleat_context_with_variant(fixture->context, NULL, &context), "the variant is null");
    REFUSED(cleat_context_with_tuning(NULL, "tuning.json", &context), "the context is null");
    REFUSED(cleat_context_with_tuning(fixture->context, NULL, &context), "the path is null");
    REFUSED(cleat_context_without_compiling(NULL, &context), "the context is null");
    REFUSED(cleat_context_program_count(NULL, &size), "the context is null");
    REFUSED(cleat_tensor_bytes(NULL, &size), "is null");
    const cleat_tensor_info open = {.rank = 2, .shape = (const int64_t[]){-1, 4}};
    const cleat_tensor_info endless = {.rank = 2, .shape = (const int64_t[]){INT64_MAX, INT64_MAX}};
    REFUSED(cleat_tensor_bytes(&open, &size), "a negative size");
    REFUSED(cleat_tensor_bytes(&endless, &size), "spans more than");
    REFUSED(cleat_configure(NULL, &softmax, &op), "the context is null");
    REFUSED(cleat_configure(fixture->context, &softmax, NULL), "the pointer for the result is null");
    REFUSED(cleat_operator_describe(NULL, &text), "the operator is null");
    REFUSED(cleat_prepare(NULL, fixture->queue, NULL, 0, NULL, &prepared), "the operator is null");
    REFUSED(cleat_adopt(NULL, NULL, &prepared), "is null");
    REFUSED(cleat_run(NULL, fixture->queue, NULL, 0, NULL), "the operator is null");
    REFUSED(cleat_pool_create(NULL, 1, 1, &pool), "the context is null");
    REFUSED(cleat_pool_from_buffers(fixture->context, NULL, 1, &pool), "buffers is null");
    REFUSED(cleat_pool_acquire(NULL, &lease), "the pool is null");
    REFUSED(cleat_pool_try_acquire(NULL, &lease), "the pool is null");
    REFUSED(cleat_lease_run(NULL, NULL, fixture->queue, NULL, 0, NULL), "the lease is null");
    REFUSED(cleat_sequence_create(fixture->context, NULL, &sequence), "the name is null");
    REFUSED(cleat_sequence_input(NULL, "x", &good, "src"), "the sequence is null");
    REFUSED(cleat_sequence_output(NULL, "x", "dst"), "the sequence is null");
    REFUSED(cleat_sequence_alias(NULL, "y", "x", &good, 0), "the sequence is null");
    REFUSED(cleat_sequence_append(NULL, &softmax, NULL, 0), "the sequence is null");
    REFUSED(cleat_sequence_append_operator(NULL, NULL, NULL, 0), "the sequence is null");
    REFUSED(cleat_sequence_get_info(NULL, "x", &info), "the sequence is null");
    REFUSED(cleat_sequence_build(NULL, &op), "the sequence is null");
    REFUSED(cleat_plan_memory(NULL, 1, 0, NULL, NULL, &size), "is null");
    REFUSED(cleat_catalog(NULL), "is null");
    CHECK(cleat_operator_get_info(NULL) == NULL && cleat_operands_list(NULL) == NULL);

    // Each of these is null by now.
    cleat_context_release(context);
    cleat_operator_release(op);
    cleat_text_release(text);
    cleat_prepared_release(prepared);
    cleat_pool_release(pool);
    cleat_lease_release(lease);
    cleat_sequence_release(sequence);
}

static void bad_runs(const Fixture* fixture) {
    cleat_operator* op = configure_product(fixture->context, ROWS);
    cl_mem small = make_buffer(fixture, 16, NULL);
    const cleat_tensor pack[] = {{"a", small, 0}, {"b", small, 0}, {"dst", small, 0}, {NULL, small, 0}};
    FAILS(cleat_run(op, NULL, pack, 3, NULL), CLEAT_INVALID_PACK, "the queue is null");
    FAILS(cleat_run(op, fixture->queue, NULL, 0, NULL), CLEAT_INVALID_PACK, "is missing from the pack");
    FAILS(cleat_run(op, fixture->queue, pack, 3, NULL), CLEAT_INVALID_PACK, "its buffer has 16");
    REFUSED(cleat_run(op, fixture->queue, pack, 4, NULL), "slot's name is null");
    REFUSED(cleat_run(op, fixture->queue, NULL, 1, NULL), "the pack is null");
    REFUSED(cleat_run(op, fixture->queue, pack, 3, &(cleat_run_options){.wait_count = 1}), "the wait list is null");
    REFUSED(cleat_run(op, fixture->queue, pack, 3, &(cleat_run_options){.flags = 2}), "unknown flags 2");
    REFUSED(cleat_run(op, fixture->queue, pack, 3, &(cleat_run_options){.reserved = op}), "'reserved' must be null");
    clReleaseMemObject(small);
    cleat_operator_release(op);
}

void test_refusals(const Fixture* fixture) {
    bad_descriptors();
    bad_calls();
    null_handles(fixture);
    bad_runs(fixture);
}
