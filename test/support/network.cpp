#include "support/network.hpp"

#include "support/device.hpp"

#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/gemm.hpp>
#include <cleat/nn/pool2d.hpp>
#include <cleat/nn/softmax.hpp>
#include <cleat/sequence.hpp>
#include <cleat/tensor/unary.hpp>

namespace cleat::test {

Operator small_network(std::int64_t batch) {
    const Conv2dOptions same{.pads = {1, 1, 1, 1}, .activation = {UnaryKind::relu}};
    Sequence sequence{runtime().context, "network"};
    sequence.input("x", TensorInfo::channels_last({batch, 8, 5, 5}, DataType::f32), Slot::src);
    sequence.input("w", TensorInfo{{8, 8, 3, 3}, DataType::f32}.as_constant(), Slot::weights);
    sequence.input("classes", TensorInfo{{8, 16}, DataType::f32}.as_constant(), Slot::b);
    sequence.append<Conv2d>({{Slot::src, "x"}, {Slot::weights, "w"}, {Slot::dst, "first"}}, same);
    sequence.append<Conv2d>({{Slot::src, "first"}, {Slot::weights, "w"}, {Slot::residual, "x"}, {Slot::dst, "second"}},
                            same);
    sequence.append<Pool2d>({{Slot::src, "second"}, {Slot::dst, "pooled"}}, {.kind = PoolKind::avg});
    sequence.alias("features", "pooled", {{batch, 8}, DataType::f32});
    sequence.append<Gemm>({{Slot::a, "features"}, {Slot::b, "classes"}, {Slot::dst, "scores"}});
    sequence.append<Softmax>({{Slot::src, "scores"}, {Slot::dst, "y"}});
    sequence.output("y", Slot::dst);
    return sequence.build();
}

} // namespace cleat::test
