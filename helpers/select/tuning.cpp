// The tuning table and its file.
#include "helpers/select/tuning.hpp"

#include <cleat/declaration.hpp>
#include <cleat/tuning.hpp>

#include "helpers/compile/context_state.hpp"
#include "helpers/memory/plan.hpp"
#include "helpers/select/signature.hpp"
#include "helpers/text.hpp"

// Under another name, the linker cannot merge this copy with the host's.
#define nlohmann cleat_nlohmann
#include <nlohmann/json.hpp>
#undef nlohmann

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

namespace cleat {

using namespace detail;

namespace {

using Json = cleat_nlohmann::json;

constexpr std::string_view format_name = "cleat-tuning";
constexpr std::uint64_t format_version = 2;

void check_size(std::uintmax_t bytes) {
    if (bytes > Tuning::max_bytes)
        refuse("a tuning may have at most {} bytes, got {}", Tuning::max_bytes, bytes);
}

Json parse_json(std::string_view json) {
    try {
        return Json::parse(json);
    } catch (const Json::exception& error) {
        // The message starts with an identifier, and may end with any amount of the text.
        constexpr std::size_t longest = 160;
        const std::string_view message = error.what();
        refuse("not valid JSON in UTF-8: {}", message.substr(message.find(' ') + 1, longest));
    }
}

const Json& field(const Json& object, const char* name, Json::value_t type, std::string_view expected) {
    const auto found = object.find(name);
    if (found == object.end())
        refuse("\"{}\" is missing", name);
    if (found->type() != type)
        refuse("\"{}\" must be {}", name, expected);
    return *found;
}

std::string text_field(const Json& object, const char* name) {
    auto value = field(object, name, Json::value_t::string, "a string").get<std::string>();
    if (value.find_first_not_of(' ') == std::string::npos)
        refuse("\"{}\" is empty", name);
    if (std::ranges::any_of(value, [](unsigned char letter) { return letter < ' '; }))
        refuse("\"{}\" has a control character", name);
    return value;
}

/// A pasted no-break space would otherwise make an entry that looks right and never applies.
std::string ascii_field(const Json& object, const char* name) {
    std::string value = text_field(object, name);
    if (std::ranges::any_of(value, [](unsigned char letter) { return letter > '~'; }))
        refuse("\"{}\" has a character that is not ASCII", name);
    return value;
}

/// Returns the version.
std::uint64_t check_format(const Json& file) {
    if (const auto format = file.find("format"); format == file.end() || *format != Json(format_name))
        refuse(R"(not a tuning file, which has "format": "{}")", format_name);
    const auto version = field(file, "version", Json::value_t::number_unsigned, "a whole number").get<std::uint64_t>();
    if (version == 0)
        refuse("there is no format version 0");
    if (version > format_version)
        refuse("format version {} is from a later release of cleat; this one reads up to version {}", version,
               format_version);
    return version;
}

std::string as_json(const std::string& value) {
    return Json(value).dump(-1, ' ', false, Json::error_handler_t::replace);
}

const std::string& device_name(const Context& context) { return ContextState::of(context).device.name; }

const std::string& call_of(const Operator& op) {
    const std::string& signature = Plan::of(op).recipe.signature;
    if (signature.empty())
        refuse("{}: a tuning knows only single operators, configured with a forced variant or a tuning", op.name());
    return signature;
}

} // namespace

Tuning Tuning::parse(std::string_view json) {
    check_size(json.size());
    const Json file = parse_json(json);
    const std::uint64_t version = check_format(file);

    Tuning tuning;
    std::size_t number = 0;
    for (const Json& entry : field(file, "entries", Json::value_t::array, "a list"))
        with_error_prefix(text("entry {}", ++number), [&] {
            const std::string device = text_field(entry, "device");
            const std::string call = canonical_signature(ascii_field(entry, "call"));
            const std::string variant = text_field(entry, "variant");
            if (tuning.variants_[call].try_emplace(device, variant).first->second != variant)
                refuse("an earlier entry has another variant for the same device and call");
        });
    if (version == 1)
        return tuning;

    number = 0;
    for (const Json& exclusion : field(file, "exclusions", Json::value_t::array, "a list"))
        with_error_prefix(text("exclusion {}", ++number), [&] {
            const std::string device = text_field(exclusion, "device");
            const std::string op = ascii_field(exclusion, "operator");
            tuning.exclusions_[{op, device}].insert(ascii_field(exclusion, "variant"));
        });
    return tuning;
}

Tuning Tuning::load(const std::filesystem::path& file) {
    return with_error_prefix(file.string(), [&] {
        std::error_code error;
        const std::uintmax_t bytes = std::filesystem::file_size(file, error);
        if (error)
            refuse("{}", error == std::errc::not_supported ? "not a regular file" : error.message());
        check_size(bytes);
        std::string json(bytes, '\0');
        if (!std::ifstream{file, std::ios::binary}.read(json.data(), std::ssize(json)))
            refuse("cannot be read: {}", std::generic_category().message(errno));
        return parse(json);
    });
}

// Sorted, with an entry to a line, so that files compare well under version control.
std::string Tuning::to_json() const {
    std::string entries;
    for (const auto& [call, by_device] : variants_)
        for (const auto& [device, variant] : by_device)
            entries += text(R"({}    {{"device": {}, "call": {}, "variant": {}}})", entries.empty() ? "\n" : ",\n",
                            as_json(device), as_json(call), as_json(variant));
    std::string exclusions;
    for (const auto& [key, variants] : exclusions_)
        for (const std::string& variant : variants)
            exclusions +=
                text(R"({}    {{"device": {}, "operator": {}, "variant": {}}})", exclusions.empty() ? "\n" : ",\n",
                     as_json(key.second), as_json(key.first), as_json(variant));
    // An earlier release can read a file without exclusions, and must refuse one with them, which it would ignore.
    std::string json = text("{{\n  \"format\": \"{}\",\n  \"version\": {},\n  \"entries\": [{}\n  ]{}\n}}\n",
                            format_name, exclusions.empty() ? 1 : 2, entries,
                            exclusions.empty() ? "" : text(",\n  \"exclusions\": [{}\n  ]", exclusions));
    check_size(json.size());
    return json;
}

void Tuning::record(const Operator& op) {
    if (op.context().variant().empty())
        refuse("{}: only a forced variant can be recorded", op.name());
    variants_[call_of(op)][device_name(op.context())] = op.context().variant();
}

void Tuning::forget(const Operator& op) {
    const auto call = variants_.find(call_of(op));
    if (call == variants_.end())
        return;
    call->second.erase(device_name(op.context()));
    if (call->second.empty())
        variants_.erase(call);
}

void Tuning::exclude(const Context& context, std::string_view op, std::string_view variant) {
    const std::string_view known = find_variant(variant).name;
    exclusions_[{std::string{find_operator(op).name}, device_name(context)}].emplace(known);
}

std::size_t Tuning::size() const noexcept {
    std::size_t entries = 0;
    for (const auto& [call, by_device] : variants_)
        entries += by_device.size();
    return entries;
}

TunedChoice TunedChoice::find(const Context& context, const std::string& signature) {
    const auto& variants = context.tuning()->variants_;
    const auto call = variants.find(signature);
    if (call == variants.end())
        return {.absence = text("no entry for {}", signature)};
    const auto entry = call->second.find(device_name(context));
    if (entry == call->second.end())
        return {.absence = text("its entry is for another device, {}", call->second.begin()->first)};
    return {.variant = entry->second};
}

// They go under an empty key, which no file can have.
Context TunedChoice::narrowed(const Context& context, std::string_view op) {
    const auto& exclusions = context.tuning()->exclusions_;
    const auto own = exclusions.find({std::string{op}, device_name(context)});
    if (own == exclusions.end())
        return context;
    Tuning tuning;
    tuning.exclusions_[{}] = own->second;
    return context.with_tuning(std::move(tuning));
}

bool TunedChoice::excludes(const Context& narrowed, std::string_view variant) {
    if (narrowed.tuning() == nullptr)
        return false;
    const auto& exclusions = narrowed.tuning()->exclusions_;
    const auto own = exclusions.find({});
    return own != exclusions.end() && own->second.contains(variant);
}

} // namespace cleat
