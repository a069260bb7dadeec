// Takes what an atomic CPU and its caches do between the windows of a sampled
// run, and gives it to the model in no time. It does so in batches, since the
// model holds fewer persists back if it knows how many stores are to come.

#ifndef SECNVM_GEM5_WARMING_HH
#define SECNVM_GEM5_WARMING_HH

#include <memory>

#include "mem/secure/device/device_monitor.hh"
#include "mem/secure/gem5/model_clock.hh"
#include "mem/secure/nvmm/secure_memory.hh"
#include "mem/secure/sampling/warm_step.hh"

namespace gem5
{

class Warming
{
  public:
    using Step = secnvm::WarmStep;

    // The model is built later.
    Warming(ModelClock &clock,
            const std::unique_ptr<secnvm::nvmm::SecureMemory> &model)
        : clock(clock), model(model)
    {}

    bool
    active() const
    {
        return device != nullptr;
    }

    // The model must be idle. So many persists are in flight again at end().
    void begin(secnvm::DeviceMonitor &monitor, size_t backlog);
    void add(Step::Kind kind, Addr addr = 0);
    void addStore(const secnvm::nvmm::Store &store, bool persists);
    // Brings the model up to date.
    void apply();
    // The system must be in timing mode again.
    void end();

  private:
    ModelClock &clock;
    const std::unique_ptr<secnvm::nvmm::SecureMemory> &model;
    secnvm::DeviceMonitor *device = nullptr;
    secnvm::WarmSteps batch;
};

} // namespace gem5

#endif // SECNVM_GEM5_WARMING_HH
