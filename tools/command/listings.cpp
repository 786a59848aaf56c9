// `cleat devices` and `cleat ops`.
#include "command/subcommands.hpp"

#include "common/device.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cleat::tools {
namespace {

constexpr std::size_t page_width = 100;

struct Row {
    std::string term;
    std::string text;
};

/// Breaks lines after a space or after the bar between two choices.
void print_wrapped(std::string_view text, std::size_t indent) {
    const std::size_t width = page_width - indent;
    while (text.size() > width) {
        const std::size_t end = std::min(text.find_last_of(" |", width - 1), width - 1) + 1;
        fmt::print("{}\n{:{}}", text.substr(0, text[end - 1] == ' ' ? end - 1 : end), "", indent);
        text.remove_prefix(end);
    }
    fmt::print("{}\n", text);
}

void print_section(std::string_view title, const std::vector<Row>& rows) {
    if (rows.empty())
        return;
    std::size_t width = 0;
    for (const Row& row : rows)
        width = std::max(width, row.term.size());
    fmt::print("{}:\n", title);
    for (const Row& row : rows) {
        fmt::print("  {:{}}  ", row.term, width);
        print_wrapped(row.text, width + 4);
    }
    fmt::print("\n");
}

std::vector<Row> slot_rows(const std::vector<SlotInfo>& slots) {
    std::vector<Row> rows;
    rows.reserve(slots.size());
    for (const SlotInfo& slot : slots)
        rows.push_back({to_string(slot.slot), fmt::format("{}{}", slot.optional ? "(optional) " : "", slot.help)});
    return rows;
}

std::vector<Row> option_rows(const std::vector<OptionInfo>& options) {
    std::vector<Row> rows;
    for (const OptionInfo& option : options) {
        rows.push_back({std::string{option.name}, std::string{option.help}});
        rows.push_back({"", option.syntax + (option.default_value.empty() ? "" : "; default " + option.default_value)});
    }
    return rows;
}

std::string slot_usage(std::string_view flag, const std::vector<SlotInfo>& slots) {
    std::string usage;
    for (const SlotInfo& slot : slots) {
        const std::string argument = fmt::format("{} {}=FILE", flag, slot.slot.name());
        usage += slot.optional ? " [" + argument + "]" : " " + argument;
    }
    return usage;
}

} // namespace

void list_devices(std::string_view device) {
    const cl::Device selected = select_device(device);
    std::size_t index = 0;
    for (const cl::Device& listed : all_devices()) {
        const cl::Platform platform{listed.getInfo<CL_DEVICE_PLATFORM>()};
        fmt::print("{} {}  {}\n", listed() == selected() ? '*' : ' ', index++, name_of(listed));
        fmt::print("     {}, {} compute units, {:.1f} GiB; {}, driver {}\n", kind_of(listed),
                   listed.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
                   static_cast<double>(listed.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()) / (1 << 30),
                   platform.getInfo<CL_PLATFORM_NAME>(), listed.getInfo<CL_DRIVER_VERSION>());
    }
}

void list_operators() {
    std::vector<Row> rows;
    for (const Declaration* declaration : catalog())
        rows.push_back({std::string{declaration->name}, std::string{declaration->summary}});
    print_section("Operators", rows);
    fmt::print("'cleat ops NAME' shows an operator's slots and options.\n");
}

void show_operator(const Declaration& declaration) {
    print_wrapped(fmt::format("{}: {}", declaration.name, declaration.summary), 0);
    fmt::print("\n");
    print_section("Inputs", slot_rows(declaration.inputs));
    print_section("Outputs", slot_rows(declaration.outputs));
    print_section("Options", option_rows(declaration.options));
    if (!declaration.variants.empty())
        fmt::print("Variants: {}\n\n", fmt::join(declaration.variants, ", "));
    fmt::print("Usage: cleat run {}{}{}{}\n", declaration.name,
               declaration.options.empty() ? "" : " [OPTION=VALUE ...]", slot_usage("--in", declaration.inputs),
               slot_usage("--out", declaration.outputs));
}

} // namespace cleat::tools
