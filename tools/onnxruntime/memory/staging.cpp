#include "onnxruntime/memory/staging.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <thread>
#include <utility>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace cleat::onnx {

namespace {

/// One transfer, which takes several times as long as its enqueue; and what a thread copies at a time.
constexpr std::size_t chunk_bytes = 1 << 20, share_bytes = 64 << 10;
/// More copy no faster. They also go on spinning afterwards, which slows the enqueues.
constexpr std::size_t most_threads = 12;
constexpr std::size_t most_pinned_bytes = 256 << 20;

/// How some pieces are cut up for the bus and for the threads.
class Transfer {
public:
    struct Chunk {
        std::byte* host; ///< In the mirror, if it has any shares.
        std::size_t offset, size, shares;
    };
    struct Share {
        std::byte *host, *mirror;
        std::size_t size, chunk;
    };

    Transfer(std::span<const Piece> pieces, std::byte* mirror) {
        for (const auto& [host, offset, size, is_pinned] : pieces)
            if (mirror != nullptr && !is_pinned)
                for (std::size_t at = 0; at < size; at += share_bytes)
                    add_share(host + at, mirror, offset + at, std::min(share_bytes, size - at));
            else if (size > 0)
                chunks_.push_back({host, offset, size, 0});
    }

    [[nodiscard]] const std::vector<Chunk>& chunks() const { return chunks_; }
    [[nodiscard]] std::size_t threads() const { return std::clamp<std::size_t>(bytes_ / share_bytes, 1, most_threads); }
    /// Each once, in order, and null after the last. Thread-safe.
    const Share* take_share() {
        const std::size_t index = taken_++;
        return index < shares_.size() ? &shares_[index] : nullptr;
    }

private:
    void add_share(std::byte* host, std::byte* mirror, std::size_t offset, std::size_t size) {
        if (chunks_.empty() || chunks_.back().shares == 0 || chunks_.back().size >= chunk_bytes)
            chunks_.push_back({mirror + offset, offset, 0, 0});
        chunks_.back().size = offset + size - chunks_.back().offset;
        ++chunks_.back().shares;
        shares_.push_back({host, mirror + offset, size, chunks_.size() - 1});
        bytes_ += size;
    }

    std::vector<Chunk> chunks_;
    std::vector<Share> shares_;
    std::size_t bytes_ = 0; ///< Of all shares.
    std::atomic<std::size_t> taken_ = 0;
};

/// Calls `lead` on this thread, and meanwhile `help`, which must not throw or wait for it, on the others.
void with_helpers(const ParallelFor& parallel_for, std::size_t threads, const std::function<void()>& lead,
                  const std::function<void()>& help) {
    bool has_led = false;
    std::exception_ptr error;
    parallel_for(threads, [&, leader = std::this_thread::get_id()](std::size_t /*index*/) {
        if (std::this_thread::get_id() != leader || std::exchange(has_led, true))
            return help();
        try {
            lead();
        } catch (...) {
            error = std::current_exception();
        }
    });
    if (error)
        std::rethrow_exception(error);
    if (!has_led)
        lead();
}

/// Past the caches, from which a device would fetch the bytes at half the speed.
void copy_for_device(std::byte* to, const std::byte* from, std::size_t size) {
    std::size_t done = 0;
#ifdef __SSE2__
    // The hardware's own prefetching stops at each page.
    constexpr std::size_t line = 64, ahead = 4096;
    for (; reinterpret_cast<std::uintptr_t>(to) % sizeof(__m128i) == 0 && done + line <= size; done += line) {
        __builtin_prefetch(from + std::min(done + ahead, size), 0, 2);
        for (std::size_t at = done; at < done + line; at += sizeof(__m128i))
            _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                             _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
    }
    _mm_sfence();
#endif
    std::memcpy(to + done, from + done, size - done);
}

} // namespace

StagingBuffer::StagingBuffer(const tools::Runtime& runtime, const cl::CommandQueue& queue, std::size_t size)
    : buffer_{runtime.allocate(size)}, size_{size} {
    if (size <= most_pinned_bytes)
        mirror_ = std::static_pointer_cast<std::byte>(runtime.pinned(queue, size));
}

void StagingBuffer::send(const cl::CommandQueue& queue, std::span<const Piece> pieces,
                         const ParallelFor& parallel_for) const {
    stream(pieces, parallel_for, [&](const SendUpTo& send_up_to) { send_up_to(queue, size_, nullptr); });
}

void StagingBuffer::stream(std::span<const Piece> pieces, const ParallelFor& parallel_for,
                           const std::function<void(const SendUpTo&)>& meanwhile) const {
    Transfer transfer{pieces, mirror_.get()};
    std::vector<std::atomic<std::size_t>> copied(transfer.chunks().size());
    const auto copy_share = [&] {
        const Transfer::Share* const share = transfer.take_share();
        if (share != nullptr) {
            copy_for_device(share->mirror, share->host, share->size);
            ++copied[share->chunk];
        }
        return share != nullptr;
    };
    std::size_t next = 0, sent = 0;
    const auto send_up_to = [&](const cl::CommandQueue& queue, std::size_t end, cl::Event* event) {
        while (next < transfer.chunks().size() && std::max(sent, transfer.chunks()[next].offset) < end) {
            const auto& [host, offset, size, shares] = transfer.chunks()[next];
            while (copied[next] < shares)
                if (!copy_share())
                    std::this_thread::yield();
            const std::size_t first = std::max(sent, offset);
            sent = std::min(end, offset + size);
            next += sent == offset + size ? 1 : 0;
            queue.enqueueWriteBuffer(buffer_, CL_FALSE, first, sent - first, host + (first - offset), nullptr,
                                     sent == end ? event : nullptr);
        }
    };
    const auto lead = [&] { meanwhile(send_up_to); };
    // The others do not enqueue: they would spend far longer on the driver's locks than on copying.
    with_helpers(parallel_for, transfer.threads(), lead, [&] {
        while (copy_share())
            continue;
    });
}

void StagingBuffer::fetch(const cl::CommandQueue& queue, std::span<const Piece> pieces,
                          const ParallelFor& parallel_for) const {
    Transfer transfer{pieces, mirror_.get()};
    if (transfer.chunks().empty()) {
        queue.finish();
        return;
    }
    std::vector<cl::Event> arrivals;
    for (const auto& [host, offset, size, shares] : transfer.chunks())
        queue.enqueueReadBuffer(buffer_, CL_FALSE, offset, size, host, nullptr, &arrivals.emplace_back());
    arrivals.front().wait();

    // One thread at a time waits for the driver.
    std::mutex waiting;
    std::atomic<std::size_t> arrived = 1;
    cl_int status = CL_SUCCESS;
    parallel_for(transfer.threads(), [&](std::size_t /*index*/) {
        while (const Transfer::Share* const share = transfer.take_share()) {
            while (arrived <= share->chunk)
                if (const std::unique_lock lock{waiting, std::try_to_lock}; lock && arrived <= share->chunk) {
                    status = std::min(status, clWaitForEvents(1, &arrivals[arrived]()));
                    ++arrived;
                } else {
                    std::this_thread::yield();
                }
            std::memcpy(share->host, share->mirror, share->size);
        }
    });
    if (status != CL_SUCCESS)
        throw cl::Error{status, "clWaitForEvents"};
    if (arrived < arrivals.size())
        arrivals.back().wait();
}

} // namespace cleat::onnx
