// The steps of a Sequence that are appended by their Declaration, and configured in `build`.
#include "spy/spy.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"
#include "support/network.hpp"
#include "support/oracle.hpp"
#include "support/threads.hpp"

#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/pool2d.hpp>
#include <cleat/nn/softmax.hpp>
#include <cleat/program_store.hpp>
#include <cleat/sequence.hpp>
#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/copy.hpp>
#include <cleat/tensor/fill.hpp>
#include <cleat/tensor/reverse.hpp>
#include <cleat/tensor/unary.hpp>

#include <cmath>
#include <condition_variable>

namespace cleat::test::declared_steps_test {
namespace {

using enum DataType;
using Values = std::vector<double>;

const TensorInfo four{{4}, f32};
const UnaryOptions increment{.kind = UnaryKind::linear, .beta = 1};
const Operands constant_four{{Slot::dst, four.as_constant()}};

Sequence::Wiring from_to(std::string src, std::string dst) {
    return {{Slot::src, std::move(src)}, {Slot::dst, std::move(dst)}};
}

/// A sequence with the input `x` and the constant `w`.
struct Started {
    explicit Started(const Context& context = runtime().context) : sequence{context, "net"} {
        sequence.input("x", four, Slot::src);
        sequence.input("w", four.as_constant(), Slot::weights);
    }

    Operator finished(const std::string& output) {
        sequence.output(output, Slot::dst);
        return sequence.build();
    }
    Values result_of(const std::string& output) { return run_prepared(finished(output), inputs).at(Slot::dst).values; }

