#include "mem/secure/gem5/persist_unit.hh"

#include "base/logging.hh"
#include "cpu/base.hh"
#include "mem/secure/gem5/secure_mem_ctrl.hh"
#include "sim/system.hh"

namespace gem5
{
namespace
{

// An uncacheable write reaches the controller by itself.
bool
isCachedStore(PacketPtr pkt)
{
    return pkt->isWrite() && !pkt->req->isUncacheable();
}

} // anonymous namespace

PersistUnit::PersistUnit(const Params &p)
    : SimObject(p), controller(*p.controller), system(*p.system),
      core(controller.addUnit(*this)), cpuSide(*this), memSide(*this),
      view(system, [this] { fence(); }),
      answerEvent([this] { answer(); }, name() + ".answer"),
      watchEvent([this] { watchDrain(); }, name() + ".watch")
{}

Port &
PersistUnit::getPort(const std::string &if_name, PortID idx)
{
    if (if_name == "cpu_side")
        return cpuSide;
    if (if_name == "mem_side")
        return memSide;
    return SimObject::getPort(if_name, idx);
}

void
PersistUnit::init()
{
    fatal_if(!cpuSide.isConnected() || !memSide.isConnected(),
             "%s must be connected to a CPU and to its L1 data cache", name());
}

void
PersistUnit::startup()
{
    followCpu();
}

DrainState
PersistUnit::drain()
{
    if (system.isTimingMode() && view.showsFences())
        reschedule(watchEvent, controller.nextCycle(), true);
    return answers.empty() ? DrainState::Drained : DrainState::Draining;
}

// The CPU's thread may have exited before the drain, or may exit during it.
void
PersistUnit::watchDrain()
{
    if (view.cpu().drainState() != DrainState::Draining)
        return;
    view.helpToDrain();
    schedule(watchEvent, controller.nextCycle());
}

void
PersistUnit::drainResume()
{
    followCpu();
}

void
PersistUnit::followCpu()
{
    view.follow(cpuSide);
    backdoorGiven = false;
    if (!system.isTimingMode())
        return;

    const std::string cpu = view.cpu().name();
    fatal_if(view.cpu().clockPeriod() != controller.clockPeriod(),
             "%s counts core cycles, so it must have the clock of %s",
             controller.name(), cpu);
    if (!view.showsFences()) {
        const secnvm::ParamSet &values = controller.values();
        fatal_if(values.count("epoch_size") == 0 ||
                     values.is("flush", "explicit") ||
                     values.is("fence", "durable"),
                 "epoch_size=0, flush=explicit and fence=durable depend on "
                 "fences, which %s does not show; use X86O3CPU",
                 cpu);
        warn("%s does not show its fences, so they end no epoch, and gem5 "
             "aborts at its first clwb or clflush; X86O3CPU has neither limit",
             cpu);
    }
}

bool
PersistUnit::request(PacketPtr pkt)
{
    if (!pkt->isClean())
        return memSide.sendTimingReq(pkt);

    fatal_if(!view.showsFences(),
             "gem5 cannot run clwb or clflush on %s; use X86O3CPU",
             view.cpu().name());
    const Addr line = secnvm::lineOf(pkt->getAddr());
    if (!memSide.sendTimingReq(pkt))
        return false;
    // Reported now, so that the model hears of it before the write-back that
    // it causes. It leaves the CPU only after every older store's answer.
    assert(answers.empty());
    const ModelClock::Call call(controller.clock());
    controller.model().flush(core, line);
    return true;
}

void
PersistUnit::fence()
{
    assert(answers.empty());
    if (controller.warming().active()) {
        controller.warming().add(secnvm::WarmStep::Fence);
        return;
    }
    const ModelClock::Call call(controller.clock());
    controller.model().fence(core);
}

bool
PersistUnit::response(PacketPtr pkt)
{
    // By the time that it answers a locked write, L1 has unlocked the line.
    if (isCachedStore(pkt)) {
        answers.push(pkt);
        answer();
        return true;
    }
    cpuBusy = cpuBusy || !cpuSide.sendTimingResp(pkt);
    cacheWaiting = cpuBusy;
    return !cpuBusy;
}

secnvm::nvmm::Store
PersistUnit::storeOf(PacketPtr pkt) const
{
    secnvm::nvmm::Store store;
    store.addr = pkt->getAddr();
    store.size = pkt->getSize();
    store.stack = view.onStack(*pkt->req);
    // The answer to a swap holds the old bytes.
    if (!pkt->isRead() && !pkt->isMaskedWrite())
        store.data = pkt->getConstPtr<uint8_t>();
    return store;
}

bool
PersistUnit::report(PacketPtr pkt)
{
    const secnvm::nvmm::Store store = storeOf(pkt);
    const ModelClock::Call call(controller.clock());
    if (pkt->req->hasVaddr())
        controller.model().mapPage(pkt->req->getVaddr(), store.addr);
    return controller.model().store(core, store);
}

void
PersistUnit::resume()
{
    holding = false;
    // The model is running, and the CPU may react by calling it.
    reschedule(answerEvent, curTick(), true);
}

void
PersistUnit::answer()
{
    while (!answers.empty()) {
        if (!reported) {
            reported = true;
            holding = !report(answers.front());
        }
        if (holding || cpuBusy)
            return;
        cpuBusy = !cpuSide.sendTimingResp(answers.front());
        if (cpuBusy)
            return;
        answers.pop();
        reported = false;
        lastAnswer = controller.clock().now();
    }
    signalDrainDone();
}

Tick
PersistUnit::atomicAccess(PacketPtr pkt)
{
    // With the caches off, the way down is only a waste of the host's time.
    if (system.bypassCaches() &&
        controller.getAddrRange().contains(pkt->getAddr()))
        return controller.llcPort().recvAtomic(pkt);

    Warming &warming = controller.warming();
    if (!warming.active()) {
        if (isCachedStore(pkt) && !pkt->isRead())
            controller.llcPort().writeUntimed(pkt);
    } else if (pkt->isClean()) {
        view.noteAtomicWrite(*pkt->req);
        warming.add(secnvm::WarmStep::Flush, pkt->getAddr());
    } else if (isCachedStore(pkt)) {
        view.noteAtomicWrite(*pkt->req);
        // As in a timed run, the store comes after the miss that it causes.
        const secnvm::nvmm::Store store = storeOf(pkt);
        const Tick latency = memSide.sendAtomic(pkt);
        warming.addStore(store, persists(*pkt->req));
        return latency;
    }
    return memSide.sendAtomic(pkt);
}

PersistUnit::CpuSide::CpuSide(PersistUnit &unit)
    : ResponsePort(unit.name() + ".cpu_side"), unit(unit)
{}

bool
PersistUnit::CpuSide::recvTimingReq(PacketPtr pkt)
{
    return unit.request(pkt);
}

bool
PersistUnit::CpuSide::tryTiming(PacketPtr pkt)
{
    return unit.memSide.tryTiming(pkt);
}

bool
PersistUnit::CpuSide::recvTimingSnoopResp(PacketPtr pkt)
{
    return unit.memSide.sendTimingSnoopResp(pkt);
}

void
PersistUnit::CpuSide::recvRespRetry()
{
    unit.cpuBusy = false;
    unit.answer();
    if (unit.cacheWaiting && !unit.cpuBusy) {
        unit.cacheWaiting = false;
        unit.memSide.sendRetryResp();
    }
}

Tick
PersistUnit::CpuSide::recvAtomic(PacketPtr pkt)
{
    return unit.atomicAccess(pkt);
}

Tick
PersistUnit::CpuSide::recvAtomicBackdoor(PacketPtr pkt, MemBackdoorPtr &out)
{
    // A cache passes on no backdoor, so the instruction port never gets one.
    // The CPU fetches through this one instead.
    if (!unit.backdoorGiven && unit.system.bypassCaches()) {
        unit.backdoorGiven = true;
        unit.fetchBackdoor.range(unit.controller.getAddrRange());
        unit.fetchBackdoor.ptr(unit.controller.toHostAddr(0));
        unit.fetchBackdoor.readable(true);
        out = &unit.fetchBackdoor;
    }
    return unit.atomicAccess(pkt);
}

void
PersistUnit::CpuSide::recvFunctional(PacketPtr pkt)
{
    // A functional write goes on through every cache to the controller.
    unit.memSide.sendFunctional(pkt);
}

AddrRangeList
PersistUnit::CpuSide::getAddrRanges() const
{
    return unit.memSide.getAddrRanges();
}

PersistUnit::MemSide::MemSide(PersistUnit &unit)
    : RequestPort(unit.name() + ".mem_side"), unit(unit)
{}

bool
PersistUnit::MemSide::isSnooping() const
{
    return unit.cpuSide.isSnooping();
}

bool
PersistUnit::MemSide::recvTimingResp(PacketPtr pkt)
{
    return unit.response(pkt);
}

void
PersistUnit::MemSide::recvReqRetry()
{
    unit.cpuSide.sendRetryReq();
}

void
PersistUnit::MemSide::recvTimingSnoopReq(PacketPtr pkt)
{
    unit.cpuSide.sendTimingSnoopReq(pkt);
}

void
PersistUnit::MemSide::recvRetrySnoopResp()
{
    unit.cpuSide.sendRetrySnoopResp();
}

Tick
PersistUnit::MemSide::recvAtomicSnoop(PacketPtr pkt)
{
    return unit.cpuSide.sendAtomicSnoop(pkt);
}

void
PersistUnit::MemSide::recvFunctionalSnoop(PacketPtr pkt)
{
    unit.cpuSide.sendFunctionalSnoop(pkt);
}

void
PersistUnit::MemSide::recvRangeChange()
{
    unit.cpuSide.sendRangeChange();
}

} // namespace gem5
