#include "onnxruntime/program/evaluator.hpp"

#include "common/elements.hpp"
#include "onnxruntime/program/views.hpp"
#include "onnxruntime/text.hpp"

#include <algorithm>
#include <cstring>
#include <set>

namespace cleat::onnx {
namespace {

std::int64_t load_integer(DataType type, const std::byte* data, std::int64_t place) {
    if (type != DataType::s64)
        return static_cast<std::int64_t>(tools::load_element(type, data, place));
    std::int64_t element = 0; // A double would round it.
    std::memcpy(&element, data + place * sizeof element, sizeof element);
    return element;
}

long double load_number(DataType type, const std::byte* data, std::int64_t place) {
    return type == DataType::s64 ? static_cast<long double>(load_integer(type, data, place))
                                 : tools::load_element(type, data, place);
}

/// The storages behind a value, in the order of their calls. Nothing unless the host can compute it.
std::optional<std::set<std::size_t>> sources_of(const Program& program, const Value& value) {
    const auto is_small = [&](const Argument& one) { return one.value.info.elements() <= program.host_limit; };
    std::set<std::size_t> sources;
    for (std::vector<std::size_t> open{value.storage}; !open.empty();) {
        const std::size_t next = open.back();
        open.pop_back();
        const Storage& storage = program.storages[next];
        const Call* const call = program.writer_of({next});
        if (storage.origin == Storage::Origin::opaque || storage.is_on_device)
            return std::nullopt;
        if (!sources.insert(next).second || call == nullptr)
            continue;
        if (!host_can_do(*call) || !std::ranges::all_of(call->inputs, is_small) || !is_small(call->outputs.front()))
            return std::nullopt;
        for (const Argument& input : call->inputs)
            open.push_back(input.value.storage);
    }
    return sources;
}

Numbers evaluate(const Program& program, const Value& value, const std::set<std::size_t>& sources) {
    std::map<std::size_t, Numbers> computed;
    const Elements elements_of = [&](const Value& view) {
        const auto contents = computed.find(view.storage);
        const Storage& storage = program.storages[view.storage];
        Numbers elements;
        elements.reserve(view.info.elements());
        for (const std::int64_t place : places_of(view))
            elements.push_back(contents != computed.end() ? contents->second[place]
                                                          : load_number(storage.info.type, storage.data(), place));
        return elements;
    };
    for (const std::size_t storage : sources)
        if (const Call* call = program.writer_of({storage})) {
            Numbers contents(call->result().info.elements());
            scatter(do_on_host(*call, elements_of), call->result(), contents);
            computed.emplace(storage, std::move(contents));
        }
    return elements_of(value);
}

} // namespace

std::optional<Numbers> read_numbers(Program& program, const Value& value) {
    constexpr std::int64_t most = 1 << 20;
    if (value.info.elements() > most)
        refuse("it needs the {} values of '{}' to configure", value.info.elements(),
               program.storages[value.storage].name);
    if (value.info.elements() == 0)
        return Numbers{};
    const std::optional<std::set<std::size_t>> sources = sources_of(program, value);
    if (!sources && !program.is_dry_run)
        throw Deferred{};
    bool is_known = sources.has_value();
    for (const std::size_t index : sources.value_or(std::set<std::size_t>{}))
        if (Storage& storage = program.storages[index]; storage.origin == Storage::Origin::input) {
            storage.was_read = true;
            is_known &= storage.data() != nullptr || storage.info.elements() == 0;
        }
    program.guesses += is_known ? 0 : 1;
    return is_known && sources ? std::optional{evaluate(program, value, *sources)} : std::nullopt;
}

std::optional<Dims> read_integers(Program& program, const Value& value) {
    const std::optional<Numbers> numbers = read_numbers(program, value);
    if (numbers && !std::ranges::all_of(*numbers, [](long double x) { return x >= -0x1p63L && x < 0x1p63L; }))
        refuse("'{}' must hold finite numbers that fit in 64 bits", program.storages[value.storage].name);
    return numbers ? std::optional{Dims(numbers->begin(), numbers->end())} : std::nullopt;
}

std::optional<std::vector<std::byte>> fold(const Program& program, const Value& value) {
    const std::optional<std::set<std::size_t>> sources = sources_of(program, value);
    const auto varies = [&](std::size_t index) {
        return program.writer_of({index}) == nullptr && !program.storages[index].is_fixed();
    };
    if (!sources || value.info.elements() > program.host_limit || std::ranges::any_of(*sources, varies))
        return std::nullopt;
    return bytes_of(evaluate(program, value, *sources), value.info.type);
}

std::vector<std::byte> bytes_of(const Numbers& numbers, DataType type) {
    std::vector<std::byte> bytes(numbers.size() * size_of(type));
    for (std::size_t i = 0; i < numbers.size(); ++i)
        if (type == DataType::s64) {
            const auto integer = static_cast<std::int64_t>(std::clamp<long double>(numbers[i], INT64_MIN, INT64_MAX));
            std::memcpy(&bytes[i * sizeof integer], &integer, sizeof integer);
        } else {
            tools::store_element(type, bytes.data(), i, static_cast<double>(numbers[i]));
        }
    return bytes;
}

bool is_known_to_hold(const Program& program, const Value& value, const std::function<bool(std::int64_t)>& test) {
    const Storage& storage = program.storages[value.storage];
    const auto passes = [&](std::int64_t place) {
        return test(load_integer(storage.info.type, storage.data(), place));
    };
    // A broadcast may be far larger than what it repeats.
    Value distinct = value;
    for (std::size_t axis = 0; axis < value.info.rank(); ++axis)
        if (value.info.strides[axis] == 0)
            distinct.info.shape[axis] = std::min<std::int64_t>(value.info.shape[axis], 1);
    return storage.is_fixed() && std::ranges::all_of(places_of(distinct), passes);
}

Dims fixed_integers(const Program& program, const Value& value) {
    const Storage& storage = program.storages[value.storage];
    if (!storage.is_fixed() || value.info.elements() > storage.info.elements())
        return {};
    Dims integers = places_of(value);
    for (std::int64_t& place : integers)
        place = load_integer(storage.info.type, storage.data(), place);
    return integers;
}

std::optional<long double> fixed_number(const Program& program, const Value& value) {
    const Storage& storage = program.storages[value.storage];
    const DataType type = value.info.type;
    if (!storage.is_fixed() || value.info.elements() == 0)
        return std::nullopt;
    // Exporters store masks that hide nothing. A row is left as it is, since products take their bias as one.
    const std::size_t size = size_of(type);
    if (value.info.bytes() != size && (storage.info.rank() < 2 || std::memcmp(storage.data(), storage.data() + size,
                                                                              storage.info.bytes() - size) != 0))
        return std::nullopt;
    return load_number(type, storage.data(), value.first);
}

std::optional<double> constant_scalar(const Program& program, const Value& value) {
    const Storage& storage = program.storages[value.storage];
    if (storage.origin != Storage::Origin::input || !value.info.constant || value.info.elements() != 1)
        return std::nullopt;
    return tools::load_element(value.info.type, storage.data(), value.first);
}

} // namespace cleat::onnx
