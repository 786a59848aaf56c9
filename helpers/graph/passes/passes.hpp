// The passes of the graph compiler, each in a file of this folder. compile.cpp has their order.
#pragma once

#include <cleat/sequence.hpp>

#include "helpers/graph/graph.hpp"

namespace cleat::detail {

/// Of steps that do the same work on the same tensors, keeps the first.
void merge_repeats(Graph& graph);

/// Moves the steps that depend only on constants into `prepare`, unless their results would take much more memory.
void fold_constants(Graph& graph);
/// Puts the number that a tensor is filled with into the expressions that read it.
void inline_numbers(Graph& graph);

/// A quantized operator is often spelled as a real one between dequantizations and a quantization. This undoes that.
void run_on_integers(Graph& graph);

/// Finds layer norms and RMS norms that are spelled out.
void find_norms(Graph& graph);
/// Finds a softmax between two products. It needs the element-wise steps among them in chains.
void find_attention(Graph& graph);

/// Has the readers of a copy read its source, or its source's producer write in its place.
void remove_copies(Graph& graph);
/// Computes only once what an element-wise step would repeat along an axis.
void keep_broadcasts(Graph& graph);
/// Has the producers of a concatenation's inputs write in its place.
void remove_concatenations(Graph& graph);
/// Has a neighbour of steps that rearrange rows read through a table in their place. The operands of such a read are
/// not views of what it reads, so no pass that changes views may follow.
void gather_rows(Graph& graph);
/// Lays images out channels-last, from each convolution on.
void choose_layouts(Graph& graph);

/// With each load of the storage replaced by what its producer computes.
std::optional<Expression> with_inlined(const Graph& graph, const Expression& reader, std::size_t storage);
/// Merges element-wise steps with the one that reads them all. What is broadcast would be computed again for each copy,
/// so that waits until it has had its chance to become an epilogue.
void merge_chains(Graph& graph, bool across_broadcasts);
/// Merges an element-wise step into the product, norm or reduction before it.
void fuse_epilogues(Graph& graph);
/// The same with the norm or reduction after it.
void fuse_prologues(Graph& graph);
/// Merges a product into another of the same matrix, whose epilogue alone reads it.
void fuse_gates(Graph& graph);
/// Merges a norm, a depthwise convolution or an expression into the product that is the first to read it. These two
/// come last, since such a step reads what it writes.
void fuse_producers(Graph& graph);
/// Makes one step of the rotations and the appends to the caches that come before an attention.
void merge_rotations(Graph& graph);
/// Makes one product of several that multiply the same matrix by weights.
void merge_products(Graph& graph);
/// Makes one pointwise convolution of two that are added. It may overwrite a tensor once that has been read, so no pass
/// that moves a dense convolution may follow.
void merge_shortcuts(Graph& graph);

/// Repeats the first steps that depend on the input for each part of its batch.
void split_batch(Graph& graph, const StreamedInput& input);

/// Notes the casts that ask for rounding, and the clips that do not. It comes before any pass that would hide them.
void mark_roundings(Graph& graph);
/// Makes f32 of each narrow float that rounding would change, and that a later step computes with.
void promote_to_f32(Graph& graph, FactorType factors);

// What several of them ask.

inline bool is_narrow_float(DataType type) { return type == DataType::f16 || type == DataType::bf16; }
/// The operand that the step only moves, within one type.
std::optional<View> moved_operand(const Graph& graph, Graph::Index index);
/// Whether it is a layer norm or an RMS norm along the last axis, with no epilogue.
bool is_row_norm(const Step& step);
/// Whether it is a convolution of one group, whose kernel is 1 x 1.
bool is_pointwise_conv(const Step& step);
/// Has `prepare` concatenate constants, for the step at `before`.
View joined(Graph& graph, Graph::Index before, const std::vector<View>& parts, std::int64_t axis);
/// Whether the step's kernel has room for both expressions.
bool fits_in(const Step& step, const Expression& prologue, const Expression& epilogue);
/// Whether a step's vectors are as good with `after` as with `before`.
bool keeps_vectors(const Step& step, const View& before, const View& after);
/// Up to this many elements, a pass over a tensor takes less time than a launch, however they lie.
inline constexpr std::int64_t few_elements = 1 << 16;

} // namespace cleat::detail