    Sequence sequence;
    HostTensors inputs{{Slot::src, {f32, {4}, {1, 2, 3, 4}}}, {Slot::weights, {f32, {4}, {10, 20, 30, 40}}}};
};

std::string message_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "nothing was thrown";
}

TEST_CASE("steps that differ only in a parameter, or in the sign of a zero, keep their own work", "[sequence]") {
    Sequence sequence{runtime().context};
    sequence.input("x", four, Slot::src);
    const std::vector slopes{2.0F, 3.0F, 2.0F};
    for (std::size_t i = 0; i < slopes.size(); ++i) {
        const std::string sloped = fmt::format("sloped {}", i), zero = fmt::format("zero {}", i);
        sequence.append<Unary>(from_to("x", sloped), {.activation = {UnaryKind::leaky_relu, slopes[i]}});
        sequence.append<Fill>({{Slot::dst, zero}}, {i == 1 ? -0.0 : 0.0}, {{Slot::dst, four}});
        sequence.output(sloped, Slot::a[i]);
        sequence.output(zero, Slot::b[i]);
    }
    const HostTensors results =
        run_prepared(sequence.build({.fuse = GENERATE(false, true)}), {{Slot::src, {f32, {4}, {-1, -2, 3, 4}}}});
    for (std::size_t i = 0; i < slopes.size(); ++i) {
        CHECK(results.at(Slot::a[i]).values == Values{-slopes[i], -2 * slopes[i], 3, 4});
        CHECK(std::signbit(results.at(Slot::b[i]).values[0]) == (i == 1));
    }
}

TEST_CASE("a cast and a quantization with a scale of 1 are different steps", "[sequence]") {
    const TensorInfo bytes{{4}, s8};
    CHECK(bytes != bytes.quantized(1));
    Sequence sequence{runtime().context};
    sequence.input("x", four, Slot::src);
    for (const auto& [name, info] : {std::pair{"a", bytes}, {"b", bytes.quantized(1)}}) {
        sequence.append<Copy>(from_to("x", fmt::format("{} narrow", name)), {}, {{Slot::dst, info}});
        sequence.append<Copy>(from_to(fmt::format("{} narrow", name), name), {}, {{Slot::dst, four}});
        sequence.output(name, Slot{name});
    }
    const HostTensors results =
        run_prepared(sequence.build({.fuse = GENERATE(false, true)}), {{Slot::src, {f32, {4}, {2.75, -2.75, 1, 0}}}});
    CHECK(results.at(Slot::a).values == Values{2, -2, 1, 0});
    CHECK(results.at(Slot::b).values == Values{3, -3, 1, 0});
}

TEST_CASE("declared steps make the operator that configured ones do", "[sequence]") {
    const Operator declared = small_network();
    const std::string conv = "conv2d src=f32[2,8,5,5]:last weights=f32[8,8,3,3]:const pads=1,1,1,1 activation=relu";
    Sequence sequence{runtime().context, "network"};
    sequence.input("x", declared.inputs().at(Slot::src), Slot::src);
    sequence.input("w", declared.inputs().at(Slot::weights), Slot::weights);
    sequence.input("classes", declared.inputs().at(Slot::b), Slot::b);
    sequence.append(configured(conv), {{Slot::src, "x"}, {Slot::weights, "w"}, {Slot::dst, "first"}});
    sequence.append(configured(conv + " residual=f32[2,8,5,5]:last"),
                    {{Slot::src, "first"}, {Slot::weights, "w"}, {Slot::residual, "x"}, {Slot::dst, "second"}});
    sequence.append(configured("pool2d src=f32[2,8,5,5]:last kind=avg"), from_to("second", "pooled"));
    sequence.alias("features", "pooled", {{2, 8}, f32});
    sequence.append(configured("gemm a=f32[2,8] b=f32[8,16]:const"),
                    {{Slot::a, "features"}, {Slot::b, "classes"}, {Slot::dst, "scores"}});
    sequence.append(configured("softmax src=f32[2,16]"), from_to("scores", "y"));
    sequence.output("y", Slot::dst);
    const Operator op = sequence.build();

    CHECK(declared.describe() == op.describe());
    const HostTensors inputs = random_inputs(op);
    CHECK(identical(Fixture{declared, inputs}.run(queue()), Fixture{op, inputs}.run(queue())));
}

TEST_CASE_METHOD(Started, "a step's outputs are inferred unless given", "[sequence]") {
    const TensorInfo bytes = TensorInfo{{4}, u8}.quantized(0.5F, 100), sparse = four.with_strides({2});
    {
        const Spy spy;
        sequence.append<Copy>(from_to("x", "bytes"), {}, {{Slot::dst, bytes}});
        sequence.append<Reverse>(from_to("bytes", "reversed"), {.axes = {0}});
        sequence.append(find_operator("copy"), from_to("reversed", "sparse"), {}, {{Slot::dst, sparse}});
        sequence.append(find_operator("unary"), from_to("sparse", "y"), Unary::declaration().parse({{"kind", "neg"}}));
        CHECK(spy.slow_calls.empty());
    }
    CHECK(sequence.info("reversed") == bytes);
    CHECK(sequence.info("sparse") == sparse);
    CHECK(sequence.info("y") == four);
    CHECK(result_of("y") == Values{-4, -3, -2, -1});
}

TEST_CASE_METHOD(Started, "an optional output is made only if it is wired", "[sequence]") {
    sequence.alias("picture", "x", {{1, 1, 2, 2}, f32});
    sequence.append<Pool2d>(from_to("picture", "alone"));
    sequence.append<Pool2d>({{Slot::src, "picture"}, {Slot::dst, "largest"}, {Slot::indices, "place"}});
    CHECK(result_of("place") == Values{3});
}

TEST_CASE_METHOD(Started, "a step writes to a tensor that exists, or in place", "[sequence][small]") {
    sequence.append<Fill>({{Slot::dst, "y"}}, {.value = 7, .shape = {9}});
    sequence.alias("odd places", "y", four.with_strides({2}).with_alignment(4), 4);
    sequence.append<Unary>(from_to("x", "odd places"), increment);
    sequence.append<Unary>(from_to("y", "y"), increment);
    CHECK(result_of("y") == Values{8, 3, 8, 4, 8, 5, 8, 6, 8});
    CHECK(sequence.build().workspace().empty());
}

TEST_CASE_METHOD(Started, "steps with constant outputs run once, in prepare", "[sequence][small]") {
    sequence.append<Unary>(from_to("w", "more"), increment, constant_four);
    sequence.append<Unary>(from_to("x", "x + 1"), increment);
    sequence.append<Fill>({{Slot::dst, "twos"}}, {.value = 2, .shape = {4}}, constant_four);
    sequence.append<Binary>({{Slot::a, "more"}, {Slot::b, "twos"}, {Slot::dst, "folded"}}, {.kind = BinaryKind::mul},
                            constant_four);
    sequence.append<Binary>({{Slot::a, "x + 1"}, {Slot::b, "folded"}, {Slot::dst, "y"}});
    CHECK(sequence.info("folded").constant);

    sequence.output("y", Slot::dst);
    const Operator op = sequence.build({.fuse = false});
    CHECK(op.stats().prepare_launches == 3);
    CHECK(op.stats().run_launches == 2);
    CHECK(op.unused_after_prepare() == std::vector{Slot::weights});
    CHECK(total_size(op.workspace(), MemoryLifetime::Persistent) < total_size(op.workspace(), MemoryLifetime::Prepare));
    const Values expected{24, 45, 66, 87};
    CHECK(run_prepared(op, inputs).at(Slot::dst).values == expected);
    CHECK(Fixture{op, inputs}.run(queue()).at(Slot::dst).values == expected);
}

TEST_CASE("a constant step may have scratch, and its result is packed ahead", "[sequence]") {
    const auto network = [](bool folded) {
        const TensorInfo kernel{{8, 8, 3, 3}, f32};
        const Conv2dOptions same{.pads = {1, 1, 1, 1}};
        Sequence sequence{runtime().context};
        sequence.input("x", TensorInfo::channels_last({2, 8, 5, 5}, f32), Slot::src);
        sequence.input("w", kernel.as_constant(), Slot::weights);
        sequence.append<Conv2d>({{Slot::src, "w"}, {Slot::weights, "w"}, {Slot::dst, "kernel"}}, same,
                                {{Slot::dst, folded ? kernel.as_constant() : kernel}});
        sequence.append<Conv2d>({{Slot::src, "x"}, {Slot::weights, "kernel"}, {Slot::dst, "y"}}, same);
        sequence.output("y", Slot::dst);
        return sequence.build();
    };
    const Operator folded = network(true), plain = network(false);
    CHECK(folded.stats().run_launches ==
          configured("conv2d src=f32[2,8,5,5]:last weights=f32[8,8,3,3]:const pads=1,1,1,1").stats().run_launches);
    CHECK(folded.unused_after_prepare() == std::vector{Slot::weights});

    // Sums of small whole numbers are the same in any order.
    const HostTensors inputs =
        Oracle{
            parse_case("conv2d src=f32[2,8,5,5]:is[3,-1,4,1,-5,9,2] weights=f32[8,8,3,3]:is[2,0,-1,1,-2]").completed()}
            .inputs();
    CHECK(run_prepared(folded, inputs).at(Slot::dst).values ==
          Fixture{plain, inputs}.run(queue()).at(Slot::dst).values);
}

TEST_CASE_METHOD(Started, "a constant is not an output, under any name", "[sequence]") {
    sequence.append<Unary>(from_to("w", "folded"), increment, constant_four);
    sequence.alias("view", "folded", four);
    for (const char* name : {"folded", "view"})
        check_refused(ErrorCode::invalid_argument, {name, "constant"}, [&] { sequence.output(name); });
    sequence.append<Copy>(from_to("view", "y"));
    CHECK(result_of("y") == Values{11, 21, 31, 41});
}

TEST_CASE_METHOD(Started, "a refused step leaves the sequence as it was", "[sequence]") {
    sequence.append<Unary>(from_to("x", "y"), increment);
    sequence.append<Unary>(from_to("w", "folded"), increment, constant_four);
    sequence.alias("view of folded", "folded", four);
    sequence.alias("head", "y", {{2}, f32});
    sequence.alias("middle", "y", TensorInfo{{2}, f32}.with_alignment(4), 4);
    sequence.alias("picture", "w", TensorInfo{{1, 1, 2, 2}, f32}.as_constant());
    const std::string before = sequence.build().describe();

    const auto refused = [&](std::string_view culprit, const std::string& kind, const Sequence::Wiring& wiring,
                             const Operands& outputs = {}, const std::any& options = {}) {
        const auto append = [&] { sequence.append(find_operator(kind), wiring, options, outputs); };
        check_refused(ErrorCode::invalid_argument, {culprit}, append);
        const std::string message = message_of(append), subject = "net: " + kind + ": ";
        INFO(message);
        CHECK(message.starts_with(subject));
        CHECK(!mentions(message.substr(subject.size()), kind));
        CHECK_THROWS_AS(sequence.info("z"), Error);
        CHECK(sequence.build().describe() == before);
    };
    refused("nowhere", "unary", from_to("nowhere", "z"));
    refused("src", "unary", {{Slot::dst, "z"}});
    refused("dst", "unary", {{Slot::src, "y"}});
    refused("dst", "unary", {{Slot::src, "y"}}, {{Slot::dst, four}});
    refused("src", "unary", {{Slot::src, "y"}, {Slot::src, "x"}, {Slot::dst, "z"}});
    refused("bias", "unary", {{Slot::src, "y"}, {Slot::dst, "z"}, {Slot::bias, "x"}});
    refused("alpha", "unary", from_to("y", "z"), {}, UnaryOptions{.kind = UnaryKind::relu, .alpha = 1});
    refused("options", "unary", from_to("y", "z"), {}, BinaryOptions{});
    refused("src", "unary", from_to("y", "z"), {{Slot::src, four}});
    refused("dst", "unary", from_to("y", "z"), {{Slot::dst, {{5}, f32}}});
    refused("indices", "pool2d", {{Slot::src, "picture"}, {Slot::dst, "z"}, {Slot::indices, "z"}});
    refused("indices", "pool2d", {{Slot::src, "picture"}, {Slot::dst, "z"}, {Slot::indices, "i"}}, {},
            Pool2dOptions{.kind = PoolKind::avg});

    // Outputs that exist.
    refused("x", "unary", from_to("y", "x"));
    refused("dst", "unary", from_to("x", "head"));
    refused("y", "unary", from_to("x", "y"), {{Slot::dst, four.with_strides({2})}});
    refused("middle", "unary", from_to("head", "middle"));
    refused("y", "reverse", from_to("y", "y"), {}, ReverseOptions{.axes = {0}});

    // Constants.
    refused("x", "unary", from_to("x", "z"), constant_four);
    refused("constant", "unary", from_to("w", "y"), constant_four);
    refused("constant", "unary", from_to("x", "folded"));
    refused("constant", "unary", from_to("x", "view of folded"));
    refused("indices", "pool2d", {{Slot::src, "picture"}, {Slot::dst, "z"}, {Slot::indices, "i"}},
            {{Slot::dst, TensorInfo{{1, 1, 1, 1}, f32}.as_constant()}});

    sequence.append<Binary>({{Slot::a, "y"}, {Slot::b, "folded"}, {Slot::dst, "z"}});
    CHECK(result_of("z") == Values{13, 24, 35, 46});
}

TEST_CASE("an error from build names the first step that fails", "[sequence][threads]") {
    Sequence sequence = Started{runtime().context.with_variant("missing")}.sequence;
    const Operator sound = configured("unary src=f32[4] kind=linear beta=1");
    sequence.append(sound, from_to("x", "sound"));
    for (int step = 0; step < thread_count; ++step)
        sequence.append<Unary>(from_to("sound", fmt::format("step {}", step)), increment);
    const std::string message = message_of([&] { static_cast<void>(sequence.build({.fuse = false})); });
    INFO(message);
    CHECK(message.starts_with("net: making 'step 0': unary: "));
    CHECK(mentions(message, "missing"));
}

/// Holds each compilation up until a second has started, or for a minute.
struct PairingStore : ProgramStore {
    std::vector<std::byte> load(const std::string& /*key*/) override {
        std::unique_lock lock{mutex};
        ++started;
        changed.notify_all();
        were_together &= changed.wait_for(lock, std::chrono::minutes{1}, [&] { return started > 1; });
        return {};
    }
    void save(const std::string& /*key*/, std::span<const std::byte> /*entry*/) override {}

