#include "mem/secure/gem5/model_clock.hh"

#include <algorithm>
#include <utility>

#include "base/intmath.hh"

namespace gem5
{

// The model runs ahead of the ports and the CPU within a cycle, so they see
// the room that it frees in that cycle.
ModelClock::ModelClock(ClockedObject &owner, std::function<void()> on_empty)
    : owner(owner), period(owner.clockPeriod()), onEmpty(std::move(on_empty)),
      event([this] { run(); }, owner.name() + ".model", false,
            Event::Default_Pri - 1)
{}

void
ModelClock::post(const secnvm::Callback &callback, Tick delay)
{
    queue.at(secnvm::Cycles(divCeil(curTick() + delay, period) + lead),
             callback);
    arm();
}

void
ModelClock::deliver(const secnvm::Callback &callback)
{
    const Call call(*this);
    queue.at(now(), callback);
    queue.runUntil(now());
}

void
ModelClock::runAhead()
{
    queue.runUntil(now());
    queue.runAll();
    lead += (queue.now() - now()).count();
}

void
ModelClock::arm()
{
    if (queue.empty())
        return;
    const Tick due =
        std::max(curTick(), (queue.nextTime().count() - lead) * period);
    if (!event.scheduled() || due < event.when())
        owner.reschedule(event, due, true);
}

void
ModelClock::run()
{
    queue.runUntil(now());
    arm();
    if (queue.empty())
        onEmpty();
}

} // namespace gem5
