// The promises of test/contract, for a sequence with every kind of fusion.
#include "spy/spy.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"
#include "support/network.hpp"
#include "support/oracle.hpp"
#include "support/threads.hpp"
#include "support/variants.hpp"

namespace cleat::test::fused_contract_test {
namespace {

/// Its last product has so long a K, and so few results, that a GPU splits it.
Network block(std::int64_t rows, const Context& context = runtime().context) {
    Network net{context};
    const auto linear = [&](const std::string& x, std::int64_t columns) {
        return net.step("gemm alpha=0.1",
                        {x, net.input(fmt::format("f16[{},{}]:const", net.shape(x).back(), columns))});
    };
    const auto x = net.input(fmt::format("f16[{},16]", rows)),
               sum = net.step("binary", {x, net.step("unary kind=tanh", {x})});
    const auto normed = net.step("layer_norm", {sum, net.input("f16[16]:const")});
    const auto q = linear(normed, 16), k = linear(normed, 16), v = linear(normed, 16);
    const auto mixed = net.step("gemm", {net.step("softmax", {net.step("gemm trans_b=true", {q, k})}), v});
    const auto hidden = net.step("unary kind=gelu", {linear(mixed, 2048)});
    net.sequence.output(net.step("binary", {linear(hidden, 16), sum}), Slot::dst);
    return net;
}

bool has_room_for_tensor_tiles() { return runtime().device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>() > cl_ulong{32} * 1024; }

struct Fused {
    Operator op = block(20).sequence.build();
    HostTensors inputs = random_inputs(op), expected = Fixture{op, inputs}.run(queue());
};

TEST_CASE_METHOD(Fused, "a fused sequence depends on its inputs alone", "[fused]") {
    check_fusion(block(20));
    for (const std::byte poison : {std::byte{0}, std::byte{0x7B}})
        for (std::uint64_t placement = 1; placement < 3; ++placement)
            CHECK(identical(Fixture{op, inputs, {poison, placement}}.run(queue(), {.allocate = false}), expected));
    CHECK(identical(Fixture{op, inputs, {.absent = workspace_slots(op)}}.run(queue()), expected));
    CHECK(op.stats().run_launches <= 6);
}

TEST_CASE("a product that splits K inside a fused sequence may run again and again", "[fused][small]") {
    Network net{runtime().context.with_variant("gpu-64x64")};
    const auto product = net.step("gemm alpha=0.1", {net.input("f32[20,1024]"), net.input("f32[1024,24]:const")});
    net.sequence.output(net.step("gemm activation=tanh", {product, net.input("f32[24,8]:const")}));
    const Operator op = check_fusion(net);
    const Fixture fixture{op, random_inputs(op)};
    const HostTensors first = fixture.run(queue());
    CHECK(identical(fixture.run(queue()), first));
}

TEST_CASE("a norm shares the launch of a product on tensor cores, again and again", "[fused][tensor_cores]") {
    if (!has_room_for_tensor_tiles())
        return;
    const bool centers = GENERATE(true, false);
    const auto network = [&](const Context& context) {
        Network net{context};
        const auto x = net.input("f16[2,13,264]"), scale = net.input("f16[264]:const");
        const auto normed = centers ? net.step("layer_norm", {x, scale, net.input("f16[264]:const")})
                                    : net.step("rms_norm", {x, scale});
        const auto first = net.step("gemm alpha=0.1", {normed, net.input("f16[264,264]:const")});
        net.sequence.output(net.step("gemm trans_b=true alpha=0.1", {first, normed})); // A later reader.
        return net;
    };
    const Context& context = runtime().context;
    const Operator op =
        check_fusion(network(context.with_variant(centers ? "wgmma-64x32" : "mma-64x64")), network(context));
    CHECK(op.stats().run_launches == 3); // With the one that clears the counters.
    const Fixture fixture{op, random_inputs(op)};
    const HostTensors first = fixture.run(queue());
    CHECK(identical(fixture.run(queue()), first));
}

TEST_CASE("the work-groups that share the keys of a head merge their results themselves", "[fused]") {
    const auto network = [](const Context& context) {
        Network net{context};
        net.sequence.output(
            net.step("attention is_causal=true",
                     {net.input("f32[1,2,3,12]"), net.input("f32[1,1,1100,12]"), net.input("f32[1,1,1100,10]")}));
        return net;
    };
    const Context& context = runtime().context;
    const Operator op = check_fusion(network(context.with_variant("gpu")), network(context));
    CHECK(op.stats().run_launches == 2); // With the one that clears the counters, or else the one that merges.
}

TEST_CASE("a depthwise convolution shares the launch of a pointwise one on tensor cores", "[fused][tensor_cores]") {
    if (!has_room_for_tensor_tiles())
        return;
    const auto network = [](const Context& context) {
        Network net{context};
        const auto depthwise =
            net.step("conv2d group=24 strides=2,2 pads=1,1,1,1 activation=relu6",
                     {net.input("f16[2,24,13,10]:last"), net.input("f16[24,1,3,3]:const"), net.input("f16[24]:const")});
        const auto pointwise = net.step("conv2d", {net.step("unary kind=tanh", {depthwise}),
                                                   net.input("f16[40,24,1,1]:const"), net.input("f16[40]:const")});
        net.sequence.output(net.step("unary kind=sigmoid", {pointwise}));
        return net;
    };
    const Context& context = runtime().context;
    CHECK(check_fusion(network(context.with_variant("wgmma-64x32")), network(context)).stats().run_launches == 2);
}

TEST_CASE("an expression shares the launch of a product on tensor cores", "[fused][tensor_cores]") {
    if (!has_room_for_tensor_tiles())
        return;
    const auto network = [](const Context& context) {
        Network net{context};
        const auto image = net.input("f16[2,24,5,7]:last");
        const auto gated = net.step("binary kind=mul", {image, net.input("f16[2,24,1,1]")});
        const auto pointwise = net.step("conv2d", {gated, net.input("f16[24,24,1,1]:const")});
        net.sequence.output(net.step("binary kind=mul", {pointwise, image}));
        return net;
    };
    const Context& context = runtime().context;
    const Operator op = check_fusion(network(context.with_variant("wgmma-64x32")), network(context));
    CHECK(op.describe().find("gemm/matmul_expression.cl + ") != std::string::npos);
}

TEST_CASE("a norm and both products of a gated unit take one launch for a few rows", "[fused][tensor_cores]") {
    const bool in_blocks = GENERATE(false, true);
    const int rows = GENERATE(1, 3, 12);
    // So many columns give each work-group two fragments.
    const std::int64_t columns = 16 * runtime().device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>() + 4;
    const auto network = [&](const Context& context) {
        Network net{context};
        const auto weights = [&](std::string_view type, std::string_view row) {
            return net.input(fmt::format("{}[{},{}]:const", type, columns, row));
        };
        const auto x =
            net.step("rms_norm", {net.input(fmt::format("f16[{},1056]", rows)), net.input("f16[1056]:const")});
        const auto linear = [&] {
            return in_blocks ? net.step("gemm_blockwise", {x, weights("u8", "33,16"), weights("f16", "33")})
                             : net.step("gemm trans_b=true alpha=0.1", {x, weights("f16", "1056")});
        };
        const auto gate = net.step("unary kind=silu", {linear()});
        net.sequence.output(net.step("binary kind=mul", {gate, linear()}));
        return net;
    };
    const Context& context = runtime().context;
    const Operator op = check_fusion(network(context.with_variant("mma-gemv")), network(context));
    CHECK(op.stats().run_launches == (rows == 1 ? 1 : 2)); // Several rows have a counter to clear.
    check_fusion(network(context));
}

TEST_CASE("each work-group of a product of one row repeats its norm", "[fused][tensor_cores]") {
    const auto [kind, row, type, bits] = GENERATE(table<std::string, std::string, std::string, int>({
        {"layer_norm", "f16[1,416]", "f16", 8},
        {"rms_norm", "bf16[1,416]:in[1e25,1e30]", "bf16", 4}, // The squares overflow.
        {"rms_norm epsilon=0", "bf16[1,416]:in[1e-28,1e-25]", "bf16", 4},
    }));
    const auto network = [&, &kind = kind, &row = row, &type = type, &bits = bits](const Context& context) {
        Network net{context};
        std::vector inputs{net.input(row), net.input(type + "[416]:const")};
        if (kind == "layer_norm")
            inputs.push_back(net.input(type + "[416]:const"));
        const auto x = net.step(kind, inputs);
        for (const int columns : {40, 8}) // The second reads what the first has stored of the norm.
            net.sequence.output(net.step(fmt::format("gemm_blockwise bits={}", bits),
                                         {x, net.input(fmt::format("u8[{},13,{}]", columns, 4 * bits)),
                                          net.input(fmt::format("{}[{},13]", type, columns))}));
        return net;
    };
    const Context& context = runtime().context;
    const Operator op = check_fusion(network(context.with_variant("mma-gemv")), network(context));
    CHECK(op.describe().find("gemm/matmul_norm.cl + gemm/tensor/matmul_gemv_row.cl") != std::string::npos);
    CHECK(op.describe().find("REPEATS_NORM=1") != std::string::npos);
}

TEST_CASE("both products of a gated unit take one launch for many rows", "[fused][tensor_cores]") {
    if (runs_emulated("wgmma-64x128-pingpong") && !has_room_to_emulate())
        return;
    const std::string variant = GENERATE("wgmma-128x256-cooperative", "wgmma-64x256-pingpong", "wgmma-64x128-mixed");
    const bool in_blocks = variant.ends_with("mixed");
    const auto network = [&](const Context& context) {
        Network net{context};
        const auto x = net.input("f16[70,96]");
        const auto linear = [&] {
            return in_blocks
                       ? net.step("gemm_blockwise", {x, net.input("u8[136,3,16]:const"), net.input("f16[136,3]:const")})
                       : net.step("gemm alpha=0.1", {x, net.input("f16[96,136]:const")});
        };
        const auto gate = net.step("unary kind=silu", {linear()});
        net.sequence.output(net.step("binary kind=mul", {gate, linear()}));
        return net;
    };
    const Context& context = runtime().context;
    CHECK(check_fusion(network(context.with_variant(variant)), network(context)).stats().run_launches == 1);
}

TEST_CASE_METHOD(Fused, "a fused sequence serves threads", "[fused][threads]") {
    std::vector<HostTensors> data, alone;
    for (int thread = 0; thread < thread_count; ++thread)
        alone.push_back(Fixture{op, data.emplace_back(random_inputs(op, thread))}.run(queue()));
    const auto repeat = [&](int thread) {
        const cl::CommandQueue own = runtime().make_queue();
        for (std::uint64_t round = 0; round < 4; ++round)
            if (!identical(Fixture{op, data[thread], {.placement = round}}.run(own), alone[thread]))
                throw std::runtime_error{fmt::format("thread {} got other bits than a lone run", thread)};
    };
    CHECK_NOTHROW(in_threads(repeat));
}

TEST_CASE_METHOD(Fused, "a fused sequence orders its work, and tells of each launch", "[fused]") {
    const cl::CommandQueue unordered = runtime().make_queue(runtime().device.getInfo<CL_DEVICE_QUEUE_PROPERTIES>() &
                                                            CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const Fixture fixture{op, inputs};
    std::vector<std::size_t> heard;
    Gate gate;
    cl::Event done;
    {
        const Spy spy;
        op.run(unordered(), fixture.pack(),
               {.wait_for = gate.events(),
                .event = &done(),
                .allocate = false,
                .on_launch = [&](std::size_t launch, cl_event /*event*/) { heard.push_back(launch); }});
        CHECK(spy.slow_calls.empty());
        CHECK(spy.events_held == 1);
        CHECK(heard.size() == spy.commands.size());
    }
    gate.open();
    unordered.flush();
    done.wait();
    CHECK(identical(fixture.collect(queue()), expected));
    CHECK(heard.back() + 1 == op.launches().size());
}

TEST_CASE_METHOD(Fused, "a fused sequence checks its whole pack first", "[fused]") {
    for (const auto& missing : all_slots(op)) {
        const Fixture fixture{op, inputs, {.absent = {missing.slot}}};
        check_refused(ErrorCode::invalid_pack, {missing.slot.name()},
                      [&] { op.run(queue()(), fixture.pack(), {.allocate = false}); });
    }
}

TEST_CASE_METHOD(Fused, "another shape shares the weights that are packed", "[fused][prepared]") {
    const std::vector absent = workspace_slots(op, {MemoryLifetime::Persistent});
    const std::array first{op.prepare(queue()(), Fixture{op, inputs, {.absent = absent}}.pack())};
    const Operator other = block(28).sequence.build();
    HostTensors its_inputs = inputs;
    for (const auto& [slot, tensor] : random_inputs(other))
        if (!other.inputs().at(slot).constant)
            its_inputs[slot] = tensor;
    const Fixture fixture{other, its_inputs, {.absent = absent}};

    std::size_t launches = 0;
    const Prepared shared = other.prepare(
        queue()(), fixture.pack(), {.on_launch = [&](std::size_t, cl_event) { ++launches; }, .share_with = first});
    CHECK(launches == 0);
    CHECK(identical(fixture.run(queue(), {.prepared = &shared}), Fixture{other, its_inputs}.run(queue())));
}

} // namespace
} // namespace cleat::test::fused_contract_test
