// One operator: its workspace, prepare, events and contexts.
#include "support.h"

#include <string.h>

typedef struct Product {
    cleat_operator* op;
    cl_mem a, b, dst;
    float expected[ROWS * WIDTH];
} Product;

enum { DST_OFFSET = 64 };

static Product make_product(const Fixture* fixture) {
    float a[ROWS * DEPTH];
    float b[DEPTH * WIDTH];
    fill(a, COUNT(a), 1);
    fill(b, COUNT(b), 2);
    Product product = {
        .op = configure_product(fixture->context, ROWS),
        .a = make_buffer(fixture, sizeof a, a),
        .b = make_buffer(fixture, sizeof b, b),
        .dst = make_buffer(fixture, DST_OFFSET + sizeof product.expected, NULL),
    };
    multiply(a, b, product.expected);
    return product;
}

static void check_and_release(const Fixture* fixture, Product* product) {
    float dst[ROWS * WIDTH];
    download(fixture->queue, product->dst, DST_OFFSET, sizeof dst, dst);
    for (size_t i = 0; i < COUNT(dst); ++i)
        CHECK(dst[i] == product->expected[i]);
    cleat_operator_release(product->op);
    clReleaseMemObject(product->a);
    clReleaseMemObject(product->b);
    clReleaseMemObject(product->dst);
}

static void the_caller_supplies_the_workspace(const Fixture* fixture) {
    Product product = make_product(fixture);
    const cleat_operator_info* info = cleat_operator_get_info(product.op);
    CHECK(same_text(info->name, "gemm") && same_text(info->outputs[0]->slot, "dst") && info->outputs[1] == NULL);
    CHECK(same_text(info->inputs[1]->slot, "b") && info->inputs[1]->info->flags == CLEAT_TENSOR_CONSTANT);
    CHECK(same_text(info->unused_after_prepare[0], "b") && info->unused_after_prepare[1] == NULL);
    const cleat_memory_info* need = info->workspace[0];
    CHECK(need->lifetime == CLEAT_PERSISTENT && need->size >= sizeof(float[DEPTH][WIDTH]) &&
          info->workspace[1] == NULL);

    cl_mem persistent = make_buffer(fixture, need->alignment + need->size, NULL);
    const cleat_tensor constants[] = {{"b", product.b, 0}, {need->slot, persistent, need->alignment}};
    cleat_run_options options = {.flags = CLEAT_RUN_NO_ALLOCATION};
    cleat_prepared* prepared;
    FAILS(cleat_prepare(product.op, fixture->queue, constants, 1, &options, &prepared), CLEAT_INVALID_PACK, need->slot);
    OK(cleat_prepare(product.op, fixture->queue, constants, 2, &options, &prepared));
    clReleaseMemObject(persistent);

    const cleat_tensor pack[] = {{"a", product.a, 0}, {"dst", product.dst, DST_OFFSET}};
    options.prepared = prepared;
    OK(cleat_run(product.op, fixture->queue, pack, COUNT(pack), &options));
    cleat_prepared_release(prepared);
    check_and_release(fixture, &product);
}

static void a_run_waits_for_its_list(const Fixture* fixture) {
    Product product = make_product(fixture);
    cl_event gate = clCreateUserEvent(fixture->opencl, NULL);
    cl_event done;
    const cleat_tensor pack[] = {{"a", product.a, 0}, {"b", product.b, 0}, {"dst", product.dst, DST_OFFSET}};
    OK(cleat_run(product.op, fixture->queue, pack, COUNT(pack),
                 &(cleat_run_options){.wait_for = &gate, .wait_count = 1, .event = &done}));

    // The same work on another queue has time to finish, so this would have too.
    Fixture other = {fixture->opencl, make_queue(fixture), fixture->context};
    Product rival = make_product(fixture);
    const cleat_tensor its_pack[] = {{"a", rival.a, 0}, {"b", rival.b, 0}, {"dst", rival.dst, DST_OFFSET}};
    clFlush(fixture->queue);
    OK(cleat_run(rival.op, other.queue, its_pack, COUNT(its_pack), NULL));
    check_and_release(&other, &rival);
    cl_int state = CL_COMPLETE;
    clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    CHECK(state > CL_RUNNING);

    clSetUserEventStatus(gate, CL_COMPLETE);
    CHECK(clWaitForEvents(1, &done) == CL_SUCCESS);
    check_and_release(fixture, &product);
    clReleaseEvent(gate);
    clReleaseEvent(done);
    clReleaseCommandQueue(other.queue);
}

