// The calls that need no device.
#include "support.h"

#include <stdio.h>
#include <string.h>

static void the_version_has_three_numbers(void) {
    unsigned part;
    CHECK(sscanf(cleat_version(), "%u.%u.%u", &part, &part, &part) == 3);
}

static void the_catalog_describes_every_operator(void) {
    const cleat_declaration* const* all;
    const cleat_declaration* found;
    OK(cleat_catalog(&all));
    CHECK(all[0] != NULL);
    for (size_t i = 0; all[i] != NULL; ++i) {
        OK(cleat_find_operator(all[i]->name, &found));
        CHECK(found == all[i] && found->outputs[0] != NULL && found->variants[0] != NULL);
    }

    OK(cleat_find_operator("conv2d", &found));
    CHECK(same_text(found->inputs[1]->name, "weights") && found->inputs[1]->flags == CLEAT_SLOT_PER_AXIS);
    CHECK(same_text(found->inputs[3]->name, "residual") && found->inputs[3]->flags == CLEAT_SLOT_OPTIONAL);
    CHECK(same_text(found->outputs[0]->in_place_of[0], "residual") && found->outputs[0]->in_place_of[1] == NULL);
    const cleat_option_info* strides = found->options[0];
    CHECK(same_text(strides->name, "strides") && same_text(strides->syntax, "INT,..."));
    CHECK(same_text(strides->default_value, "1,1") && same_text(strides->help, "height, width"));
    OK(cleat_find_operator("concatenate", &found));
    CHECK(found->inputs[0]->flags == CLEAT_SLOT_NUMBERED && found->inputs[1] == NULL);
    REFUSED(cleat_find_operator("softmx", &found), "did you mean 'softmax'");
    CHECK(found == NULL);
}

static void what_infer_gives_is_valid(void) {
    const cleat_tensor_info src = {
        .type = CLEAT_F16, .flags = CLEAT_TENSOR_CHANNELS_LAST, .rank = 4, .shape = (const int64_t[]){1, 3, 8, 10}};
    cleat_operand operands[2] = {{"src", &src}};
    const cleat_option options[] = {{"kernel_shape", "2,2"}, {"strides", "2,2"}};
    cleat_call call = {"pool2d", operands, 1, options, COUNT(options), NULL};
    cleat_operands* outputs;
    OK(cleat_infer(&call, &outputs));

    const cleat_operand* const* list = cleat_operands_list(outputs);
    CHECK(same_text(list[0]->slot, "dst") && same_text(list[1]->slot, "indices") && list[2] == NULL);
    const cleat_tensor_info* dst = list[0]->info;
    CHECK(dst->type == CLEAT_F16 && dst->rank == 4 && dst->alignment == 16 && list[1]->info->type == CLEAT_S64);
    CHECK(memcmp(dst->shape, (const int64_t[]){1, 3, 4, 5}, 4 * sizeof(int64_t)) == 0);
    CHECK(memcmp(dst->strides, (const int64_t[]){60, 1, 15, 3}, 4 * sizeof(int64_t)) == 0);
    size_t bytes;
    OK(cleat_tensor_bytes(dst, &bytes));
    CHECK(bytes == 120);

    REFUSED(cleat_validate(&call), "pool2d: slot 'dst' is required");
    operands[call.operand_count++] = *list[0];
    OK(cleat_validate(&call));
    cleat_operands_release(outputs);
}

static void quantization_goes_in_and_comes_back(void) {
    const int64_t shape[] = {2, 3};
    const cleat_tensor_info src = {.rank = 2, .shape = shape, .strides = (const int64_t[]){1, 4}, .alignment = 4};
    const cleat_tensor_info dst = {
        .type = CLEAT_S8,
        .rank = 2,
        .shape = shape,
        .quantization = {(const float[]){0.5F, 1, 2}, 3, (const int32_t[]){-7}, 1, 1},
    };
    const cleat_operand operands[] = {{"src", &src}, {"dst", &dst}};
    cleat_operands* outputs;
    OK(cleat_infer(&(cleat_call){.name = "copy", .operands = operands, .operand_count = 2}, &outputs));
    const cleat_quantization* back = &cleat_operands_list(outputs)[0]->info->quantization;
    CHECK(back->scale_count == 3 && back->scales[2] == 2 && back->axis == 1);
    CHECK(back->zero_point_count == 1 && back->zero_points[0] == -7);
    cleat_operands_release(outputs);

    size_t bytes;
    OK(cleat_tensor_bytes(&src, &bytes));
    CHECK(bytes == (1 + 1 + 2 * 4) * sizeof(float));
}

static void the_planner_overlays_lives_that_do_not_meet(void) {
    const cleat_live_range ranges[] = {{1024, 0, 1, 0}, {512, 1, 2, 0}, {1024, 2, 3, 256}};
    cleat_placement places[3];
    size_t sizes[3];
    size_t blobs;
    OK(cleat_plan_memory(ranges, 3, 0, places, sizes, &blobs));
    CHECK(blobs == 1 && sizes[0] == 1536 && places[0].offset == places[2].offset);
    OK(cleat_plan_memory(ranges, 3, 1024, places, sizes, &blobs));
    CHECK(blobs == 2 && sizes[0] + sizes[1] == 1536 && places[1].blob != places[0].blob);
    REFUSED(cleat_plan_memory(ranges, 3, 1000, places, sizes, &blobs), "takes 1024 bytes");
    OK(cleat_plan_memory(NULL, 0, 0, NULL, NULL, &blobs));
    CHECK(blobs == 0);
}

/// Fails each allocation in turn, until the call gets as far as the given verdict.
static void infer_as_the_heap_runs_out(const char* axis, cleat_code verdict) {
    const cleat_tensor_info src = {.rank = 1, .shape = (const int64_t[]){5}};
    const cleat_call call = {"softmax", &(cleat_operand){"src", &src}, 1, &(cleat_option){"axis", axis}, 1, NULL};
    for (long allowed = 0;; ++allowed) {
        cleat_operands* outputs;
        limit_allocations(allowed);
        cleat_status* status = cleat_infer(&call, &outputs);
        limit_allocations(-1);
        if (cleat_status_code(status) == verdict) {
            CHECK(allowed > 0);
            cleat_status_release(status);
            cleat_operands_release(outputs);
            return;
        }
        FAILS(status, CLEAT_OUT_OF_MEMORY, "out of memory");
        CHECK(outputs == NULL);
    }
}

void test_descriptors(void) {
    the_version_has_three_numbers();
    the_catalog_describes_every_operator();
    what_infer_gives_is_valid();
    quantization_goes_in_and_comes_back();
    the_planner_overlays_lives_that_do_not_meet();
    infer_as_the_heap_runs_out("0", CLEAT_OK);
    infer_as_the_heap_runs_out("7", CLEAT_INVALID_ARGUMENT);
}
