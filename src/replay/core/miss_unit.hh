// Times one core's L1 misses. The tags change in program order, so a line may
// be in them before it has arrived: it then has a Fill here, which starts when
// the first access needs it and holds an MSHR until it ends. Each miss has a
// Fill of its own, and a Fill never waits for the core.

#ifndef SECNVM_REPLAY_CORE_MISS_UNIT_HH
#define SECNVM_REPLAY_CORE_MISS_UNIT_HH

#include <array>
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
        // How often this object has been reused.
        uint64_t serial = 0;
        Addr line = 0;
        Level level = Level::L2;
        Cycles startAt;
        bool started = false;
        std::vector<Victim> victims;
        std::vector<Callback> waiters;
    };

    // Names the Fill that an access needs, even after that has ended.
    struct Ticket
    {
        Fill *fill = nullptr;
        uint64_t serial = 0;

        bool
        pending() const
        {
            return fill && fill->serial == serial;
        }
    };

    // `postpone` may take over the write-back of a victim, and then returns
    // true.
    MissUnit(const Uncore &uncore, unsigned mshrs,
             std::function<bool(const Victim &)> postpone);

    // Notes an access that missed in L1, and the dirty lines that it evicts.
    Ticket add(const Access &access, const Addr *victims,
               uint64_t older_stores);

    // For an access that hit in L1's tags.
    [[gnu::always_inline]] Ticket
    find(Addr addr) const
    {
        return __builtin_expect(slotOfLine(alike, addr) == 0, 1)
                   ? Ticket()
                   : search(addr);
    }

    // An access needs a pending line from `when` on. `arrived` runs when it is
    // in L1, which may be earlier if another access has asked for it.
    template <typename Action>
    void
    await(Ticket ticket, Cycles when, const Action &arrived)
    {
        Fill &fill = *ticket.fill;
        fill.waiters.emplace_back(arrived);
        if (when < fill.startAt) {
            fill.startAt = when;
            uncore.events.at(when, [this, ticket] { request(ticket); });
        }
    }

  private:
    [[gnu::noinline]] Ticket
    search(Addr addr) const
    {
        const Ticket *ticket = latest.find(lineOf(addr));
        return ticket ? *ticket : Ticket();
    }

    void request(Ticket ticket);
    void start(Fill &fill);
    void read(Fill &fill);
    void install(Fill &fill);
    void finish(Fill &fill);

    Uncore uncore;
    unsigned freeMshrs;
    std::function<bool(const Victim &)> postpone;
    Pool<Fill> pool;
    // By line, and only while they are pending.
    FlatMap<Ticket> latest;
    // The Fills that are pending in each class of lines, which spare most
    // accesses a search.
    std::array<uint32_t, 512> alike{};
    Ring<Fill *> waitingForMshr;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_CORE_MISS_UNIT_HH
