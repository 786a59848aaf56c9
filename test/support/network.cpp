#include "support/network.hpp"

#include "support/device.hpp"

#include <cleat/cleat.hpp>

namespace cleat::test {

Operator small_network() {
    const Context& context = runtime().context;
    const auto picture = TensorInfo::channels_last({2, 8, 5, 5}, DataType::f32);
    const auto weights = TensorInfo{{8, 8, 3, 3}, DataType::f32}.as_constant();
    const auto classes = TensorInfo{{8, 16}, DataType::f32}.as_constant();
    const TensorInfo features{{2, 8}, DataType::f32}, scores = Gemm::infer(features, classes);
    const Conv2dOptions same{.pads = {1, 1, 1, 1}, .activation = {UnaryKind::relu}};
    const Pool2dOptions mean{.kind = PoolKind::avg};

    Sequence sequence{context, "network"};
    sequence.input("x", picture, Slot::src);
    sequence.input("w", weights, Slot::weights);
    sequence.input("classes", classes, Slot::b);
    sequence.append(Conv2d::configure(context, picture, weights, picture, same),
                    {{Slot::src, "x"}, {Slot::weights, "w"}, {Slot::dst, "first"}});
    const Operands with_residual{
        {Slot::src, picture}, {Slot::weights, weights}, {Slot::residual, picture}, {Slot::dst, picture}};
    sequence.append(Conv2d::configure(context, with_residual, same),
                    {{Slot::src, "first"}, {Slot::weights, "w"}, {Slot::residual, "x"}, {Slot::dst, "second"}});
    sequence.append(Pool2d::configure(context, picture, Pool2d::infer(picture, mean), mean),
                    {{Slot::src, "second"}, {Slot::dst, "pooled"}});
    sequence.alias("features", "pooled", features);
    sequence.append(Gemm::configure(context, features, classes, scores),
                    {{Slot::a, "features"}, {Slot::b, "classes"}, {Slot::dst, "scores"}});
    sequence.append(Softmax::configure(context, scores, scores), {{Slot::src, "scores"}, {Slot::dst, "y"}});
    sequence.output("y", Slot::dst);
    return sequence.build();
}

} // namespace cleat::test
