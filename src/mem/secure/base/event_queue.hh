// The "call me at time t" half of the host interface. The host owns the queue
// and moves its clock; the model only adds to it. Events of one cycle run in
// the order in which they were added, so both engines break ties alike.

#ifndef SECNVM_BASE_EVENT_QUEUE_HH
#define SECNVM_BASE_EVENT_QUEUE_HH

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
    EventQueue() = default;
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
    void
    at(Cycles when, const Action &action)
    {
        require(when >= clock, "an event cannot be due in the past");
        if (when < earliest)
            earliest = when;
        // Built in place: copying a Callback that was just written stalls.
        if ((when - clock).count() < Slots)
            new (&append(when)) Callback(action);
        else
            addDistant(when, action);
    }

    template <typename Action>
    void
    after(Cycles delay, const Action &action)
    {
        at(clock + delay, action);
    }

    // Runs every event of the next cycle that has any. Needs !empty().
    void runNext();

    // Runs every event due up to and including `time`, then sets the clock to
    // it. A time in the past leaves the clock alone.
    void
    runUntil(Cycles time)
    {
        while (earliest <= time)
            runNext();
        if (time > clock)
            advance(time);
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
    guard(const Work &work) const
    {
        try {
            return work();
        } catch (...) {
            blame("scheme " + scheme + " failed at " + when());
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

    [[gnu::always_inline]] Callback &
    append(Cycles when)
    {
        if (!spare)
            grow();
        Node &node = *spare;
        spare = node.next;

        const unsigned index = when.count() % Slots;
        Node *&last = wheel[index];
        // The host could not predict a branch on whether it is the first.
        Node &before = last ? *last : node;
        node.next = &node;
        node.next = std::exchange(before.next, &node);
        occupied[index / 64] |= uint64_t(1) << index % 64;
        last = &node;
        return node.callback;
    }

    void
    advance(Cycles time)
    {
        clock = time;
        if (!distant.empty())
            pullDistant();
    }

    void grow();
    void addDistant(Cycles when, const Callback &callback);
    void pullDistant();
    Cycles findEarliest() const;

    Cycles clock;
    Cycles earliest = Cycles::never();
    uint64_t patience = ~uint64_t(0);
    Node *spare = nullptr;
    std::deque<Node> nodes;
    std::multimap<Cycles, Callback> distant;
    std::array<uint64_t, Slots / 64> occupied{};
    // The last event of each cycle, in a circular list.
    std::array<Node *, Slots> wheel{};
};

} // namespace secnvm

#endif // SECNVM_BASE_EVENT_QUEUE_HH
