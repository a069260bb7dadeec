// Builds workloads in memory, and runs them through the replay engine.

#ifndef SECNVM_TESTS_REPLAY_HARNESS_HH
#define SECNVM_TESTS_REPLAY_HARNESS_HH

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "replay/run.hh"

namespace secnvm::replay
{

using Settings = std::vector<std::pair<std::string, std::string>>;
using Metrics = std::map<std::string, double>;

inline ParamSet
paramsWith(const Settings &settings)
{
    ParamSet params(paramSpecs());
    for (const auto &[name, value] : settings)
        params.set(name, value);
    resolveParams(params);
    return params;
}

inline Metrics
metricsOf(const RunResult &result)
{
    Metrics metrics;
    for (const Measurement &stat : result.stats)
        metrics[stat.name] = stat.value;
    return metrics;
}

class Script : public TraceSource
{
  public:
    Script &
    add(Op op, uint32_t instructions, Addr addr = 0, uint16_t size = 8,
        uint16_t dependence = 0, uint8_t flags = 0)
    {
        all.records.push_back(
            {addr, instructions, 0, size, dependence, op, flags});
        return *this;
    }

    bool
    next(Batch &batch) override
    {
        const size_t count = std::min(batchSize, all.records.size() - cursor);
        const Record *first = all.records.data() + cursor;
        batch.records.assign(first, first + count);
        batch.values = all.values;
        cursor += count;
        return count != 0;
    }

    std::string
    name() const override
    {
        return "script";
    }

    Batch all;
    size_t batchSize = 1000;

  private:
    size_t cursor = 0;
};

// Under `insecure`, unless the options name a scheme.
inline Metrics
measure(Script script, const Settings &settings = {}, RunOptions options = {})
{
    if (options.schemes.empty())
        options.schemes = {"insecure"};
    return metricsOf(run(script, paramsWith(settings), options).at(0));
}

inline RunOptions
region(uint64_t skip, uint64_t warmup, uint64_t instructions,
       std::vector<std::string> schemes = {})
{
    RunOptions options;
    options.schemes = std::move(schemes);
    options.skip = skip;
    options.warmup = warmup;
    options.instructions = instructions;
    return options;
}

} // namespace secnvm::replay

#endif // SECNVM_TESTS_REPLAY_HARNESS_HH
