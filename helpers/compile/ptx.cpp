#include "helpers/compile/ptx.hpp"

#include "helpers/arithmetic.hpp"
#include "helpers/text.hpp"

#include <algorithm>
#include <cstring>
#include <map>

namespace cleat::detail {
namespace {

constexpr std::string_view wait_mark = "//griddepcontrol.wait";

/// Several times as fast as `std::string_view::find`, on text whose every line has the first letter.
std::size_t find_in(std::string_view whole, std::string_view part) {
    const void* const found = memmem(whole.data(), whole.size(), part.data(), part.size());
    return found != nullptr ? static_cast<const char*>(found) - whole.data() : std::string_view::npos;
}

bool contains(std::string_view whole, std::string_view part) { return find_in(whole, part) != std::string_view::npos; }

void replace_all(std::string& code, std::string_view from, std::string_view to) {
    std::string result;
    std::string_view rest = code;
    for (std::size_t at = 0; (at = find_in(rest, from)) != std::string_view::npos;
         rest.remove_prefix(at + from.size())) {
        result.reserve(code.size());
        result.append(rest.substr(0, at)).append(to);
    }
    if (rest.size() < code.size())
        code = std::move(result.append(rest));
}

/// The driver's time to load a module grows with its text, of which indents and these comments are a quarter. Braces
/// and directives keep their indent, which tells them from the module's own.
void drop_formatting(std::string& code) {
    for (const std::string_view comment : {"\t// begin inline asm\n", "\t// end inline asm\n"})
        replace_all(code, comment, "");
    char* kept = code.data();
    for (char previous = 0; const char& letter : code) {
        const char next = (&letter)[1]; // A string ends in a null.
        const bool is_indent = previous == '\n' && next != '{' && next != '}' && next != '.';
        if ((letter != ' ' && letter != '\t') || !(is_indent || previous == ' ' || previous == ','))
            *kept++ = previous = letter;
    }
    code.resize(kept - code.data());
}

/// What lies between the next `before` and the next `after`. `code` moves on to the latter.
std::string_view take_between(std::string_view& code, std::string_view before, std::string_view after) {
    code.remove_prefix(std::min(std::min(find_in(code, before), code.size()) + before.size(), code.size()));
    const std::string_view taken = code.substr(0, find_in(code, after));
    code.remove_prefix(taken.size());
    return taken;
}

std::size_t to_size(std::string_view digits) { return std::stoul(std::string{digits}); }

/// Lays `.shared .align 4 .b8 name[size];` and `.shared .align 4 .u32 name;` end to end, in the megakernel's memory.
void move_local_variables(PtxEntry& entry) {
    std::map<std::string, std::size_t, std::greater<>> offsets; // Sorted so that `sum_ab` is replaced before `sum_a`.
    for (std::size_t at = 0; (at = find_in(entry.body, ".shared .align ")) != std::string::npos;) {
        const std::size_t length = entry.body.find(';', at) + 1 - at;
        std::string_view line = std::string_view{entry.body}.substr(at, length);
        const std::size_t alignment = to_size(take_between(line, ".align ", " "));
        const std::string_view type = take_between(line, ".", " ");
        const std::string_view name = take_between(line, " ", contains(line, "[") ? "[" : ";");
        const std::size_t count = line == ";" ? 1 : to_size(take_between(line, "[", "]"));
        const std::size_t offset = round_up(entry.local_bytes, alignment);
        offsets.emplace(name, offset);
        entry.local_bytes = offset + count * to_size(type.substr(1)) / 8;
        entry.body.erase(at, length);
    }
    for (const auto& [name, offset] : offsets)
        replace_all(entry.body, name, text("local_memory+{}", offset));
}

/// As `await_arrivals` in cl_kernels/counter.h. Bulk copies read through a proxy of their own.
std::string wait_for_previous_part(bool has_bulk_copies) {
    return text(R"({{
    .reg .pred %waits; .reg .b32 %arrived;
    setp.eq.u32 %waits, %awaited, 0;
    @%waits bra.uni done;
    setp.eq.u32 %waits, %item, 0;
    @!%waits bra ready;
again:
    ld.acquire.gpu.global.u32 %arrived, [%counter+-{}];
    setp.lt.u32 %waits, %arrived, %awaited;
    @%waits bra again;
ready:
    barrier.sync 0; {}
done:
}})",
                counter_pitch, has_bulk_copies ? "fence.proxy.async.global;" : "");
}

/// Edits the body to stand in a megakernel, where registers have its place in the grid and its parameters' addresses.
void make_part(PtxEntry& entry) {
    if (!contains(entry.header, "sm_90a"))
        drop_formatting(entry.body);
    replace_all(entry.body, entry.name + "_param_", "%parameter");
    replace_all(entry.body, "%ctaid.x", "%group");
    replace_all(entry.body, "%nctaid.x", "%groups");
    entry.body.insert(0, "\n");
    for (const std::string before : {"\n", "\t", " "})
        replace_all(entry.body, before + "ret;", before + "bra arrive;");
    replace_all(entry.body, "ld.global.nc", "ld.global"); // An earlier part may have written it.
    move_local_variables(entry);
    if (!contains(entry.body, wait_mark))
        entry.body.insert(0, wait_mark);
    replace_all(entry.body, wait_mark, wait_for_previous_part(contains(entry.body, "cp.async.bulk")));
}

/// Less its number.
std::string parameter_of(std::size_t part) { return text("part{}_param_", part); }

