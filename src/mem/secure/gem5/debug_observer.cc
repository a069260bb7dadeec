#include "mem/secure/gem5/debug_observer.hh"

#include "base/trace.hh"
#include "debug/BmtScheduler.hh"
#include "debug/MetadataCache.hh"
#include "debug/PersistUnit.hh"
#include "debug/SecureMemCtrl.hh"
#include "mem/secure/gem5/bmt_scheduler.hh"
#include "mem/secure/gem5/metadata_cache.hh"
#include "mem/secure/gem5/persist_unit.hh"
#include "mem/secure/gem5/secure_mem_ctrl.hh"

namespace gem5
{
namespace
{

class DebugObserver : public secnvm::nvmm::Observer
{
  public:
    DebugObserver(const SecureMemCtrl &controller,
                  const std::vector<PersistUnit *> &units)
        : controller(controller), parts(controller.params()), units(units)
    {}

  private:
    using BlockKind = secnvm::BlockKind;
    using EpochId = secnvm::nvmm::EpochId;
    using Persist = secnvm::nvmm::Persist;
    using Store = secnvm::nvmm::Store;

    void
    stored(unsigned core, const Store &store, bool persistent) override
    {
        // A write that was not announced comes as a store of core 0's.
        if (units.empty())
            return;
        DPRINTFS(PersistUnit, units[core], "store %#x, %d bytes%s\n",
                 store.addr, store.size, persistent ? "" : ", not persistent");
    }

    void
    flushed(unsigned core, Addr line) override
    {
        DPRINTFS(PersistUnit, units[core], "flush %#x\n", line);
    }

    void
    fenced(unsigned core) override
    {
        DPRINTFS(PersistUnit, units[core], "fence\n");
    }

    void
    coreHeld(unsigned core) override
    {
        DPRINTFS(PersistUnit, units[core], "store held\n");
    }

    void
    coreResumed(unsigned core) override
    {
        DPRINTFS(PersistUnit, units[core], "store released\n");
    }

    void
    epochClosed(unsigned core, EpochId epoch) override
    {
        DPRINTFS(PersistUnit, units[core], "epoch %d closed\n", epoch);
    }

    void
    captured(const Persist &persist) override
    {
        step(persist, persist.writeBack ? "written back" : "captured");
    }

    void
    admitted(const Persist &persist) override
    {
        step(persist, "admitted to the WPQ");
    }

    void
    gathered(const Persist &persist) override
    {
        step(persist, "gathered");
    }

    void
    durable(const Persist &persist) override
    {
        step(persist, "durable");
    }

    void
    drained(const Persist &persist) override
    {
        step(persist, "drained");
    }

    void
    reencryptionStarted(const Persist &persist) override
    {
        step(persist, "overflows, so its page is re-encrypted");
    }

    void
    lineRead(Addr line, bool forwarded) override
    {
        DPRINTFS(SecureMemCtrl, &controller, "line %#x %s\n", line,
                 forwarded ? "forwarded" : "read");
    }

    void
    deviceAccessed(Addr line, BlockKind kind, bool write) override
    {
        DPRINTFS(SecureMemCtrl, &controller, "device %s %s %#x\n",
                 write ? "writes" : "reads", blockKindName(kind), line);
    }

    void
    nodeStarted(const Persist &persist) override
    {
        node(persist, "hashes");
    }

    void
    nodeUpdated(const Persist &persist) override
    {
        node(persist, "has updated");
    }

    void
    handedOver(const Persist &from, const Persist &to) override
    {
        DPRINTFS(BmtScheduler, parts.scheduler,
                 "persist %d hands level %d over to persist %d\n", from.id,
                 from.pendingNode.level, to.id);
    }

    void
    rootCommitted(const Persist *persist) override
    {
        DPRINTFS(BmtScheduler, parts.scheduler, "%s commits the root\n",
                 persist ? csprintf("persist %d", persist->id) : "the epoch");
    }

    void
    epochCompleted(EpochId epoch) override
    {
        DPRINTFS(BmtScheduler, parts.scheduler, "epoch %d complete\n", epoch);
    }

    void
    metadataMissed(BlockKind kind, Addr addr) override
    {
        block(kind, addr, "missed");
    }

    void
    metadataArrived(BlockKind kind, Addr addr) override
    {
        block(kind, addr, "arrived");
    }

    void
    metadataVerified(BlockKind kind, Addr addr) override
    {
        block(kind, addr, "verified");
    }

    void
    metadataWrittenBack(BlockKind kind, Addr addr) override
    {
        block(kind, addr, "written back");
    }

    void
    metadataDropped(BlockKind kind, Addr addr) override
    {
        block(kind, addr, "dropped");
    }

    void
    step(const Persist &persist, const char *what) const
    {
        DPRINTFS(SecureMemCtrl, &controller, "persist %d of %#x %s\n",
                 persist.id, persist.line, what);
    }

    void
    node(const Persist &persist, const char *what) const
    {
        DPRINTFS(BmtScheduler, parts.scheduler,
                 "persist %d %s node %d of level %d\n", persist.id, what,
                 persist.pendingNode.index, persist.pendingNode.level);
    }

    void
    block(BlockKind kind, Addr addr, const char *what) const
    {
        const MetadataCache *cache = parts.bmt_cache;
        if (kind == BlockKind::Counter)
            cache = parts.counter_cache;
        else if (kind == BlockKind::Mac)
            cache = parts.mac_cache;
        DPRINTFS(MetadataCache, cache, "block %#x %s\n", addr, what);
    }

    const SecureMemCtrl &controller;
    const SecureMemCtrlParams &parts;
    const std::vector<PersistUnit *> units;
};

} // anonymous namespace

std::unique_ptr<secnvm::nvmm::Observer>
makeDebugObserver(const SecureMemCtrl &controller,
                  const std::vector<PersistUnit *> &units)
{
    return std::make_unique<DebugObserver>(controller, units);
}

} // namespace gem5
