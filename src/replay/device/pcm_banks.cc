#include "replay/device/pcm_banks.hh"

#include <algorithm>
#include <cmath>

namespace secnvm::replay
{
namespace
{

unsigned
log2Of(uint64_t power_of_two)
{
    return __builtin_ctzll(power_of_two);
}

// gem5 aborts if a refresh can end before the read ahead of it, so its config
// script sets this floor. The same one here keeps the engines alike.
Picoseconds
refreshTime(const ParamSet &params)
{
    const double overhang = params.real("pcm_tcl") +
                            params.real("pcm_tburst") -
                            params.real("pcm_trtp") - params.real("pcm_trp");
    return std::max(
        pcmTime(params, "pcm_trfc"),
        Picoseconds(std::llround((std::max(overhang, 0.0) + 0.1) * 1000)));
}

} // anonymous namespace

Picoseconds
pcmTime(const ParamSet &params, const char *name)
{
    return Picoseconds(std::llround(params.real(name) * 1000));
}

PcmBanks::PcmBanks(const ParamSet &params)
    : tRCD(pcmTime(params, "pcm_trcd")), tCL(pcmTime(params, "pcm_tcl")),
      tBURST(pcmTime(params, "pcm_tburst")), tWR(pcmTime(params, "pcm_twr")),
      tXAW(pcmTime(params, "pcm_txaw")), tRFC(refreshTime(params)),
      tRP(pcmTime(params, "pcm_trp")), tRAS(pcmTime(params, "pcm_tras")),
      tRTP(pcmTime(params, "pcm_trtp")), tRRD(pcmTime(params, "pcm_trrd")),
      tWTR(pcmTime(params, "pcm_twtr")), tRTW(pcmTime(params, "pcm_trtw")),
      tCS(pcmTime(params, "pcm_tcs")), tREFI(pcmTime(params, "pcm_trefi")),
      tWP(pcmTime(params, "pcm_twp")),
      bankBits(log2Of(params.count("pcm_banks"))),
      // The channel's number takes the lowest bits of a line's.
      bankShift(log2Of(params.count("channels")) +
                log2Of(params.is("pcm_address_map", "RoRaBaCoCh")
                           ? params.count("pcm_row_size")
                           : LineBytes)),
      rowShift(log2Of(params.count("channels") * params.count("pcm_row_size") *
                      params.count("pcm_ranks")) +
               bankBits),
      ranks(params.count("pcm_ranks")), banks(ranks.size() << bankBits),
      refreshAt(tREFI)
{
    for (Rank &rank : ranks)
        rank.windowEnds.resize(params.count("pcm_activation_limit"));
}

PcmBanks::Place
PcmBanks::locate(Addr line) const
{
    return {static_cast<unsigned>(line >> bankShift & (banks.size() - 1)),
            line >> rowShift};
}

Picoseconds
PcmBanks::turnaround(bool to_write) const
{
    return std::min(to_write ? tRTW : tWTR, tCS);
}

Picoseconds
PcmBanks::nextChoiceAt(Picoseconds now) const
{
    return std::max(busAt, now + tRP + tRCD) - tRP - tRCD;
}

Picoseconds
PcmBanks::access(Place place, bool write, Picoseconds now)
{
    Bank &bank = banks[place.bank];
    if (bank.row != place.row) {
        close(place.bank, now);
        activate(place, now);
    }
    bank.accesses++;

    const unsigned own = rankOf(place.bank);
    const Picoseconds command =
        std::max({bank.columnAt, columnAt(own, write), busAt, now});
    const Picoseconds end = command + tCL + tBURST;
    const Picoseconds precharge = write ? end + tWP + tWR : command + tRTP;
    bank.activateAt = std::max(bank.activateAt, precharge + tRP);
    if (write && tWP != Picoseconds())
        bank.columnAt = end + tWP;

    busAt = command + tBURST;
    const auto before = ranks[own].columnAt;
    const uint64_t switched = (busAt + tCS).count();
    for (Rank &rank : ranks) {
        for (Picoseconds &column_at : rank.columnAt)
            column_at = Picoseconds(std::max(column_at.count(), switched));
    }
    ranks[own].columnAt[write] = std::max(before[write], busAt);
    ranks[own].columnAt[!write] =
        std::max(before[!write], busAt + (write ? tCL + tWTR : tRTW));
    return end;
}

void
PcmBanks::close(unsigned bank, Picoseconds now)
{
    Bank &state = banks[bank];
    if (state.row == NoRow)
        return;
    state.row = NoRow;
    state.activateAt = std::max(state.activateAt, now + tRP);
}

void
PcmBanks::activate(Place place, Picoseconds now)
{
    Bank &bank = banks[place.bank];
    const Picoseconds time =
        std::max(bank.activateAt, activateAt(rankOf(place.bank), false, now));
    bank.row = place.row;
    bank.accesses = 0;
    bank.columnAt = time + tRCD;
    bank.activateAt = time + tRAS + tRP;

    Rank &rank = ranks[rankOf(place.bank)];
    rank.windowEnds[rank.oldest] = time + tXAW;
    if (++rank.oldest == rank.windowEnds.size())
        rank.oldest = 0;
    rank.activateAt = std::max(time + tRRD, rank.windowEnds[rank.oldest]);
}

void
PcmBanks::applyRefresh(Picoseconds now)
{
    const Picoseconds due =
        now - Picoseconds((now - refreshAt).count() % tREFI.count());
    refreshAt = due + tREFI;
    for (unsigned rank = 0; rank < ranks.size(); rank++) {
        Picoseconds start = due;
        for (unsigned bank = rank << bankBits; bank < (rank + 1) << bankBits;
             bank++) {
            close(bank, due);
            start = std::max(start, banks[bank].activateAt);
        }
        ranks[rank].activateAt =
            std::max(ranks[rank].activateAt, start + tRFC);
    }
}

} // namespace secnvm::replay
