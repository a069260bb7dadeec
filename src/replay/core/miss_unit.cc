#include "replay/core/miss_unit.hh"

#include <utility>

namespace secnvm::replay
{

MissUnit::MissUnit(const Uncore &uncore, unsigned mshrs,
                   std::function<bool(const Victim &)> postpone)
    : uncore(uncore), freeMshrs(mshrs), postpone(std::move(postpone))
{}

MissUnit::Ticket
MissUnit::add(const Access &access, const Addr *victims, uint64_t older_stores)
{
    Fill &fill = pool.take();
    fill.line = lineOf(access.addr);
    fill.level = access.level;
    fill.startAt = Cycles::never();
    fill.started = false;
    for (unsigned i = 0; i < access.writeBacks; i++)
        fill.victims.push_back({victims[i], older_stores});
    slotOfLine(alike, fill.line)++;
    return latest[fill.line] = {&fill, fill.serial};
}

void
MissUnit::request(Ticket ticket)
{
    if (!ticket.pending() || std::exchange(ticket.fill->started, true))
        return;
    if (freeMshrs == 0) {
        waitingForMshr.push(ticket.fill);
    } else {
        freeMshrs--;
        start(*ticket.fill);
    }
}

void
MissUnit::start(Fill &fill)
{
    const Latencies &latencies = uncore.latencies;
    if (fill.level == Level::Memory) {
        uncore.events.after(latencies.toMemory, [this, &fill] { read(fill); });
    } else {
        uncore.events.after(fill.level == Level::L2 ? latencies.l2Hit
                                                    : latencies.llcHit,
                            [this, &fill] { install(fill); });
    }
}

void
MissUnit::read(Fill &fill)
{
    uncore.port.read(fill.line, [this, &fill] {
        uncore.events.after(uncore.latencies.fromMemory,
                            [this, &fill] { install(fill); });
    });
}

// The line takes its place once the controller has accepted its victims, which
// is how a controller that is slow to write holds up the core.
void
MissUnit::install(Fill &fill)
{
    while (!fill.victims.empty()) {
        const Victim victim = fill.victims.back();
        fill.victims.pop_back();
        if (!postpone(victim)) {
            uncore.port.writeBack(victim.line,
                                  [this, &fill] { install(fill); });
            return;
        }
    }
    finish(fill);
}

void
MissUnit::finish(Fill &fill)
{
    fill.serial++;
    if (find(fill.line).fill == &fill)
        latest.erase(fill.line);
    slotOfLine(alike, fill.line)--;
    if (waitingForMshr.empty())
        freeMshrs++;
    else
        start(*waitingForMshr.pop());
    for (const Callback &waiter : fill.waiters)
        waiter();
    fill.waiters.clear();
    pool.give(fill);
}

} // namespace secnvm::replay
