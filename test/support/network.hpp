#pragma once

#include "support/device.hpp"

#include <cleat/sequence.hpp>

namespace cleat::test {

/// A small Sequence with a workspace of every usual kind: from `src` and the constants `weights` and `b` to `dst`,
/// through two convolutions with a residual between them, pooling, a reshape, a product and softmax.
[[nodiscard]] Operator small_network(std::int64_t batch = 2);

/// A Sequence in the words of case.hpp. Each call returns the name of the tensor that it makes.
class Network {
public:
    using Name = std::string;

    explicit Network(const Context& context = runtime().context) : sequence{context} {}

    /// `f16[2,8]:const`
    Name input(std::string_view descriptor);
    /// `gemm trans_b=true`, with its inputs in the order of their slots.
    Name step(std::string_view line, const std::vector<Name>& inputs);
    /// Views, which take no step. Only a dense tensor can be reshaped.
    Name reshaped(const Name& of, Dims shape);
    Name sliced(const Name& of, std::size_t axis, std::int64_t first, std::int64_t count);
    /// A concatenation that moves the first `by` indices of an axis to its end.
    Name rolled(const Name& of, std::size_t axis, std::int64_t by);

    [[nodiscard]] Dims shape(const Name& of) const { return sequence.info(of).shape; }

    Sequence sequence;
    /// What was called, for a failure's message.
    std::string text;

private:
    Name named(const std::string& meaning);

    int names_ = 0;
};

/// Builds it fused and not, and throws unless both give the same results within rounding. Returns the fused one.
Operator check_fusion(const Network& network);
/// The same, where the one that is not fused comes from a twin.
Operator check_fusion(const Network& network, const Network& twin);

struct Streamed {
    Operator op;
    std::int64_t parts; ///< That it asked for.
};
/// The same for one that streams the first input in up to so many parts, each of which arrives only when it is asked
/// for.
Streamed check_streaming(const Network& network, std::int64_t parts);

} // namespace cleat::test
