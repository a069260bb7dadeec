// A machine's only core runs the events itself, in the order of
// Machine::step().

#include <algorithm>

#include "replay/core/core.hh"

namespace secnvm::replay
{

// Runs what is due by the horizon, and then until the core may be unblocked.
[[gnu::noinline, gnu::flatten]] void
Core::runEvents(Cycles horizon)
{
    EventQueue &events = uncore.events;
    const uint64_t before = progress();
    while (std::min(stores.due(), events.nextTime()) <= horizon) {
        const Cycles due = stores.due();
        if (events.nextTime() <= due) {
            events.runOne(std::min(due, horizon));
            continue;
        }
        events.skipTo(due);
        if (storesOnlyCount)
            stores.completeBefore(
                std::min(events.nextTime(), horizon + Cycles(1)));
        else
            stores.complete();
    }
    while (progress() == before) {
        if (stores.due() < events.nextTime()) {
            events.skipTo(stores.due());
            stores.complete();
            continue;
        }
        if (events.empty())
            reportDeadlock();
        events.runOne(stores.due());
        if (progress() == before)
            continue;
        // The core goes on only between two cycles.
        if (events.nextTime() == events.now())
            events.runNext();
        if (stores.due() == events.now())
            stores.complete();
    }
}

[[gnu::noinline]] void
Core::reportDeadlock() const
{
    uncore.events.reportDeadlock(uncore.memory.whyStuck());
}

void
Core::runAlone()
{
    alone = true;
    storesOnlyCount = uncore.memory.onlyCountsStores();
    while (!run())
        runEvents(horizon());
    alone = false;
}

} // namespace secnvm::replay
