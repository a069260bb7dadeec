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
#include "mem/secure/base/ring.hh"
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

    // The batch must live until it is used up.
    void feed(const AccessBatch &batch);

    // Returns true when the batch is used up, and false when it is blocked. It
    // stays blocked at least until progress() changes.
    bool run();
    // For a machine's only core: uses up the batch, and runs the events
    // whenever it is blocked.
    void runAlone();

    uint64_t
    progress() const
    {
        return loadsWoken + stores.completed();
    }

    Cycles
    horizon() const
    {
        return Cycles(pace.front / TicksPerCycle);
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
        return unretired.empty() && stores.drained();
    }

    // Takes nothing before `when`, as behind a load. Returns the delay.
    Cycles idleUntil(Cycles when);

    // When the last instruction was done. Needs drained().
    Cycles finishTime() const;

    // Instructions since restart().
    uint64_t
    instructions() const
    {
        return pace.position - extraOps;
    }

    // Divides the cycles since the last call or restart() among the
    // statistics, up to the latest instruction's entry, which it returns.
    Cycles account();

    // Begins a new measurement at `when`. Needs drained().
    void restart(Cycles when);

  private:
    // Several instructions share a cycle, so the core counts in fractions of
    // one. Every width up to 12 divides this.
    using Ticks = uint64_t;
    static constexpr Ticks TicksPerCycle = 27720;
    // From entering the window, or from a load's data, to the result.
    static constexpr Ticks ResultDelay = 2 * TicksPerCycle;
    // From the answer to the last store before a fence, until O3 has issued,
    // executed and committed the fence and then the store behind it.
    static constexpr Ticks FenceDelay = 7 * TicksPerCycle;
    // The micro-ops that O3's front end can hold while the window is full.
    static constexpr uint64_t FrontEndOps = 48;
    static constexpr uint64_t None = ~uint64_t(0);

    struct alignas(64) Load
    {
        // Until it is resolved, the earliest that it can issue. Then its
        // result.
        Ticks time = 0;
        Ticks retireAt = 0;
        MissUnit::Ticket line;
        // The loads that wait for this one's result, as a list of numbers.
        uint64_t firstDependent = None;
        uint64_t nextDependent = None;
        bool resolved = true;
        // Cycles from the result of the load that it depends on to its issue.
        uint8_t afterLoad = 0;
        // What last held up retirement, at or before this load.
        Stall cause = Stall::Load;
    };

    // A load, store, flush or fence whose retirement is not known yet.
    struct Unretired
    {
        // The number of its instruction.
        uint64_t position = 0;
        Ticks enteredAt = 0;
        Op op = Op::Load;
    };

    // The window is full: instruction `position` cannot enter before `time`.
    struct Limit
    {
        uint64_t position = 0;
        Ticks time = 0;
        Stall cause = Stall::Load;
    };

    struct Entered
    {
        uint64_t position = 0;
        Ticks time = 0;
    };

    // How far the window's two ends have got. It is one value so that
    // takePlain() can keep it in the host's registers.
    struct Pace
    {
        // The latest instruction, and when it entered the window. Where a
        // trace has micro-ops, all positions count those.
        uint64_t position = 0;
        Ticks front = 0;
        // The latest instruction whose retirement is known.
        uint64_t retiredPosition = 0;
        Ticks retiredAt = 0;
        Stall retireCause = Stall::Load;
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

    [[noreturn]] void reportDeadlock() const;
    void runEvents(Cycles horizon);
    void takePlain();
    void queuePlain();
    // Those that return false have changed nothing that a second call repeats.
    bool dispatch(const Access &access);
    bool makeRoom();
    bool dispatchLoad(const Access &access);
    bool dispatchStore(const Access &access);
    bool dispatchFence(const Access &access);
    bool mispredict(const Access &access);
    bool fetch(const Access &access);

    Timing timingOf(const Access &access) const;
    void deliver(const Access &access);
    void prefetch(const Access &access);
    void stallUntil(Pace &at, Ticks time, Stall cause);
    MissUnit::Ticket noteMiss(const Access &access);
    Load &producer(const Access &access, uint64_t taken);
    Load &sourceOf(const Access &load);
    void enterLoad(const Access &access);
    void issue(Load &load);
    void resolve(Load &load, Ticks data_at);

    Ticks turnOf(const Pace &at, uint64_t instruction) const;
    Ticks retire(Pace &at, uint64_t instruction, Ticks ready, Stall cause);
    void addLimit(const Limit &limit);
    void retireLoad(Pace &at, uint64_t instruction, Load &load);
    void retireStore(Pace &at, uint64_t instruction, Ticks entered_at);
    void retireResolved();
    void endFence();

    Uncore uncore;
    CoreStats &stats;
    uint64_t window;
    uint64_t loadQueue;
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
    // The instructions of *next are already in `pace`.
    bool counted = false;
    bool alone = false;
    bool storesOnlyCount = false;

    Pace pace;
    // The micro-ops in pace.position, less their instructions.
    uint64_t extraOps = 0;
    // What account() has got to, and the stalls since.
    Cycles accounted;
    std::array<Ticks, NumStalls> stalled{};

    // For a trace with timing: when the front end could have delivered the
    // latest micro-op, and when those that it may still hold entered.
    Ticks deliveredAt = 0;
    Ring<Entered> recent;
    bool redirected = false;
    // The line of instructions that the front end waits for.
    MissUnit::Ticket fetching;
    Ticks fetchedAt = 0;

    Ring<Unretired> unretired;
    unsigned openFences = 0;
    bool fenceCommitted = false;
    // Only those that may yet stall the core, which few retirements do.
    Ring<Limit> limits;
    // The position of the first.
    uint64_t limitAt = None;

    // The latest loads, by their number. Fences are among them: the stores
    // behind one do not execute before it, so neither does a load that they
    // feed.
    Slots<Load> recentLoads;
    uint64_t loads = 0;
    uint64_t loadsRetired = 0;
    uint64_t loadsWoken = 0;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_CORE_CORE_HH
