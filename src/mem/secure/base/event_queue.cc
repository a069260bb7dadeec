#include "mem/secure/base/event_queue.hh"

namespace secnvm
{

EventQueue::EventQueue()
{
    for (Slot &slot : wheel)
        slot.end = &slot.first;
}

[[gnu::noinline]] void
EventQueue::runNext()
{
    require(!empty(), "no event is due");
    do {
        runOne();
    } while (earliest == clock);
}

std::string
EventQueue::when() const
{
    return unit + (" " + std::to_string(clock.count()));
}

void
EventQueue::reportDeadlock(const std::string &symptom) const
{
    throw RunError("scheme " + scheme + " deadlocked at " + when() + ": " +
                   symptom);
}

void
EventQueue::reportEndless() const
{
    reportDeadlock("its events never end; a timer must stop when it has "
                   "nothing to do");
}

void
EventQueue::blameScheme() const
{
    blame("scheme " + scheme + " failed at " + when());
}

void
EventQueue::add(Cycles when, const Callback &callback)
{
    require(when >= clock, "an event cannot be due in the past");
    if ((when - clock).count() >= Slots) {
        earliest = std::min(earliest, when);
        distant.emplace(when, callback);
        return;
    }
    if (!spare)
        spare = &nodes.emplace_back();
    append(when) = callback;
}

void
EventQueue::pullDistant()
{
    while (!distant.empty() &&
           (distant.begin()->first - clock).count() < Slots) {
        add(distant.begin()->first, distant.begin()->second);
        distant.erase(distant.begin());
    }
}

Cycles
EventQueue::searchWheel() const
{
    const uint64_t now = clock.count();
    // The last word is the first again, whose lower bits are a lap ahead.
    for (uint64_t word = now / 64 + 1; word <= (now + Slots) / 64; word++) {
        if (const uint64_t bits = occupied[word % occupied.size()])
            return Cycles(word * 64 + __builtin_ctzll(bits));
    }
    return distant.empty() ? Cycles::never() : distant.begin()->first;
}

} // namespace secnvm
