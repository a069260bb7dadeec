#include "replay/core/core.hh"

#include <algorithm>
#include <cmath>

namespace secnvm::replay
{

Core::Core(unsigned id, const ParamSet &params, double ipc,
           const Uncore &uncore, CoreStats &stats)
    : uncore(uncore), stats(stats), window(params.count("window")),
      loadQueue(params.count("load_queue")),
      maxEntries(window + loadQueue + params.count("store_buffer")),
      dispatchStep(std::max<Ticks>(TicksPerCycle / params.count("issue_width"),
                                   std::llround(TicksPerCycle / ipc))),
      retireStep(TicksPerCycle / params.count("issue_width")),
      l1Hit(ticks(uncore.latencies.l1Hit)),
      mispredictPenalty(params.count("mispredict_penalty") * TicksPerCycle),
      misses(uncore, params.count("mshrs"),
             [this](const MissUnit::Victim &victim) {
                 return stores.postpone(victim);
             }),
      stores(id, params.count("store_buffer"), uncore, misses,
             [this] { endFence(); }),
      entries(maxEntries), loadEntries(loadQueue)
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

inline void
Core::stallUntil(Ticks time, Stall cause)
{
    if (time > front) {
        stalled[static_cast<unsigned>(cause)] += time - front;
        front = time;
    }
}

// An instruction enters once the one `window` before it has retired.
inline bool
Core::makeRoom()
{
    for (; head != tail; head++) {
        const Entry &oldest = entries[head];
        const uint64_t admits = oldest.position + window;
        if (admits > position && tail - head < maxEntries)
            break;
        if (head == retired)
            return false;
        const uint64_t since = position - std::min(admits, position);
        stallUntil(oldest.retireAt + since * dispatchStep, oldest.cause);
    }
    return true;
}

inline Core::Entry &
Core::enter(const Access &access)
{
    Entry &entry = entries[tail++];
    entry.position = position;
    entry.time = front;
    entry.op = access.op;
    entry.resolved = false;
    return entry;
}

// The load that an access depends on, if it can still delay anything.
inline Core::Entry *
Core::producer(const Access &access)
{
    if (access.dependence == 0 || access.dependence > loadQueue)
        return nullptr;
    const uint64_t number = loadEntries[loads - access.dependence];
    return number >= head ? &entries[number] : nullptr;
}

inline void
Core::retire()
{
    for (; retired != tail; retired++) {
        Entry &entry = entries[retired];
        const Ticks in_turn =
            retiredAt + (entry.position - retiredPosition) * retireStep;
        const Ticks time = std::max(in_turn, entry.time);
        if (!entry.resolved) {
            // A fence retires only when the store buffer has got to it.
            if (entry.op == Op::Fence && !fenceCommitted) {
                fenceCommitted = true;
                stores.commit(roundUp(time));
            }
            return;
        }
        if (entry.time > in_turn)
            retireCause = entry.op == Op::Fence ? Stall::Fence : Stall::Load;
        entry.cause = retireCause;
        entry.retireAt = retiredAt = time;
        retiredPosition = entry.position;
        if (entry.op == Op::Store || entry.op == Op::Flush)
            stores.commit(roundUp(time));
    }
}

inline void
Core::issue(Entry &load)
{
    MissUnit::Fill *fill =
        load.forwarded ? nullptr : misses.pending(load.addr);
    if (!fill) {
        resolve(load, load.time + l1Hit);
        return;
    }
    misses.await(*fill, roundUp(load.time), [this, &load] {
        resolve(load, std::max(load.time + l1Hit, ticks(uncore.events.now())));
        loadsWoken++;
        retire();
    });
}

void
Core::resolve(Entry &load, Ticks data_at)
{
    load.time = data_at + ResultDelay;
    load.resolved = true;
    for (uint64_t number = load.firstDependent; number != None;) {
        Entry &dependent = entries[number];
        dependent.time = std::max(dependent.time, load.time);
        issue(dependent);
        number = dependent.nextDependent;
    }
}

inline bool
Core::dispatchLoad(const Access &access)
{
    if (loads >= loadQueue) {
        const uint64_t number = loadEntries[loads - loadQueue];
        if (number >= retired)
            return false;
        if (number >= head)
            stallUntil(entries[number].retireAt, entries[number].cause);
    }

    Entry *source = producer(access);
    const uint64_t number = tail;
    loadEntries[loads++] = number;
    Entry &load = enter(access);
    load.addr = access.addr;
    load.firstDependent = None;
    load.forwarded = false;
    stats.loads++;
    stats.l1Accesses++;
    if (access.level != Level::L1) {
        noteMiss(access);
    } else if (misses.pending(access.addr) && stores.forwards(access)) {
        load.forwarded = true;
        stats.forwardedLoads++;
    }

    if (source && !source->resolved) {
        load.nextDependent = source->firstDependent;
        source->firstDependent = number;
        return true;
    }
    if (source)
        load.time = std::max(load.time, source->time);
    issue(load);
    retire();
    return true;
}

// A store's own dependence is left out: it cannot leave before it commits, and
// by then every older load has its result.
inline bool
Core::dispatchStore(const Access &access)
{
    const Cycles room = stores.roomAt();
    if (room == Cycles::never())
        return false;
    stallUntil(ticks(room), Stall::StoreBuffer);

    if (access.op == Op::Store)
        stats.l1Accesses++;
    if (access.level != Level::L1)
        noteMiss(access);
    else
        nextVictim += access.writeBacks;
    stores.push(access, values);
    Entry &entry = enter(access);
    entry.time += ResultDelay;
    entry.resolved = access.op != Op::Fence;
    retire();
    return true;
}

bool
Core::mispredict(const Access &access)
{
    if (const Entry *source = producer(access)) {
        if (!source->resolved)
            return false;
        stallUntil(source->time, Stall::Branch);
    }
    stallUntil(front + mispredictPenalty, Stall::Branch);
    stats.mispredicts++;
    return true;
}

inline bool
Core::dispatch(const Access &access)
{
    if (!makeRoom())
        return false;
    if (access.op == Op::Load)
        return dispatchLoad(access);
    if (access.op == Op::Mispredict)
        return mispredict(access);
    return access.op == Op::Compute || dispatchStore(access);
}

bool
Core::run()
{
    for (; next != last; next++) {
        if (!counted) {
            position += next->instructions;
            front += next->instructions * dispatchStep;
        }
        counted = !dispatch(*next);
        if (counted)
            return false;
    }
    return true;
}

void
Core::noteMiss(const Access &access)
{
    misses.add(access, nextVictim, stores.taken());
    nextVictim += access.writeBacks;
    stats.l1Misses++;
    stats.l2Misses += access.level >= Level::Llc;
    stats.llcMisses += access.level == Level::Memory;
}

void
Core::endFence()
{
    Entry &fence = entries[retired];
    fence.time = ticks(uncore.events.now());
    fence.resolved = true;
    fenceCommitted = false;
    retire();
}

Cycles
Core::finishTime() const
{
    const Ticks in_turn =
        retiredAt + (position - retiredPosition) * retireStep;
    return std::max(roundUp(std::max(front, in_turn)), stores.freeAt());
}

void
Core::account(Cycles start, Cycles end)
{
    uint64_t busy = (roundUp(front) - start).count();
    for (unsigned cause = 0; cause < NumStalls; cause++) {
        *stats.stallCycles[cause] += stalled[cause] / TicksPerCycle;
        busy -= stalled[cause] / TicksPerCycle;
    }
    stats.busyCycles += busy;
    stats.drainCycles += (end - roundUp(front)).count();
}

void
Core::restart(Cycles when)
{
    firstPosition = retiredPosition = position;
    front = retiredAt = ticks(when);
    head = tail;
    stalled = {};
}

} // namespace secnvm::replay
