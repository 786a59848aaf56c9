#include <cleat/llm/rotary_embedding.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/arguments.hpp"
#include "kernels/attention/cache.hpp"
#include "kernels/reduce/status.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_rotary_embedding(const Operands& operands, const RotaryEmbeddingOptions& options) {
    const DataType type = float_output(operands, Slot::src, {Slot::positions, Slot::status});
    const TensorInfo& src = with_rank(operands, Slot::src, 4, "[B,H,S,D]");
    check_range("rotary_embedding_dim", options.rotary_embedding_dim, 0, src.shape[3]);
    const std::int64_t turned = options.rotary_embedding_dim > 0 ? options.rotary_embedding_dim : src.shape[3];
    if (turned % 2 != 0)
        refuse("rotary_embedding_dim, or without it the head size of src, must be even, got {}", turned);

    Dims angles{src.shape[0], src.shape[2], turned / 2};
    if (const TensorInfo* positions = operands.find(Slot::positions)) {
        check_index_type(operands, Slot::positions);
        check_shape(operands, Slot::positions, followed_by(angles, positions->rank() == 1 ? 1 : 2, {}));
        angles = {with_rank(operands, RotaryEmbedding::cos, 2, "[P,pairs]").shape[0], turned / 2};
    } else if (operands.find(Slot::status) != nullptr) {
        refuse("status needs positions");
    }
    check_shape(operands, RotaryEmbedding::cos, angles);
    check_shape(operands, RotaryEmbedding::sin, angles);
    return with_status({{Slot::dst, dense_like(src, src.shape, type)}}, operands);
}

void build_rotary_embedding(Builder& builder, const RotaryEmbeddingOptions& options) {
    const Rotation job{.src = builder.operand(Slot::src),
                       .dst = builder.operand(Slot::dst),
                       .cos = builder.operand(RotaryEmbedding::cos),
                       .sin = builder.operand(RotaryEmbedding::sin),
                       .positions = builder.operand(Slot::positions),
                       .interleaved = options.interleaved,
                       .keys = builder.operand(Slot::a),
                       .values = builder.operand(Slot::b),
                       .key_cache = builder.operand(Slot::dst[0]),
                       .value_cache = builder.operand(Slot::dst[1])};
    if (job.positions)
        launch_status(builder, job.positions, {0, static_cast<std::uint64_t>(job.valid_positions())});
    launch_rotation(builder, job);
}

std::vector<Option<RotaryEmbeddingOptions>> rotary_options() {
    using Options = RotaryEmbeddingOptions;
    return {{"interleaved", &Options::interleaved, "neighbours are pairs; otherwise the two halves pair up"},
            {"rotary_embedding_dim", &Options::rotary_embedding_dim,
             "only the first so many elements of a head turn; 0 for all"}};
}

} // namespace

const Declaration& RotaryEmbedding::declaration() {
    static const Defined<Options> rotary{{
        .name = "rotary_embedding",
        .summary = "Rotary position embedding: turns the pairs of each head by the angles of its position",
        .types = "f32, f16 or bf16, in any mix if the type of dst is given. positions is s32 or s64.",
        .limits = "A position that leads outside the tables is an error, which status reports. Its pairs become 0.",
        .inputs = {{Slot::src, "[B,H,S,D]"},
                   {cos, "[B,S,pairs], or with positions a table [P,pairs]"},
                   {sin, "likewise"},
                   {Slot::positions, "[B,S], or [B] for the first of S in a row", optional}},
        .outputs = {{.slot = Slot::dst, .help = "the shape of src", .in_place_of = {Slot::src}},
                    status_slot("position out of range",
                                "s64 [2]: the place and value of the first bad position, or -1")},
        .options = rotary_options(),
        .infer = infer_rotary_embedding,
        .build = build_rotary_embedding,
    }};
    return rotary;
}

const Implementation& detail::rotation_with_appends() {
    using Options = RotaryEmbeddingOptions;
    // Only the graph compiler calls it, with the operands of steps that are valid.
    static const Defined<Options> step{{
        .name = "rotary_embedding",
        .summary = "Fused steps",
        .types = "Any floats.",
        .inputs = {{Slot::src, ""},
                   {RotaryEmbedding::cos, ""},
                   {RotaryEmbedding::sin, ""},
                   {Slot::positions, ""},
                   {Slot::a, ""},
                   {Slot::b, ""}},
        .outputs = {{Slot::dst, ""}, {.slot = Slot::dst, .help = "", .numbered = true}},
        .options = rotary_options(),
        .infer =
            [](const Operands& operands, const Options& /*options*/) {
                return Operands{{Slot::dst, operands.at(Slot::dst)}};
            },
        .build = build_rotary_embedding,
    }};
    return step;
}

} // namespace cleat
