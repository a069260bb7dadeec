#include "replay/machine.hh"

#include <algorithm>

#include "mem/secure/base/errors.hh"
#include "replay/device/devices.hh"

namespace secnvm::replay
{

Machine::Machine(const std::string &scheme, const ParamSet &params, double ipc)
    : scheme(nvmm::schemeName(scheme)),
      device(makeDevice(this->scheme, params, events, stats)),
      memory(scheme, params, 1, events, *device, stats), port(memory),
      coreStats(stats),
      core(0, params, ipc, {events, memory, port, Latencies(params)},
           coreStats)
{}

void
Machine::preload(const AccessBatch &batch)
{
    for (const Access &access : batch.accesses) {
        if (access.op == Op::Store)
            memory.writeUntimed({access.addr, access.size});
    }
}

inline Cycles
Machine::nextTime()
{
    return std::min(events.nextTime(), core.storeBuffer().due());
}

// Runs the next cycle in which anything happens.
inline void
Machine::step()
{
    const Cycles time = nextTime();
    if (time == Cycles::never())
        deadlock("the core waits for the controller, which has nothing to do");
    events.runUntil(time);
    if (core.storeBuffer().due() == time)
        core.storeBuffer().complete();
}

inline void
Machine::runUntil(Cycles time)
{
    while (nextTime() <= time)
        step();
}

void
Machine::execute(const AccessBatch &batch)
{
    core.feed(batch);
    while (!core.run()) {
        const uint64_t before = core.progress();
        runUntil(core.horizon());
        while (core.progress() == before)
            step();
    }
}

Cycles
Machine::drain()
{
    while (!core.drained())
        step();
    const Cycles finished = core.finishTime();
    events.runUntil(finished);
    memory.closeEpochs();
    events.runAll();
    if (!memory.idle() || !port.idle())
        deadlock("the last persists never complete");
    return std::max(finished, memory.lastDurable());
}

void
Machine::endWarmup()
{
    const Cycles end = drain();
    start = std::max(end, events.now());
    events.runUntil(start);
    stats.reset();
    core.restart(start);
}

RunResult
Machine::finish()
{
    const Cycles end = drain();
    core.account(start, end);

    memory.publish();
    RunResult result{scheme, {}};
    result.stats.push_back(
        {{"core", "instructions", "count", "Instructions measured"},
         true,
         static_cast<double>(core.instructions())});
    result.stats.push_back({{"core", "cycles", "cycles",
                             "Until the last instruction is done and the last "
                             "persist is durable"},
                            true,
                            static_cast<double>((end - start).count())});
    for (const Stat &stat : stats.all())
        result.stats.push_back({StatInfo(stat), stat.integral, stat.value()});
    return result;
}

void
Machine::deadlock(const std::string &symptom) const
{
    throw RunError("scheme " + scheme + " deadlocked at cycle " +
                   std::to_string(events.now().count()) + ": " + symptom);
}

} // namespace secnvm::replay
