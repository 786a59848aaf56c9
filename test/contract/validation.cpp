// What `validate` and `configure` refuse, and that they agree.
#include "contract/contract.hpp"
#include "support/errors.hpp"

#include <utility>

namespace cleat::test {
namespace {

void check_invalid(const Case& test_case, std::string_view culprit) {
    INFO(to_string(test_case));
    const Declaration& declaration = *test_case.declaration;
    const Status status = test_case.validate();
    CHECK(status.code() == ErrorCode::invalid_argument);
    check_refused(status.code(), {declaration.name, culprit, status.message()},
                  [&] { static_cast<void>(test_case.configure(runtime().context)); });
}

void refuses_its_table(const Declaration& declaration) {
    CHECK(!suite_of(declaration).refusals.empty());
    for (const auto& [text, culprit] : suite_of(declaration).refusals)
        check_invalid(parse_case(declaration, text), culprit);
}

/// Descriptors that no operator takes, for any slot.
std::vector<TensorInfo> malformed(const TensorInfo& info) {
    std::vector<TensorInfo> all{info.with_alignment(0),
                                info.with_alignment(24),
                                info.with_alignment(size_of(info.type) / 2),
                                info.with_strides(Dims(info.rank() + 1, 1)),
                                TensorInfo{Dims(max_rank + 1, 1), info.type},
                                info.quantized(0),
                                info.quantized({{1, 2}, {}, static_cast<std::int64_t>(info.rank())})};
    if (info.elements() > 1) {
        all.push_back(info.with_strides(Dims(info.rank(), -1)));
        all.push_back(info.with_strides(Dims(info.rank(), max_elements)));
        all.push_back(info.with_strides(Dims(info.rank(), std::int64_t{1} << 62)));
        all.emplace_back(info).shape.front() = -1;
        all.emplace_back(info).shape.assign(info.rank(), std::int64_t{1} << 32);
    }
    return all;
}

/// Well-formed quantizations along each axis that is long enough to have one.
std::vector<TensorInfo> quantized_per_axis(const TensorInfo& info) {
    std::vector<TensorInfo> all;
    for (std::size_t axis = 0; axis < info.rank(); ++axis)
        if (info.shape[axis] > 1) {
            std::vector<float> scales(info.shape[axis], 1);
            scales.back() = 2;
            all.push_back(info.quantized({scales, {}, static_cast<std::int64_t>(axis)}));
        }
    return all;
}

void refuses_malformed_operands(const Declaration& declaration) {
    for (const std::string& text : suite_of(declaration).contract) {
        const Case valid = parse_case(declaration, text).completed();
        CHECK(valid.validate().message().empty());
        const auto check_with = [&](Slot slot, const TensorInfo& info) {
            Case changed = valid;
            changed.operands.add(slot, info);
            check_invalid(changed, slot.name());
        };
        check_with(Slot{"stranger"}, {});
        for (const auto& [slot, info] : valid.operands) {
            for (const TensorInfo& bad : malformed(info))
                check_with(slot, bad);
            if (!valid.declared(slot).per_axis)
                for (const TensorInfo& bad : quantized_per_axis(info))
                    check_with(slot, bad);
            if (valid.is_output(slot) && info.elements() > 1)
                check_with(slot, info.with_strides(Dims(info.rank(), 0)));
        }
    }
}

void needs_its_required_slots(const Declaration& declaration) {
    std::vector<SlotInfo> slots = declaration.inputs;
    slots.insert(slots.end(), declaration.outputs.begin(), declaration.outputs.end());
    for (const SlotInfo& declared : slots) {
        const Slot first = declared.numbered ? declared.slot[0] : declared.slot;
        INFO("slot " << first.name() << " must be in a contract case");
        bool used = false;
        for (const std::string& text : suite_of(declaration).contract) {
            Case test_case = parse_case(declaration, text).completed();
            for (const auto& [slot, info] : std::exchange(test_case.operands, {})) {
                if (slot == first)
                    used = true;
                else
                    test_case.operands.add(slot, info);
            }
            if (!declared.optional)
                check_invalid(test_case, first.name());
        }
        CHECK(used);
    }
}

void parses_its_options(const Declaration& declaration) {
    const auto check_unparsed = [&](const OptionTexts& texts) {
        check_refused(ErrorCode::invalid_argument, {declaration.name, texts.front().first},
                      [&] { static_cast<void>(declaration.parse(texts)); });
    };
    check_unparsed({{"stranger", "1"}});
    for (const OptionInfo& option : declaration.options) {
        const std::string name{option.name};
        CHECK(!option.help.empty());
        check_unparsed({{name, "1x"}});
        if (!option.default_value.empty()) {
            CHECK(declaration.parse({{name, option.default_value}}).has_value());
            check_unparsed({{name, option.default_value}, {name, option.default_value}});
        }
    }
}

void describes_itself(const Declaration& declaration) {
    for_each_contract_case(declaration, [&](const Subject& subject) {
        const std::string text = subject.op.describe();
        INFO(text);
        CHECK(subject.op.name() == declaration.name);
        CHECK(mentions(text, declaration.name));
        CHECK(mentions(text, subject.op.context().variant()));
        for (const auto& [slot, info] : subject.test_case.operands) {
            CHECK((subject.test_case.is_output(slot) ? subject.op.outputs() : subject.op.inputs()).at(slot) == info);
            CHECK(mentions(text, slot.name()));
            CHECK(mentions(text, to_string(info)));
        }
        for (const MemoryInfo& need : subject.op.workspace()) {
            CHECK(mentions(text, need.slot.name()));
            CHECK(mentions(text, to_string(need.lifetime)));
            CHECK(mentions(text, std::to_string(need.size)));
        }
    });
}

const ContractTest validation_tests[]{
    {"refuses what its table lists", "[validation]", refuses_its_table},
    {"refuses malformed operands", "[validation]", refuses_malformed_operands},
    {"needs its required slots", "[validation]", needs_its_required_slots},
    {"parses its options", "[validation]", parses_its_options},
    {"describes itself", "", describes_itself},
};

} // namespace
} // namespace cleat::test