/// A work-group of part `index` goes to the code of part `first`, which is the first with the same kernel.
std::string dispatch_ptx(std::size_t index, std::size_t first, bool is_last) {
    return text(R"(
selp.u32 %awaited, 0, %groups, %is_parallel;
ld.param.u32 %groups, [group_counts+{}];
add.u64 %counter, %counters, {};
mov.b64 %shift, {}0; mov.b64 %offset, {}0; sub.u64 %shift, %shift, %offset;
mov.pred %is_last, {};
setp.lt.u32 %test, %group, %groups;
@%test bra.uni part{};
sub.u32 %group, %group, %groups;)",
                4 * index, counter_pitch * index, parameter_of(index), parameter_of(first),
                is_last ? "1" : "%is_parallel", first);
}

/// It finds its parameters `%shift` bytes after those of part `index`: they start with a 64-bit word and none is
/// aligned to more, so each part's lie alike. Work-items that it has no use for end at once.
std::string code_ptx(const PtxEntry& entry, std::size_t index) {
    const auto count = std::ranges::count(entry.parameters, ',') + 1;
    std::string addresses = text(".reg .b64 %parameter<{}>;", count);
    for (std::ptrdiff_t number = 0; number < count; ++number)
        addresses +=
            text("\nmov.b64 %offset, {0}{1}; add.u64 %parameter{1}, %offset, %shift;", parameter_of(index), number);
    return text(R"(
part{}: {{
    setp.ge.u32 %test, %item, {};
    @%test ret;
    {}
    {{ {} }}
arrive:
    @%is_last ret;
    barrier.sync 0;
    setp.eq.u32 %test, %item, 0;
    @%test red.release.gpu.global.add.u32 [%counter], 1;
    ret;
}})",
                index, entry.group_size, addresses, entry.body);
}

} // namespace

std::string for_sm_90a(std::string module, std::size_t groups_per_unit) {
    if (!contains(module, ".target sm_90") || !contains(module, "//sm_90a "))
        fail(ErrorCode::build_failed, "the driver's binary is not PTX for sm_90 with its comments kept");
    replace_all(module, ".target sm_90", ".target sm_90a");
    replace_all(module, "//sm_90a ", "");
    drop_formatting(module);
    if (groups_per_unit > 0)
        replace_all(module, ".reqntid", text(".minnctapersm {} .reqntid", groups_per_unit));
    return module;
}

std::optional<PtxEntry> PtxEntry::find(std::string_view module, std::string_view name) {
    for (const std::string_view directive : {"\n.func", "\n.const", "\n.global", "\n.shared", "\n.extern", "\n.weak"})
        if (contains(module, directive))
            return std::nullopt;
    PtxEntry entry{.name = std::string{name}};
    entry.header = text(".version{}", take_between(module, ".version", "\n\n"));
    entry.parameters = take_between(module, text(".entry {}(", name), ")");
    const std::string_view group_size = take_between(module, ".reqntid ", ",");
    entry.body = take_between(module, "\n{\n", "\n\n}\n");
    // Its place in the grid must come from the two registers that are renamed, and its warps must not be specialized.
    const auto is_used = [&](std::string_view word) { return contains(entry.body, word); };
    if (module.empty() || is_used("%envreg") || is_used("%ntid") || is_used("setmaxnreg") || is_used("tensormap"))
        return std::nullopt;
    entry.group_size = to_size(group_size);
    make_part(entry);
    return entry.group_size % 32 == 0 ? std::optional{std::move(entry)} : std::nullopt;
}

std::string megakernel_ptx(std::span<const PtxEntry* const> parts, std::size_t groups_per_unit) {
    std::string header = parts.front()->header, parameters, dispatch, code;
    std::size_t group_size = 0, local_bytes = 4;
    for (std::size_t index = 0; index < parts.size(); ++index) {
        const PtxEntry& part = *parts[index];
        header = contains(part.header, "sm_90a") ? part.header : header;
        parameters += part.parameters + ",";
        replace_all(parameters, part.name + "_param_", parameter_of(index));
        const std::size_t first = std::ranges::find(parts, &part) - parts.begin();
        dispatch += dispatch_ptx(index, first, index + 1 == parts.size());
        code += first == index ? code_ptx(part, index) : "";
        group_size = std::max(group_size, part.group_size);
        local_bytes = std::max(local_bytes, part.local_bytes);
    }
    return text(R"({}

.entry megakernel({}
    .param .u64 .ptr .global .align 1 counters_buffer,
    .param .u64 counters_offset,
    .param .align 4 .b8 group_counts[{}]
)
.reqntid {}, 1, 1
.minnctapersm {}
{{
.shared .align 1024 .b8 local_memory[{}];
.reg .pred %test, %is_last, %is_parallel;
.reg .b32 %item, %group, %groups, %awaited;
.reg .b64 %counters, %counter, %offset, %shift;
ld.param.u64 %counters, [counters_buffer];
ld.param.u64 %offset, [counters_offset];
setp.eq.u64 %is_parallel, %offset, -1;
add.u64 %counters, %counters, %offset;
mov.u32 %item, %tid.x;
mov.u32 %group, %ctaid.x;
mov.u32 %groups, 0;
{}
ret;
{}
}}
)",
                header, parameters, 4 * parts.size(), group_size, groups_per_unit, local_bytes, dispatch, code);
}

} // namespace cleat::detail
