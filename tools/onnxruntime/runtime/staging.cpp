#include "onnxruntime/runtime/staging.hpp"

#include <algorithm>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace cleat::onnx {

namespace {

/// One transfer, which takes several times as long as its enqueue.
constexpr std::size_t chunk_bytes = 2 << 20;
/// One thread's share of copying it, and the least that is shared out.
struct Sharing {
    std::size_t share, least;
};
/// Threads that have been woken go on spinning, which slows the enqueues by more than a smaller copy would gain.
/// Results are slower to copy, as the device has just put them past the caches.
constexpr Sharing to_send{128 << 10, 1 << 20}, to_fetch{64 << 10, 128 << 10};
constexpr std::size_t most_pinned_bytes = 256 << 20;

struct Chunk {
    std::size_t offset, size;
};

/// They cover the stretch of a buffer that has the pieces.
std::vector<Chunk> chunks_of(std::span<const Piece> pieces) {
    std::size_t end = 0;
    for (const Piece& piece : pieces)
        end = std::max(end, piece.size > 0 ? piece.offset + piece.size : 0);
    std::vector<Chunk> chunks;
    for (std::size_t offset = 0; offset < end; offset += chunk_bytes)
        chunks.push_back({offset, std::min(chunk_bytes, end - offset)});
    return chunks;
}

/// Calls `copy(host, offset, size)` for what each piece has in a chunk. These threads must not call OpenCL: they would
/// spend far longer on the driver's locks than on copying.
template <class Copy>
void copy_chunk(std::span<const Piece> pieces, Chunk chunk, Sharing sharing, const ParallelFor& parallel_for,
                const Copy& copy) {
    const std::size_t size = chunk.offset + chunk.size < sharing.least ? chunk.size : sharing.share;
    parallel_for((chunk.size + size - 1) / size, [&](std::size_t share) {
        const std::size_t start = chunk.offset + share * size;
        for (const Piece& piece : pieces) {
            const std::size_t first = std::max(piece.offset, start);
            const std::size_t last = std::min(piece.offset + piece.size, start + size);
            if (first < last)
                copy(piece.host + (first - piece.offset), first, last - first);
        }
    });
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
    if (mirror_ == nullptr) {
        for (const auto& [host, offset, size] : pieces)
            if (size > 0)
                queue.enqueueWriteBuffer(buffer_, CL_TRUE, offset, size, host);
        return;
    }
    for (const Chunk& chunk : chunks_of(pieces)) {
        copy_chunk(pieces, chunk, to_send, parallel_for,
                   [&](const std::byte* host, std::size_t offset, std::size_t size) {
                       copy_for_device(mirror_.get() + offset, host, size);
                   });
        queue.enqueueWriteBuffer(buffer_, CL_FALSE, chunk.offset, chunk.size, mirror_.get() + chunk.offset);
    }
}

void StagingBuffer::fetch(const cl::CommandQueue& queue, std::span<const Piece> pieces,
                          const ParallelFor& parallel_for) const {
    if (mirror_ == nullptr) {
        for (const auto& [host, offset, size] : pieces)
            if (size > 0)
                queue.enqueueReadBuffer(buffer_, CL_TRUE, offset, size, host);
        queue.finish();
        return;
    }
    std::vector<std::pair<Chunk, cl::Event>> arrivals;
    for (const Chunk& chunk : chunks_of(pieces))
        queue.enqueueReadBuffer(buffer_, CL_FALSE, chunk.offset, chunk.size, mirror_.get() + chunk.offset, nullptr,
                                &arrivals.emplace_back(chunk, cl::Event{}).second);
    if (arrivals.empty())
        queue.finish();
    for (const auto& [chunk, arrival] : arrivals) {
        arrival.wait();
        copy_chunk(pieces, chunk, to_fetch, parallel_for, [&](std::byte* host, std::size_t offset, std::size_t size) {
            std::memcpy(host, mirror_.get() + offset, size);
        });
    }
}

} // namespace cleat::onnx
