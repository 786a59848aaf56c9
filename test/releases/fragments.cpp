// The fragments of C++ in the pages of 0.1.0, unchanged, among the variables that they assume.
#include "support/catch.hpp"
#include "support/device.hpp"

#include <cleat/cleat.hpp>

#include <map>

namespace cleat::test::fragments_test {
namespace {

[[maybe_unused]] void compiles_with_files(cl_context opencl, cl_device_id device) {
    const cleat::Context context{opencl, device, cleat::ProgramStore::in_folder("/var/cache/my-runtime")};
    const cleat::Context tuned = context.with_tuning(cleat::Tuning::load("tuning.json"));
}

TEST_CASE("the fragments in the pages of 0.1.0 run", "[releases]") {
    const Context context{runtime().opencl(), runtime().device()};
    const TensorInfo weights{{2048, 8}, DataType::f32}, half_weights{weights.shape, DataType::f16};
    const auto configure_for = [&](const Context& under, std::int64_t batch) {
        return Gemm::configure(under, {{batch, 2048}, DataType::f32}, weights.as_constant(),
                               {{batch, 8}, DataType::f32});
    };
    std::map<std::int64_t, std::optional<Operator>> operators;
    for (const std::int64_t batch : {1, 64})
        operators[batch] = configure_for(context, batch);
    const cleat::Context serving = context.without_compiling();
    operators[17] = configure_for(serving, 17); // compiles nothing

    const cl_command_queue queue = test::queue()();
    const cl::Buffer ones = runtime().upload(std::as_bytes(std::span<const float>{std::vector(8 * 2048, 1.0F)}));
    const TensorPack constants{{Slot::b, {ones()}}};
    const Prepared for_one = operators[1]->prepare(queue, constants);
    const Operator batch_of_eight = configure_for(context, 8);
    std::optional<cleat::Prepared> for_eight = batch_of_eight.adopt(for_one);
    if (!for_eight) // it chose a kernel that packs differently, and needs the originals
        for_eight = batch_of_eight.prepare(queue, constants);

    const std::int64_t batch = 1;
    const TensorInfo features{{batch, 2048, 2, 2}, DataType::f32};
    cleat::Sequence sequence{context, "head"};
    sequence.input("features", features, cleat::Slot::src);
    const cleat::Slot weights_slot = sequence.input("w", weights.as_constant());
    sequence.append<cleat::Pool2d>({{Slot::src, "features"}, {Slot::dst, "pooled"}}, {.kind = cleat::PoolKind::avg});
    sequence.alias("flat", "pooled", {{batch, 2048}, cleat::DataType::f32}); // a free reshape
    sequence.append<cleat::Gemm>({{Slot::a, "flat"}, {Slot::b, "w"}, {Slot::dst, "logits"}});
    sequence.output("logits", cleat::Slot::dst);
    const cleat::Operator head = sequence.build();
    sequence.append<cleat::Copy>({{Slot::src, "w"}, {Slot::dst, "w16"}}, {}, {{Slot::dst, half_weights.as_constant()}});

    const Operator& op = head;
    const cl::Buffer logits = runtime().allocate(8 * sizeof(float));
    const TensorPack pack{{Slot::src, {ones()}}, {weights_slot, {ones()}}, {Slot::dst, {logits()}}};
    const Prepared prepared = op.prepare(queue, pack);
    const cleat::WorkspacePool pool{context, 4, total_size(op.workspace(), cleat::MemoryLifetime::Temporary)};
    pool.acquire().run(op, queue, pack, {.prepared = &prepared, .allocate = false}); // acquire waits for a free one
    std::vector<float> values(8);
    cl::copy(test::queue(), logits, values.begin(), values.end());
    CHECK(values == std::vector(8, 2048.0F));
}

} // namespace
} // namespace cleat::test::fragments_test
