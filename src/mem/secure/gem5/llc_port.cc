#include "mem/secure/gem5/llc_port.hh"

#include <utility>

#include "base/chunk_generator.hh"
#include "base/logging.hh"
#include "base/trace.hh"
#include "debug/SecureMemCtrl.hh"
#include "mem/secure/gem5/persist_unit.hh"
#include "mem/secure/gem5/secure_mem_ctrl.hh"

namespace gem5
{
namespace
{

bool
bringsBytes(PacketPtr pkt)
{
    return pkt->isWrite() && pkt->cmd != MemCmd::WritebackClean;
}

} // anonymous namespace

LlcPort::LlcPort(SecureMemCtrl &owner)
    : QueuedResponsePort(owner.name() + ".cpu_side", queue), owner(owner),
      queue(owner, *this, true),
      retryEvent([this] { retry(); }, owner.name() + ".retry"),
      unannounced(&owner, "unannounced_writes",
                  statistics::units::Count::get(),
                  "Writes with bytes that no persist unit had reported")
{}

// The model is running, and the LLC may react by calling it.
void
LlcPort::retrySoon()
{
    if (slow || owesRetry)
        owner.reschedule(retryEvent, curTick(), true);
}

void
LlcPort::retry()
{
    if (slow) {
        const ModelClock::Call call(owner.clock());
        continueSlowWrite();
    }
    if (!slow && std::exchange(owesRetry, false))
        sendRetryReq();
}

bool
LlcPort::recvTimingReq(PacketPtr pkt)
{
    // These come only if no coherent crossbar is above us.
    if (pkt->cacheResponding()) {
        pendingDelete.reset(pkt);
        return true;
    }
    if (!pkt->isRead() && !bringsBytes(pkt)) {
        complete(pkt);
        return true;
    }
    fatal_if(pkt->getOffset(secnvm::LineBytes) + pkt->getSize() >
                 secnvm::LineBytes,
             "%s takes no request that crosses a line of %d bytes, as %s does",
             owner.name(), secnvm::LineBytes, pkt->print());

    // A tester never stops, so the model would never come to rest.
    const bool closed = owner.region.isFinishing() && owner.units.empty();
    const MemCmd command = pkt->cmd;
    const bool accepted = !slow && !closed && offer(pkt);
    DPRINTFS(SecureMemCtrl, &owner, "%s %#x%s\n", command.toString(),
             pkt->getAddr(), accepted ? "" : " refused");
    owesRetry = !accepted;
    return accepted;
}

bool
LlcPort::offer(PacketPtr pkt)
{
    const ModelClock::Call call(owner.clock());
    if (!pkt->isWrite()) {
        return owner.model().read(pkt->getAddr() - owner.start(),
                                  [this, pkt] { complete(pkt); });
    }
    PersistUnit *sender = nullptr;
    for (PersistUnit *unit : owner.units)
        sender = unit->hasSent(pkt) ? unit : sender;
    if (!sender && !pkt->isRead() && !pkt->isLLSC())
        return offerWrite(pkt);
    beginSlowWrite(pkt, sender);
    return true;
}

bool
LlcPort::offerWrite(PacketPtr pkt)
{
    const Addr line = secnvm::lineOf(pkt->getAddr());
    secnvm::LineData data = owner.ledger().inMemory(line);
    pkt->writeDataToBlock(data.data(), data.size());
    const bool announced = !owner.units.empty() && pkt->fromCache() &&
                           owner.ledger().explains(line, data);
    const Addr place = line - owner.start();
    if (!(announced ? owner.model().writeBack(place, data.data())
                    : owner.model().overwrite(place, data.data())))
        return false;
    unannounced += !announced;
    complete(pkt);
    owner.ledger().settle(line);
    return true;
}

void
LlcPort::beginSlowWrite(PacketPtr pkt, PersistUnit *unit)
{
    access(pkt);
    if (failedToStore(*pkt)) {
        respond(pkt);
        return;
    }
    const Addr line = secnvm::lineOf(pkt->getAddr());
    owner.ledger().settle(line);
    if (unit)
        unit->reportUncached(pkt, owner.ledger().inMemory(line));
    else
        ++unannounced;
    slow = SlowWrite{pkt, unit};
    continueSlowWrite();
}

void
LlcPort::continueSlowWrite()
{
    PacketPtr answer = slow->answer;
    const Addr line = secnvm::lineOf(answer->getAddr());
    const Addr place = line - owner.start();
    secnvm::nvmm::SecureMemory &model = owner.model();
    if (!slow->written) {
        if (slow->unit && slow->unit->held())
            return;
        const uint8_t *data = owner.toHostAddr(line);
        slow->written = slow->unit ? model.writeBack(place, data)
                                   : model.overwrite(place, data);
        if (!slow->written)
            return;
    }
    // A swap waits for a read too.
    if (!answer->isRead())
        respond(answer);
    else if (!model.read(place, [this, answer] { respond(answer); }))
        return;
    slow.reset();
}

void
LlcPort::access(PacketPtr pkt)
{
    if (owner.ownStore && pkt->isWrite())
        owner.ownStore->noteWrite(pkt->getAddr() - owner.start());
    owner.access(pkt);
}

void
LlcPort::complete(PacketPtr pkt)
{
    const bool needs_response = pkt->needsResponse();
    // A load-reserved must see every write that came before its reservation.
    const bool decrypts = pkt->isRead() && !pkt->isLLSC();
    access(pkt);
    // The program computes on what the model has decrypted, if it has content.
    if (decrypts && owner.model().deliveredLine()) {
        pkt->setDataFromBlock(owner.model().deliveredLine(),
                              secnvm::LineBytes);
    }
    if (needs_response)
        respond(pkt);
    else
        pendingDelete.reset(pkt);
}

// As in MemCtrl, the crossbar's delay is paid on the way back.
void
LlcPort::respond(PacketPtr pkt)
{
    const Tick when = curTick() + pkt->headerDelay + pkt->payloadDelay;
    pkt->headerDelay = pkt->payloadDelay = 0;
    schedTimingResp(pkt, when);
}

void
LlcPort::wroteUntimed(Addr addr, unsigned size)
{
    const ModelClock::Call call(owner.clock());
    for (ChunkGenerator chunk(addr, size, secnvm::LineBytes); !chunk.done();
         chunk.next()) {
        const Addr place = chunk.addr() - owner.start();
        const auto bytes = unsigned(chunk.size());
        if (owner.ownStore)
            owner.ownStore->noteWrite(place);
        owner.ledger().patch(chunk.addr(), bytes);
        owner.model().writeUntimed(
            {place, bytes, false, owner.toHostAddr(chunk.addr())});
    }
}

Tick
LlcPort::recvAtomic(PacketPtr pkt)
{
    const bool reads = pkt->isRead(), writes = bringsBytes(pkt);
    access(pkt);
    Warming &warming = owner.warming();
    const Addr place = pkt->getAddr() - owner.start();
    if (!warming.active()) {
        if (writes)
            wroteUntimed(pkt->getAddr(), pkt->getSize());
    } else if (writes) {
        owner.ledger().settle(secnvm::lineOf(pkt->getAddr()));
        warming.add(secnvm::WarmStep::WriteBack, place);
    } else if (reads) {
        warming.add(secnvm::WarmStep::Read, place);
    }
    // Atomic mode is not timed, but a cache expects a miss to take a while.
    return owner.clockPeriod();
}

void
LlcPort::recvFunctional(PacketPtr pkt)
{
    const bool writes = pkt->isWrite();
    // This updates the copies in responses that have not left yet.
    if (writes)
        trySatisfyFunctional(pkt);
    owner.functionalAccess(pkt);
    if (writes)
        wroteUntimed(pkt->getAddr(), pkt->getSize());
}

AddrRangeList
LlcPort::getAddrRanges() const
{
    return {owner.getAddrRange()};
}

} // namespace gem5
