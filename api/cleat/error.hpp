#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace [[gnu::visibility("default")]] cleat {

enum class ErrorCode {
    ok,
    invalid_argument, ///< A descriptor, option or name is wrong, or past a stated limit.
    invalid_pack,     ///< The memory, queue or `Prepared` given to a run does not fit. Nothing was enqueued.
    unsupported,      ///< The device, the forced variant or the compiled programs cannot do this.
    build_failed,     ///< The driver refused a program. The message carries the compiler's log.
    out_of_memory,    ///< The driver could not allocate.
    opencl,           ///< Any other OpenCL call failed.
};

/// The one exception that cleat throws. `std::bad_alloc` alone passes through it.
class Error : public std::runtime_error {
public:
    Error(ErrorCode code, const std::string& message) : std::runtime_error{message}, code_{code} {}
    /// The same error, said of `subject`.
    Error(std::string_view subject, const Error& inner)
        : Error{inner.code_, std::string{subject} + ": " + inner.what()} {
        cause_at_ = subject.size() + 2 + inner.cause_at_;
    }

    [[nodiscard]] ErrorCode code() const noexcept { return code_; }
    /// The end of `what`, without the subjects that lead up to it.
    [[nodiscard]] const char* cause() const noexcept { return what() + cause_at_; }

private:
    ErrorCode code_;
    std::size_t cause_at_ = 0;
};

/// The verdict of `validate`: what `configure` would have thrown, as a value.
class [[nodiscard]] Status {
public:
    Status() = default;
    Status(ErrorCode code, std::string message) : code_{code}, message_{std::move(message)} {}

    [[nodiscard]] bool ok() const noexcept { return code_ == ErrorCode::ok; }
    explicit operator bool() const noexcept { return ok(); }
    [[nodiscard]] ErrorCode code() const noexcept { return code_; }
    [[nodiscard]] const std::string& message() const noexcept { return message_; }

private:
    ErrorCode code_ = ErrorCode::ok;
    std::string message_;
};

} // namespace cleat
