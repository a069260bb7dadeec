// An out-of-order core. It takes accesses in program order and computes when
// each enters the window, has its result and retires, instead of stepping
// through cycles. It runs ahead of the event queue until it needs a time that
// only events can give: the end of a miss, or a store's completion.
//
// Nothing that it has yet to take can act before horizon(), and when it is
// blocked, not before what it waits for. Events up to then may therefore run,
// and the model sees every call in time order.

#ifndef SECNVM_REPLAY_CORE_CORE_HH
#define SECNVM_REPLAY_CORE_CORE_HH

#include <array>
#include <cstdint>

#include "mem/secure/base/params.hh"
#include "replay/cache/access.hh"
#include "replay/core/core_stats.hh"
#include "replay/core/miss_unit.hh"
#include "replay/core/slots.hh"
#include "replay/core/store_buffer.hh"

namespace secnvm::replay
{

class Core
{
  public:
    // `ipc` is the rate that the workload sustains when nothing stalls.
    Core(unsigned id, const ParamSet &params, double ipc, const Uncore &uncore,
         CoreStats &stats);
    Core(const Core &) = delete;
    Core &operator=(const Core &) = delete;

    // The batch must live until run() has returned true.
    void feed(const AccessBatch &batch);

    // Returns true when the batch is used up, and false when it is blocked. It
    // stays blocked at least until progress() changes.
    bool run();

    uint64_t
    progress() const
    {
        return loadsWoken + stores.completed();
    }

    Cycles
    horizon() const
    {
        return Cycles(front / TicksPerCycle);
    }

    StoreBuffer &
    storeBuffer()
    {
        return stores;
    }

    // Every access has retired and left the store buffer.
    bool
    drained() const
    {
        return retired == tail && stores.completed() == stores.taken();
    }

    // When the last instruction was done. Needs drained().
    Cycles finishTime() const;

    // Instructions since restart().
    uint64_t
    instructions() const
    {
        return position - firstPosition;
    }

    // Divides the cycles from `start` to `end` among the statistics.
    void account(Cycles start, Cycles end);

    // Begins a new measurement at `when`. Needs drained().
    void restart(Cycles when);

  private:
    // Several instructions share a cycle, so the core counts in fractions of
    // one. Every width up to 12 divides this.
    using Ticks = uint64_t;
    static constexpr Ticks TicksPerCycle = 27720;
    // From entering the window, or from a load's data, to the result.
    static constexpr Ticks ResultDelay = 2 * TicksPerCycle;
    static constexpr uint64_t None = ~uint64_t(0);

    // A load, store, flush or fence in the window.
    struct Entry
    {
        // The number of its instruction.
        uint64_t position = 0;
        // Until it is resolved, the earliest that it can issue. Then its
        // result.
        Ticks time = 0;
        Ticks retireAt = 0;
        Addr addr = 0;
        // The loads that need this one's result, as a list of entry numbers.
        uint64_t firstDependent = None;
        uint64_t nextDependent = None;
        Op op = Op::Load;
        bool resolved = false;
        bool forwarded = false;
        // What last held up retirement, at or before this entry.
        Stall cause = Stall::Load;
    };

    static Ticks
    ticks(Cycles time)
    {
        return time.count() * TicksPerCycle;
    }
    static Cycles
    roundUp(Ticks time)
    {
        return Cycles((time + TicksPerCycle - 1) / TicksPerCycle);
    }

    // Those that return false have changed nothing that a second call repeats.
    bool dispatch(const Access &access);
    bool makeRoom();
    bool dispatchLoad(const Access &access);
    bool dispatchStore(const Access &access);
    bool mispredict(const Access &access);

    void stallUntil(Ticks time, Stall cause);
    Entry &enter(const Access &access);
    Entry *producer(const Access &access);
    void noteMiss(const Access &access);
    void issue(Entry &load);
    void resolve(Entry &load, Ticks data_at);
    void retire();
    void endFence();

    Uncore uncore;
    CoreStats &stats;
    uint64_t window;
    uint64_t loadQueue;
    // Bounds the window where instructions make many accesses each.
    uint64_t maxEntries;
    Ticks dispatchStep;
    Ticks retireStep;
    Ticks l1Hit;
    Ticks mispredictPenalty;
    MissUnit misses;
    StoreBuffer stores;

    const Access *next = nullptr;
    const Access *last = nullptr;
    const Addr *nextVictim = nullptr;
    const uint8_t *values = nullptr;
    // The instructions of *next are already in `position` and `front`.
    bool counted = false;

    // The latest instruction, and when it entered the window.
    uint64_t position = 0;
    uint64_t firstPosition = 0;
    Ticks front = 0;
    std::array<Ticks, NumStalls> stalled{};

    // Entries before `head` have left the window, and those before `retired`
    // have a known retireAt.
    Slots<Entry> entries;
    uint64_t head = 0;
    uint64_t retired = 0;
    uint64_t tail = 0;
    uint64_t retiredPosition = 0;
    Ticks retiredAt = 0;
    Stall retireCause = Stall::Load;
    bool fenceCommitted = false;

    // The entry numbers of the latest loads.
    Slots<uint64_t> loadEntries;
    uint64_t loads = 0;
    uint64_t loadsWoken = 0;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_CORE_CORE_HH
