#include "subprocess.hpp"

#include <array>
#include <system_error>

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace cleat::bench {
namespace {

std::size_t transferred(ssize_t result) {
    if (result > 0 || (result < 0 && errno == EINTR))
        return result > 0 ? static_cast<std::size_t>(result) : 0;
    throw std::runtime_error{"the other process has ended"};
}

void send_bytes(int socket, std::span<const std::byte> bytes) {
    while (!bytes.empty())
        bytes = bytes.subspan(transferred(send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL)));
}

void send_line(int socket, const nlohmann::json& message) {
    const std::string line = message.dump() + '\n';
    send_bytes(socket, std::as_bytes(std::span{line}));
}

} // namespace

Subprocess::Subprocess(std::vector<std::string> command) {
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
        throw std::system_error{error, std::generic_category(), "cannot start " + command[0]};
    }
}

Subprocess::~Subprocess() {
    close(socket_);
    waitpid(id_, nullptr, 0);
}

void Subprocess::send(std::span<const std::byte> bytes) const { send_bytes(socket_, bytes); }

void Subprocess::send(const nlohmann::json& message) const { send_line(socket_, message); }

std::vector<std::byte> Subprocess::receive(std::size_t count) const {
    std::vector<std::byte> bytes(count);
    for (std::size_t at = 0; at < count;)
        at += transferred(recv(socket_, &bytes[at], count - at, 0));
    return bytes;
}

// It looks ahead for the end of the line, because tensors may follow that.
nlohmann::json Subprocess::receive() const {
    std::string line;
    while (!line.ends_with('\n')) {
        std::array<char, 4096> buffer{};
        const std::string_view ahead{buffer.data(), transferred(recv(socket_, buffer.data(), buffer.size(), MSG_PEEK))};
        const std::size_t end = ahead.find('\n');
        line += ahead.substr(0, receive(end == ahead.npos ? ahead.size() : end + 1).size());
    }
    return nlohmann::json::parse(line);
}

void tell_parent(const nlohmann::json& message) { send_line(STDIN_FILENO, message); }

} // namespace cleat::bench
