#include "helpers/graph/compile.hpp"

#include "helpers/compile/context_state.hpp"
#include "helpers/graph/passes/passes.hpp"
#include "helpers/graph/splice.hpp"

namespace cleat::detail {

namespace {

void fuse(Graph& graph) {
    // Patterns are easiest to find while each step is as the caller wrote it.
    run_on_integers(graph);
    inline_numbers(graph);
    find_norms(graph);

    remove_copies(graph);
    keep_broadcasts(graph);
    choose_layouts(graph);
    merge_chains(graph, false);
    find_attention(graph);

    fuse_epilogues(graph);
    merge_chains(graph, true);
    remove_copies(graph);
    merge_products(graph);
    fuse_prologues(graph);
}

/// A launch that reads the input, and belongs to no part, needs all of it.
void await_whole_input(Recipe& recipe, Slot input) {
    const auto storage = std::ranges::find(recipe.storages, input, &Storage::slot);
    for (Launch& launch : recipe.launches)
        if (launch.streamed_bytes == 0 &&
            std::ranges::count(launch.tensors, static_cast<std::size_t>(storage - recipe.storages.begin()),
                               &Binding::storage) > 0)
            launch.streamed_bytes = storage->size;
}

} // namespace

Recipe compile(Graph graph, const BuildOptions& options) {
    ContextState& state = ContextState::of(graph.recipe().context);
    const auto spares = state.compiler.allow_spare_contexts(state.device.spare_contexts);

    mark_roundings(graph);
    if (options.fuse) {
        graph.remove_dead();
        merge_repeats(graph);
    }
    fold_constants(graph);
    if (options.fuse)
        fuse(graph);
    promote_to_f32(graph, options.factors);
    if (options.fuse) {
        remove_copies(graph); // Some casts have become copies.
        remove_concatenations(graph);
        merge_shortcuts(graph);
        merge_rotations(graph);
        gather_rows(graph);
        if (options.streamed)
            split_batch(graph, *options.streamed);
        fuse_gates(graph);
        fuse_producers(graph);
    }
    Recipe recipe = spliced(std::move(graph), options.fuse);
    if (options.streamed)
        await_whole_input(recipe, options.streamed->slot);
    return recipe;
}

} // namespace cleat::detail
