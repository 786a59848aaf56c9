// Programs kept by the host.
#include "support.h"

#include <stdlib.h>
#include <string.h>

/// Room for one entry.
typedef struct MemoryStore {
    char key[33];
    void* entry;
    size_t size;
    int saves;
} MemoryStore;

static size_t load(void* host, const char* key, void* entry, size_t room) {
    const MemoryStore* memory = host;
    if (!same_text(key, memory->key))
        return 0;
    if (memory->size <= room)
        memcpy(entry, memory->entry, memory->size);
    return memory->size;
}

static void save(void* host, const char* key, const void* entry, size_t size) {
    MemoryStore* memory = host;
    CHECK(strlen(key) + 1 == sizeof memory->key);
    strcpy(memory->key, key);
    free(memory->entry);
    memory->entry = memcpy(malloc(size), entry, size);
    memory->size = size;
    ++memory->saves;
}

static void fill_in_new_context(const Fixture* fixture, const cleat_store* store) {
    const cleat_tensor_info scalar = {.type = CLEAT_F32};
    const cleat_operand dst = {"dst", &scalar};
    const cleat_option value = {"value", "7"};
    const cleat_call call = {
        .name = "fill", .operands = &dst, .operand_count = 1, .options = &value, .option_count = 1};
    cleat_context* context;
    cleat_operator* op;
    OK(cleat_context_create_with_store(fixture->opencl, test_device(), store, &context));
    OK(cleat_configure(context, &call, &op));

    float result = 0;
    const cleat_tensor memory = {.slot = "dst", .buffer = make_buffer(fixture, sizeof result, &result)};
    OK(cleat_run(op, fixture->queue, &memory, 1, NULL));
    download(fixture->queue, memory.buffer, 0, sizeof result, &result);
    CHECK(result == 7);
    clReleaseMemObject(memory.buffer);
    cleat_operator_release(op);
    cleat_context_release(context);
}

void test_stores(const Fixture* fixture) {
    MemoryStore memory = {.saves = 0};
    const cleat_store store = {.load = load, .save = save, .host = &memory};
    fill_in_new_context(fixture, &store);
    fill_in_new_context(fixture, &store);
    CHECK(memory.saves == 1);
    --memory.size;
    fill_in_new_context(fixture, &store);
    CHECK(memory.saves == 2);
    free(memory.entry);

    cleat_context* context;
    const cleat_store muddled[] = {{.load = load}, {.folder = "cache", .load = load, .save = save}, {.max_bytes = 1}};
    for (size_t i = 0; i < COUNT(muddled); ++i)
        REFUSED(cleat_context_create_with_store(fixture->opencl, test_device(), &muddled[i], &context),
                "either a folder");
    REFUSED(cleat_context_create_with_store(fixture->opencl, test_device(), NULL, &context), "the store");
}
