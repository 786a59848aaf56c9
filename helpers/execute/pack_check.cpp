#include "helpers/execute/pack_check.hpp"

#include "helpers/device/opencl.hpp"
#include "helpers/text.hpp"

#include <algorithm>

namespace cleat::detail {
namespace {

constexpr ErrorCode invalid = ErrorCode::invalid_pack;

/// The widest access that any kernel makes.
constexpr std::size_t vector_bytes = 16;

struct BufferFacts {
    cl_mem buffer = nullptr;
    cl_context context = nullptr;
    std::size_t size = 0;
    cl_mem_flags flags = 0;
    void* host_pointer = nullptr;
    /// A sub-buffer's parent and its place there, so that overlap is seen through it.
    cl_mem root = nullptr;
    std::size_t origin = 0;
};

BufferFacts inspect(cl_mem buffer, const Region& region) {
    BufferFacts facts{.buffer = buffer};
    const auto get = [&]<class T>(cl_mem_info name, T& value) {
        const cl_int status = clGetMemObjectInfo(buffer, name, sizeof(T), &value, nullptr);
        if (status == CL_INVALID_MEM_OBJECT)
            fail(invalid, "the buffer of slot {} cannot be queried (status {})", region.label, status);
        check(status, "clGetMemObjectInfo");
    };
    get(CL_MEM_CONTEXT, facts.context);
    get(CL_MEM_SIZE, facts.size);
    get(CL_MEM_FLAGS, facts.flags);
    get(CL_MEM_ASSOCIATED_MEMOBJECT, facts.root);
    if (facts.root != nullptr)
        get(CL_MEM_OFFSET, facts.origin);
    else
        facts.root = buffer;
    if ((facts.flags & CL_MEM_USE_HOST_PTR) != 0)
        get(CL_MEM_HOST_PTR, facts.host_pointer);
    return facts;
}

void check_fit(const Region& region, Pass::Use use, std::uint64_t offset, const BufferFacts& buffer,
               cl_context context) {
    if (buffer.context != context)
        fail(invalid, "the buffer of slot {} belongs to another OpenCL context", region.label);
    if (const std::uint64_t room = buffer.size - std::min<std::uint64_t>(offset, buffer.size); room < region.size)
        fail(invalid, "slot {} needs {} bytes, but its buffer has {} after offset {}", region.label, region.size, room,
             offset);
    if ((offset & (region.alignment - 1)) != 0)
        fail(invalid, "slot {} needs an alignment of {} bytes, got offset {}", region.label, region.alignment, offset);
    // A CPU device runs on the host's memory as it is.
    if (const std::size_t alignment = std::min(region.alignment, vector_bytes);
        (reinterpret_cast<std::uintptr_t>(buffer.host_pointer) & (alignment - 1)) != 0)
        fail(invalid, "slot {} needs an alignment of {} bytes, which its host pointer lacks", region.label, alignment);
    if (use.writes && (buffer.flags & CL_MEM_READ_ONLY) != 0)
        fail(invalid, "slot {} is written, but its buffer is read-only", region.label);
    if (use.reads && (buffer.flags & CL_MEM_WRITE_ONLY) != 0)
        fail(invalid, "slot {} is read, but its buffer is write-only", region.label);
}

struct Extent {
    const Region* region;
    bool writes;
    cl_mem root;
    std::uint64_t begin;

    [[nodiscard]] bool meets(const Extent& other) const {
        return root == other.root && begin < other.begin + other.region->size && other.begin < begin + region->size;
    }
};

void check_overlaps(const Plan& plan, const std::vector<Extent>& extents) {
    for (const Extent& written : extents) {
        if (!written.writes)
            continue;
        for (const Extent& other : extents) {
            if (&other == &written || !written.meets(other))
                continue;
            const InPlace pair{written.region->slot, other.region->slot};
            if (written.begin != other.begin || std::ranges::count(plan.recipe.in_place, pair) == 0)
                fail(invalid, "slot {} is written, but overlaps slot {}", written.region->label, other.region->label);
        }
    }
}

} // namespace

void check_tensors(const Plan& plan, const Pass& pass, std::span<const Tensor> tensors,
                   const std::vector<LentRegion>* prepared) {
    std::vector<Extent> extents;
    extents.reserve(pass.uses.size());
    BufferFacts buffer; // Neighbouring slots mostly share an arena, so the last answer is kept.
    const auto check_one = [&](const Region& region, const Tensor& tensor, Pass::Use use) {
        if (tensor.buffer == nullptr)
            fail(invalid, "slot {} is missing from the pack", region.label);
        if (tensor.buffer != buffer.buffer)
            buffer = inspect(tensor.buffer, region);
        check_fit(region, use, tensor.offset, buffer, plan.recipe.context.handle());
        extents.push_back({&region, use.writes, buffer.root, buffer.origin + tensor.offset});
    };
    for (const Pass::Use& use : pass.uses)
        if (prepared == nullptr || plan.regions[use.region].lifetime != MemoryLifetime::Persistent)
            check_one(plan.regions[use.region], tensors[use.region], use);
    if (prepared != nullptr)
        for (const auto& [region, tensor] : *prepared)
            check_one(region, tensor, {.region = 0, .reads = true, .writes = &pass == &plan.prepare});
    check_overlaps(plan, extents);
}

} // namespace cleat::detail
