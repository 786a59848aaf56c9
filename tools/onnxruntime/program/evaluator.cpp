#include "onnxruntime/program/evaluator.hpp"

#include "common/elements.hpp"
#include "onnxruntime/program/host_calls.hpp"
#include "onnxruntime/program/views.hpp"
#include "onnxruntime/text.hpp"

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
    if (storage.origin != Storage::Origin::literal &&
        (storage.origin != Storage::Origin::input || !storage.info.constant))
        return false;
    for (std::int64_t place = 0; place < storage.info.elements(); ++place)
        if (!test(load_integer(storage.info.type, storage.data(), place)))
            return false;
    return true;
}

std::optional<double> constant_scalar(const Program& program, const Value& value) {
    const Storage& storage = program.storages[value.storage];
    if (storage.origin != Storage::Origin::input || !value.info.constant || value.info.elements() != 1)
        return std::nullopt;
    return tools::load_element(value.info.type, storage.data(), value.first);
}

} // namespace cleat::onnx
