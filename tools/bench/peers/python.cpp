// Drives a peer's script. protocol.py describes the messages.
#include "peers/peer.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>
#include <set>
#include <system_error>

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace cleat::bench {
namespace {

using Json = nlohmann::json;

/// A program whose standard input is a socket that carries both directions.
class Child {
public:
    explicit Child(std::vector<std::string> command) {
        std::array<int, 2> ends{};
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
            throw std::system_error{errno, std::generic_category(), "socketpair"};
        std::vector<char*> arguments;
        for (std::string& word : command)
            arguments.push_back(word.data());
        arguments.push_back(nullptr);

        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
        const int error = posix_spawnp(&id_, arguments[0], &actions, nullptr, arguments.data(), environ);
        posix_spawn_file_actions_destroy(&actions);
        close(ends[1]);
        socket_ = ends[0];
        if (error != 0) {
            close(socket_);
            throw PeerAbsent{fmt::format("cannot start {}: {}", command[0], std::strerror(error))};
        }
    }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() {
        close(socket_);
        waitpid(id_, nullptr, 0);
    }

    void send(std::span<const std::byte> bytes) const {
        while (!bytes.empty())
            bytes = bytes.subspan(transferred(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL)));
    }
    void send(const Json& message) const {
        const std::string line = message.dump() + '\n';
        send(std::as_bytes(std::span{line}));
    }
    [[nodiscard]] std::vector<std::byte> receive(std::size_t count) const {
        std::vector<std::byte> bytes(count);
        for (std::size_t at = 0; at < count;)
            at += transferred(recv(socket_, &bytes[at], count - at, 0));
        return bytes;
    }
    /// It looks ahead for the end of the line, because tensors may follow that.
    [[nodiscard]] Json receive() const {
        std::string line;
        while (!line.ends_with('\n')) {
            std::array<char, 4096> buffer{};
            const std::string_view ahead{buffer.data(),
                                         transferred(recv(socket_, buffer.data(), buffer.size(), MSG_PEEK))};
            const std::size_t end = ahead.find('\n');
            line += ahead.substr(0, receive(end == ahead.npos ? ahead.size() : end + 1).size());
        }
        return Json::parse(line);
    }

private:
    static std::size_t transferred(ssize_t result) {
        if (result > 0 || (result < 0 && errno == EINTR))
            return result > 0 ? static_cast<std::size_t>(result) : 0;
        throw std::runtime_error{"the Python process has ended"};
    }

    pid_t id_ = 0;
    int socket_ = -1;
};

std::optional<Measurement> measure(const Child& child, const Workload& workload, const Problem& problem) {
    Json request{{"op", workload.op}, {"fields", workload.fields}};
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

    const Json reply = child.receive();
    if (reply.contains("error"))
        throw std::runtime_error{reply["error"].get<std::string>()};
    if (!reply.contains("us"))
        return std::nullopt;

    Measurement measurement{.us = reply["us"], .path = reply.value("path", "")};
    if (!problem.samples.empty())
        measurement.error = check_peer(problem.samples, reply.at("values").get<std::vector<double>>(),
                                       problem.output.type, problem.math);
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
    const auto child = std::make_shared<const Child>(std::vector<std::string>{python, "-B", script, settings.dump()});
    const Json greeting = child->receive();
    if (greeting.contains("absent"))
        throw PeerAbsent{greeting["absent"].get<std::string>()};
    const std::set<std::string> operators = greeting.at("operators");
    return {greeting.at("about"), [child, operators](const Workload& workload, const Problem& problem) {
                return operators.contains(workload.op) ? measure(*child, workload, problem) : std::nullopt;
            }};
}

} // namespace cleat::bench