    std::mutex mutex;
    std::condition_variable changed;
    int started = 0;
    bool were_together = true;
};

TEST_CASE("a step that waits for the compiler does not hold up the next", "[sequence][threads]") {
    if (std::thread::hardware_concurrency() < 2) {
        WARN("not tested on one core");
        return;
    }
    const auto store = std::make_shared<PairingStore>();
    Started started{Context{runtime().opencl(), runtime().device(), store}};
    started.sequence.append<Unary>(from_to("x", "y"), increment);
    started.sequence.append<Reverse>(from_to("y", "z"), {.axes = {0}});
    started.sequence.output("z");
    std::ignore = started.sequence.build({.fuse = false});
    CHECK(store->started == 2);
    CHECK(store->were_together);
}

TEST_CASE("a build that ran out of memory may be tried again", "[sequence]") {
    const tools::Runtime fresh{runtime().device};
    Started started{fresh.context};
    started.sequence.append<Unary>(from_to("x", "y"), increment);
    try {
        Spy spy;
        spy.builds_to_refuse = 1;
        spy.refusal = CL_OUT_OF_HOST_MEMORY;
        static_cast<void>(started.finished("y"));
        FAIL("nothing was thrown");
    } catch (const Error& error) {
        CHECK(error.code() == ErrorCode::out_of_memory);
        CHECK(mentions(error.what(), "'y'"));
    }
    CHECK(started.sequence.build().stats().run_launches == 1);
}

TEST_CASE("a step whose program the driver refuses or limits chooses anew", "[sequence]") {
    const bool refuses = GENERATE(true, false);
    const Context fresh = fresh_context();
    Started started{refuses ? fresh : fresh.with_variant("gpu")};
    started.sequence.append<Softmax>(from_to("x", "y"));
    Spy spy;
    spy.builds_to_refuse = refuses ? 1 : 0;
    spy.kernel_group_limit = refuses ? spy.kernel_group_limit : 32;
    const Operator op = started.finished("y");
    CHECK(std::ranges::count(op.choices(), Choice::Outcome::refused, &Choice::outcome) == (refuses ? 1 : 0));
    CHECK(run_prepared(op, started.inputs).at(Slot::dst).values.back() == Approx(0.643914).margin(1e-5));
    CHECK(spy.largest_group <= spy.kernel_group_limit);
}

TEST_CASE("sequences are built on many threads at once", "[sequence][threads]") {
    std::vector<Values> results(thread_count);
    in_threads([&](int thread) {
        Started started;
        for (int step = 0; step <= thread; ++step)
            started.sequence.append<Unary>(from_to(step == 0 ? "x" : "y", "y"), increment);
        results[thread] =
            Fixture{started.finished("y"), started.inputs}.run(runtime().make_queue()).at(Slot::dst).values;
    });
    for (int thread = 0; thread < thread_count; ++thread)
        CHECK(results[thread] == Values{thread + 2.0, thread + 3.0, thread + 4.0, thread + 5.0});
}

} // namespace
} // namespace cleat::test::declared_steps_test
