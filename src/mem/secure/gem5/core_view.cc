#include "mem/secure/gem5/core_view.hh"

#include <utility>

#include "base/logging.hh"
#include "cpu/o3/cpu.hh"
#include "cpu/o3/dyn_inst.hh"
#include "cpu/simple/base.hh"
#include "cpu/simple/exec_context.hh"
#include "mem/secure/base/types.hh"
#include "mem/secure/gem5/release.hh"
#include "mem/secure/gem5/secure_emu_linux.hh"
#include "params/BaseO3CPU.hh"
#include "sim/system.hh"

namespace gem5
{

CoreView::CoreView(System &system, std::function<void()> on_fence,
                   SyncHandler on_sync)
    : system(system), onFence(std::move(on_fence)), onSync(std::move(on_sync))
{}

void
CoreView::follow(Port &port)
{
    workload = dynamic_cast<SecureEmuLinux *>(system.workload);
    commits.reset();
    atomicWrite = nullptr;
    helped = false;
    current = nullptr;
    for (ThreadContext *thread : system.threads) {
        Port &data = thread->getCpuPtr()->getDataPort();
        if (data.isConnected() && &data.getPeer() == &port)
            current = thread->getCpuPtr();
    }
    fatal_if(!current, "%s must be connected directly to a CPU's dcache_port",
             port.name());
    fatal_if(current->numThreads != 1,
             "%s has several hardware threads, whose persists cannot be told "
             "apart; use one CPU for each thread",
             current->name());
    simple = dynamic_cast<BaseSimpleCPU *>(current);
    if (workload)
        workload->listenForSyncs(*current->getContext(0), onSync);
    if (!system.isTimingMode()) {
        using Commit = std::pair<SimpleThread *, const StaticInstPtr>;
        if (onCommit && !system.bypassCaches()) {
            commits = listen<Commit>(
                current->getProbeManager(), "Commit",
                [this](const Commit &op) {
                    committed(*op.second, std::exchange(atomicWrite, nullptr));
                });
        }
        return;
    }

    if (simple) {
        commits =
            listen<uint64_t>(current->getProbeManager(), "RetiredInsts",
                             [this](const uint64_t &) {
                                 openingFenceSeen = false;
                                 if (simple->curStaticInst->isWriteBarrier())
                                     onFence();
                             });
        return;
    }
    fatal_if(!dynamic_cast<o3::CPU *>(current),
             "%s may complete stores out of program order; use an O3 or a "
             "TimingSimple CPU",
             current->name());
    fatal_if(!static_cast<const BaseO3CPUParams &>(current->params()).needsTSO,
             "%s may complete stores out of program order; set needsTSO",
             current->name());

    // A fence commits only once every older store has been answered.
    commits = listen<o3::DynInstPtr>(
        current->getProbeManager(), "Commit",
        [this](const o3::DynInstPtr &inst) {
            const bool writes = onCommit &&
                                (inst->isStore() || inst->isAtomic()) &&
                                inst->sqIt->size() != 0;
            committed(*inst->staticInst,
                      writes ? inst->sqIt->request()->mainReq().get()
                             : nullptr);
        });
}

void
CoreView::committed(const StaticInst &inst, const Request *write)
{
    if (inst.isWriteBarrier())
        onFence();
    if (onCommit) {
        onCommit((!inst.isMicroop() || inst.isLastMicroop()) &&
                     !inst.isNop() && !inst.isInstPrefetch(),
                 inst.isWriteBarrier(), write);
    }
}

void
CoreView::noteTimedAccess()
{
    if (!simple || !simple->curMacroStaticInst || openingFenceSeen)
        return;
    const MicroPC now = simple->threadInfo[0]->thread->pcState().microPC();
    for (MicroPC before = 0; !isRomMicroPC(now) && before < now; before++) {
        if (simple->curMacroStaticInst->fetchMicroop(before)->isWriteBarrier())
            openingFenceSeen = true;
    }
    if (openingFenceSeen)
        onFence();
}

// gem5 decodes them as ordinary stores, so only their names tell.
bool
CoreView::isNonTemporal(StaticInst *macro_op)
{
    if (!macro_op)
        return false;
    const std::string name = macro_op->getName();
    return name.rfind("movnt", 0) == 0 || name.rfind("maskmov", 0) == 0;
}

bool
CoreView::isNonTemporal(PacketPtr store) const
{
    if (simple)
        return isNonTemporal(simple->curMacroStaticInst.get());
    auto *request = static_cast<o3::LSQ::LSQRequest *>(store->senderState);
    return isNonTemporal(request->instruction()->macroop.get());
}

void
CoreView::noteDirty(const Request &request, bool dirty)
{
    if (!workload || !request.hasVaddr())
        return;
    SharedFiles &files = workload->filesOf(*current->getContext(0));
    if (dirty) {
        files.stored({secnvm::lineOf(request.getVaddr()),
                      secnvm::lineOf(request.getPaddr())});
    } else {
        files.flushed(request.getVaddr());
    }
}

bool
CoreView::inSharedFile(const Request &request) const
{
    return workload && request.hasVaddr() &&
           workload->filesOf(*current->getContext(0))
               .writable({request.getVaddr(), request.getVaddr() + 1});
}

void
CoreView::checkVolatile(const Request &request) const
{
    warn_if_once(
        workload && request.hasVaddr() &&
            workload->isMarked(*current->getContext(0), request.getVaddr()),
        "secnvm: the program stores to persistent memory whose pages lie "
        "outside the SecureMemCtrl's range, so those stores do not persist; "
        "place them with Process.map()");
}

unsigned
CoreView::waitingStores() const
{
    auto *cpu = dynamic_cast<o3::CPU *>(current);
    return cpu ? InsideO3::waitingStores(*cpu) : 0;
}

bool
CoreView::stopped() const
{
    if (!current)
        return true;
    const ThreadContext::Status status = current->getContext(0)->status();
    return status == ThreadContext::Halted ||
           status == ThreadContext::Halting ||
           current->drainState() == DrainState::Drained;
}

void
CoreView::helpToDrain()
{
    auto *cpu = dynamic_cast<o3::CPU *>(current);
    if (!cpu || cpu->getContext(0)->status() != ThreadContext::Halted ||
        std::exchange(helped, true))
        return;
    // Fetch sees the order to stall only in a cycle of an active thread.
    cpu->commitDrained(0);
    cpu->activateThread(0);
    cpu->tick();
    cpu->deactivateThread(0);
}

bool
CoreView::onStack(const Request &request) const
{
    return workload && request.hasVaddr() &&
           workload->isVolatile(*current->getContext(0), request.getVaddr());
}

} // namespace gem5
