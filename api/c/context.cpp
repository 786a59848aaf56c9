#include <cleat/tuning.hpp>

#include "c/handles.hpp"
#include "c/status.hpp"
#include "c/store.hpp"

using namespace cleat;
using namespace cleat::c;

cleat_status* cleat_context_create(cl_context opencl, cl_device_id device, cleat_context** context) {
    return produce(context, [&] { return new cleat_context{Context{opencl, device}}; });
}

cleat_status* cleat_context_create_with_store(cl_context opencl, cl_device_id device, const cleat_store* store,
                                              cleat_context** context) {
    return produce(context, [&] {
        return new cleat_context{Context{opencl, device, read_store(required(store, "the store"))}};
    });
}

cleat_status* cleat_context_with_variant(const cleat_context* context, const char* variant, cleat_context** forced) {
    return produce(forced, [&] {
        const Context& base = required(context, "the context").value;
        return new cleat_context{base.with_variant(read_text(variant, "the variant"))};
    });
}

cleat_status* cleat_context_with_tuning(const cleat_context* context, const char* path, cleat_context** tuned) {
    return produce(tuned, [&] {
        const Context& base = required(context, "the context").value;
        return new cleat_context{base.with_tuning(Tuning::load(read_text(path, "the path")))};
    });
}

cleat_status* cleat_context_without_compiling(const cleat_context* context, cleat_context** settled) {
    return produce(settled,
                   [&] { return new cleat_context{required(context, "the context").value.without_compiling()}; });
}

cleat_status* cleat_context_program_count(const cleat_context* context, size_t* count) {
    return produce(count, [&] { return required(context, "the context").value.program_count(); });
}

void cleat_context_release(cleat_context* context) { delete context; }
