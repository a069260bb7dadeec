// The banks, ranks and data bus of one PCM channel, with the timing rules of a
// DDR device. It knows the earliest time at which each command is legal, and
// places every access at the first such time.

#ifndef SECNVM_REPLAY_DEVICE_PCM_BANKS_HH
#define SECNVM_REPLAY_DEVICE_PCM_BANKS_HH

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "mem/secure/base/params.hh"
#include "mem/secure/base/types.hh"

namespace secnvm::replay
{

// A parameter that is given in nanoseconds.
Picoseconds pcmTime(const ParamSet &params, const char *name);

class PcmBanks
{
  public:
    static constexpr uint64_t NoRow = ~uint64_t(0);
    static constexpr size_t MostRanks = 8;

    struct Bank
    {
        uint64_t row = NoRow;
        // Accesses to that row since it was opened.
        unsigned accesses = 0;
        // As far as the bank alone goes: the earliest that it can open another
        // row, and the earliest access to this one.
        Picoseconds activateAt;
        Picoseconds columnAt;
    };

    struct Place
    {
        // Numbered across the ranks.
        unsigned bank = 0;
        uint64_t row = 0;
    };

    explicit PcmBanks(const ParamSet &params);

    unsigned
    count() const
    {
        return banks.size();
    }
    size_t
    rankCount() const
    {
        return ranks.size();
    }
    unsigned
    rankOf(unsigned bank) const
    {
        return bank >> bankBits;
    }
    const Bank &
    bank(unsigned number) const
    {
        return banks[number];
    }

    Place locate(Addr line) const;

    // The rank's own limits on a Bank's activateAt and columnAt. `open` says
    // whether the bank has a row open.
    Picoseconds
    activateAt(unsigned rank, bool open, Picoseconds now) const
    {
        return open ? now + tRP : std::max(ranks[rank].activateAt, now);
    }
    Picoseconds
    columnAt(unsigned rank, bool write) const
    {
        return ranks[rank].columnAt[write];
    }

    Picoseconds
    activationTime() const
    {
        return tRCD;
    }

    Picoseconds
    busFreeAt() const
    {
        return busAt;
    }

    // The least gap on the bus when it turns to this direction.
    Picoseconds turnaround(bool to_write) const;

    // The last moment to pick an access that keeps the bus busy even if it
    // must change rows.
    Picoseconds nextChoiceAt(Picoseconds now) const;

    // Opens the row if need be, and gives the end of the data's transfer.
    Picoseconds access(Place place, bool write, Picoseconds now);

    void close(unsigned bank, Picoseconds now);

    // Applies a refresh that has come due, which closes every row. Waiting for
    // the next access to do so keeps an idle device free of events.
    // Returns whether there was one.
    bool
    refresh(Picoseconds now)
    {
        if (now < refreshAt)
            return false;
        applyRefresh(now);
        return true;
    }

  private:
    struct Rank
    {
        Picoseconds activateAt;
        // For a read, and for a write.
        std::array<Picoseconds, 2> columnAt;
        // When each of the latest activations stops counting against tXAW.
        std::vector<Picoseconds> windowEnds;
        unsigned oldest = 0;
    };

    void activate(Place place, Picoseconds now);
    [[gnu::noinline]] void applyRefresh(Picoseconds now);

    Picoseconds tRCD, tCL, tBURST, tWR, tXAW, tRFC, tRP, tRAS, tRTP, tRRD,
        tWTR, tRTW, tCS, tREFI, tWP;
    unsigned bankBits;
    unsigned bankShift;
    unsigned rowShift;
    std::vector<Rank> ranks;
    std::vector<Bank> banks;
    Picoseconds busAt;
    Picoseconds refreshAt;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_DEVICE_PCM_BANKS_HH
