// An output depends only on the inputs that define it, whatever else shares its tile, its vector or its batch.
#include "contract/contract.hpp"
#include "reference/quantized/quantization.hpp"

#include <algorithm>
#include <bit>

namespace cleat::test {
namespace {

bool have_same_bits(double a, double b) { return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b); }

/// A window's padding is zeros, which the references leave out but a kernel may multiply by the weights.
std::vector<double> poisons_for(const Operand& input) {
    const double huge = input.info.type == DataType::f16 ? 0x1p15 : 0x1p100;
    return input.slot == Slot::weights ? std::vector{huge} : std::vector<double>{huge, -HUGE_VAL, NAN};
}

class Poisoner {
public:
    explicit Poisoner(const Subject& subject)
        : subject_{subject}, clean_{Oracle{subject.test_case}.inputs()}, expected_{reference_for(clean_)},
          results_{Fixture{subject.op, clean_}.run(queue())} {}

    /// Returns the number of outputs that do not depend on that element.
    [[nodiscard]] std::size_t check(const Operand& input, std::size_t position) const {
        std::vector<Expectations> expected;
        std::vector<HostTensors> results;
        for (const double poison : poisons_for(input)) {
            HostTensors inputs = clean_;
            inputs.at(input.slot).values[position] = poison;
            expected.push_back(reference_for(inputs));
            results.push_back(Fixture{subject_.op, inputs}.run(queue()));
        }
        std::size_t independent = 0, disturbed = 0;
        for (const auto& [name, clean] : results_)
            for (std::size_t i = 0; i < clean.values.size(); ++i) {
                const auto keeps_value = [&, slot = name](const Expectations& other) {
                    return have_same_bits(other.at(slot).values[i].value, expected_.at(slot).values[i].value);
                };
                const auto keeps_bits = [&, slot = name](const HostTensors& other) {
                    return have_same_bits(other.at(slot).values[i], results_.at(slot).values[i]);
                };
                const auto stays_right = [&, slot = name, type = clean.type](const HostTensors& other) {
                    return accepts(type, expected_.at(slot).values[i], other.at(slot).values[i]);
                };
                if (std::ranges::all_of(expected, keeps_value)) {
                    ++independent;
                    const bool may_round = suite_of(*subject_.test_case.declaration).summed_again == input.slot;
                    const bool is_kept = may_round ? std::ranges::all_of(results, stays_right)
                                                   : std::ranges::all_of(results, keeps_bits);
                    disturbed += is_kept ? 0 : 1;
                }
            }
        INFO("element " << position << " of " << input.slot.name() << " is poisoned");
        CHECK(disturbed == 0);
        return independent;
    }

private:
    [[nodiscard]] Expectations reference_for(const HostTensors& inputs) const {
        const Case& test_case = subject_.test_case;
        return suite_of(*test_case.declaration)
            .reference({test_case.operands, test_case.parsed_options(), inputs, test_case.methods});
    }

    const Subject& subject_;
    HostTensors clean_;
    Expectations expected_;
    HostTensors results_;
};

void keeps_poison_to_what_depends_on_it(const Declaration& declaration) {
    std::size_t independent = 0;
    for_each_contract_case(declaration, [&](const Subject& subject) {
        const OptionTexts::value_type loose{"math", "winograd"};
        if (std::ranges::count(subject.test_case.options, loose) > 0)
            return;
        const Poisoner poisoner{subject};
        for (const Operand& input : inputs_and_states(subject.op))
            if (const std::int64_t last = input.info.elements() - 1; is_float(input.info.type) && last >= 0)
                for (const std::int64_t position : {std::int64_t{0}, Random{input.slot.name()}.between(0, last), last})
                    independent += poisoner.check(input, position);
    });
    CHECK((independent > 0 || std::ranges::all_of(tested_variants(declaration), is_winograd)));
}

bool reads_floats(const Declaration& declaration) {
    const Suite& suite = suite_of(declaration);
    const Case first = parse_case(declaration, suite.contract.at(0));
    return suite.reference != nullptr && !suite.is_global &&
           std::ranges::any_of(first.operands, [&](const Operand& operand) {
               return !first.is_output(operand.slot) && is_float(operand.info.type);
           });
}

const ContractTest promise{"keeps a poisoned element to the outputs that depend on it", "[dependence]",
                           keeps_poison_to_what_depends_on_it, reads_floats};

} // namespace
} // namespace cleat::test
