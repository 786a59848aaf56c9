#include "common/interruption.hpp"

#include <array>
#include <list>

#include <unistd.h>

namespace cleat::tools {
namespace {

constexpr std::array interruptions{SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU};

/// Changed only while the signals wait.
std::list<std::filesystem::path> temporaries;

sigset_t interruption_set() {
    sigset_t set{};
    sigemptyset(&set);
    for (const int number : interruptions)
        sigaddset(&set, number);
    return set;
}

void on_interruption(int number) {
    // From a driver's thread, this would race with the making of a file.
    if (gettid() != getpid()) {
        tgkill(getpid(), getpid(), number);
        return;
    }
    for (const std::filesystem::path& file : temporaries)
        unlink(file.c_str());
    std::signal(number, SIG_DFL);
    std::raise(number);
    const sigset_t set = interruption_set();
    pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
    _exit(128 + number); // The first process of a container outlives its own signals.
}

} // namespace

void handle_interruptions() {
    struct sigaction action {};
    action.sa_handler = on_interruption;
    action.sa_mask = interruption_set();
    action.sa_flags = SA_RESTART;
    sigset_t ignored{};
    sigemptyset(&ignored);
    for (const int number : interruptions) {
        struct sigaction earlier {};
        sigaction(number, nullptr, &earlier);
        if (earlier.sa_handler == SIG_DFL)
            sigaction(number, &action, nullptr);
        else if (earlier.sa_handler == SIG_IGN)
            sigaddset(&ignored, number);
    }
    // As under nohup. The compiler's handler would take them all the same, and so make a system call fail.
    pthread_sigmask(SIG_BLOCK, &ignored, nullptr);
}

void list_temporary(const std::filesystem::path& file) {
    const Uninterrupted whole;
    temporaries.push_back(file);
}

void unlist_temporary(const std::filesystem::path& file) {
    const Uninterrupted whole;
    temporaries.remove(file);
}

Uninterrupted::Uninterrupted() {
    const sigset_t set = interruption_set();
    pthread_sigmask(SIG_BLOCK, &set, &earlier_);
}

Uninterrupted::~Uninterrupted() { pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }

} // namespace cleat::tools
