// `cleat ops --markdown`, which writes docs/operators.md.
#include "command/manual.hpp"
#include "command/subcommands.hpp"

#include <fmt/format.h>

namespace cleat::tools {
namespace {

constexpr const char* introduction = R"(# Operators

`cleat ops --markdown` writes this page from the operators' declarations, and `cleat ops NAME` shows one section of it.

Shapes are outermost first, in ONNX's logical order; a layout is only strides. A tensor has at most {} axes and spans at
most {} elements. An output that may overwrite an input must have its shape, strides and element size.

Options are shown as the `cleat` command takes them, and have the same names in C++. Variants are listed in the order
they are tried; `--variant` or `Context::with_variant` forces one. `cleat explain` shows the variant and the exact
workspace of a call.

| Operator | Summary |
|---|---|
)";

/// Declarations are plain text, in which these would be markup.
std::string escaped(std::string_view text, std::string_view special = "\\|*<") {
    std::string result;
    for (const char letter : text) {
        if (special.find(letter) != special.npos)
            result += '\\';
        result += letter;
    }
    return result;
}

std::string code(std::string_view text) { return text.empty() ? "" : fmt::format("`{}`", escaped(text, "|")); }

/// A word for each choice, so that a long list can wrap.
std::string choices(std::string_view syntax) {
    const std::size_t bar = syntax.find('|');
    if (bar == syntax.npos)
        return code(syntax);
    if (syntax.ends_with(",..."))
        return "a list of " + choices(syntax.substr(0, syntax.rfind(',')));
    return fmt::format("{} \\| {}", code(syntax.substr(0, bar)), choices(syntax.substr(bar + 1)));
}

void print_slots(std::string_view role, const std::vector<SlotInfo>& slots) {
    for (const auto& [name, text] : slot_entries(slots))
        fmt::print("| {} | {} | {} |\n", code(name), role, escaped(text));
}

} // namespace

void show_operator_as_markdown(const Declaration& declaration) {
    fmt::print("## {}\n\n{}.\n\n| Slot | Role | Holds |\n|---|---|---|\n", declaration.name,
               escaped(declaration.summary));
    print_slots("input", declaration.inputs);
    print_slots("output", declaration.outputs);
    if (!declaration.options.empty())
        fmt::print("\n| Option | Values | Default | Meaning |\n|---|---|---|---|\n");
    for (const OptionInfo& option : declaration.options)
        fmt::print("| {} | {} | {} | {} |\n", code(option.name), choices(option.syntax), code(option.default_value),
                   escaped(option.help));
    fmt::print("\n");
    for (const auto& [title, text] : note_entries(declaration))
        fmt::print("- **{}:** {}\n", title, escaped(text));
}

void list_operators_as_markdown() {
    fmt::print(introduction, max_rank, max_elements);
    for (const Declaration* declaration : catalog())
        fmt::print("| [{0}](#{0}) | {1} |\n", declaration->name, escaped(declaration->summary));
    for (const Declaration* declaration : catalog()) {
        fmt::print("\n");
        show_operator_as_markdown(*declaration);
    }
}

} // namespace cleat::tools
