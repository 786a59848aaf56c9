// `cleat devices` and `cleat ops`.
#include "command/subcommands.hpp"

#include "command/manual.hpp"
#include "common/device.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cleat::tools {
namespace {

constexpr std::size_t page_width = 100;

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

void print_section(std::string_view title, const std::vector<Entry>& entries) {
    if (entries.empty())
        return;
    std::size_t width = 0;
    for (const Entry& entry : entries)
        width = std::max(width, entry.term.size());
    fmt::print("{}:\n", title);
    for (const Entry& entry : entries) {
        fmt::print("  {:{}}  ", entry.term, width);
        print_wrapped(entry.text, width + 4);
    }
    fmt::print("\n");
}

std::vector<Entry> option_entries(const std::vector<OptionInfo>& options) {
    std::vector<Entry> entries;
    for (const OptionInfo& option : options) {
        entries.push_back({std::string{option.name}, std::string{option.help}});
        entries.push_back(
            {"", option.syntax + (option.default_value.empty() ? "" : "; default " + option.default_value)});
    }
    return entries;
}

std::string slot_usage(std::string_view flag, const std::vector<SlotInfo>& slots) {
    std::string usage;
    for (const SlotInfo& slot : slots) {
        if (slot.is_state)
            usage += fmt::format(" --in {}=FILE", slot.slot.name());
        const std::string argument =
            fmt::format("{} {}{}", flag, slot.slot.name(), slot.numbered ? "0=FILE ..." : "=FILE");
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
    std::vector<Entry> entries;
    for (const Declaration* declaration : catalog())
        entries.push_back({std::string{declaration->name}, std::string{declaration->summary}});
    print_section("Operators", entries);
    fmt::print("'cleat ops NAME' shows an operator's slots and options.\n");
}

void show_operator(const Declaration& declaration) {
    print_wrapped(fmt::format("{}: {}", declaration.name, declaration.summary), 0);
    fmt::print("\n");
    print_section("Inputs", slot_entries(declaration.inputs));
    print_section("Outputs", slot_entries(declaration.outputs));
    print_section("Options", option_entries(declaration.options));
    print_section("Notes", note_entries(declaration));
    fmt::print("Usage: cleat run {}{}{}{}\n", declaration.name,
               declaration.options.empty() ? "" : " [OPTION=VALUE ...]", slot_usage("--in", declaration.inputs),
               slot_usage("--out", declaration.outputs));
}

} // namespace cleat::tools
