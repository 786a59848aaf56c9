// A sequence, run by eight threads that share a pool.
#include "support.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

enum { THREADS = 8, RUNS = 10, SIZE = ROWS * WIDTH, LINE = WIDTH / 2 };

/// A product, and a softmax over each half of its rows.
static cleat_operator* build_network(const Fixture* fixture) {
    cleat_operator* product = configure_product(fixture->context, ROWS);
    const cleat_operand* const* inputs = cleat_operator_get_info(product)->inputs;
    cleat_sequence* sequence;
    OK(cleat_sequence_create(fixture->context, "head", &sequence));
    OK(cleat_sequence_input(sequence, "x", inputs[0]->info, "src"));
    OK(cleat_sequence_input(sequence, "w", inputs[1]->info, "weights"));
    const cleat_wire product_wires[] = {{"a", "x"}, {"b", "w"}, {"dst", "logits"}};
    OK(cleat_sequence_append_operator(sequence, product, product_wires, COUNT(product_wires)));
    cleat_operator_release(product);

    const cleat_call softmax = {.name = "softmax", .options = &(cleat_option){"beta", "0.125"}, .option_count = 1};
    const cleat_wire wires[] = {{"src", "halves"}, {"dst", "y"}};
    const cleat_tensor_info halves = {.rank = 2, .shape = (const int64_t[]){2 * ROWS, LINE}};
    REFUSED(cleat_sequence_append(sequence, &softmax, wires, 2), "no tensor is named 'halves'");
    REFUSED(cleat_sequence_alias(sequence, "halves", "logits", &halves, 16), "from offset 16");
    OK(cleat_sequence_alias(sequence, "halves", "logits", &halves, 0));
    REFUSED(cleat_sequence_append(sequence, &softmax, &(cleat_wire){"src", NULL}, 1), "tensor's name is null");
    OK(cleat_sequence_append(sequence, &softmax, wires, 2));
    OK(cleat_sequence_output(sequence, "y", "dst"));

    const cleat_tensor_info* y;
    OK(cleat_sequence_get_info(sequence, "y", &y));
    CHECK(y->rank == 2 && y->shape[1] == LINE);
    cleat_operator* network;
    OK(cleat_sequence_build(sequence, &network));
    cleat_sequence_release(sequence);
    return network;
}

static void check_network(const float* x, const float* weights, const float* y) {
    float logits[SIZE];
    multiply(x, weights, logits);
    for (int i = 0; i < SIZE; ++i) {
        double sum = 0;
        for (int j = 0; j < LINE; ++j)
            sum += exp(0.125 * (logits[i / LINE * LINE + j] - logits[i]));
        CHECK(fabs(y[i] * sum - 1) < 1e-5);
    }
}

typedef struct Worker {
    const Fixture* fixture;
    const cleat_operator* network;
    const cleat_prepared* prepared;
    const cleat_pool* pool;
    cl_command_queue queue;
    float x[ROWS * DEPTH];
    float alone[SIZE];
} Worker;

static void run_once(const Worker* worker, float* y) {
    cl_mem src = make_buffer(worker->fixture, sizeof worker->x, worker->x);
    cl_mem dst = make_buffer(worker->fixture, sizeof worker->alone, NULL);
    const cleat_tensor pack[] = {{"src", src, 0}, {"dst", dst, 0}};
    const cleat_run_options options = {.prepared = worker->prepared, .flags = CLEAT_RUN_NO_ALLOCATION};
    cleat_lease* lease;
    OK(cleat_pool_acquire(worker->pool, &lease));
    OK(cleat_lease_run(lease, worker->network, worker->queue, pack, COUNT(pack), &options));
    cleat_lease_release(lease);
    download(worker->queue, dst, 0, sizeof worker->alone, y);
    clReleaseMemObject(src);
    clReleaseMemObject(dst);
}

static void* work(void* argument) {
    const Worker* worker = argument;
    for (int run = 0; run < RUNS; ++run) {
        float y[SIZE];
        run_once(worker, y);
        CHECK(memcmp(y, worker->alone, sizeof y) == 0);
    }
    return NULL;
}

