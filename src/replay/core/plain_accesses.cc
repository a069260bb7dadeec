// A core's short cuts for plain accesses, which are most. Each takes them as
// dispatch() would, and stops before any other.

#include <algorithm>
#include <utility>

#include "replay/core/core_impl.hh"

namespace secnvm::replay
{
namespace
{

// A chunk is too long for the host's near caches.
constexpr size_t Ahead = 64;

} // anonymous namespace

// Takes those with nothing unretired ahead of them. A core that is alone waits
// here for room in the store buffer. Events then run while `pace` and `loads`
// are out of date, but none looks at those unless something is unretired.
[[gnu::noinline]] void
Core::takePlain()
{
    Pace at = pace;
    const auto reach = [&](uint64_t position, const Access &access) {
        at.front += access.instructions * dispatchStep;
        at.retiredAt += access.instructions * retireStep;
        at.position = at.retiredPosition = position;
    };
    at.retiredAt = turnOf(at, at.position);
    uint64_t taken = loads;
    const uint64_t stores_before = stores.taken();
    const Access *access = next;
    for (const Access *const end = last; access != end; access++) {
        const uint64_t position = at.position + access->instructions;
        __builtin_prefetch(access + Ahead);
        if (!access->plain || limitAt <= position)
            break;
        if (access->op == Op::Load) {
            if (misses.find(access->addr).pending())
                break;
            reach(position, *access);
            const Load &replaced = recentLoads[taken - loadQueue];
            stallUntil(at, replaced.retireAt, replaced.cause);
            const Ticks issue_at =
                std::max(at.front, producer(*access, taken).time);
            Load &load = recentLoads[taken++];
            load.time = issue_at + l1Hit + ResultDelay;
            retireLoad(at, position, load);
        } else if (access->op == Op::Store) {
            if (stores.full() && !alone)
                break;
            reach(position, *access);
            while (stores.full())
                runEvents(Cycles(at.front / TicksPerCycle));
            stallUntil(at, ticks(stores.roomAt()), Stall::StoreBuffer);
            stores.pushPlain(*access);
            retireStore(at, position, at.front);
        } else {
            reach(position, *access);
            Ticks found_at = at.front;
            if (access->dependence - uint64_t(1) < loadQueue)
                found_at = std::max(found_at, producer(*access, taken).time);
            stallUntil(at, found_at + mispredictPenalty, Stall::Branch);
            deliveredAt = at.front;
            redirected = false;
            stats.mispredicts++;
        }
    }
    stats.loads += taken - loads;
    stats.l1Accesses += taken - loads + stores.taken() - stores_before;
    at.retiredPosition = at.position;
    pace = at;
    loads = loadsRetired = taken;
    next = access;
}

// Takes the loads and stores that find room behind an unretired load.
[[gnu::noinline]] void
Core::queuePlain()
{
    const uint64_t end =
        std::min(limitAt, unretired.front().position + window);
    const uint64_t loads_before = loads;
    const Access *access = next;
    for (; access != last; access++) {
        const uint64_t position = pace.position + access->instructions;
        __builtin_prefetch(access + Ahead);
        if (!access->plain || end <= position)
            break;
        const Ticks front = pace.front + access->instructions * dispatchStep;
        if (access->op == Op::Load) {
            if (loads - loadsRetired == loadQueue ||
                misses.find(access->addr).pending())
                break;
            pace.front = front;
            const Load &replaced = recentLoads[loads - loadQueue];
            stallUntil(pace, replaced.retireAt, replaced.cause);
            Load &source = producer(*access, loads);
            Load &load = recentLoads[loads];
            load.firstDependent = None;
            load.resolved = source.resolved;
            if (source.resolved) {
                load.time =
                    std::max(pace.front, source.time) + l1Hit + ResultDelay;
            } else {
                load.time = pace.front;
                load.line = {};
                load.afterLoad = 0;
                load.nextDependent =
                    std::exchange(source.firstDependent, loads);
            }
            loads++;
        } else if (access->op == Op::Store && !stores.full()) {
            pace.front = front;
            stallUntil(pace, ticks(stores.roomAt()), Stall::StoreBuffer);
            stores.pushPlain(*access);
        } else {
            break;
        }
        pace.position = position;
        unretired.push({position, pace.front, access->op});
    }
    stats.loads += loads - loads_before;
    stats.l1Accesses += access - next;
    next = access;
}

} // namespace secnvm::replay
