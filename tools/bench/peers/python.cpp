// Drives a peer's script. scripts/protocol.py describes the messages.
#include "peers/peer.hpp"

#include "subprocess.hpp"

#include <set>
#include <system_error>

namespace cleat::bench {
namespace {

using Json = nlohmann::json;

std::shared_ptr<const Subprocess> start(std::vector<std::string> command) {
    try {
        return std::make_shared<const Subprocess>(std::move(command));
    } catch (const std::system_error& error) {
        throw PeerAbsent{error.what()};
    }
}

Json ask(const Subprocess& child, const char* task, const Workload& workload, const Problem& problem) {
    Json request{{"task", task}, {"op", workload.op}, {"fields", workload.fields}, {"sets", problem.sets}};
    request["cache_bytes"] = problem.cache_bytes;
    request["inputs"] = Json::array();
    for (const auto& [name, tensor] : problem.inputs)
        request["inputs"].push_back({{"name", name},
                                     {"type", to_string(tensor.info().type)},
                                     {"shape", tensor.info().shape},
                                     {"strides", tensor.info().strides},
                                     {"bytes", tensor.bytes().size()}});
    for (const Sample& sample : problem.samples)
        request["samples"].push_back(sample.index);
    request["type"] = workload.type;
    child.send(request);
    for (const auto& [name, tensor] : problem.inputs)
        child.send(tensor.bytes());

    Json reply = child.receive();
    if (reply.contains("error"))
        throw std::runtime_error{reply["error"].get<std::string>()};
    return reply;
}

void compile(const Subprocess& child, std::span<const Workload> workloads) {
    for (const Workload& workload : workloads)
        try {
            ask(child, "compile", workload, make_problem(workload));
        } catch (const std::exception&) {
            // The row meets it again, and reports it.
        }
    ask(child, "wait", {}, {});
}

std::optional<Measurement> measure(const Subprocess& child, const Workload& workload, const Problem& problem) {
    const Json reply = ask(child, "time", workload, problem);
    if (!reply.contains("us"))
        return std::nullopt;

    Measurement measurement{.us = reply["us"],
                            .error = reply.value("difference", 0.0),
                            .path = reply.value("path", ""),
                            .launches = reply.value("launches", 0U)};
    if (!problem.samples.empty())
        measurement.error = check_peer(problem.samples, reply.at("values").get<std::vector<double>>(),
                                       problem.peer_type.value_or(problem.output.type), problem.math);
    for (const Json& result : reply.value("results", Json::array())) {
        const TensorInfo info{result.at("shape"), parse_data_type(result.at("type").get<std::string>())};
        measurement.results.emplace(result.at("name"), HostTensor{info, child.receive(info.bytes())});
    }
    return measurement;
}

} // namespace

Peer python_peer(const Device& device, const std::string& python, const std::filesystem::path& script,
                 const std::map<std::string, std::string>& provider_options) {
    const Json settings{{"device", device.is_cpu ? "cpu" : tools::name_of(device.device)},
                        {"threads", device.cores},
                        {"sample_us", device.timing.sample_us},
                        {"samples", device.timing.samples},
                        {"provider_options", provider_options}};
    // With -B, Python leaves no compiled modules beside the script.
    const auto child = start({python, "-B", script, settings.dump()});
    const Json greeting = child->receive();
    if (greeting.contains("absent"))
        throw PeerAbsent{greeting["absent"].get<std::string>()};
    const std::set<std::string> operators = greeting.at("operators");
    Peer peer{greeting.at("about"), [child, operators](const Workload& workload, const Problem& problem) {
                  return operators.contains(workload.op) ? measure(*child, workload, problem) : std::nullopt;
              }};
    if (greeting.at("compiles"))
        peer.compile = [child](std::span<const Workload> workloads) { compile(*child, workloads); };
    return peer;
}

} // namespace cleat::bench
