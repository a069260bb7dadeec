// Drives the model's event queue, which counts core cycles, with one gem5
// event. That event is scheduled exactly when the queue has work, so an idle
// model costs nothing, and no event of the model runs before its cycle.

#ifndef SECNVM_GEM5_MODEL_CLOCK_HH
#define SECNVM_GEM5_MODEL_CLOCK_HH

#include <functional>

#include "mem/secure/base/event_queue.hh"
#include "sim/clocked_object.hh"
#include "sim/eventq.hh"

namespace gem5
{

class ModelClock
{
  public:
    // `on_empty` runs whenever the gem5 event leaves the queue empty.
    ModelClock(ClockedObject &owner, std::function<void()> on_empty);

    // Every call into the model is made while one of these lives: it brings
    // the queue up to the present, then schedules whatever the call added.
    class Call
    {
      public:
        explicit Call(ModelClock &clock) : clock(clock)
        {
            clock.queue.runUntil(clock.now());
        }
        ~Call()
        {
            clock.arm();
        }
        Call(const Call &) = delete;
        Call &operator=(const Call &) = delete;

      private:
        ModelClock &clock;
    };

    secnvm::EventQueue &
    events()
    {
        return queue;
    }

    bool
    idle() const
    {
        return queue.empty();
    }

    // The cycle in progress.
    secnvm::Cycles
    now() const
    {
        return secnvm::Cycles(curTick() / period + lead);
    }

    // Brings news from another clock domain to the model, at the first edge
    // that is at least `delay` away.
    void post(const secnvm::Callback &callback, Tick delay = 0);

    // The same within this call, in the cycle in progress.
    void deliver(const secnvm::Callback &callback);

    // Runs every event at once. The cycles that they take are none of gem5's,
    // so the model's clock is ahead by those from then on.
    void runAhead();

  private:
    void arm();
    void run();

    ClockedObject &owner;
    const Tick period;
    const std::function<void()> onEmpty;
    secnvm::EventQueue queue;
    uint64_t lead = 0;
    EventFunctionWrapper event;
};

} // namespace gem5

#endif // SECNVM_GEM5_MODEL_CLOCK_HH
