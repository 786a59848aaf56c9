// Temporary files that go even if a signal ends the program. All of this is for the main thread alone.
#pragma once

#include <csignal>
#include <filesystem>

namespace cleat::tools {

/// From now on, Ctrl-C and the like remove the listed files before they end the program. Call it before a driver is
/// loaded: PoCL's compiler takes these signals too, and passes them on to the handlers that it found.
void handle_interruptions();

/// Before the file is made, and after it is gone.
void list_temporary(const std::filesystem::path& file);
void unlist_temporary(const std::filesystem::path& file);

/// While it lives, those signals wait.
class Uninterrupted {
public:
    Uninterrupted();
    Uninterrupted(const Uninterrupted&) = delete;
    Uninterrupted& operator=(const Uninterrupted&) = delete;
    ~Uninterrupted();

private:
    sigset_t earlier_{};
};

} // namespace cleat::tools
