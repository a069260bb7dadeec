#include "replay/core/core.hh"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "replay/core/core_impl.hh"

namespace secnvm::replay
{

Core::Core(unsigned id, const ParamSet &params, double ipc,
           const Uncore &uncore, CoreStats &stats)
    : uncore(uncore), stats(stats), window(params.count("window")),
      loadQueue(params.count("load_queue")),
      dispatchStep(std::max<Ticks>(TicksPerCycle / params.count("issue_width"),
                                   std::llround(TicksPerCycle / ipc))),
      retireStep(TicksPerCycle / params.count("issue_width")),
      l1Hit(ticks(uncore.latencies.l1Hit)),
      mispredictPenalty(params.count("mispredict_penalty") * TicksPerCycle),
      misses(uncore, params.count("mshrs"),
             [this](const MissUnit::Victim &victim) {
                 return stores.postpone(victim);
             }),
      stores(id, params.count("store_buffer"), params.count("mshrs"), uncore,
             misses, [this] { endFence(); }),
      recentLoads(loadQueue + 1)
{}

void
Core::feed(const AccessBatch &batch)
{
    next = batch.accesses.data();
    last = next + batch.accesses.size();
    nextVictim = batch.writeBacks.data();
    values = batch.values.data();
    stats.llcWriteBacks += batch.writeBacks.size();
}

// All zero where the trace does not tell.
inline Timing
Core::timingOf(const Access &access) const
{
    Timing timing;
    if (access.flags & Record::Timed) {
        std::memcpy(&timing, values + access.value - sizeof(timing),
                    sizeof(timing));
        if (access.dependence > loadQueue || access.dependence == 0)
            timing.afterLoad = 0;
    }
    return timing;
}

// Takes the micro-ops up to an access at the pace of the recorded front end,
// which runs ahead while the window is full.
void
Core::deliver(const Access &access)
{
    const Timing timing = timingOf(access);
    dispatchStep = retireStep;
    if (timing.microOps != 0)
        recent.push({pace.position, pace.front});
    pace.position += timing.microOps;
    extraOps += uint64_t(timing.microOps) - access.instructions;
    while (!recent.empty() &&
           recent.front().position + FrontEndOps <= pace.position)
        deliveredAt = std::max(deliveredAt, recent.pop().time);
    deliveredAt += timing.gap * TicksPerCycle;

    pace.front += timing.microOps * dispatchStep;
    if (std::exchange(redirected, false))
        stallUntil(pace, deliveredAt, Stall::Branch);
    pace.front = std::max(pace.front, deliveredAt);
}

// One for each instruction, however many accesses it makes.
[[gnu::noinline]] void
Core::addLimit(const Limit &limit)
{
    limitAt = std::min(limitAt, limit.position);
    if (!limits.empty() && limits.back().position == limit.position)
        limits.back() = limit;
    else
        limits.push(limit);
}

void
Core::retireResolved()
{
    Pace at = pace;
    for (; !unretired.empty(); unretired.pop()) {
        const Unretired &oldest = unretired.front();
        if (oldest.op == Op::Load) {
            if (!recentLoads[loadsRetired].resolved)
                break;
            retireLoad(at, oldest.position, recentLoads[loadsRetired++]);
        } else if (oldest.op == Op::Fence) {
            // It retires only when the store buffer has got to it.
            if (!std::exchange(fenceCommitted, true)) {
                stores.commit(
                    roundUp(std::max(turnOf(at, oldest.position),
                                     oldest.enteredAt + ResultDelay)));
            }
            break;
        } else {
            retireStore(at, oldest.position, oldest.enteredAt);
        }
    }
    pace = at;
}

void
Core::endFence()
{
    fenceCommitted = false;
    openFences--;
    const Ticks now = ticks(uncore.events.now());
    Load &fence = recentLoads[loadsRetired++];
    fence.retireAt =
        retire(pace, unretired.pop().position, now + FenceDelay, Stall::Fence);
    fence.cause = pace.retireCause;
    resolve(fence, now);
    retireResolved();
}

void
Core::issue(Load &load)
{
    if (!load.line.pending()) {
        resolve(load, load.time + l1Hit);
        return;
    }
    misses.await(load.line, roundUp(load.time), [this, &load] {
        resolve(load, std::max(load.time + l1Hit, ticks(uncore.events.now())));
        loadsWoken++;
        retireResolved();
    });
}

void
Core::resolve(Load &load, Ticks data_at)
{
    load.time = data_at + ResultDelay;
    load.resolved = true;
    for (uint64_t number = load.firstDependent; number != None;) {
        Load &dependent = recentLoads[number];
        dependent.time = std::max(
            dependent.time, load.time + dependent.afterLoad * TicksPerCycle);
        issue(dependent);
        number = dependent.nextDependent;
    }
}

inline bool
Core::makeRoom()
{
    while (limitAt <= pace.position) {
        const Limit limit = limits.pop();
        limitAt = limits.empty() ? None : limits.front().position;
        stallUntil(
            pace, limit.time + (pace.position - limit.position) * dispatchStep,
            limit.cause);
    }
    return unretired.empty() ||
           unretired.front().position + window > pace.position;
}

inline bool
Core::dispatchLoad(const Access &access)
{
    if (loads - loadsRetired == loadQueue)
        return false;
    const Load &replaced = recentLoads[loads - loadQueue];
    stallUntil(pace, replaced.retireAt, replaced.cause);
    stats.loads++;
    stats.l1Accesses++;
    enterLoad(access);
    return true;
}

// A recording names the fence that a load waits for. Other traces follow no
// value through memory, so the store buffer has to tell.
inline Core::Load &
Core::sourceOf(const Access &load)
{
    if (openFences != 0 && !(load.flags & Record::Timed)) {
        const std::optional<uint64_t> fence = stores.fenceAheadOfSource(load);
        if (fence &&
            (load.dependence == 0 || load.dependence > loads - *fence ||
             producer(load, loads).resolved))
            return recentLoads[*fence];
    }
    return producer(load, loads);
}

// The general case of a load: it, or something older, may be waiting.
void
Core::enterLoad(const Access &access)
{
    Load &source = sourceOf(access);
    const uint64_t number = loads++;
    Load &load = recentLoads[number];
    load = Load();
    const Timing timing = timingOf(access);
    load.time = pace.front + timing.wait * TicksPerCycle;
    load.afterLoad = timing.afterLoad;
    load.resolved = false;
    if (access.level != Level::L1) {
        load.line = noteMiss(access);
    } else {
        load.line = misses.find(access.addr);
        if (load.line.pending() && stores.forwards(access))
            load.line = {};
    }

    unretired.push({pace.position, pace.front, Op::Load});
    if (!source.resolved) {
        load.nextDependent = std::exchange(source.firstDependent, number);
        return;
    }
    load.time =
        std::max(load.time, source.time + load.afterLoad * TicksPerCycle);
    issue(load);
    if (unretired.size() == 1)
        retireResolved();
}

// A store's own dependence is left out: it cannot leave before it commits, and
// by then every older load has its result.
[[gnu::always_inline]] inline bool
Core::dispatchStore(const Access &access)
{
    if (stores.full())
        return false;
    stallUntil(pace, ticks(stores.roomAt()), Stall::StoreBuffer);

    if (access.flags & Record::NonTemporal)
        stats.nonTemporalLines += access.op == Op::Flush;
    else
        stats.l1Accesses += access.op == Op::Store;
    if (access.level != Level::L1) {
        stores.push(access, values, noteMiss(access));
    } else {
        stores.push(access, values, misses.find(access.addr));
        nextVictim += access.writeBacks;
    }
    if (unretired.empty() && access.op != Op::Fence) {
        retireStore(pace, pace.position, pace.front);
    } else {
        unretired.push({pace.position, pace.front, access.op});
        if (unretired.size() == 1)
            retireResolved();
    }
    return true;
}

bool
Core::dispatchFence(const Access &access)
{
    if (loads - loadsRetired == loadQueue || stores.full())
        return false;
    const Load &replaced = recentLoads[loads - loadQueue];
    stallUntil(pace, replaced.retireAt, replaced.cause);
    Access numbered = access;
    numbered.addr = loads;
    Load &fence = recentLoads[loads++];
    fence = Load();
    fence.resolved = false;
    openFences++;
    return dispatchStore(numbered);
}

bool
Core::mispredict(const Access &access)
{
    const Timing timing = timingOf(access);
    Ticks found_at = pace.front + timing.wait * TicksPerCycle;
    if (access.dependence != 0 && access.dependence <= loadQueue) {
        const Load &source = producer(access, loads);
        if (!source.resolved)
            return false;
        found_at =
            std::max(found_at, source.time + timing.afterLoad * TicksPerCycle);
    }
    // A recorded penalty is in the gap of the next access.
    redirected = access.flags & Record::Timed;
    stallUntil(pace, found_at + (redirected ? 0 : mispredictPenalty),
               Stall::Branch);
    deliveredAt = pace.front;
    stats.mispredicts++;
    return true;
}

bool
Core::fetch(const Access &access)
{
    if (!fetching.fill) {
        stats.l1Accesses++;
        fetching = noteMiss(access);
        misses.await(fetching, roundUp(pace.front), [this] {
            fetchedAt = ticks(uncore.events.now());
            loadsWoken++;
        });
    }
    if (fetching.pending())
        return false;
    fetching = {};
    stallUntil(pace, fetchedAt, Stall::Fetch);
    deliveredAt = pace.front;
    return true;
}

void
Core::prefetch(const Access &access)
{
    stats.l1Accesses++;
    if (access.level != Level::L1) {
        misses.await(noteMiss(access),
                     roundUp(pace.front) + Cycles(timingOf(access).wait),
                     [] {});
    }
}

[[gnu::always_inline]] inline bool
Core::dispatch(const Access &access)
{
    if (!makeRoom())
        return false;
    if (access.op == Op::Load)
        return dispatchLoad(access);
    if (access.op < Op::Fence)
        return access.op == Op::Compute || dispatchStore(access);
    if (access.op == Op::Fence)
        return dispatchFence(access);
    if (access.op == Op::Mispredict)
        return mispredict(access);
    if (access.op == Op::Fetch)
        return fetch(access);
    prefetch(access);
    return true;
}

bool
Core::run()
{
    for (; next != last; next++) {
        if (!counted && next->plain) {
            if (unretired.empty())
                takePlain();
            else if (openFences == 0)
                queuePlain();
            if (next == last)
                break;
        }
        if (!counted && next->flags & Record::Timed) {
            deliver(*next);
        } else if (!counted) {
            pace.position += next->instructions;
            pace.front += next->instructions * dispatchStep;
        }
        counted = !dispatch(*next);
        if (counted)
            return false;
    }
    return true;
}

MissUnit::Ticket
Core::noteMiss(const Access &access)
{
    stats.l1Misses++;
    stats.l2Misses += access.level >= Level::Llc;
    stats.llcMisses += access.level == Level::Memory;
    const Addr *victims =
        std::exchange(nextVictim, nextVictim + access.writeBacks);
    return misses.add(access, victims, stores.taken());
}

Cycles
Core::idleUntil(Cycles when)
{
    const Cycles before = horizon();
    stallUntil(pace, ticks(when), Stall::Load);
    return horizon() - before;
}

Cycles
Core::finishTime() const
{
    return std::max(roundUp(std::max(pace.front, turnOf(pace, pace.position))),
                    stores.freeAt());
}

Cycles
Core::account()
{
    uint64_t busy = (roundUp(pace.front) - accounted).count();
    for (unsigned cause = 0; cause < NumStalls; cause++) {
        *stats.stallCycles[cause] += stalled[cause] / TicksPerCycle;
        busy -= stalled[cause] / TicksPerCycle;
        stalled[cause] %= TicksPerCycle;
    }
    stats.busyCycles += busy;
    return accounted = roundUp(pace.front);
}

void
Core::restart(Cycles when)
{
    pace.position = pace.retiredPosition = extraOps = 0;
    pace.front = pace.retiredAt = deliveredAt = ticks(when);
    accounted = when;
    recent = {};
    limits = {};
    limitAt = None;
    stalled = {};
}

} // namespace secnvm::replay
