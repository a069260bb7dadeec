// How long a request takes through the caches. As in gem5, a miss pays each
// level's latency on the way down and again on the way up, and the crossbars
// between the levels add theirs.

#ifndef SECNVM_REPLAY_CORE_LATENCIES_HH
#define SECNVM_REPLAY_CORE_LATENCIES_HH

#include "mem/secure/base/params.hh"
#include "mem/secure/base/types.hh"

namespace secnvm::replay
{

struct Latencies
{
    // One way through an L2XBar, and each way through a SystemXBar.
    static constexpr Cycles Crossbar{1};
    static constexpr Cycles BusRequest{8};
    static constexpr Cycles BusResponse{2};
    // A flush of a dirty line follows the line's data over the crossbars.
    static constexpr Cycles BehindData{3};

    explicit Latencies(const ParamSet &params)
        : l1Hit(params.count("l1_latency"))
    {
        const Cycles l2(params.count("l2_latency"));
        const Cycles llc(params.count("llc_latency"));
        const Cycles to_l2 = l1Hit + Crossbar;
        const Cycles to_llc = to_l2 + l2 + Crossbar;
        l2Hit = to_l2 * 2 + l2;
        llcHit = to_llc * 2 + llc;
        toMemory = to_llc + llc + BusRequest;
        fromMemory = to_llc + llc + BusResponse;
    }

    Cycles l1Hit;
    Cycles l2Hit;
    Cycles llcHit;
    Cycles toMemory;
    Cycles fromMemory;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_CORE_LATENCIES_HH
