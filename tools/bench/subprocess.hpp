#pragma once

#include <nlohmann/json.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <sys/types.h>

namespace cleat::bench {

/// A program whose standard input is a socket that carries both directions. A message is a line of JSON.
class Subprocess {
public:
    /// Throws `std::system_error` if it cannot be started.
    explicit Subprocess(std::vector<std::string> command);
    Subprocess(const Subprocess&) = delete;
    Subprocess& operator=(const Subprocess&) = delete;
    /// Waits for it to end.
    ~Subprocess();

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
