#include "mem/secure/gem5/core_view.hh"

#include <utility>

#include "base/logging.hh"
#include "cpu/o3/cpu.hh"
#include "cpu/o3/dyn_inst.hh"
#include "cpu/simple/base.hh"
#include "mem/secure/gem5/release.hh"
#include "mem/secure/gem5/secure_emu_linux.hh"
#include "params/BaseO3CPU.hh"
#include "sim/system.hh"

namespace gem5
{

CoreView::CoreView(System &system, std::function<void()> on_fence)
    : system(system), onFence(std::move(on_fence))
{}

void
CoreView::follow(Port &port)
{
    workload = dynamic_cast<SecureEmuLinux *>(system.workload);
    fatal_if(!workload, "%s.workload must be a SecureEmuLinux", system.name());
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

    if (!dynamic_cast<o3::CPU *>(current)) {
        fatal_if(!dynamic_cast<BaseSimpleCPU *>(current),
                 "%s may complete stores out of program order; use X86O3CPU "
                 "or X86TimingSimpleCPU",
                 current->name());
        return;
    }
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
                 write);
    }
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
    return request.hasVaddr() &&
           workload->isVolatile(*current->getContext(0), request.getVaddr());
}

} // namespace gem5
