// What an operator may do with the caller's memory, and which packs it must refuse.
#include "contract/contract.hpp"
#include "spy/spy.hpp"
#include "support/errors.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <set>

namespace cleat::test {
namespace {

bool may_take_over(const Case& test_case, const Operand& output, const Operand& input) {
    return std::ranges::count(test_case.declared(output.slot).in_place_of, input.slot) > 0 &&
           output.info.shape == input.info.shape && output.info.strides == input.info.strides &&
           size_of(output.info.type) == size_of(input.info.type);
}

void remembers_nothing(const Declaration& declaration) {
    for_each_contract_case(declaration, [](const Subject& subject) {
        const Oracle oracle{subject.test_case}, other{subject.test_case, 1};
        const HostTensors first = Fixture{subject.op, oracle.inputs()}.run(queue());
        oracle.check(first);
        other.check(Fixture{subject.op, other.inputs(), {.placement = 1}}.run(queue()));
        for (const std::byte poison : {std::byte{0x00}, std::byte{0x7B}}) {
            const Fixture fixture{
                subject.op, oracle.inputs(), {.poison = poison, .placement = 2 + static_cast<unsigned>(poison)}};
            CHECK(identical(fixture.run(queue()), first));
            CHECK(identical(fixture.run(queue()), first));
        }
    });
}

void allocates_only_what_is_absent(const Declaration& declaration) {
    for_each_contract_case(declaration, [](const Subject& subject) {
        const Oracle oracle{subject.test_case};
        for (const MemoryInfo& need : subject.op.workspace()) {
            CHECK(need.size > 0);
            CHECK(std::has_single_bit(need.alignment));
        }
        for (const std::vector<Slot>& absent : {std::vector<Slot>{}, workspace_slots(subject.op)}) {
            const Fixture fixture{subject.op, oracle.inputs(), {.absent = absent}};
            {
                const Spy spy;
                subject.op.run(queue()(), fixture.pack());
                CHECK(spy.slow_calls == std::vector<std::string_view>(absent.size(), "clCreateBuffer"));
                CHECK(spy.commands.size() == subject.op.stats().run_launches + subject.op.stats().prepare_launches);
                CHECK(spy.buffers_held == 0);
                CHECK(spy.events_held == 0);
            }
            oracle.check(fixture.collect(queue()));
        }
    });
}

std::string pair_name(Slot output, Slot input) { return to_string(output) + " over " + to_string(input); }

/// Each output with each input that it may take over.
std::vector<std::pair<Slot, Slot>> in_place_pairs(const Case& whole) {
    std::vector<std::pair<Slot, Slot>> pairs;
    for (const Operand& output : whole.operands)
        for (const Operand& input : whole.operands)
            if (whole.is_output(output.slot) && may_take_over(whole, output, input))
                pairs.emplace_back(output.slot, input.slot);
    return pairs;
}

std::set<std::string> declared_pairs(const Declaration& declaration) {
    std::set<std::string> declared;
    for (const SlotInfo& output : declaration.outputs)
        for (const Slot& input : output.in_place_of)
            declared.insert(pair_name(output.slot, input));
    return declared;
}

void works_in_place(const Declaration& declaration) {
    std::set<std::string> tried;
    for_each_contract_case(declaration, [&](const Subject& subject) {
        for (const auto& [output, input] : in_place_pairs(subject.test_case)) {
            tried.insert(pair_name(output, input));
            INFO(pair_name(output, input));
            check_run(subject.op, Oracle{subject.test_case}, {.in_place = {{output, input}}});
        }
    });
    CHECK(tried == declared_pairs(declaration));
}

/// An emulated kernel would take seconds to compile, and to have come that far is answer enough.
bool would_take(const Case& whole, std::string_view variant) {
    Spy spy;
    spy.builds_to_refuse = std::numeric_limits<int>::max();
    spy.refused_option = "EMULATE_PTX=1";
    spy.refusal = CL_COMPILER_NOT_AVAILABLE;
    try {
        static_cast<void>(whole.configure(runtime().context.with_variant(std::string{variant})));
        return true;
    } catch (const Error& error) {
        return error.code() == ErrorCode::opencl;
    }
}

/// Each must take some case, and one for each way of working in place. So must those that are emulated here.
void has_cases_for_each_variant(const Declaration& declaration) {
    std::set<std::string> needed = declared_pairs(declaration);
    needed.insert("any");
    for (const std::string_view variant : selected_variants(declaration)) {
        if (is_unsafe(variant) || (runs_emulated(variant) && !has_room_to_emulate()))
            continue;
        std::set<std::string> missing = needed;
        for (const std::string& text : suite_of(declaration).contract)
            for (const Case& form : forms_for(variant, parse_case(declaration, text))) {
                const Case whole = form.completed();
                std::set<std::string> left = missing;
                left.erase("any");
                for (const auto& [output, input] : in_place_pairs(whole))
                    left.erase(pair_name(output, input));
                if (left != missing && would_take(whole, variant))
                    missing = left;
            }
        CAPTURE(variant, missing);
        CHECK(missing.empty());
    }
}

void refuses_bad_packs(const Subject& subject) {
    const Operator& op = subject.op;
    const Fixture fixture{op, Oracle{subject.test_case}.inputs()};
    const auto check_refuses = [&](const TensorPack& pack, std::initializer_list<std::string_view> words) {
        check_refused(ErrorCode::invalid_pack, words, [&] { op.run(queue()(), pack, {.allocate = false}); });
    };
    const auto with = [&](Slot slot, Tensor tensor) { return TensorPack{fixture.pack()}.add(slot, tensor); };

    const MemoryRequirements slots = all_slots(op);
    const std::size_t largest = std::ranges::max(slots, {}, &MemoryInfo::size).size;
    const cl::Buffer roomy = runtime().allocate(largest + 4096);
    for (const MemoryInfo& need : slots) {
        const std::string_view name = need.slot.name();
        check_refuses(with(need.slot, {}), {op.name(), name});
        check_refuses(with(need.slot, {roomy(), std::uint64_t{1} << 32}), {name});
        check_refuses(with(need.slot, {roomy(), 0 - std::uint64_t{need.alignment}}), {name});
        if (need.alignment > 1)
            check_refuses(with(need.slot, {roomy(), need.alignment / 2}), {name, std::to_string(need.alignment)});
        if (need.size > 1) {
            // Even where allocation is allowed, a short buffer is never replaced.
            const cl::Buffer tight = runtime().allocate(need.size - 1);
            check_refused(ErrorCode::invalid_pack, {name, std::to_string(need.size), std::to_string(need.size - 1)},
                          [&] {
                              op.run(queue()(), with(need.slot, {tight(), 0}));
                          });
        }
    }

    const cl::Buffer unreadable{runtime().opencl, CL_MEM_WRITE_ONLY, largest};
    for (const Slot state : op.states())
        check_refuses(with(state, {unreadable(), 0}), {state.name(), "write-only"});

    for (const MemoryInfo& written : slots)
        for (const MemoryInfo& other : slots) {
            if (op.inputs().find(written.slot) || written.slot == other.slot)
                continue;
            const TensorInfo* const output = op.outputs().find(written.slot);
            const TensorInfo* const input = op.inputs().find(other.slot);
            // Taking an input over is all or nothing.
            const bool in_place =
                output && input && may_take_over(subject.test_case, {written.slot, *output}, {other.slot, *input});
            const std::size_t shift = in_place ? written.alignment : 0;
            if (shift < other.size)
                check_refuses(with(other.slot, {roomy(), 0}).add(written.slot, {roomy(), shift}),
                              {written.slot.name(), other.slot.name()});
        }
}

const ContractTest memory_tests[]{
    {"remembers nothing and ignores what memory held", "", remembers_nothing},
    {"only enqueues and allocates only what is absent", "", allocates_only_what_is_absent},
    {"works in place where it says so", "", works_in_place},
    {"has contract cases for each variant", "[coverage]", has_cases_for_each_variant},
    {"refuses bad packs", "", [](const Declaration& d) { for_each_contract_case(d, refuses_bad_packs); }},
};

} // namespace
} // namespace cleat::test
