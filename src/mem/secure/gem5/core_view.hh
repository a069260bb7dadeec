// What a PersistUnit must know of its CPU that no packet tells. Every call
// that depends on gem5's CPU models is made here.

#ifndef SECNVM_GEM5_CORE_VIEW_HH
#define SECNVM_GEM5_CORE_VIEW_HH

#include <functional>
#include <memory>

#include "mem/port.hh"
#include "mem/secure/gem5/shared_files.hh"
#include "sim/probe/probe.hh"

namespace gem5
{

class BaseCPU;
class BaseSimpleCPU;
class SecureEmuLinux;
class StaticInst;
class System;

class CoreView
{
  public:
    using SyncHandler = std::function<void(const SharedFiles::Lines &)>;

    CoreView(System &system, std::function<void()> on_fence,
             SyncHandler on_sync);

    // Follows the CPU whose data port is the peer of `port`. A switch of CPUs
    // moves ports but not listeners, so this is called again after each. It
    // is fatal if there is no such CPU, or if its stores cannot be modelled.
    void follow(Port &port);

    // If it is set before follow(), an O3 or atomic CPU calls it for each
    // micro-op that commits. Instructions are counted as O3 counts them, and
    // `write` is the micro-op's store or flush, if it has one.
    std::function<void(bool ends_instruction, bool fences,
                       const Request *write)>
        onCommit;

    // An atomic CPU shows its writes only in their packets.
    void
    noteAtomicWrite(const Request &request)
    {
        atomicWrite = &request;
    }

    // To be called for each timed request. A simple CPU shows the fence that
    // opens a locked instruction in no other way.
    void noteTimedAccess();

    // Whether a store that is leaving the CPU is x86's movnti or of its kin.
    bool isNonTemporal(PacketPtr store) const;
    static bool isNonTemporal(StaticInst *macro_op);

    // Tells whether a sync would have to flush the request's line.
    void noteDirty(const Request &request, bool dirty);
    // For a store to another memory: warns if it was meant to persist.
    void checkVolatile(const Request &request) const;

    // The stores that have committed and not yet left the CPU.
    unsigned waitingStores() const;

    BaseCPU &
    cpu() const
    {
        return *current;
    }

    // Whether the CPU has exited or drained, and so has no store to come.
    bool stopped() const;

    // To be called each cycle while the CPU drains. An O3 CPU finishes that
    // only by committing an instruction, so one with no thread needs help.
    void helpToDrain();

    // Whether a request of this CPU need not persist: it is on a stack, or
    // outside the ranges that the program has marked.
    bool onStack(const Request &request) const;
    bool inSharedFile(const Request &request) const;

  private:
    void committed(const StaticInst &inst, const Request *write);

    System &system;
    const std::function<void()> onFence;
    const SyncHandler onSync;
    // Null under gem5's own workloads, where every store is persistent.
    SecureEmuLinux *workload = nullptr;
    BaseCPU *current = nullptr;
    // The same CPU, unless it is O3.
    BaseSimpleCPU *simple = nullptr;
    bool openingFenceSeen = false;
    std::shared_ptr<ProbeListener> commits;
    const Request *atomicWrite = nullptr;
    bool helped = false;
};

} // namespace gem5

#endif // SECNVM_GEM5_CORE_VIEW_HH
