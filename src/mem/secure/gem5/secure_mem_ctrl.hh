// Owns the model, and joins it to the LLC above and the MemCtrl below.
//
// It is also the memory that the program sees: `range` is backed here, and is
// all that gem5 hands out. That store always holds the newest plaintext to
// have left the caches, whatever the model does with the write afterwards.

#ifndef SECNVM_GEM5_SECURE_MEM_CTRL_HH
#define SECNVM_GEM5_SECURE_MEM_CTRL_HH

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mem/abstract_mem.hh"
#include "mem/qport.hh"
#include "mem/secure/base/ideal_device.hh"
#include "mem/secure/device/device_monitor.hh"
#include "mem/secure/gem5/backing_store.hh"
#include "mem/secure/gem5/instruction_limit.hh"
#include "mem/secure/gem5/model_clock.hh"
#include "mem/secure/gem5/model_settings.hh"
#include "mem/secure/gem5/port_device.hh"
#include "mem/secure/gem5/stat_mirror.hh"
#include "mem/secure/nvmm/secure_memory.hh"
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
    void memWriteback() override;
    void serialize(CheckpointOut &cp) const override;
    void unserialize(CheckpointIn &cp) override;
    void loadState(CheckpointIn &cp) override;

    // For config scripts.

    // Once the cores together have committed `count` more instructions, timed
    // ones begin to drain at exactly that point, and with `end_region` the
    // region ends there. Atomic ones exit with the cause LimitCause.
    void stopAfter(Counter count, bool end_region);
    void cancelStop();
    static constexpr const char *LimitCause = "the instructions have run";

    // Ends the measured region now. `cycles` still covers the stores and the
    // persists in flight, so the script drains the system next.
    void endRegion();

    // The same after the program has exited, when its CPUs may not drain. The
    // simulation exits with FinishCause when the last persist is durable.
    void finish();
    static constexpr const char *FinishCause = "the last persist is durable";

    // `cycles` and the model's statistics, under the names that results use.
    std::vector<std::pair<std::string, secnvm::ParamValue>> results();
    // The parameters that the model was built with.
    std::map<std::string, secnvm::ParamValue> resolved() const;

    // For persist units.

    // Returns the unit's core number. The model is built later, in init().
    unsigned addUnit(PersistUnit &unit);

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

    Tick atomicAccess(PacketPtr pkt);
    void writeUntimed(PacketPtr pkt);

  private:
    static constexpr unsigned CheckpointFormat = 1;

    class CpuSide : public QueuedResponsePort
    {
      public:
        explicit CpuSide(SecureMemCtrl &controller);

      private:
        bool recvTimingReq(PacketPtr pkt) override;
        Tick recvAtomic(PacketPtr pkt) override;
        void recvFunctional(PacketPtr pkt) override;
        AddrRangeList getAddrRanges() const override;

        SecureMemCtrl &controller;
        RespPacketQueue queue;
    };

    ModelSettings settings() const;
    void buildModel();
    void mirrorStats();
    secnvm::Cycles measuredCycles() const;

    bool request(PacketPtr pkt);
    bool offerWrite(PacketPtr pkt);
    void complete(PacketPtr pkt);
    void retry();

    bool settled();
    void pollSettled();
    bool stuck() const;
    void checkHeldCores() const;

    // Absent if gem5 backs the memory, as KVM needs.
    std::optional<BackingStore> ownStore;
    ModelClock modelClock;
    CpuSide cpuSide;
    PortDevice memSide;
    secnvm::IdealDevice idealDevice;
    std::vector<PersistUnit *> units;

    std::optional<secnvm::ParamSet> modelParams;
    secnvm::Stats modelStats;
    std::unique_ptr<secnvm::MemoryDevice> nvmain;
    std::unique_ptr<secnvm::DeviceMonitor> monitor;
    std::unique_ptr<secnvm::nvmm::Observer> observer;
    std::unique_ptr<secnvm::nvmm::SecureMemory> secure;
    StatMirror mirror;

    secnvm::Cycles regionStart;
    std::optional<secnvm::Cycles> regionEnd;
    InstructionLimit limit;
    bool finishing = false;
    bool restored = false;

    bool owesRetry = false;
    // The sender of a write-back may still look at it when we return.
    std::unique_ptr<Packet> pendingDelete;
    EventFunctionWrapper retryEvent;
    EventFunctionWrapper pollEvent;
};

} // namespace gem5

#endif // SECNVM_GEM5_SECURE_MEM_CTRL_HH
