// A PersistUnit's two ports. What the unit has no interest in, they pass on.

#include "mem/secure/gem5/persist_unit.hh"
#include "mem/secure/gem5/secure_mem_ctrl.hh"
#include "sim/system.hh"

namespace gem5
{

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
        unit.fetchBackdoor.ptr(
            unit.controller.toHostAddr(unit.controller.start()));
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
    unit.cacheHasRoom();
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
