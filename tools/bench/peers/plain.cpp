#include "peers/peer.hpp"
#include "rotation.hpp"

namespace cleat::bench {

Peer plain_peer(const Device& device) {
    return {"cleat's product without its activation or zero points",
            [&device](Workload workload, const Problem& fused) -> std::optional<Measurement> {
                std::size_t removed = 0;
                for (const char* field : {"activation", "a_zero_point", "b_zero_point"})
                    removed += workload.fields.erase(field);
                if (removed == 0)
                    return std::nullopt;
                const Problem problem = make_problem(workload);
                Rotation<Runner> runners{fused.sets, [&] { return problem.build(device, ""); }};
                const double us = device.time([&] { runners.next().run(); });
                const HostTensor result = runners.front().results().at("dst");
                check_ours(problem.samples, result);
                return Measurement{us, relative_error(problem.samples, values_at(problem.samples, result))};
            }};
}

} // namespace cleat::bench
