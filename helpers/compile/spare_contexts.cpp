#include "helpers/compile/spare_contexts.hpp"

#include <memory>

namespace cleat::detail {

SpareContexts::SpareContexts(const cl::Context& own, const cl::Device& device, std::size_t most)
    : device_{device}, left_to_create_{most} {
    idle_.reserve(most + 1); // So that giving one back cannot fail.
    idle_.push_back(retained<cl::Context>(own()));
}

cl::Program SpareContexts::build_in_one(const std::function<cl::Program(const cl::Context&)>& build) {
    cl::Context context = borrow();
    const auto end_loan = [this](cl::Context* borrowed) { give_back(std::move(*borrowed)); };
    const std::unique_ptr<cl::Context, decltype(end_loan)> loan{&context, end_loan};
    return build(context);
}

cl::Context SpareContexts::borrow() {
    std::unique_lock lock{mutex_};
    while (idle_.empty())
        if (returned_.wait_for(lock, patience) == std::cv_status::timeout && idle_.empty() && left_to_create_ > 0) {
            --left_to_create_;
            lock.unlock();
            // If the device has no room for it, the others do its share.
            if (cl::Context spare{clCreateContext(nullptr, 1, &device_(), nullptr, nullptr, nullptr)};
                spare() != nullptr)
                return spare;
            lock.lock();
        }
    cl::Context context = std::move(idle_.back());
    idle_.pop_back();
    return context;
}

void SpareContexts::give_back(cl::Context context) {
    const std::lock_guard lock{mutex_};
    idle_.push_back(std::move(context));
    returned_.notify_all();
}

} // namespace cleat::detail