static void another_batch_size_adopts_the_weights_and_compiles_nothing(const Fixture* fixture) {
    Product product = make_product(fixture);
    size_t before;
    size_t after;
    OK(cleat_context_program_count(fixture->context, &before));
    cleat_operator* larger = configure_product(fixture->context, 2 * ROWS);
    OK(cleat_context_program_count(fixture->context, &after));
    CHECK(before > 0 && after == before);

    cleat_prepared* theirs;
    cleat_prepared* ours;
    OK(cleat_prepare(larger, fixture->queue, &(cleat_tensor){"b", product.b, 0}, 1, NULL, &theirs));
    const cleat_tensor pack[] = {{"a", product.a, 0}, {"dst", product.dst, DST_OFFSET}};
    FAILS(cleat_run(product.op, fixture->queue, pack, COUNT(pack), &(cleat_run_options){.prepared = theirs}),
          CLEAT_INVALID_PACK, "differently configured");
    OK(cleat_adopt(product.op, theirs, &ours));
    cleat_prepared_release(theirs);
    cleat_operator_release(larger);
    OK(cleat_run(product.op, fixture->queue, pack, COUNT(pack), &(cleat_run_options){.prepared = ours}));

    cleat_operator* idle = configure_product(fixture->context, 0);
    OK(cleat_adopt(idle, ours, &theirs));
    CHECK(theirs == NULL);
    cleat_operator_release(idle);
    cleat_prepared_release(ours);
    check_and_release(fixture, &product);
}

static void check_description(const cleat_context* context, const char* words) {
    cleat_operator* op = configure_product(context, ROWS);
    char* text;
    OK(cleat_operator_describe(op, &text));
    CHECK(strstr(text, words) != NULL);
    cleat_text_release(text);
    cleat_operator_release(op);
}

static void a_context_takes_a_variant_or_a_tuning(const Fixture* fixture, const char* tuning_file) {
    check_description(fixture->context, "cpu: forced");
    cleat_context* plain;
    cleat_context* tuned;
    OK(cleat_context_with_variant(fixture->context, "", &plain));
    REFUSED(cleat_context_with_tuning(plain, "no-such-tuning.json", &tuned), "no-such-tuning.json");
    OK(cleat_context_with_tuning(plain, tuning_file, &tuned));
    cleat_context_release(plain);
    check_description(tuned, "tuning: not used");
    cleat_context_release(tuned);
}

static void a_context_may_be_kept_from_compiling(const Fixture* fixture) {
    cleat_context* fresh;
    cleat_context* settled;
    cleat_operator* op;
    OK(cleat_context_create(fixture->opencl, test_device(), &fresh));
    OK(cleat_context_without_compiling(fresh, &settled));
    const cleat_tensor_info row = {.rank = 1, .shape = (const int64_t[]){WIDTH}};
    const cleat_operand operands[] = {{"dst", &row}};
    const cleat_call call = {.name = "fill", .operands = operands, .operand_count = COUNT(operands)};
    FAILS(cleat_configure(settled, &call, &op), CLEAT_UNSUPPORTED, "not compiled yet");
    check_description(fresh, "chosen");
    check_description(settled, "chosen");
    cleat_context_release(settled);
    cleat_context_release(fresh);
}

void test_runs(const Fixture* fixture, const char* tuning_file) {
    the_caller_supplies_the_workspace(fixture);
    a_run_waits_for_its_list(fixture);
    another_batch_size_adopts_the_weights_and_compiles_nothing(fixture);
    a_context_takes_a_variant_or_a_tuning(fixture, tuning_file);
    a_context_may_be_kept_from_compiling(fixture);
}
