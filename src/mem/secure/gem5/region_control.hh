// Ends the measured region at an exact instruction, and then brings the model
// to rest, so that `cycles` covers the last store and the last persist.

#ifndef SECNVM_GEM5_REGION_CONTROL_HH
#define SECNVM_GEM5_REGION_CONTROL_HH

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "mem/abstract_mem.hh"
#include "mem/secure/gem5/instruction_limit.hh"
#include "mem/secure/gem5/model_clock.hh"
#include "mem/secure/gem5/port_device.hh"
#include "mem/secure/nvmm/secure_memory.hh"

namespace gem5
{

class PersistUnit;

class RegionControl
{
  public:
    static constexpr const char *LimitCause = "the instructions have run";
    static constexpr const char *FinishCause = "the last persist is durable";

    // The model and the units come later. `at_rest` ends the owner's drain.
    RegionControl(memory::AbstractMemory &owner, ModelClock &clock,
                  const std::unique_ptr<secnvm::nvmm::SecureMemory> &model,
                  const std::vector<PersistUnit *> &units,
                  const PortDevice &device, std::function<bool()> port_idle,
                  std::function<void()> at_rest);

    void begin();
    // When the last instruction, store and persist so far were done.
    secnvm::Cycles last() const;
    secnvm::Cycles
    cycles() const
    {
        return last() - start;
    }

    // Once the cores together have committed `count` more instructions, timed
    // ones begin to drain at exactly that point, and with `end_region` the
    // region ends there. Atomic ones exit with the cause LimitCause.
    void stopAfter(Counter count, bool end_region);
    void
    cancelStop()
    {
        limit.cancel();
    }

    // Ends the region now. The stores and the persists in flight still count,
    // so the script drains the system next.
    void end();
    bool
    ended() const
    {
        return stop.has_value();
    }

    // The same after the program has exited, when its CPUs may not drain. The
    // simulation exits with FinishCause when the last persist is durable.
    void finish();

    bool
    isFinishing() const
    {
        return finishing;
    }

    DrainState drain();
    // While this is set, a drain leaves the cores' epochs open.
    bool keepsEpochs = false;

    // Throws RunError if the scheme has deadlocked. The device's refreshes
    // would keep the simulation going for ever.
    void checkHeldCores() const;

  private:
    bool settled();
    void poll();
    void refuseIfStuck() const;

    memory::AbstractMemory &owner;
    ModelClock &clock;
    const std::unique_ptr<secnvm::nvmm::SecureMemory> &model;
    const std::vector<PersistUnit *> &units;
    const PortDevice &device;
    const std::function<bool()> portIdle;
    const std::function<void()> atRest;

    secnvm::Cycles start;
    std::optional<secnvm::Cycles> stop;
    InstructionLimit limit;
    bool finishing = false;
    EventFunctionWrapper pollEvent;
};

} // namespace gem5

#endif // SECNVM_GEM5_REGION_CONTROL_HH
