#pragma once

#include <functional>
#include <future>
#include <latch>
#include <vector>

namespace cleat::test {

inline constexpr int thread_count = 8;

/// Starts `work(0)`, `work(1)`, ... at the same moment and waits for them all. Catch's macros are not thread-safe, so
/// a thread reports a failure by throwing, which this passes on.
inline void in_threads(const std::function<void(int)>& work) {
    std::latch start{thread_count};
    std::vector<std::future<void>> threads;
    for (int thread = 0; thread < thread_count; ++thread)
        threads.push_back(std::async(std::launch::async, [&, thread] {
            start.arrive_and_wait();
            work(thread);
        }));
    for (std::future<void>& thread : threads)
        thread.get();
}

} // namespace cleat::test
