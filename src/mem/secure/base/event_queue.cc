#include "mem/secure/base/event_queue.hh"

namespace secnvm
{

void
EventQueue::runNext()
{
    require(!empty(), "no event is due");
    advance(earliest);
    const unsigned index = clock.count() % Slots;
    while (Node *last = wheel[index]) {
        Node &first = *last->next;
        last->next = first.next;
        if (&first == last)
            wheel[index] = nullptr;
        if (--patience == 0)
            reportDeadlock("its events never end; a timer must stop when it "
                           "has nothing to do");
        // In place: copying a Callback that was just written stalls the host.
        guard(first.callback);
        first.next = spare;
        spare = &first;
    }
    occupied[index / 64] &= ~(uint64_t(1) << index % 64);
    earliest = findEarliest();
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
EventQueue::grow()
{
    spare = &nodes.emplace_back();
}

void
EventQueue::addDistant(Cycles when, const Callback &callback)
{
    distant.emplace(when, callback);
}

void
EventQueue::pullDistant()
{
    while (!distant.empty() &&
           (distant.begin()->first - clock).count() < Slots) {
        append(distant.begin()->first) = distant.begin()->second;
        distant.erase(distant.begin());
    }
}

[[gnu::always_inline]] inline Cycles
EventQueue::findEarliest() const
{
    const uint64_t now = clock.count();
    if (const uint64_t rest = occupied[now % Slots / 64] >> now % 64)
        return clock + Cycles(__builtin_ctzll(rest));
    // The last word is the first again, whose lower bits are a lap ahead.
    for (uint64_t word = now / 64 + 1; word <= (now + Slots) / 64; word++) {
        if (const uint64_t bits = occupied[word % occupied.size()])
            return Cycles(word * 64 + __builtin_ctzll(bits));
    }
    return distant.empty() ? Cycles::never() : distant.begin()->first;
}

} // namespace secnvm
