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
    for (;;) {
        const Cycles due = stores.due();
        const Cycles time = events.nextTime();
        if (progress() != before && std::min(due, time) > horizon)
            return;
        if (due < time) {
            events.skipTo(due);
            if (storesOnlyCount)
                stores.completeBefore(std::min(time, horizon + Cycles(1)));
            else
                stores.complete();
            continue;
        }
        if (events.empty())
            reportDeadlock();
        if (progress() != before)
            events.runNext();
        while (progress() == before && events.nextTime() <= stores.due() &&
               !events.empty())
            events.runOne(stores.due());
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
