// The banks, ranks and data bus of one PCM channel, with the timing rules of a
// DDR device. It knows the earliest time at which each command is legal, and
// places every access at the first such time.

#ifndef SECNVM_REPLAY_DEVICE_PCM_BANKS_HH
#define SECNVM_REPLAY_DEVICE_PCM_BANKS_HH

#include <algorithm>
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

    Place locate(Addr line) const;

    uint64_t
    openRow(unsigned bank) const
    {
        return banks[bank].row;
    }

    // Accesses to the open row since it was opened.
    unsigned
    rowAccesses(unsigned bank) const
    {
        return banks[bank].accesses;
    }

    // The earliest access to the bank's open row.
    Picoseconds
    columnAt(unsigned bank, bool write) const
    {
        const Rank &rank = ranks[bank >> bankBits];
        return std::max(banks[bank].columnAt,
                        write ? rank.writeAt : rank.readAt);
    }

    // The earliest that another row can be opened in the bank.
    Picoseconds
    activateAt(unsigned bank, Picoseconds now) const
    {
        const Bank &state = banks[bank];
        const Picoseconds open = std::max(state.prechargeAt, now) + tRP;
        const Picoseconds closed = std::max(
            {state.activateAt, ranks[bank >> bankBits].activateAt, now});
        return state.row != NoRow ? open : closed;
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
    void
    refresh(Picoseconds now)
    {
        if (now >= refreshAt)
            applyRefresh(now);
    }

  private:
    struct Bank
    {
        uint64_t row = NoRow;
        unsigned accesses = 0;
        Picoseconds activateAt;
        Picoseconds columnAt;
        Picoseconds prechargeAt;
    };

    struct Rank
    {
        Picoseconds activateAt;
        Picoseconds readAt;
        Picoseconds writeAt;
        // When each of the latest activations stops counting against tXAW.
        std::vector<Picoseconds> windowEnds;
        unsigned oldest = 0;
    };

    void activate(Place place, Picoseconds now);
    void applyRefresh(Picoseconds now);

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
