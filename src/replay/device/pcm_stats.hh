// What the built-in PCM counts, with its energy and wear. All its channels
// count into one of these.

#ifndef SECNVM_REPLAY_DEVICE_PCM_STATS_HH
#define SECNVM_REPLAY_DEVICE_PCM_STATS_HH

#include <cstdint>

#include "mem/secure/base/event_queue.hh"
#include "mem/secure/base/params.hh"
#include "mem/secure/base/stats.hh"
#include "mem/secure/device/wear.hh"

namespace secnvm::replay
{

class PcmStats
{
  public:
    PcmStats(const ParamSet &params, const EventQueue &events, Stats &stats);
    PcmStats(const PcmStats &) = delete;
    PcmStats &operator=(const PcmStats &) = delete;

    // Writes that have reached a bank, or will: those that did not merge.
    uint64_t &cellWrites;
    uint64_t &bankReads;
    uint64_t &bankWrites;
    uint64_t &rowHits;
    uint64_t &mergedWrites;
    uint64_t &forwardedReads;
    // A sampled run scales neither of these two to the warmed reads.
    uint64_t &answeredReads;
    uint64_t &readCycles;
    WearCounter wear;

  private:
    void declareEnergy(const ParamSet &params, Stats &stats);
    double seconds() const;

    const EventQueue &events;
    const Stats &stats;
    Picoseconds period;
    Cycles measuredFrom;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_DEVICE_PCM_STATS_HH
