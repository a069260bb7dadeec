// Owns the model, and joins it to the LLC above and the MemCtrl below.
//
// It is also the memory that the program sees: `range` is backed here. That
// store always holds the newest plaintext to have left the caches, whatever
// the model does with the write afterwards. The model's addresses count from
// the start of `range`.

#ifndef SECNVM_GEM5_SECURE_MEM_CTRL_HH
#define SECNVM_GEM5_SECURE_MEM_CTRL_HH

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mem/abstract_mem.hh"
#include "mem/secure/base/ideal_device.hh"
#include "mem/secure/device/device_monitor.hh"
#include "mem/secure/gem5/backing_store.hh"
#include "mem/secure/gem5/flush_mmu.hh"
#include "mem/secure/gem5/line_gate.hh"
#include "mem/secure/gem5/llc_port.hh"
#include "mem/secure/gem5/model_clock.hh"
#include "mem/secure/gem5/model_settings.hh"
#include "mem/secure/gem5/port_device.hh"
#include "mem/secure/gem5/region_control.hh"
#include "mem/secure/gem5/stat_mirror.hh"
#include "mem/secure/gem5/store_ledger.hh"
#include "mem/secure/gem5/warming.hh"
#include "mem/secure/nvmm/secure_memory.hh"
#include "mem/secure/sampling/windows.hh"
#include "params/SecureMemCtrl.hh"

namespace gem5
{

class PersistUnit;

class SecureMemCtrl : public memory::AbstractMemory
{
  public:
    PARAMS(SecureMemCtrl);
    explicit SecureMemCtrl(const Params &p);
    ~SecureMemCtrl() override;

    Port &getPort(const std::string &if_name, PortID idx) override;
    void init() override;
    void startup() override;
    void resetStats() override;
    void preDumpStats() override;
    DrainState drain() override;
    void drainResume() override;
    void memWriteback() override;
    void serialize(CheckpointOut &cp) const override;
    void unserialize(CheckpointIn &cp) override;
    void loadState(CheckpointIn &cp) override;

    // For config scripts. The first four are as in RegionControl.

    void
    stopAfter(Counter count, bool end_region)
    {
        region.stopAfter(count, end_region);
    }
    void
    cancelStop()
    {
        region.cancelStop();
    }
    void
    endRegion()
    {
        region.end();
    }
    void
    finish()
    {
        region.finish();
    }
    // Whether the region has ended since the statistics were last reset.
    bool
    regionEnded() const
    {
        return region.ended();
    }
    // Whether any thread has yet to exit.
    bool running() const;

    // `cycles` and the model's statistics, under the names that results use.
    std::vector<std::pair<std::string, secnvm::ParamValue>> results();
    // The parameters that the model was built with.
    std::map<std::string, secnvm::ParamValue> resolved() const;

    // For persist units.

    // Returns the unit's core number. The model is built later, in init().
    unsigned addUnit(PersistUnit &unit);
    // Something has left the gate, so that what is held there may go on.
    void wakeUnits();

    secnvm::nvmm::SecureMemory &
    model()
    {
        return *secure;
    }
    ModelClock &
    clock()
    {
        return modelClock;
    }
    const secnvm::ParamSet &
    values() const
    {
        return *modelParams;
    }

    LlcPort &
    llcPort()
    {
        return cpuSide;
    }
    Warming &
    warming()
    {
        return untimed;
    }

    StoreLedger &
    ledger()
    {
        return announced;
    }
    LineGate &
    gate()
    {
        return flushGate;
    }

  private:
    friend class LlcPort;
    friend class SampleControl;

    bool lacks(const secnvm::Stat &stat) const;
    void buildModel();
    void mirrorStats();
    void publish();
    void followCpus();

    // Absent if gem5 backs the memory, as KVM needs.
    std::optional<BackingStore> ownStore;
    ModelClock modelClock;
    PortDevice memSide;
    secnvm::IdealDevice idealDevice;
    std::vector<PersistUnit *> units;
    StoreLedger announced;
    LineGate flushGate;
    std::vector<std::unique_ptr<FlushMmu>> mmus;

    std::optional<secnvm::ParamSet> modelParams;
    secnvm::Stats modelStats;
    std::unique_ptr<secnvm::MemoryDevice> nvmain;
    std::unique_ptr<secnvm::DeviceMonitor> monitor;
    std::unique_ptr<secnvm::nvmm::Observer> observer;
    std::unique_ptr<secnvm::nvmm::SecureMemory> secure;
    StatMirror mirror;

    // Once a sampled run has put its estimates in place of the statistics.
    std::optional<secnvm::Sampling> sampled;
    Warming untimed;
    LlcPort cpuSide;
    RegionControl region;
    bool restored = false;
    bool everTimed = false;
};

} // namespace gem5

#endif // SECNVM_GEM5_SECURE_MEM_CTRL_HH
