#include "helpers/execute/executor.hpp"

#include "helpers/compile/context_state.hpp"
#include "helpers/text.hpp"

#include <array>

namespace cleat::detail {
namespace {

cl_uint count(std::span<const cl_event> events) { return static_cast<cl_uint>(events.size()); }

const cl_event* first(std::span<const cl_event> events) { return events.empty() ? nullptr : events.data(); }

bool is_ready(const PreparedState& prepared) {
    if (prepared.ready() == nullptr || prepared.seen_ready.load(std::memory_order_acquire)) // Null within `prepare`.
        return true;
    const cl_int status = query<CL_EVENT_COMMAND_EXECUTION_STATUS>(prepared.ready);
    if (status < 0)
        fail_call(status, "the work of prepare");
    if (status == CL_COMPLETE)
        prepared.seen_ready.store(true, std::memory_order_release);
    return status == CL_COMPLETE;
}

} // namespace

Executor::Executor(const Plan& plan, const Pass& pass, cl_command_queue queue, const ITensorPack& pack,
                   bool may_allocate, const PreparedState* prepared)
    : plan_{plan}, pass_{pass}, prepared_{prepared}, queue_{queue},
      device_{ContextState::of(plan.recipe.context).device}, tensors_(plan.regions.size()) {
    check_queue();
    if (prepared != nullptr && prepared->fingerprint != plan.fingerprint)
        fail(ErrorCode::invalid_pack, "the Prepared value comes from a differently configured operator");

    for (const Pass::Use& use : pass.uses) {
        const Region& region = plan.regions[use.region];
        Tensor& tensor = tensors_[use.region];
        if (!region.lifetime)
            tensor = pack.find(region.slot);
        else if (prepared == nullptr || region.lifetime != MemoryLifetime::Persistent)
            tensor = workspace_.emplace_back(region, pack, plan.recipe.context.handle(), may_allocate).tensor();
    }
    check_tensors(plan, pass, tensors_, prepared != nullptr ? &prepared->lent : nullptr);
}

Tensor Executor::tensor_of(const Binding& binding) const {
    const Address& address = plan_.addresses[binding.storage];
    if (prepared_ != nullptr && address.segment != no_segment) {
        const SegmentMemory& segment = prepared_->segments[address.segment];
        return {segment.buffer(), segment.offset + binding.offset};
    }
    const Tensor& region = tensors_[address.region];
    return {region.buffer, region.offset + address.offset + binding.offset};
}

void Executor::check_queue() {
    if (queue_ == nullptr)
        fail(ErrorCode::invalid_pack, "the queue is null");
    const auto get = [&]<class T>(cl_command_queue_info name, T value) {
        check(clGetCommandQueueInfo(queue_, name, sizeof(T), &value, nullptr), "clGetCommandQueueInfo");
        return value;
    };
    if (get(CL_QUEUE_CONTEXT, cl_context{}) != plan_.recipe.context.handle())
        fail(ErrorCode::invalid_pack, "the queue belongs to another OpenCL context");
    if (get(CL_QUEUE_DEVICE, cl_device_id{}) != plan_.recipe.context.device())
        fail(ErrorCode::invalid_pack, "the queue belongs to another device");
    out_of_order_ = (get(CL_QUEUE_PROPERTIES, cl_ulong{}) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
}

void Executor::enqueue(std::span<const cl_event> wait_for, cl_event* done, const RunOptions& options) const {
    std::vector<cl_event> with_prepared;
    if (prepared_ != nullptr && !is_ready(*prepared_)) {
        with_prepared.assign(wait_for.begin(), wait_for.end());
        with_prepared.push_back(prepared_->ready());
        wait_for = with_prepared;
    }

    if (pass_.launches.empty() && (done != nullptr || !wait_for.empty()))
        check(clEnqueueMarkerWithWaitList(queue_, count(wait_for), first(wait_for), done), "clEnqueueMarker");

    // Launches form a chain, which the planner's overlays rely on. Only an out-of-order queue needs events for it.
    cl::Event previous;
    for (std::size_t next = 0, repeats = 0, arrived = 0; next < pass_.launches.size();) {
        const std::size_t place = next++;
        const Launch& launch = plan_.recipe.launches[pass_.launches[place]];
        if (launch.loop.launches > 0) {
            repeats = repeats < launch.loop.repeats ? repeats + 1 : 0;
            next -= repeats > 0 ? launch.loop.launches : 0;
        }
        // One who listens to the launches hears of each kernel.
        const bool is_megakernel = launch.megakernel && !options.on_launch;
        const std::span parts = std::span{pass_.launches}.subspan(place, is_megakernel ? launch.megakernel.parts : 0);
        next += is_megakernel ? parts.size() - 1 : 0;
        std::size_t needed = launch.streamed_bytes;
        for (const std::size_t part : parts)
            needed = std::max(needed, plan_.recipe.launches[part].streamed_bytes);
        if (needed > arrived && options.before_reading)
            options.before_reading(arrived = needed);
        cl::Event current;
        const bool is_last = next == pass_.launches.size();
        cl_event* const event = is_last && done != nullptr                         ? done
                                : (out_of_order_ && !is_last) || options.on_launch ? &current()
                                                                                   : nullptr;
        enqueue(is_megakernel ? *launch.megakernel.whole : launch, parts, wait_for, event);
        if (options.on_launch)
            options.on_launch(place, *event);
        previous = std::move(current);
        wait_for = {&previous(), out_of_order_ ? 1U : 0U};
    }
}

void Executor::set_arguments(const Launch& launch, cl_kernel kernel, cl_uint& position) const {
    const auto pass_argument = [&](const void* value, std::size_t size) {
        check(clSetKernelArg(kernel, position++, size, value), "clSetKernelArg");
    };
    // As cl_kernels/common.h declares them.
    constexpr cl_ulong absent = ~cl_ulong{0};
    const auto is_present = [](const Binding& binding) { return binding.storage != no_storage; };
    if (launch.buffers > 0) {
        std::array<cl_mem, most_shared_buffers> shared{};
        std::array<cl_ulong, most_sharing_tensors + 1> places{};
        std::ranges::transform(launch.tensors, places.begin(), [&](const Binding& binding) {
            if (!is_present(binding))
                return absent;
            const Tensor tensor = tensor_of(binding);
            shared[binding.buffer] = tensor.buffer;
            return tensor.offset << 3 | binding.buffer;
        });
        pass_argument(places.data(), (launch.tensors.size() + 1) * sizeof(cl_ulong));
        for (const cl_mem& buffer : std::span{shared}.first(launch.buffers))
            pass_argument(&buffer, sizeof(cl_mem));
    } else {
        const auto present = std::ranges::find_if(launch.tensors, is_present);
        const bool is_null = device_.takes_null_buffers || present == launch.tensors.end();
        const Tensor none{is_null ? nullptr : tensor_of(*present).buffer, absent};
        for (const Binding& binding : launch.tensors) {
            const Tensor tensor = is_present(binding) ? tensor_of(binding) : none;
            pass_argument(&tensor.buffer, sizeof(cl_mem));
            pass_argument(&tensor.offset, sizeof(cl_ulong));
        }
    }
    pass_argument(launch.scalars.data(), launch.scalars.size());
}

void Executor::enqueue(const Launch& launch, std::span<const std::size_t> parts, std::span<const cl_event> wait_for,
                       cl_event* done) const {
    const Kernel::Borrowed kernel{*launch.kernel};
    cl_uint position = 0;
    for (const std::size_t part : parts)
        set_arguments(plan_.recipe.launches[part], kernel.get(), position);
    set_arguments(launch, kernel.get(), position);

    const std::array<std::size_t, 3> local{launch.kernel->group_size(), 1, 1};
    const cl_uint rank = device_.groups_along_z ? 3 : 1;
    std::array global = local;
    global[rank - 1] *= launch.groups;
    check(clEnqueueNDRangeKernel(queue_, kernel.get(), rank, nullptr, global.data(), local.data(), count(wait_for),
                                 first(wait_for), done),
          "clEnqueueNDRangeKernel");
}

} // namespace cleat::detail
