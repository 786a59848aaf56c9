#include "onnxruntime/program/evaluator.hpp"

#include "common/elements.hpp"
#include "onnxruntime/program/host_calls.hpp"
#include "onnxruntime/program/views.hpp"
#include "onnxruntime/text.hpp"

#include <algorithm>
#include <cstring>
#include <set>

namespace cleat::onnx {
namespace {

/// Thrown on reaching an input that a dry run does not have.
struct Unknown {};

const std::byte* host_data(Storage& storage) {
    if (storage.origin == Storage::Origin::call || storage.origin == Storage::Origin::opaque)
        refuse("it needs the values of '{}' to configure, but they are computed in the run", storage.name);
    storage.was_read = true;
    if (storage.data() == nullptr)
        throw Unknown{};
    return storage.data();
}

std::int64_t load_integer(DataType type, const std::byte* data, std::int64_t place) {
    if (type != DataType::s64)
        return static_cast<std::int64_t>(tools::load_element(type, data, place));
    std::int64_t element = 0; // A double would round it.
    std::memcpy(&element, data + place * sizeof element, sizeof element);
    return element;
}

void check_size(const Program& program, const Value& value) {
    if (value.info.elements() > program.host_limit)
        refuse("it needs the {} values of '{}' to configure", value.info.elements(),
               program.storages[value.storage].name);
}

/// The storages behind a value that the host can compute, in the order of their calls.
std::set<std::size_t> computable_sources(const Program& program, const Value& value) {
    std::set<std::size_t> sources;
    for (std::vector<const Value*> open{&value}; !open.empty();) {
        const Value& next = *open.back();
        open.pop_back();
        if (const Call* call = program.writer_of(next);
            call != nullptr && host_can_do(*call) && sources.insert(next.storage).second)
            for (const Argument& input : call->inputs)
                open.push_back(&input.value);
    }
    return sources;
}

} // namespace

std::optional<Dims> read_integers(Program& program, const Value& value) try {
    std::map<std::size_t, Dims> computed;
    const Elements elements_of = [&](const Value& view) {
        check_size(program, view);
        const auto contents = computed.find(view.storage);
        Storage& storage = program.storages[view.storage];
        Dims elements = places_of(view);
        for (std::int64_t& element : elements)
            element = contents != computed.end() ? contents->second[element]
                                                 : load_integer(storage.info.type, host_data(storage), element);
        return elements;
    };
    for (const std::size_t storage : computable_sources(program, value)) {
        const Call& call = *program.writer_of({storage});
        check_size(program, call.result());
        Dims contents(call.result().info.elements());
        scatter(do_on_host(call, elements_of), call.result(), contents);
        computed.emplace(storage, std::move(contents));
    }
    return elements_of(value);
} catch (const Unknown&) {
    return std::nullopt;
}

std::optional<std::vector<double>> read_reals(Program& program, const Value& value) try {
    std::vector<double> reals;
    for (const std::int64_t place : places_of(value))
        reals.push_back(tools::load_element(value.info.type, host_data(program.storages[value.storage]), place));
    return reals;
} catch (const Unknown&) {
    return std::nullopt;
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
    if (type == DataType::s64)
        return static_cast<long double>(load_integer(type, storage.data(), value.first));
    return tools::load_element(type, storage.data(), value.first);
}

std::optional<double> constant_scalar(const Program& program, const Value& value) {
    const Storage& storage = program.storages[value.storage];
    if (storage.origin != Storage::Origin::input || !value.info.constant || value.info.elements() != 1)
        return std::nullopt;
    return tools::load_element(value.info.type, storage.data(), value.first);
}

} // namespace cleat::onnx
