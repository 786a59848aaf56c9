// The targets for the texts and bytes that the library reads, and for its planner.
#include "require.hpp"
#include "targets.hpp"

#include "helpers/compile/stored_program.hpp"
#include "helpers/declaration/option_text.hpp"

#include <cleat/declaration.hpp>
#include <cleat/planner.hpp>
#include <cleat/tuning.hpp>

#include <algorithm>
#include <cstdint>
#include <sstream>

namespace cleat::fuzz {
namespace {

using namespace detail;

/// What `work` gives, or nothing if it refuses as it should, with a message that holds `mention`.
template <class Work>
auto unless_refused(const Work& work, std::string_view mention = "") -> std::optional<decltype(work())> {
    try {
        return work();
    } catch (const Error& error) {
        const std::string_view message = error.what();
        require(error.code() == ErrorCode::invalid_argument && message.size() > mention.size() &&
                    message.find(mention) != message.npos,
                "a refusal says what is wrong", message);
        return std::nullopt;
    }
}

/// Texts are compared and not values, because NaN differs from itself.
template <class T>
void check_round_trip(const OptionInfo& option, std::string_view value) {
    using Text = OptionText<T>;
    if (option.syntax != Text::syntax())
        return;
    const std::string printed = Text::print(Text::parse(value));
    require(Text::print(Text::parse(printed)) == printed, "a value that is printed is read back", printed);
}

bool collide(const LiveRange& one, const Placement& here, const LiveRange& other, const Placement& there) {
    return here.blob == there.blob && std::max(one.first, other.first) <= std::min(one.last, other.last) &&
           std::max(here.offset, there.offset) < std::min(here.offset + one.size, there.offset + other.size);
}

} // namespace

/// The first line is an option's name, which every operator that has it is offered. The rest is its value.
bool fuzz_option(std::string_view input) {
    const std::string name{input.substr(0, input.find('\n'))};
    const std::string value{input.substr(std::min(name.size() + 1, input.size()))};
    bool accepted = false;
    for (const Declaration* declaration : catalog())
        for (const OptionInfo& option : declaration->options)
            if (option.name == name && unless_refused([&] { return declaration->parse({{name, value}}); }, name)) {
                accepted = true;
                check_round_trip<bool>(option, value);
                check_round_trip<std::int64_t>(option, value);
                check_round_trip<double>(option, value);
                check_round_trip<Dims>(option, value);
                check_round_trip<std::vector<double>>(option, value);
            }
    return accepted;
}

bool fuzz_tuning(std::string_view input) {
    const std::optional tuning = unless_refused([&] { return Tuning::parse(input); });
    require(!tuning || Tuning::parse(tuning->to_json()) == *tuning, "what is written is read back");
    return tuning.has_value();
}

/// The input serves as an entry, and as a binary to make one of.
bool fuzz_cache_entry(std::string_view input) {
    constexpr std::string_view key = "key";
    const std::span bytes = std::as_bytes(std::span{input});
    std::vector<std::byte> entry = seal(key, bytes);
    require(std::ranges::equal(unseal(key, entry), bytes), "what is sealed is unsealed");
    require(unseal("another key", entry).empty(), "an entry is good under its own key alone");

    const std::size_t anywhere = std::hash<std::string_view>{}(input);
    require(unseal(key, std::span{entry}.first(anywhere % entry.size())).empty(), "a cut entry is refused");
    entry[anywhere / 8 % entry.size()] ^= std::byte{1} << anywhere % 8;
    require(unseal(key, entry).empty(), "an entry with a flipped bit is refused");

    const std::span binary = unseal(key, bytes);
    require(binary.empty() || std::ranges::equal(seal(key, binary), bytes), "only what was sealed is unsealed");
    return !binary.empty();
}

/// Numbers: the largest blob, then each range's size, first step, last step and alignment.
bool fuzz_planner(std::string_view input) {
    std::istringstream numbers{std::string{input}};
    std::size_t max_blob_size = 0;
    numbers >> max_blob_size;
    std::vector<LiveRange> ranges;
    for (LiveRange range; numbers >> range.size >> range.first >> range.last >> range.alignment;)
        ranges.push_back(range);
    const std::optional plan = unless_refused([&] { return plan_memory(ranges, max_blob_size); });
    if (!plan)
        return false;

    for (std::size_t i = 0; i < ranges.size(); ++i) {
        const Placement& place = plan->placements.at(i);
        const std::size_t blob_size = plan->blobs.at(place.blob);
        require(blob_size <= max_blob_size, "no blob is past the limit");
        require(place.offset <= blob_size && ranges[i].size <= blob_size - place.offset, "a range lies in its blob");
        require(place.offset % ranges[i].alignment == 0, "a range is aligned");
        for (std::size_t j = 0; j < i; ++j)
            require(!collide(ranges[i], place, ranges[j], plan->placements[j]), "live ranges share no byte");
    }
    return true;
}

} // namespace cleat::fuzz
