#pragma once

#include <nlohmann/json.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <sys/types.h>

namespace cleat::bench {

/// A program whose standard input is a socket that carries both directions. A message is a line of JSON.
class Child {
public:
    /// Throws `std::system_error` if it cannot be started.
    explicit Child(std::vector<std::string> command);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    /// Waits for it to end.
    ~Child();

    void send(std::span<const std::byte> bytes) const;
    void send(const nlohmann::json& message) const;
    [[nodiscard]] std::vector<std::byte> receive(std::size_t count) const;
    [[nodiscard]] nlohmann::json receive() const;

private:
    pid_t id_ = 0;
    int socket_ = -1;
};

/// The child's side of `receive`.
void tell_parent(const nlohmann::json& message);

} // namespace cleat::bench
