// The right numbers, for any size and layout.
#include "contract/contract.hpp"
#include "reference/quantized/quantization.hpp"
#include "support/layouts.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace cleat::test {
namespace {

using Relayout = TensorInfo (*)(const TensorInfo&);

/// Changes one operand's descriptor, or by default all of them.
Case relaid(Case test_case, Relayout relayout, Slot only = {}) {
    for (const auto& [slot, info] : Operands{test_case.operands})
        if (only == Slot{} || slot == only)
            test_case.operands.add(slot, relayout(info));
    return test_case;
}

/// With every input constant but the first, as weights are.
Case with_constants(Case test_case) {
    const Operands operands = test_case.operands;
    for (const auto& [slot, info] : operands)
        if (!test_case.is_output(slot) && slot != operands.begin()->slot)
            test_case.operands.add(slot, info.as_constant());
    return test_case;
}

Case randomly_relaid(Case test_case, Draw& draw) {
    for (auto [slot, info] : Operands{test_case.operands}) {
        if (draw.chance(0.1))
            info = stored_as(info, draw.permutation(info.rank()));
        if (draw.chance(0.2))
            info = gapped(info, draw.pick({1, 2, 4, 8}));
        if (draw.chance(0.05))
            info = spread(info);
        if (draw.chance(0.15))
            info = unaligned(info);
        if (!test_case.is_output(slot) && draw.chance(0.05) && info.rank() > 0)
            info.strides[draw.permutation(info.rank()).front()] = 0;
        info.constant = !test_case.is_output(slot) && draw.chance(0.25);
        test_case.operands.add(slot, info);
    }
    return test_case;
}

void check_under_each_variant(const Case& test_case) {
    std::map<std::pair<std::string, Methods>, Oracle> oracles;
    for (const std::string_view variant : tested_variants(*test_case.declaration))
        for (const Case& form : forms_for(variant, test_case))
            with_case(form, variant, [&](const Subject& forced) {
                const Case& whole = forced.test_case;
                check_run(forced.op, oracles.try_emplace({to_string(whole), whole.methods}, whole).first->second);
            });
}

void is_right_at_its_edges(const Declaration& declaration) {
    bool saw_empty = false;
    for (const std::string& text : suite_of(declaration).edges) {
        const Case test_case = parse_case(declaration, text);
        saw_empty |= std::ranges::any_of(test_case.operands, [](const Operand& o) { return o.info.elements() == 0; });
        // Unlike a forced variant, the automatic choice may not decline.
        with_case(test_case, "", [](const Subject&) {});
        check_under_each_variant(test_case);
    }
    CHECK(saw_empty);
    for (const std::string& text : suite_of(declaration).features) {
        const Case test_case = parse_case(declaration, text);
        with_case(test_case, "", check_result);
        if (effort() > 1)
            check_under_each_variant(test_case);
    }
}

void is_right_on_random_cases(const Declaration& declaration) {
    constexpr std::uint64_t members = 8;
    const int families = effort() * std::max(1, 8 / static_cast<int>(declaration.variants.size()));
    for (const std::string_view variant : tested_variants(declaration)) {
        // A family that the variant declines costs nothing, so draw until enough have run.
        int taken = 0;
        for (std::uint64_t family = 0; taken < families && family < 100U * families; ++family) {
            bool any = false;
            for (std::uint64_t member = 0; member < members; ++member) {
                Draw draw{fmt::format("{} {}", declaration.name, variant), family, member};
                const std::string text = suite_of(declaration).random_case(draw);
                INFO("drawn as " << text);
                any |=
                    with_case(randomly_relaid(parse_case(declaration, text).completed(), draw), variant, check_result);
            }
            taken += any ? 1 : 0;
        }
        INFO("variant " << variant << " must take enough random cases");
        CHECK(taken == families);
    }
}

void takes_any_view(const Declaration& declaration) {
    const std::initializer_list<Relayout> layouts{
        [](const TensorInfo& info) { return gapped(info, 8); },
        [](const TensorInfo& info) { return gapped(info, 1); },
        [](const TensorInfo& info) { return spread(info); },
        reversed,
        unaligned,
    };
    for_each_contract_case(declaration, [&](const Subject& subject) {
        const std::string& variant = subject.op.context().variant();
        for (const Relayout layout : layouts) {
            const Case all = relaid(subject.test_case, layout);
            if (!with_case(all, variant, check_result))
                with_case(all, "", check_result);
            // Mixed layouts need many more programs.
            if (effort() > 1)
                for (const Operand& operand : subject.test_case.operands)
                    with_case(relaid(subject.test_case, layout, operand.slot), variant, check_result);
        }
    });
}

void packs_only_constants_ahead(const Declaration& declaration) {
    for_each_contract_case(declaration, [](const Subject& plain) {
        // Scales per axis come with the descriptors, so they are constants whatever the inputs are.
        const bool has_tables = std::ranges::any_of(
            plain.test_case.operands, [](const Operand& operand) { return operand.info.quantization.is_per_axis(); });
        if (!has_tables && !suite_of(*plain.test_case.declaration).has_tables)
            CHECK(workspace_slots(plain.op, {MemoryLifetime::Prepare, MemoryLifetime::Persistent}).empty());
        CHECK(plain.op.unused_after_prepare().empty());

        with_case(with_constants(plain.test_case), plain.op.context().variant(), [&](const Subject& subject) {
            for (const Slot& slot : subject.op.unused_after_prepare())
                CHECK(subject.op.inputs().at(slot).constant);
            // Without a Prepared, even constants may change between runs.
            for (const std::uint64_t data_set : {0, 1}) {
                const Oracle oracle{plain.test_case, data_set};
                const HostTensors derived_anew = Fixture{subject.op, oracle.inputs()}.run(queue());
                oracle.check(derived_anew);
                CHECK(identical(run_prepared(subject.op, oracle.inputs()), derived_anew));
            }
        });
    });
}

void stays_inside_exact_buffers(const Declaration& declaration) {
    for_each_contract_case(declaration, [](const Subject& subject) {
        check_run(subject.op, Oracle{subject.test_case}, {.separate = true});
        const std::string& variant = subject.op.context().variant();
        with_case(relaid(subject.test_case, unaligned), variant, check_result);
        with_case(with_constants(subject.test_case), variant, [](const Subject& constant) {
            if (constant.op.stats().prepare_launches > 0)
                check_run(constant.op, Oracle{constant.test_case}, {.separate = true});
        });
    });
}

Case first_contract_case(const Declaration& declaration) {
    return parse_case(declaration, suite_of(declaration).contract.at(0)).completed();
}

bool takes_f16(const Declaration& declaration) {
    const Case plain = first_contract_case(declaration);
    return plain.operands.begin()->info.type == DataType::f32 && plain.with_floats(DataType::f16).validate().ok();
}

void takes_bf16(const Declaration& declaration) {
    with_case(first_contract_case(declaration).with_floats(DataType::bf16), "", check_result);
}

bool mixes_floats(const Declaration& declaration) { return suite_of(declaration).mixes_floats; }

void takes_any_mix_of_floats(const Declaration& declaration) {
    constexpr std::array types{DataType::f32, DataType::f16, DataType::bf16};
    int taken = 0;
    for (const std::string& text : suite_of(declaration).contract)
        for (std::size_t turn = 0; turn < 2 && taken < 2; ++turn) {
            Case mixed = parse_case(declaration, text).completed();
            Operands inputs;
            std::size_t next = turn;
            for (auto [slot, info] : Operands{mixed.operands}) {
                info.type = is_float(info.type) ? types.at(next++ % types.size()) : info.type;
                mixed.operands.add(slot, info);
                if (!mixed.is_output(slot))
                    inputs.add(slot, info);
            }
            if (next == turn || !mixed.validate())
                continue;
            taken += with_case(mixed, "", check_result) ? 1 : 0;
            // With no dst to settle it, the inputs must agree, and it follows them.
            if (inputs.size() > 1)
                CHECK_THROWS_AS(declaration.infer(inputs, mixed.parsed_options()), Error);
            else
                CHECK(declaration.infer(inputs, mixed.parsed_options()).at(Slot::dst).type == types.at(turn));
        }
    CHECK(taken == 2);
}

const ContractTest results_tests[]{
    {"stays inside buffers of exact size", "[small]", stays_inside_exact_buffers},
    {"is right at its edges", "[edges]", is_right_at_its_edges},
    {"is right on random cases", "[random_cases]", is_right_on_random_cases},
    {"takes any view", "[views]", takes_any_view},
    {"takes bf16 where it takes f16", "[bf16]", takes_bf16, takes_f16},
    {"takes any mix of float types", "[mixed]", takes_any_mix_of_floats, mixes_floats},
    {"packs only constants ahead", "[constants]", packs_only_constants_ahead},
};

} // namespace
} // namespace cleat::test
