#include "mem/secure/gem5/region_control.hh"

#include <algorithm>
#include <utility>

#include "mem/secure/base/errors.hh"
#include "mem/secure/gem5/persist_unit.hh"
#include "sim/sim_exit.hh"

namespace gem5
{

RegionControl::RegionControl(
    memory::AbstractMemory &owner, ModelClock &clock,
    const std::unique_ptr<secnvm::nvmm::SecureMemory> &model,
    const std::vector<PersistUnit *> &units, const PortDevice &device,
    std::function<bool()> port_idle, std::function<void()> at_rest)
    : owner(owner), clock(clock), model(model), units(units), device(device),
      portIdle(std::move(port_idle)), atRest(std::move(at_rest)),
      pollEvent([this] { poll(); }, owner.name() + ".poll")
{}

void
RegionControl::begin()
{
    start = clock.now();
    stop.reset();
}

secnvm::Cycles
RegionControl::last() const
{
    secnvm::Cycles latest =
        std::max(stop.value_or(clock.now()), model->lastDurable());
    for (const PersistUnit *unit : units)
        latest = std::max(latest, unit->lastStore());
    return latest;
}

void
RegionControl::stopAfter(Counter count, bool end_region)
{
    System &system = *owner.system();
    if (!system.isTimingMode()) {
        // An atomic CPU runs one more instruction after it asks to stop.
        limit.set(system, count - 1, [] { exitSimLoop(LimitCause); });
        return;
    }
    limit.set(system, count, [this, end_region] {
        // Begun inside the commit stage, a drain lets no further instruction
        // commit; begun from the script, it would.
        if (end_region)
            end();
        DrainManager::instance().tryDrain();
    });
}

void
RegionControl::end()
{
    stop = stop.value_or(clock.now());
}

void
RegionControl::finish()
{
    end();
    finishing = true;
    owner.reschedule(pollEvent, owner.clockEdge(), true);
}

// An epoch closes only after the cores' last stores have joined it.
bool
RegionControl::settled()
{
    if (!portIdle() ||
        !std::all_of(units.begin(), units.end(),
                     [](const PersistUnit *unit) { return unit->stopped(); }))
        return false;
    const ModelClock::Call call(clock);
    if (keepsEpochs)
        model->settle();
    else
        model->closeEpochs();
    if (model->idle())
        return !device.busy();
    refuseIfStuck();
    return false;
}

DrainState
RegionControl::drain()
{
    if (!owner.system()->isTimingMode() || settled())
        return DrainState::Drained;
    owner.reschedule(pollEvent, owner.clockEdge(), true);
    return DrainState::Draining;
}

// No CPU announces that it has stopped, and the wait is short.
void
RegionControl::poll()
{
    if (!settled()) {
        owner.schedule(pollEvent, owner.nextCycle());
        return;
    }
    if (std::exchange(finishing, false))
        exitSimLoop(FinishCause);
    atRest();
}

void
RegionControl::checkHeldCores() const
{
    if (!units.empty() &&
        std::all_of(units.begin(), units.end(),
                    [](const PersistUnit *unit) { return unit->held(); }))
        refuseIfStuck();
}

void
RegionControl::refuseIfStuck() const
{
    if (clock.idle() && !device.busy())
        clock.events().reportDeadlock(model->whyStuck());
}

} // namespace gem5
