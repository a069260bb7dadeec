// The replay engine's entry point: one pass over a workload drives a machine
// for each scheme, so a pipe serves a whole comparison.

#ifndef SECNVM_REPLAY_RUN_HH
#define SECNVM_REPLAY_RUN_HH

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "mem/secure/base/params.hh"
#include "mem/secure/base/stats.hh"
#include "mem/secure/sampling/windows.hh"
#include "replay/input.hh"

namespace secnvm::replay
{

// Every parameter of `secnvm run`: the model's, the machine's (core, caches,
// device, page map) and the profiles'.
ParamSpecs paramSpecs(const Plugins &plugins = {});

// Fills in and checks the machine's parameters, which all schemes share.
void resolveParams(ParamSet &params);

struct RunOptions
{
    std::vector<std::string> schemes;
    // Instructions that are dropped unseen.
    uint64_t skip = 0;
    // Instructions that are simulated after those, but not measured.
    uint64_t warmup = 0;
    // Instructions to measure; 0 for all that are left.
    uint64_t instructions = 0;
    // If not 0, those are sampled, about as finely as by so many windows.
    uint64_t samples = 0;
    // Host threads to use; 0 for one a core. Results do not depend on it.
    unsigned threads = 0;
    // Called often, on the caller's thread, with the instructions consumed so
    // far. It may throw to stop the run.
    std::function<void(uint64_t)> progress;
};

struct Measurement : StatInfo
{
    bool integral = false;
    double value = 0;
};

struct RunResult
{
    std::string scheme;
    // `instructions`, `cycles`, then every statistic of the model and of the
    // machine. Ratios across these (`ipc`, `ppki`, `slowdown`) are left to
    // the caller, who derives them alike for both engines.
    std::vector<Measurement> stats;
    // If the run was sampled. It then lacks the statistics that are absent.
    std::optional<Sampling> sampling;
};

// Whether the schemes do. Throws InputError unless they all agree, since they
// share one pass through the caches.
bool ignoresFlushes(const RunOptions &options, const ParamSet &params);

// Gives a result for each scheme, in order. Throws InputError or RunError.
std::vector<RunResult> run(TraceSource &source, const ParamSet &params,
                           const RunOptions &options);

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_RUN_HH
