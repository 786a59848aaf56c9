#include "probes/probes.hpp"

#include <cleat/workspace_pool.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <future>
#include <random>

#include <malloc.h>
#include <unistd.h>

namespace cleat::bench {
namespace {

constexpr std::size_t threads = 16;
constexpr std::size_t workspaces = 6;
/// The runs that a thread enqueues before it reads their results.
constexpr std::size_t runs_per_round = 32;
/// The first is the warm-up.
constexpr std::size_t stages = 10;

/// Over a million runs, this is less than the heap's smallest block for each.
constexpr double max_resident_growth_mb = 16;
/// The pool keeps an event for each workspace, and a driver may let go of a thread's last commands late.
constexpr std::int64_t max_reference_growth = workspaces + 4 * threads;

/// An operator with its inputs and prepared weights, which all threads share, and the result of a lone run.
struct Job {
    static Job of(const Device& device, const Workload& workload, const Problem& problem) {
        Runner lone = problem.build(device, "");
        lone.run();
        const HostTensor expected = lone.results().at("dst");
        check_ours(problem.samples, expected);
        return {workload.name, problem.call, std::move(lone), expected};
    }

    [[nodiscard]] std::size_t temporary_size() const {
        return total_size(lone.op().workspace(), MemoryLifetime::Temporary);
    }

    std::string name;
    std::optional<OperatorCall> call;
    Runner lone;
    HostTensor expected;
};

std::vector<Job> make_jobs(const Device& device, std::span<const Workload> workloads) {
    std::vector<std::future<Problem>> problems;
    for (const Workload& workload : workloads)
        problems.push_back(std::async(std::launch::async, [&] {
            Problem problem = make_problem(workload);
            if (problem.call) // Here, so that the programs compile side by side.
                std::ignore = problem.call->configure(device.context);
            return problem;
        }));
    std::vector<Job> jobs;
    for (std::size_t i = 0; i < workloads.size(); ++i)
        jobs.push_back(Job::of(device, workloads[i], problems[i].get()));
    return jobs;
}

enum class Way { pooled, allocating, unprepared, configured_anew };
constexpr std::array way_names{"with the pool", "allocating", "unprepared", "configured anew"};
constexpr std::array way_weights{61.0, 1.0, 1.0, 1.0};

/// A thread's queue and results. Every other queue is out of order, so that only events order its commands.
class Worker {
public:
    Worker(const Device& device, const std::vector<Job>& jobs, WorkspacePool pool, std::size_t number)
        : jobs_{jobs}, pool_{std::move(pool)}, uses_events_{number % 2 == 1},
          queue_{device.make_queue(uses_events_ ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0)}, random_{number} {
        std::vector<double> weights;
        for (const Job& job : jobs) {
            // So that each job has the same share of the launches.
            weights.push_back(1 / static_cast<double>(job.lone.op().stats().run_launches));
            spacing_ = std::max(spacing_, std::bit_ceil(job.expected.bytes().size()));
        }
        pick_job_ = {weights.begin(), weights.end()};
        read_back_.resize(runs_per_round * spacing_);
        results_ = device.allocate(read_back_.size());
    }

    void run(std::size_t runs) {
        for (std::size_t done = 0; done < runs; done += runs_per_round)
            run_round(std::min(runs - done, runs_per_round));
    }

    /// Some drivers count here the commands and events that are still alive.
    [[nodiscard]] std::int64_t references() const {
        return queue_.getInfo<CL_QUEUE_REFERENCE_COUNT>() + results_.getInfo<CL_MEM_REFERENCE_COUNT>();
    }

private:
    void run_round(std::size_t runs) {
        cl::Event poisoned;
        queue_.enqueueFillBuffer(results_, ~cl_uint{}, 0, runs * spacing_, nullptr, &poisoned);
        std::vector<cl::Event> finished;
        std::vector<std::pair<const Job*, Way>> started;
        for (std::size_t i = 0; i < runs; ++i) {
            const Job& job = jobs_[pick_job_(random_)];
            auto way = static_cast<Way>(pick_way_(random_));
            if (!job.call) // A network has freed the weights that it would prepare.
                way = std::min(way, Way::allocating);
            RunOptions options;
            if (uses_events_)
                options = {.wait_for = {&poisoned(), 1}, .event = &finished.emplace_back()()};
            start(job, way, {results_(), i * spacing_}, options);
            started.emplace_back(&job, way);
        }

        queue_.enqueueReadBuffer(results_, CL_TRUE, 0, runs * spacing_, read_back_.data(), &finished);
        for (std::size_t i = 0; i < runs; ++i) {
            const auto [job, way] = started[i];
            const std::span expected = job->expected.bytes();
            if (std::memcmp(expected.data(), &read_back_[i * spacing_], expected.size()) != 0)
                throw std::runtime_error{fmt::format("{}, {} on an {} queue, differs from its lone run", job->name,
                                                     way_names[static_cast<std::size_t>(way)],
                                                     uses_events_ ? "out-of-order" : "in-order")};
        }
    }

