// Gives the model's tree scheduler, with its PTT and ETT, a place in gem5's
// hierarchy, for its parameters, its statistics and its debug output.

#ifndef SECNVM_GEM5_BMT_SCHEDULER_HH
#define SECNVM_GEM5_BMT_SCHEDULER_HH

#include "mem/secure/gem5/model_settings.hh"
#include "params/BmtScheduler.hh"
#include "sim/sim_object.hh"

namespace gem5
{

class BmtScheduler : public SimObject
{
  public:
    PARAMS(BmtScheduler);
    explicit BmtScheduler(const Params &p) : SimObject(p) {}

    ModelSettings
    settings() const
    {
        const Params &p = params();
        return {modelSetting("tree_arity", p.tree_arity),
                modelSetting("tree_levels", p.tree_levels),
                modelSetting("mac_latency", uint64_t(p.mac_latency)),
                modelSetting("ptt_entries", p.ptt_entries),
                modelSetting("ett_entries", p.ett_entries)};
    }
};

} // namespace gem5

#endif // SECNVM_GEM5_BMT_SCHEDULER_HH
