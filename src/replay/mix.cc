#include "replay/mix.hh"

#include <deque>
#include <memory>
#include <numeric>

#include "mem/secure/base/errors.hh"
#include "mem/secure/nvmm/config.hh"
#include "replay/feeder.hh"
#include "replay/machine.hh"
#include "replay/requests/bypass.hh"

namespace secnvm::replay
{
namespace
{

// One core's supply of accesses.
struct MixLane
{
    MixLane(TraceSource &source, const ParamSet &params, RunOptions chosen,
            const Feeder::Shared &shared)
        : options(std::move(chosen)), feeder(source, params, options, shared),
          steady(dynamic_cast<SteadySource *>(&source))
    {}

    // Gives null once at the warm-up's end, and then at the run's.
    const AccessBatch *
    next()
    {
        if (std::exchange(chunk.endsWarmup, false))
            return nullptr;
        return feeder.next(chunk) ? &chunk : nullptr;
    }

    RunOptions options;
    Feeder feeder;
    SteadySource *steady;
    Chunk chunk;
};

std::deque<MixLane>
makeLanes(const std::vector<MixMember> &members, const ParamSet &params,
          const RunOptions &options)
{
    const bool one_space = params.is("address_space", "shared");
    const auto consumed =
        std::make_shared<std::vector<uint64_t>>(members.size());
    Feeder::Shared shared{
        nullptr, std::make_shared<TagArray>(makeCache(params, "llc"))};
    std::deque<MixLane> lanes;
    for (size_t core = 0; core < members.size(); core++) {
        TraceSource &source = *members[core].source;
        if (bypassesCaches(source, params)) {
            throw InputError(source.name() +
                             " holds the requests that missed the caches, "
                             "so it cannot run on a core of a mix");
        }
        if (!one_space) {
            shared.pages = std::make_shared<PageMap>(params, source.name(),
                                                     core, members.size());
        } else if (core == 0) {
            shared.pages = std::make_shared<PageMap>(params, "the mix");
        }
        RunOptions own = options;
        own.skip = members[core].skip;
        if (options.progress) {
            own.progress = [&options, consumed, core](uint64_t done) {
                (*consumed)[core] = done;
                options.progress(std::accumulate(
                    consumed->begin(), consumed->end(), uint64_t(0)));
            };
        }
        MixLane &lane = lanes.emplace_back(source, params, own, shared);
        if (lane.steady && options.instructions == 0) {
            throw InputError(
                source.name() +
                " never ends: say how many instructions to measure");
        }
        for (size_t other = 0; one_space && other < core; other++)
            lane.feeder.shareCachesWith(lanes[other].feeder);
    }
    return lanes;
}

// The cores take turns, so that each is left with its share of the LLC.
void
preloadLanes(std::deque<MixLane> &lanes, Machine &machine)
{
    AccessBatch past;
    for (bool more = true; std::exchange(more, false);) {
        for (MixLane &lane : lanes) {
            if (lane.steady && lane.feeder.nextPrologue(*lane.steady, past)) {
                machine.preload(past);
                more = true;
            }
        }
    }
}

} // anonymous namespace

RunResult
runMix(const std::vector<MixMember> &members, const ParamSet &params,
       const RunOptions &options)
{
    if (members.empty() || members.size() > nvmm::MaxCores) {
        throw InputError("a mix has 1 to " + std::to_string(nvmm::MaxCores) +
                         " workloads, not " + std::to_string(members.size()));
    }
    ParamSet resolved = params;
    resolveParams(resolved);

    std::deque<MixLane> lanes = makeLanes(members, resolved, options);
    std::vector<double> ipcs;
    ipcs.reserve(lanes.size());
    for (const MixLane &lane : lanes) {
        ipcs.push_back(lane.steady ? lane.steady->ipc()
                                   : resolved.real("trace_ipc"));
    }
    Machine machine(options.schemes.at(0), resolved, ipcs);
    preloadLanes(lanes, machine);

    const auto supply = [&](unsigned core) { return lanes[core].next(); };
    if (options.warmup != 0) {
        machine.execute(supply);
        machine.endWarmup();
    }
    machine.execute(supply);
    return machine.finish();
}

} // namespace secnvm::replay
