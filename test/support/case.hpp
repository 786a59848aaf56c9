// A test case is one line of text, so that tables of cases are short and a failure can print what replays it:
//
//     src=f16[1,3,8,8]:last weights=f16[4,3,3,3]:const strides=2,2 activation=relu
//
// Options are as on the command line. Required outputs are inferred unless given; `indices=?` asks for an optional one.
// A tensor is a type and a shape, then any of
//
//     :last  :t  :strides[4,1]   channels last; the last two axes swapped in memory; any layout
//     :align[4]  :const          the descriptor's promises
//     :q[0.5,128]                a scale and a zero point; values are still the integers themselves
//     :scales[1,0.5,2]           an axis, then the scales along it; two or more repeat to fill it
//     :zeros[3,4]                the zero points along that axis, likewise
//     :in[0,6]                   the range of an input's random values: by default [-1,1], or all of an integer type
//     :is[1,2,nan]               an input's values, or an output's known answer, repeated to fill the tensor
//     :waves[3,-1.5,4]           a smooth picture that all inputs share: moved 3 right and 1.5 up, then shrunk 4 times
#pragma once

#include <cleat/declaration.hpp>

#include <any>
#include <string>
#include <unordered_map>
#include <vector>

namespace cleat::test {

/// The ways to compute that err more than plain f32. A reference allows for one only where it was really used.
struct Methods {
    bool tensor_cores = false;
    bool winograd = false;

    auto operator<=>(const Methods&) const = default;
};

struct Case {
    const Declaration* declaration = nullptr;
    Operands operands;
    OptionTexts options;
    std::vector<Slot> optional_outputs;
    std::unordered_map<Slot, std::vector<double>> ranges;
    std::unordered_map<Slot, std::vector<double>> values;
    std::unordered_map<Slot, std::vector<double>> waves;
    /// Known once it is configured.
    Methods methods;

    [[nodiscard]] std::any parsed_options() const { return declaration->parse(options); }
    Status validate() const { return declaration->validate(operands, parsed_options()); }
    [[nodiscard]] Operator configure(const Context& context) const {
        return declaration->configure(context, operands, parsed_options());
    }
    [[nodiscard]] bool is_output(Slot slot) const;
    /// The declaration's entry for an input or an output.
    [[nodiscard]] const SlotInfo& declared(Slot slot) const;
    /// With the inferred outputs among its operands.
    [[nodiscard]] Case completed() const;
    /// With every f32 tensor in this type instead.
    [[nodiscard]] Case with_floats(DataType type) const;
};

[[nodiscard]] Case parse_case(const Declaration& declaration, std::string_view text);
/// The same, from a line that starts with the operator's name.
[[nodiscard]] Case parse_case(std::string_view line);
/// Such a line. It leaves out long lists of values.
[[nodiscard]] std::string to_string(const Case& test_case);
/// `1,2,3`, as an option takes a list.
[[nodiscard]] std::string commas(const Dims& dims);

} // namespace cleat::test
