// The "call me at time t" half of the host interface. The host owns the queue
// and says how far its clock may move; the model adds to it. Events of one
// cycle run in the order in which they were added, so both engines break ties
// alike. An event that is running is no longer in the queue.

#ifndef SECNVM_BASE_EVENT_QUEUE_HH
#define SECNVM_BASE_EVENT_QUEUE_HH

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <utility>

#include "mem/secure/base/callback.hh"
#include "mem/secure/base/errors.hh"
#include "mem/secure/base/types.hh"

namespace secnvm
{

class EventQueue
{
  public:
    EventQueue();
    EventQueue(const EventQueue &) = delete;
    EventQueue &operator=(const EventQueue &) = delete;

    Cycles
    now() const
    {
        return clock;
    }
    bool
    empty() const
    {
        return earliest == Cycles::never();
    }

    // When the next event is due, or Cycles::never().
    Cycles
    nextTime() const
    {
        return earliest;
    }

    // Takes a Callback, or a lambda that fits one.
    template <typename Action>
    [[gnu::always_inline]] void
    at(Cycles when, const Action &action)
    {
        // Built in place: copying a Callback that was just written stalls.
        if (__builtin_expect((when - clock).count() < Slots && spare, 1))
            new (&append(when)) Callback(action);
        else
            addRarely(when, action);
    }

    template <typename Action>
    [[gnu::always_inline]] void
    after(Cycles delay, const Action &action)
    {
        at(clock + delay, action);
    }

    // Runs the next event, and lets it leap() as far as `limit`. Needs
    // !empty().
    [[gnu::always_inline]] void
    runOne(Cycles limit = Cycles(0))
    {
        leapLimit = limit;
        advance(earliest);
        const unsigned index = clock.count() % Slots;
        Slot &slot = wheel[index];
        Node &node = *slot.first;
        // The next event is found before this one runs, so that the host can
        // overlap the two.
        const bool last = !node.next;
        slot.first = node.next;
        slot.end = last ? &slot.first : slot.end;
        occupied[index / 64] ^= uint64_t(last) << index % 64;
        earliest = findEarliest(index);
        if (--patience == 0)
            reportEndless();
        // In place: copying a Callback that was just written stalls the host.
        guard(node.callback);
        node.next = std::exchange(spare, &node);
    }

    // For an event that has done nothing that the host could notice, and would
    // end by adding another so much later. If that would be the next to run,
    // this moves the clock there and returns true: the caller goes on as it.
    bool
    leap(Cycles delay)
    {
        const Cycles time = clock + delay;
        if (time >= earliest || time > leapLimit)
            return false;
        advance(time);
        return true;
    }

    // Runs every event of the next cycle that has any. Needs !empty().
    void runNext();

    // Moves the clock to a time before nextTime(), unless that is in the past.
    void
    skipTo(Cycles time)
    {
        if (time > clock)
            advance(time);
    }

    // Runs every event due up to and including `time`, then sets the clock to
    // it. A time in the past leaves the clock alone.
    void
    runUntil(Cycles time)
    {
        while (earliest <= time)
            runNext();
        skipTo(time);
    }

    void
    runAll()
    {
        while (!empty())
            runNext();
    }

    // Runs `work` as every event is run: if it breaks a precondition, the
    // RunError names `scheme` and the time.
    template <typename Work>
    auto
    guard(const Work &work) const -> decltype(work())
    {
        try {
            return work();
        } catch (...) {
            blameScheme();
        }
    }

    // The host has got further. If 100M events then run before it does so
    // again, they are taken to be a timer that never stops.
    void
    noteProgress()
    {
        patience = 100000000;
    }

    // Throws RunError, when work is left but no event.
    [[noreturn]] void reportDeadlock(const std::string &symptom) const;

    // For messages.
    std::string when() const;
    std::string scheme;
    const char *unit = "cycle";

  private:
    // A timing wheel holds the next `Slots` cycles, and a map the rest. The
    // clock sweeps it all, so a larger one would flush the host's L1 cache.
    static constexpr unsigned Slots = 1024;

    struct Node
    {
        Callback callback;
        Node *next = nullptr;
    };

    // The events of one cycle.
    struct Slot
    {
        Node *first = nullptr;
        Node **end = nullptr;
    };

    // Needs a spare node.
    [[gnu::always_inline]] Callback &
    append(Cycles when)
    {
        earliest = std::min(earliest, when);
        Node &node = *spare;
        spare = node.next;

        const unsigned index = when.count() % Slots;
        node.next = nullptr;
        *std::exchange(wheel[index].end, &node.next) = &node;
        occupied[index / 64] |= uint64_t(1) << index % 64;
        return node.callback;
    }

    void
    advance(Cycles time)
    {
        clock = time;
        if (!distant.empty())
            pullDistant();
    }

    // `index` is the clock's slot.
    Cycles
    findEarliest(unsigned index) const
    {
        using Pair = unsigned __int128;
        const Pair words = Pair(occupied[(index / 64 + 1) % occupied.size()])
                               << 64 |
                           occupied[index / 64];
        const uint64_t near = words >> index % 64;
        return near ? clock + Cycles(__builtin_ctzll(near)) : searchWheel();
    }

    // Its callers then need no room for a Callback.
    template <typename Action>
    [[gnu::noinline, gnu::cold]] void
    addRarely(Cycles when, Action action)
    {
        add(when, action);
    }
    void add(Cycles when, const Callback &callback);
    [[gnu::noinline]] void pullDistant();
    [[gnu::noinline]] Cycles searchWheel() const;
    [[noreturn, gnu::cold]] void reportEndless() const;
    [[noreturn, gnu::cold]] void blameScheme() const;

    Cycles clock;
    Cycles earliest = Cycles::never();
    Cycles leapLimit;
    uint64_t patience = ~uint64_t(0);
    Node *spare = nullptr;
    std::deque<Node> nodes;
    std::multimap<Cycles, Callback> distant;
    std::array<uint64_t, Slots / 64> occupied{};
    std::array<Slot, Slots> wheel;
};

} // namespace secnvm

#endif // SECNVM_BASE_EVENT_QUEUE_HH