static void eight_threads_get_the_bits_of_a_lone_run(const Fixture* fixture) {
    cleat_operator* network = build_network(fixture);
    const cleat_operator_info* info = cleat_operator_get_info(network);
    CHECK(same_text(info->name, "head") && info->temporary_size >= sizeof(float[SIZE]));

    float weights[DEPTH * WIDTH];
    fill(weights, COUNT(weights), THREADS);
    cl_mem buffer = make_buffer(fixture, sizeof weights, weights);
    cleat_prepared* prepared;
    cleat_pool* pool;
    OK(cleat_prepare(network, fixture->queue, &(cleat_tensor){"weights", buffer, 0}, 1, NULL, &prepared));
    clReleaseMemObject(buffer);
    OK(cleat_pool_create(fixture->context, 3, info->temporary_size, &pool));

    Worker workers[THREADS];
    pthread_t threads[THREADS];
    for (unsigned i = 0; i < THREADS; ++i) {
        workers[i] = (Worker){fixture, network, prepared, pool, make_queue(fixture), {0}, {0}};
        fill(workers[i].x, COUNT(workers[i].x), i);
        run_once(&workers[i], workers[i].alone);
        check_network(workers[i].x, weights, workers[i].alone);
    }
    for (int i = 0; i < THREADS; ++i)
        CHECK(pthread_create(&threads[i], NULL, work, &workers[i]) == 0);
    for (int i = 0; i < THREADS; ++i) {
        CHECK(pthread_join(threads[i], NULL) == 0);
        clReleaseCommandQueue(workers[i].queue);
    }
    cleat_pool_release(pool);
    cleat_prepared_release(prepared);
    cleat_operator_release(network);
}

static void a_pool_lends_each_buffer_once(const Fixture* fixture) {
    cl_mem buffer = make_buffer(fixture, 64, NULL);
    cleat_pool* pool;
    OK(cleat_pool_from_buffers(fixture->context, &buffer, 1, &pool));
    clReleaseMemObject(buffer);

    cleat_lease* first;
    cleat_lease* second;
    OK(cleat_pool_try_acquire(pool, &first));
    OK(cleat_pool_try_acquire(pool, &second));
    CHECK(first != NULL && second == NULL);
    cleat_lease_release(first);
    OK(cleat_pool_try_acquire(pool, &second));
    CHECK(second != NULL);
    cleat_pool_release(pool);
    cleat_lease_release(second);
}

static void a_state_keeps_what_a_run_does_not_write(const Fixture* fixture) {
    const cleat_tensor_info entry = {.rank = 3, .shape = (const int64_t[]){1, 1, 1}};
    const cleat_tensor_info cache = {.rank = 3, .shape = (const int64_t[]){1, 3, 1}};
    const cleat_tensor_info position = {.type = CLEAT_S32, .rank = 1, .shape = (const int64_t[]){1}};
    const cleat_wire wires[] = {{"src", "entry"}, {"positions", "position"}, {"cache", "cache"}};
    cleat_sequence* sequence;
    cleat_operator* op;
    OK(cleat_sequence_create(fixture->context, "step", &sequence));
    OK(cleat_sequence_input(sequence, "entry", &entry, "src"));
    OK(cleat_sequence_input(sequence, "position", &position, "positions"));
    OK(cleat_sequence_state(sequence, "cache", &cache, "cache"));
    OK(cleat_sequence_append(sequence, &(cleat_call){.name = "cache_append"}, wires, COUNT(wires)));
    OK(cleat_sequence_build(sequence, &op));
    CHECK(same_text(cleat_operator_get_info(op)->states[0], "cache"));

    float values[] = {1, 2, 3};
    cl_command_queue queue = make_queue(fixture);
    const cleat_tensor pack[] = {{"cache", make_buffer(fixture, sizeof values, values), 0},
                                 {"src", make_buffer(fixture, sizeof(float), &(float){9}), 0},
                                 {"positions", make_buffer(fixture, sizeof(int32_t), &(int32_t){1}), 0}};
    OK(cleat_run(op, queue, pack, COUNT(pack), NULL));
    download(queue, pack[0].buffer, 0, sizeof values, values);
    CHECK(values[0] == 1 && values[1] == 9 && values[2] == 3);
    for (size_t i = 0; i < COUNT(pack); ++i)
        clReleaseMemObject(pack[i].buffer);
    clReleaseCommandQueue(queue);
    cleat_operator_release(op);
    cleat_sequence_release(sequence);
}

void test_sequences(const Fixture* fixture) {
    a_state_keeps_what_a_run_does_not_write(fixture);
    eight_threads_get_the_bits_of_a_lone_run(fixture);
    a_pool_lends_each_buffer_once(fixture);
}
