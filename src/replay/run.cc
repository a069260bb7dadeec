#include "replay/run.hh"

#include <memory>

#include "mem/secure/base/errors.hh"
#include "mem/secure/device/nvmain_params.hh"
#include "mem/secure/machine/params.hh"
#include "mem/secure/nvmm/secure_memory.hh"
#include "mem/secure/sampling/cells.hh"
#include "replay/broadcast.hh"
#include "replay/feeder.hh"
#include "replay/machine.hh"
#include "replay/requests/bypass.hh"
#include "replay/sampling/sampled_run.hh"
#include "workloads/profile/profiles.hh"

namespace secnvm::replay
{

namespace
{

// secnvm.kernels hands these to a kernel's program, in either engine.
ParamSpecs
kernelParamSpecs()
{
    return {ParamSpec::count("kernel_operations", "300", 1, 1000000000,
                             "operations",
                             "The operations of a built-in kernel"),
            ParamSpec::count("kernel_size", "1000", 2, 1 << 24, "items",
                             "The items in a kernel's structure at first, or "
                             "the vertices of its graph"),
            ParamSpec::size("transaction_size", "64B", LineBytes, PageBytes,
                            "The item that a kernel's transaction writes; a "
                            "multiple of 64B"),
            ParamSpec::count("ycsb_reads", "50", 0, 100, "percent",
                             "The operations of ycsb that only read: 50, 95 "
                             "and 100 are YCSB's workloads A, B and C")};
}

} // anonymous namespace

ParamSpecs
paramSpecs(const Plugins &plugins)
{
    ParamSpecs specs = nvmm::paramSpecs(plugins);
    for (const ParamSpecs &more : {machineParamSpecs(), profileParamSpecs(),
                                   kernelParamSpecs(), samplingParamSpecs()})
        specs += more;
    specs.push_back(
        ParamSpec::choice(
            "address_space", {"separate", "shared"},
            "Whether the workloads of a mix are processes, or threads of one")
            .onlyInReplay());
    return specs;
}

void
resolveParams(ParamSet &params)
{
    applyNvmainConfig(params);
    checkMachineParams(params);
}

bool
ignoresFlushes(const RunOptions &options, const ParamSet &params)
{
    size_t ignoring = 0;
    for (const std::string &scheme : options.schemes)
        ignoring += nvmm::ignoresFlushes(scheme, params.plugins());
    if (ignoring > 0 && ignoring < options.schemes.size()) {
        throw InputError("schemes that ignore flushes need a pass of their "
                         "own through the caches");
    }
    return ignoring > 0;
}

std::vector<RunResult>
run(TraceSource &source, const ParamSet &params, const RunOptions &options)
{
    ParamSet resolved = params;
    resolveParams(resolved);
    const bool bypasses = bypassesCaches(source, resolved);
    if (options.samples != 0)
        checkSampling(resolved, bypasses);
    if (bypasses)
        return runPastCaches(source, resolved, options);

    auto *steady = dynamic_cast<SteadySource *>(&source);
    if (steady && options.instructions == 0) {
        throw InputError(source.name() +
                         " never ends: say how many instructions to measure");
    }
    const double ipc = steady ? steady->ipc() : resolved.real("trace_ipc");

    std::vector<std::unique_ptr<Machine>> machines;
    machines.reserve(options.schemes.size());
    for (const std::string &scheme : options.schemes)
        machines.push_back(std::make_unique<Machine>(scheme, resolved, ipc));

    Feeder feeder(source, resolved, options);
    for (AccessBatch past; steady && feeder.nextPrologue(*steady, past);) {
        for (const auto &machine : machines)
            machine->preload(past);
    }
    if (options.samples != 0)
        return runSampled(feeder, machines, resolved, options);
    broadcast<Chunk>(
        machines.size(), options.threads,
        [&](Chunk &chunk) { return feeder.next(chunk); },
        [&](size_t index, const Chunk &chunk) {
            machines[index]->execute(chunk);
            if (chunk.endsWarmup)
                machines[index]->endWarmup();
        });

    std::vector<RunResult> results;
    results.reserve(machines.size());
    for (const auto &machine : machines)
        results.push_back(machine->finish());
    return results;
}

} // namespace secnvm::replay
