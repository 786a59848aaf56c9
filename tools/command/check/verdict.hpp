// Whether one call gives the right result on this device, and how fast.
#pragma once

#include "command/tune/task.hpp"
#include "common/device.hpp"

#include <cleat/variant.hpp>

namespace cleat::tools {

/// A call of `cleat check`. Its name is its line, in the syntax of `cleat explain`.
struct CheckedCall : Task {
    /// Such a call is large. It needs a reference on the host, which judges a sample of its elements.
    bool is_timed = false;
};

struct Verdict {
    enum class Kind {
        right,
        unchecked, ///< Nothing spoke against it, and nothing could confirm it.
        wrong,     ///< Or it did not run.
        disputed,  ///< Two variants differ, and there is no telling which is right.
    };

    Kind kind = Kind::right;
    /// For people: what it was compared with, and how it differs.
    std::string reason{};
    /// Empty if it could not be configured.
    std::vector<Choice> choices{};
    /// Of a timed call that is right.
    double microseconds = 0, flops = 0, bytes = 0;

    [[nodiscard]] bool is_bad() const { return kind == Kind::wrong || kind == Kind::disputed; }
};

/// Runs the call as `context` configures it. An error of the device or its compiler is a verdict too.
[[nodiscard]] Verdict examine(const Runtime& runtime, const Context& context, const CheckedCall& call);

/// The first line of what is known about it.
[[nodiscard]] std::string describe_failure(const std::exception& error);

} // namespace cleat::tools
