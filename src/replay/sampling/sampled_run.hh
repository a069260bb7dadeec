// Covers a whole run with short detailed windows, and warms the machines
// between them, after SMARTS (Wunderlich and others, ISCA 2003). All schemes
// get the same windows.

#ifndef SECNVM_REPLAY_SAMPLING_SAMPLED_RUN_HH
#define SECNVM_REPLAY_SAMPLING_SAMPLED_RUN_HH

#include <memory>
#include <vector>

#include "replay/feeder.hh"
#include "replay/machine.hh"

namespace secnvm::replay
{

std::vector<RunResult>
runSampled(Feeder &feeder,
           const std::vector<std::unique_ptr<Machine>> &machines,
           const ParamSet &params, const RunOptions &options);

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_SAMPLING_SAMPLED_RUN_HH
