// Calls back at exactly the instruction that completes a count, summed over
// all of a system's cores. Each core watches its share of what is left, so
// the sum is taken only a few times.

#ifndef SECNVM_GEM5_INSTRUCTION_LIMIT_HH
#define SECNVM_GEM5_INSTRUCTION_LIMIT_HH

#include <algorithm>
#include <deque>
#include <functional>
#include <utility>

#include "cpu/thread_context.hh"
#include "sim/system.hh"

namespace gem5
{

class InstructionLimit
{
  public:
    // Replaces any earlier limit. A switch of CPUs needs a new one.
    void
    set(System &system, Counter count, std::function<void()> on_reached)
    {
        cancel();
        onReached = std::move(on_reached);
        while (watches.size() < size_t(system.threads.size()))
            watches.emplace_back(*this);
        for (size_t core = 0; core < watches.size(); core++)
            watches[core].thread = system.threads[core];
        target = committed() + count;
        share(count);
    }

    void
    cancel()
    {
        for (Watch &watch : watches) {
            if (watch.event.scheduled())
                watch.thread->descheduleInstCountEvent(&watch.event);
        }
    }

  private:
    struct Watch
    {
        explicit Watch(InstructionLimit &limit)
            : event([&limit] { limit.check(); }, "instruction limit")
        {}

        ThreadContext *thread = nullptr;
        EventFunctionWrapper event;
    };

    Counter
    committed() const
    {
        Counter sum = 0;
        for (const Watch &watch : watches)
            sum += Counter(watch.thread->getCurrentInstCount());
        return sum;
    }

    void
    share(Counter left)
    {
        const Counter each = std::max(left / Counter(watches.size()),
                                      std::min<Counter>(left, 1));
        for (Watch &watch : watches) {
            watch.thread->scheduleInstCountEvent(
                &watch.event, watch.thread->getCurrentInstCount() + each);
        }
    }

    void
    check()
    {
        cancel();
        const Counter left = target - committed();
        if (left > 0)
            share(left);
        else
            onReached();
    }

    std::deque<Watch> watches;
    Counter target = 0;
    std::function<void()> onReached;
};

} // namespace gem5

#endif // SECNVM_GEM5_INSTRUCTION_LIMIT_HH
