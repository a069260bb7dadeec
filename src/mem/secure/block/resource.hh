// Threads, the tree lock or the device's channels: a number of places that are
// granted in the order of asking.

#ifndef SECNVM_BLOCK_RESOURCE_HH
#define SECNVM_BLOCK_RESOURCE_HH

#include <cstdint>

#include "mem/secure/base/event_queue.hh"
#include "mem/secure/base/ring.hh"

namespace secnvm::block
{

// The block layer's event queue counts nanoseconds.
constexpr Cycles
onClock(Nanoseconds time)
{
    return Cycles(time.count());
}

constexpr Nanoseconds
offClock(Cycles time)
{
    return Nanoseconds(time.count());
}

class Resource
{
  public:
    Resource(EventQueue &events, uint64_t places)
        : events(events), free(places)
    {}

    // Returns true if the caller has a place now. Otherwise `granted` runs
    // when it has.
    bool
    acquire(const Callback &granted)
    {
        if (free == 0) {
            waiting.push(granted);
            return false;
        }
        free--;
        return true;
    }

    void
    release()
    {
        if (waiting.empty())
            free++;
        else
            events.after(Cycles(0), waiting.pop());
    }

  private:
    EventQueue &events;
    uint64_t free;
    Ring<Callback> waiting;
};

} // namespace secnvm::block

#endif // SECNVM_BLOCK_RESOURCE_HH
