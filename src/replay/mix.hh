// Runs several workloads at once, each on a core of its own. Every core goes
// at its own pace, so their order in the LLC depends on the scheme, and unlike
// run() one pass over the workloads serves only one.

#ifndef SECNVM_REPLAY_MIX_HH
#define SECNVM_REPLAY_MIX_HH

#include <cstdint>
#include <vector>

#include "replay/run.hh"

namespace secnvm::replay
{

struct MixMember
{
    TraceSource *source = nullptr;
    // It stands in for RunOptions::skip.
    uint64_t skip = 0;
};

// `options` names one scheme, and its counts are for each core. Throws
// InputError or RunError.
RunResult runMix(const std::vector<MixMember> &members, const ParamSet &params,
                 const RunOptions &options);

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_MIX_HH
