#include "spy/faults.hpp"

#include "support/catch.hpp"
#include "support/errors.hpp"

#include <atomic>
#include <optional>

namespace cleat::test {
namespace {

std::atomic<Faults*> watching = nullptr;

} // namespace

Faults::Faults(int first, Extent extent) : first_{first}, extent_{extent} { watching = this; }
Faults::~Faults() { watching = nullptr; }
Faults* Faults::current() { return watching; }

bool Faults::inject(const std::function<void()>& action) {
    const auto arm = [&](bool armed) {
        const std::lock_guard lock{mutex_};
        armed_ = armed;
    };
    std::optional<Error> thrown;
    arm(true);
    try {
        action();
    } catch (const Error& error) {
        thrown = error;
    }
    arm(false);

    INFO("the call that failed: " << failed_);
    if (!thrown) {
        CHECK((failed_.empty() || may_recover_));
        return true;
    }
    INFO(thrown->what());
    CHECK(!failed_.empty());
    CHECK(thrown->code() == ErrorCode::out_of_memory);
    CHECK(mentions(thrown->what(), "CL_OUT_OF_HOST_MEMORY"));
    return false;
}

bool Faults::intercept(std::string_view function) {
    const std::lock_guard lock{mutex_};
    if (!armed_)
        return false;
    may_recover_ |= function == recovers_after_;
    const int call = calls_++;
    const bool fails = call == first_ || (call > first_ && extent_ == Extent::all_that_follow);
    if (fails && failed_.empty() && !function.starts_with("clRelease"))
        failed_ = function;
    return fails;
}

void Faults::count_reference(const void* handle, int change, std::string_view function) {
    const std::lock_guard lock{mutex_};
    References& references = references_[handle];
    references.history.append(" ").append(function);
    if ((references.count += change) == 0)
        references_.erase(handle);
}

void for_each_fault(const std::function<void(Faults&)>& scenario) {
    using enum Faults::Extent;
    for (const Faults::Extent extent : {one_call, all_that_follow})
        for (int first = 0;; ++first) {
            INFO("failing call " << first << (extent == one_call ? " alone" : " and all that follow"));
            Faults faults{first, extent};
            scenario(faults);

            INFO("the call that failed: " << faults.failed_);
            for (const auto& [handle, references] : faults.references_)
                FAIL_CHECK(references.count << " references are left after" << references.history);
            REQUIRE(faults.calls_ > 0);
            if (faults.calls_ <= first)
                break;
        }
}

} // namespace cleat::test
