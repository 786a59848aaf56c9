#include "problems/makers.hpp"

#include "common/elements.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace cleat::bench {
namespace {

constexpr std::int64_t gates = 4;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// One stream at a time, by plain loops in double precision.
class Reference {
public:
    explicit Reference(const Problem& problem)
        : src_{values(problem, "src")}, weights_{values(problem, "weights")}, recurrence_{values(problem,
                                                                                                 "recurrence")},
          bias_{values(problem, "bias")}, steps_{problem.output.shape[0]}, streams_{problem.output.shape[2]},
          input_{problem.inputs.at("src").info().shape[2]}, hidden_{problem.output.shape[3]} {}

    /// `[steps][hidden]`.
    [[nodiscard]] std::vector<std::vector<Expected>> outputs(std::int64_t stream) const {
        std::vector<std::vector<Expected>> result(steps_, std::vector<Expected>(hidden_));
        std::vector<double> h(hidden_), c(hidden_);
        for (std::int64_t step = 0; step < steps_; ++step) {
            const float* const x = &src_[(step * streams_ + stream) * input_];
            for (std::int64_t cell = 0; cell < hidden_; ++cell) {
                const auto gate = [&](std::int64_t index) { return gate_input(index * hidden_ + cell, x, h); };
                const Expected i = gate(0), o = gate(1), f = gate(2), g = gate(3);
                c[cell] = sigmoid(f.value) * c[cell] + sigmoid(i.value) * std::tanh(g.value);
                // With weights this small, the gates pass on less error than they get and the state forgets it.
                result[step][cell] = {sigmoid(o.value) * std::tanh(c[cell]),
                                      std::max({i.tolerance, o.tolerance, f.tolerance, g.tolerance})};
            }
            std::ranges::transform(result[step], h.begin(), &Expected::value);
        }
        return result;
    }

private:
    static std::vector<float> values(const Problem& problem, const std::string& slot) {
        const HostTensor& tensor = problem.inputs.at(slot);
        return tools::to_floats(tensor.bytes(), tensor.info().type);
    }

    [[nodiscard]] Expected gate_input(std::int64_t row, const float* x, const std::vector<double>& h) const {
        DotProduct dot;
        for (std::int64_t i = 0; i < input_; ++i)
            dot.add(double{x[i]} * weights_[row * input_ + i]);
        for (std::int64_t i = 0; i < hidden_; ++i)
            dot.add(h[i] * recurrence_[row * hidden_ + i]);
        dot.add(bias_[row]);
        dot.add(bias_[gates * hidden_ + row]);
        return dot.expected();
    }

    std::vector<float> src_, weights_, recurrence_, bias_;
    std::int64_t steps_, streams_, input_, hidden_;
};

} // namespace

Problem lstm_problem(const Workload& workload) {
    const nlohmann::json& fields = workload.fields;
    const std::int64_t steps = fields.at("steps"), batch = fields.at("batch");
    const std::int64_t input = fields.at("input"), hidden = fields.at("hidden");
    if (std::min({steps, batch, input, hidden}) < 1)
        throw std::invalid_argument{"the sizes must be positive"};
    // The weights are as PyTorch initializes them. Larger ones would saturate the gates, and amplify rounding errors.
    Problem problem = single(workload, {.constant = 1 / std::sqrt(static_cast<double>(hidden))});
    problem.flops = 2.0 * static_cast<double>(steps * batch * gates * hidden * (input + hidden));

    // A sample costs all of its stream's earlier steps, so they come from a few streams.
    const Reference reference{problem};
    for (const std::int64_t stream : std::set<std::int64_t>{0, batch / 3, 2 * batch / 3, batch - 1}) {
        const auto outputs = reference.outputs(stream);
        for (const auto& [at, expected] :
             take_samples({steps, hidden}, [&](const Dims& index) { return outputs[index[0]][index[1]]; }))
            problem.samples.push_back({{at[0], 0, stream, at[1]}, expected});
    }
    return problem;
}

} // namespace cleat::bench
