#include "replay/machine.hh"

#include <algorithm>
#include <utility>

#include "replay/device/devices.hh"

namespace secnvm::replay
{

Machine::Machine(const std::string &scheme, const ParamSet &params, double ipc)
    : Machine(scheme, params, std::vector<double>{ipc})
{}

Machine::Machine(const std::string &scheme, const ParamSet &params,
                 const std::vector<double> &ipcs)
    : scheme(nvmm::schemeName(scheme, params.plugins())),
      device(makeDevice(this->scheme, params, events, stats)),
      memory(scheme, params, ipcs.size(), events, *device, stats),
      port(memory), coreStats(stats),
      core(0, params, ipcs.at(0), {events, memory, port, Latencies(params)},
           coreStats)
{
    const Uncore uncore{events, memory, port, Latencies(params)};
    for (unsigned id = 1; id < ipcs.size(); id++) {
        otherCores.push_back(
            std::make_unique<Core>(id, params, ipcs[id], uncore, coreStats));
        cores.push_back(otherCores.back().get());
    }
}

void
Machine::mapPages(const AccessBatch &batch)
{
    for (const Mapping &page : batch.newPages)
        memory.mapPage(page.virtualAddr, page.physical);
}

void
Machine::preload(const AccessBatch &batch)
{
    mapPages(batch);
    for (const Access &access : batch.accesses) {
        if (access.op == Op::Store)
            memory.writeUntimed({access.addr, access.size});
    }
}

void
Machine::execute(const AccessBatch &batch)
{
    endWarming();
    mapPages(batch);
    core.feed(batch);
    core.runAlone();
}

Cycles
Machine::nextTime()
{
    Cycles time = events.nextTime();
    for (Core *each : cores)
        time = std::min(time, each->storeBuffer().due());
    return time;
}

// Runs the next cycle in which anything happens.
void
Machine::step()
{
    const Cycles time = nextTime();
    if (time == Cycles::never())
        events.reportDeadlock(memory.whyStuck());
    events.runUntil(time);
    for (Core *each : cores) {
        if (each->storeBuffer().due() == time)
            each->storeBuffer().complete();
    }
}

Cycles
Machine::execute(const Supply &supply, const Waits &waits)
{
    struct State
    {
        bool done = false;
        bool blocked = false;
        bool waiting = false;
        uint64_t progress = 0;
    };
    std::vector<State> states(cores.size());
    const auto run = [&](unsigned id) {
        states[id].blocked = !cores[id]->run();
        states[id].progress = cores[id]->progress();
    };

    Cycles reached;
    Cycles waited;
    for (size_t running = cores.size(); running != 0;) {
        // The earliest core that has used up its batch.
        unsigned hungry = 0;
        Cycles horizon = Cycles::never();
        for (unsigned id = 0; id < cores.size(); id++) {
            State &state = states[id];
            if (state.waiting && !waits(id)) {
                state.waiting = false;
                waited +=
                    cores[id]->idleUntil(std::max(reached, events.now()));
            }
            if (state.blocked && state.progress != cores[id]->progress())
                run(id);
            if (!state.blocked && !state.done && !state.waiting &&
                cores[id]->horizon() < horizon) {
                hungry = id;
                horizon = cores[id]->horizon();
            }
        }
        if (horizon == Cycles::never() || nextTime() < horizon) {
            step();
            continue;
        }
        reached = horizon;
        if (waits && waits(hungry)) {
            states[hungry].waiting = true;
        } else if (const AccessBatch *batch = supply(hungry)) {
            mapPages(*batch);
            cores[hungry]->feed(*batch);
            run(hungry);
        } else {
            states[hungry].done = true;
            running--;
        }
    }
    return waited;
}

Cycles
Machine::drainCores()
{
    Cycles finished;
    for (const Core *each : cores) {
        while (!each->drained())
            step();
        finished = std::max(finished, each->finishTime());
    }
    events.runUntil(finished);
    return finished;
}

void
Machine::runToIdle()
{
    events.runAll();
    if (!memory.idle() || !port.idle())
        events.reportDeadlock(memory.whyStuck());
}

Cycles
Machine::drain()
{
    endWarming();
    const Cycles finished = drainCores();
    memory.closeEpochs();
    runToIdle();
    return std::max(finished, memory.lastDurable());
}

// A queue may take far longer to reach its level than the lead into a window
// lasts. So the next lead starts from the levels that this window has left.
Cycles
Machine::beginWarming()
{
    const Cycles from = warmingSince = std::max(events.now(), core.horizon());
    // Those in flight, and those that the store buffer still adds.
    const auto captured = [&] { return size_t(stats.value("persists")); };
    const size_t over = captured() - memory.backlog();
    device->saveQueue();
    const Cycles finished = drainCores();
    // A write-back that is still on its way begins an epoch.
    do {
        events.runAll();
        memory.settle();
    } while (!events.empty());
    runToIdle();
    memory.beginWarming(captured() - over);
    device->warming = true;
    return std::max({from, finished, memory.lastDurable()}) - from;
}

void
Machine::endWarming()
{
    if (!std::exchange(device->warming, false))
        return;
    events.runAll();
    device->restoreQueue();
    memory.endWarming();
    core.storeBuffer().shift(events.now() - warmingSince);
    core.restart(events.now());
}

uint64_t
Machine::backlog()
{
    return core.storeBuffer().backlog(core.horizon()) + memory.backlog();
}

void
Machine::warm(const WarmBatch &batch)
{
    batch.addTo(coreStats);
    port.noteWarming(batch.model);
    memory.warm(batch.model);
}

Cycles
Machine::mark()
{
    endWarming();
    while (nextTime() <= core.horizon())
        step();
    return core.account() - start;
}

void
Machine::endWarmup()
{
    const Cycles end = drain();
    start = std::max(end, events.now());
    events.runUntil(start);
    stats.reset();
    for (Core *each : cores)
        each->restart(start);
}

Cycles
Machine::end()
{
    const Cycles end = drain();
    for (Core *each : cores)
        coreStats.drainCycles += (end - each->account()).count();
    return end - start;
}

RunResult
Machine::finish()
{
    const Cycles cycles = end();
    uint64_t instructions = 0;
    for (const Core *each : cores)
        instructions += each->instructions();
    return result(instructions, cycles);
}

RunResult
Machine::result(uint64_t instructions, Cycles cycles)
{
    memory.publish();
    RunResult result;
    result.scheme = scheme;
    result.stats.push_back({{"core", "instructions", "count",
                             "Instructions measured", Sampled::Exact},
                            true,
                            static_cast<double>(instructions)});
    result.stats.push_back({{"core", "cycles", "cycles",
                             "Until the last instruction is done and the last "
                             "persist is durable"},
                            true,
                            static_cast<double>(cycles.count())});
    for (const Stat &stat : stats.all())
        result.stats.push_back({StatInfo(stat), stat.integral, stat.value()});
    for (size_t id = 0; cores.size() > 1 && id < cores.size(); id++) {
        const std::string name = "core" + std::to_string(id);
        const std::string whose =
            "In a mix, core " + std::to_string(id) + "'s ";
        result.stats.push_back(
            {{"core", name + "_instructions", "count", whose + "instructions"},
             true,
             static_cast<double>(cores[id]->instructions())});
        result.stats.push_back(
            {{"core", name + "_cycles", "cycles",
              whose + "cycles until its last instruction is done"},
             true,
             static_cast<double>((cores[id]->finishTime() - start).count())});
    }
    return result;
}

} // namespace secnvm::replay
