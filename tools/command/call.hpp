// From the arguments of `run`, `explain` and `tune` to a validated call of an operator.
#pragma once

#include "command/tensor_file.hpp"

#include <cleat/declaration.hpp>
#include <cleat/tuning.hpp>

#include <any>
#include <optional>
#include <string>
#include <vector>

namespace cleat::tools {

/// As typed.
struct CallArguments {
    std::string op;
    std::vector<std::string> options;       ///< `name=value`
    std::vector<std::string> inputs;        ///< `SLOT=FILE`
    std::vector<std::string> outputs;       ///< `SLOT=FILE`
    std::vector<std::string> types;         ///< `SLOT=TYPE`
    std::vector<std::string> quantizations; ///< `SLOT=SCALE,ZERO`
    std::vector<std::string> constant;
    std::vector<std::string> channels_last;
    std::string variant;
    std::optional<std::string> tuning;
    std::optional<std::string> drawing;
    std::optional<double> arrow_scale;
};

/// To explain or tune a call, a shape may stand for an input file, and outputs need no file.
enum class Purpose { run, explain, tune };

struct Call {
    struct Input {
        Slot slot;
        std::optional<TensorFile> file;
    };
    struct Output {
        Slot slot;
        std::filesystem::path path; ///< Empty for one that the operator must have but nobody asked for.
        /// Whether `--quant` names it. If not, any quantization is the operator's choice.
        bool has_given_quantization;
    };

    /// Needs no device. Throws for whatever is wrong with the arguments.
    Call(const CallArguments& arguments, Purpose purpose);

    [[nodiscard]] Operator configure(const Context& context) const;

    const Declaration& declaration;
    std::any options;
    std::string variant;
    std::optional<Tuning> tuning;
    std::optional<std::filesystem::path> drawing;
    std::optional<double> arrow_scale;
    Operands operands;
    std::vector<Input> inputs;
    std::vector<Output> outputs;
    /// The output that reports bad data in a run. Null if there can be none, or if `--out` names it.
    const SlotInfo* status = nullptr;
};

/// `2,3`, `2x3` or `[2,3]`; a scalar is `[]`.
[[nodiscard]] std::optional<Dims> parse_shape(std::string_view text);

} // namespace cleat::tools