    void start(const Job& job, Way way, Tensor dst, RunOptions options) const {
        TensorPack pack = job.lone.inputs();
        pack.add(Slot::dst, dst);
        const Operator op =
            way == Way::configured_anew ? job.call.value().configure(job.lone.op().context()) : job.lone.op();
        options.prepared = way == Way::unprepared ? nullptr : &job.lone.prepared();
        options.allocate = way == Way::allocating || way == Way::unprepared;
        if (options.allocate || job.temporary_size() == 0)
            op.run(queue_(), pack, options);
        else
            pool_.acquire().run(op, queue_(), pack, options);
    }

    const std::vector<Job>& jobs_;
    WorkspacePool pool_;
    bool uses_events_;
    cl::CommandQueue queue_;
    std::mt19937_64 random_;
    std::discrete_distribution<std::size_t> pick_job_;
    std::discrete_distribution<int> pick_way_{way_weights.begin(), way_weights.end()};
    std::size_t spacing_ = TensorInfo{}.alignment;
    cl::Buffer results_;
    std::vector<std::byte> read_back_;
};

void run_together(std::vector<Worker>& workers, std::size_t runs) {
    std::vector<std::future<void>> running;
    for (std::size_t i = 0; i < threads; ++i)
        running.push_back(std::async(std::launch::async, &Worker::run, &workers[i], (runs + i) / threads));
    std::ranges::for_each(running, &std::future<void>::get);
}

struct Footprint {
    static Footprint of(const Device& device, const std::vector<Worker>& workers) {
        malloc_trim(0); // What is free must neither count, nor hide a leak that fills it.
        double pages = 0, resident_pages = 0;
        if (!(std::ifstream{"/proc/self/statm"} >> pages >> resident_pages))
            throw std::runtime_error{"cannot read /proc/self/statm"};
        Footprint footprint{resident_pages * getpagesize() / 1e6, device.opencl.getInfo<CL_CONTEXT_REFERENCE_COUNT>()};
        for (const Worker& worker : workers)
            footprint.references += worker.references();
        return footprint;
    }

    double resident_mb;
    std::int64_t references;
};

} // namespace

void soak(const Device& device, std::span<const Workload> workloads, std::size_t runs) {
    const std::vector<Job> jobs = make_jobs(device, workloads);
    const std::size_t workspace_size = std::ranges::max_element(jobs, {}, &Job::temporary_size)->temporary_size();
    const WorkspacePool pool{device.context, workspaces, std::max<std::size_t>(workspace_size, 1)};
    std::vector<Worker> workers;
    for (std::size_t i = 0; i < threads; ++i)
        workers.emplace_back(device, jobs, pool, i);
    fmt::print("{} threads share {} operators and {} workspaces on {}\n", threads, jobs.size(), workspaces,
               tools::name_of(device.device));

    const Stopwatch watch;
    std::vector<Footprint> footprints;
    for (std::size_t stage = 1; stage <= stages; ++stage) {
        run_together(workers, runs * stage / stages - runs * (stage - 1) / stages);
        const Footprint& now = footprints.emplace_back(Footprint::of(device, workers));
        fmt::print("{:>10} runs {:>7.1f} s {:>9.1f} MB resident {:>6} OpenCL references\n", runs * stage / stages,
                   watch.us() / 1e6, now.resident_mb, now.references);
        std::fflush(stdout);
    }

    const double resident_growth = footprints.back().resident_mb - footprints.front().resident_mb;
    const std::int64_t reference_growth = footprints.back().references - footprints.front().references;
    fmt::print("Every result is right. Since the first line: {:+.1f} MB of at most {}, {:+} references of at most {}\n",
               resident_growth, max_resident_growth_mb, reference_growth, max_reference_growth);
    if (resident_growth > max_resident_growth_mb || reference_growth > max_reference_growth)
        throw std::runtime_error{"memory has grown past its bound"};
}

} // namespace cleat::bench
