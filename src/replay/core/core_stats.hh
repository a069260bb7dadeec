// The statistics of the cores and their caches, summed over the cores.

#ifndef SECNVM_REPLAY_CORE_CORE_STATS_HH
#define SECNVM_REPLAY_CORE_CORE_STATS_HH

#include <array>
#include <cstdint>

#include "mem/secure/base/stats.hh"
#include "replay/cache/access.hh"

namespace secnvm::replay
{

// Why no instruction could enter the window.
enum class Stall : uint8_t
{
    Load,
    StoreBuffer,
    Fence,
    Branch,
    Fetch,
};

constexpr unsigned NumStalls = 5;

struct CoreStats
{
    explicit CoreStats(Stats &stats);

    uint64_t &loads;
    uint64_t &mispredicts;
    uint64_t &l1Accesses;
    uint64_t &l1Misses;
    uint64_t &l2Misses;
    uint64_t &llcMisses;
    uint64_t &llcWriteBacks;
    uint64_t &nonTemporalLines;
    uint64_t &busyCycles;
    // By Stall.
    std::array<uint64_t *, NumStalls> stallCycles;
    uint64_t &drainCycles;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_CORE_CORE_STATS_HH
