// Times one core's L1 misses. The tags change in program order, so a line may
// be in them before it has arrived: it then has a Fill here, which starts when
// the first access needs it and holds an MSHR until it ends. A line has at
// most one Fill, and a Fill never waits for the core.

#ifndef SECNVM_REPLAY_CORE_MISS_UNIT_HH
#define SECNVM_REPLAY_CORE_MISS_UNIT_HH

#include <cstdint>
#include <functional>
#include <vector>

#include "mem/secure/base/flat_map.hh"
#include "mem/secure/base/pool.hh"
#include "mem/secure/base/ring.hh"
#include "replay/cache/access.hh"
#include "replay/core/uncore.hh"

namespace secnvm::replay
{

class MissUnit
{
  public:
    struct Victim
    {
        Addr line = 0;
        // The entries that the store buffer had taken when it was evicted.
        uint64_t olderStores = 0;
    };

    struct Fill
    {
        Addr line = 0;
        Level level = Level::L2;
        Cycles startAt;
        bool started = false;
        std::vector<Victim> victims;
        std::vector<Callback> waiters;
    };

    // `postpone` may take over the write-back of a victim, and then returns
    // true.
    MissUnit(const Uncore &uncore, unsigned mshrs,
             std::function<bool(const Victim &)> postpone);

    // Notes an access that missed in L1, and the dirty lines that it evicts.
    void add(const Access &access, const Addr *victims, uint64_t older_stores);

    // Null if the line has arrived.
    Fill *
    pending(Addr addr)
    {
        if (fills.empty())
            return nullptr;
        Fill **fill = fills.find(lineOf(addr));
        return fill ? *fill : nullptr;
    }

    // An access needs the line from `when` on. `arrived` runs when it is in
    // L1, which may be earlier if another access has asked for it.
    void await(Fill &fill, Cycles when, const Callback &arrived);

  private:
    void request(Addr line);
    void start(Fill &fill);
    void read(Fill &fill);
    void install(Fill &fill);
    void finish(Fill &fill);

    Uncore uncore;
    unsigned freeMshrs;
    std::function<bool(const Victim &)> postpone;
    Pool<Fill> pool;
    FlatMap<Fill *> fills;
    Ring<Fill *> waitingForMshr;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_CORE_MISS_UNIT_HH
