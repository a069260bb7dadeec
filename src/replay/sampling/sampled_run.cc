#include "replay/sampling/sampled_run.hh"

#include <algorithm>
#include <utility>

#include "mem/secure/sampling/estimator.hh"
#include "replay/broadcast.hh"
#include "replay/sampling/sampler.hh"

namespace secnvm::replay
{
namespace
{

class SampledMachine
{
  public:
    SampledMachine(Machine &machine, uint64_t queue_room)
        : machine(machine), estimator(machine.stats, queue_room)
    {}

    void
    take(const Piece &piece)
    {
        if (piece.treatment == Treatment::Window && !estimator.isOpen())
            open(piece.weight);
        if (piece.treatment == Treatment::Warm) {
            if (!std::exchange(warming, true)) {
                const uint64_t backlog = machine.backlog();
                estimator.noteDrain(backlog, machine.beginWarming());
            }
            machine.warm(piece.warm);
        } else {
            warming = false;
            machine.execute(piece.detailed);
            sampling.detailedInstructions += piece.instructions;
        }
        instructions += piece.instructions;
        estimator.addInstructions(piece.instructions);
        if (piece.endsWindow)
            close(machine.mark());
        if (piece.endsWarmup) {
            machine.endWarmup();
            instructions = 0;
            warming = false;
        }
    }

    RunResult
    finish()
    {
        if (estimator.isOpen())
            close(machine.mark());
        open(1);
        close(machine.end());
        sampling.warmedScheme = machine.warmedScheme();
        const Cycles cycles = estimator.estimate(instructions, sampling);
        RunResult result = machine.result(instructions, cycles);
        const auto absent = [&](const Measurement &stat) {
            return sampling.lacks(stat);
        };
        result.stats.erase(
            std::remove_if(result.stats.begin(), result.stats.end(), absent),
            result.stats.end());
        result.sampling = std::move(sampling);
        return result;
    }

  private:
    void
    open(uint64_t weight)
    {
        const Cycles now = machine.mark();
        estimator.open(weight, now, machine.backlog());
    }

    void
    close(Cycles now)
    {
        estimator.close(now, machine.backlog());
    }

    Machine &machine;
    Estimator estimator;
    Sampling sampling;
    uint64_t instructions = 0;
    bool warming = false;
};

} // anonymous namespace

std::vector<RunResult>
runSampled(Feeder &feeder,
           const std::vector<std::unique_ptr<Machine>> &machines,
           const ParamSet &params, const RunOptions &options)
{
    Sampler sampler(feeder, params, options);
    std::vector<SampledMachine> sampled;
    sampled.reserve(machines.size());
    for (const auto &machine : machines)
        sampled.emplace_back(*machine, sampler.queueRoom());
    broadcast<Piece>(
        sampled.size(), options.threads,
        [&](Piece &piece) { return sampler.next(piece); },
        [&](size_t index, const Piece &piece) { sampled[index].take(piece); });

    std::vector<RunResult> results;
    results.reserve(sampled.size());
    for (SampledMachine &each : sampled)
        results.push_back(each.finish());
    return results;
}

} // namespace secnvm::replay
