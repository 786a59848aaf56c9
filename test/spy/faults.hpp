// Makes OpenCL calls fail, and counts the references that are left behind. The entry points in spy.cpp report here.
#pragma once

#include <cleat/opencl.hpp>

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace cleat::test {

/// Watches the calls of all threads for as long as it lives.
class Faults {
public:
    enum class Extent { one_call, all_that_follow };
    /// The one status that every entry point may return.
    static constexpr cl_int status = CL_OUT_OF_HOST_MEMORY;

    /// `first` counts from 0.
    Faults(int first, Extent extent);
    Faults(const Faults&) = delete;
    Faults& operator=(const Faults&) = delete;
    ~Faults();

    /// Runs `action`, whose calls are the ones that count. Checks that it throws the right `Error` if one fails, and
    /// returns whether it came to its end. A release cannot be reported, because destructors make them: it takes
    /// effect and only says that it failed.
    bool inject(const std::function<void()>& action);
    /// Lets `inject` come to its end despite a failure.
    void allow_recovery() { may_recover_ = true; }
    /// The same, but only once this function has been called.
    void allow_recovery_after(std::string_view function) { recovers_after_ = function; }

    /// Null unless one exists.
    static Faults* current();
    /// Whether this call is to fail.
    bool intercept(std::string_view function);
    void count_reference(const void* handle, int change, std::string_view function);

private:
    friend void for_each_fault(const std::function<void(Faults&)>& scenario);

    struct References {
        int count = 0;
        std::string history;
    };

    const int first_;
    const Extent extent_;
    bool may_recover_ = false;
    std::string_view recovers_after_;
    std::mutex mutex_;
    bool armed_ = false;
    int calls_ = 0;
    /// The first to fail that is not a release.
    std::string_view failed_;
    std::map<const void*, References> references_;
};

/// Plays `scenario` with the first call of its `inject` failing, then the second, and so on; once for each extent.
/// Checks that it gives back every reference that it takes, and no more.
void for_each_fault(const std::function<void(Faults&)>& scenario);

} // namespace cleat::test
