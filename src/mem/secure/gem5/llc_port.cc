#include "mem/secure/gem5/llc_port.hh"

#include <cstring>
#include <utility>

#include "base/chunk_generator.hh"
#include "base/logging.hh"
#include "base/trace.hh"
#include "debug/SecureMemCtrl.hh"

namespace gem5
{

LlcPort::LlcPort(memory::AbstractMemory &memory, ModelClock &clock,
                 Warming &warming,
                 const std::unique_ptr<secnvm::nvmm::SecureMemory> &model)
    : QueuedResponsePort(memory.name() + ".cpu_side", queue), memory(memory),
      clock(clock), warming(warming), model(model), queue(memory, *this, true),
      retryEvent(
          [this] {
              if (std::exchange(owesRetry, false))
                  sendRetryReq();
          },
          memory.name() + ".retry")
{}

// The model is running, and the LLC may react by calling it.
void
LlcPort::retrySoon()
{
    memory.reschedule(retryEvent, curTick(), true);
}

bool
LlcPort::recvTimingReq(PacketPtr pkt)
{
    panic_if(pkt->cacheResponding() || pkt->isRead() == pkt->isWrite(),
             "%s takes only reads and writes, not %s", memory.name(),
             pkt->print());

    const ModelClock::Call call(clock);
    const bool accepted = pkt->isRead()
                              ? model->read(secnvm::lineOf(pkt->getAddr()),
                                            [this, pkt] { complete(pkt); })
                              : offerWrite(pkt);
    DPRINTFS(SecureMemCtrl, &memory, "%s %#x%s\n", pkt->cmdString(),
             pkt->getAddr(), accepted ? "" : " refused");
    owesRetry = !accepted;
    if (accepted && pkt->isWrite())
        complete(pkt);
    return accepted;
}

bool
LlcPort::offerWrite(PacketPtr pkt)
{
    if (pkt->cmd == MemCmd::WritebackClean)
        return true;

    // An uncacheable write covers only part of its line.
    const Addr line = secnvm::lineOf(pkt->getAddr());
    secnvm::LineData data;
    std::memcpy(data.data(), memory.toHostAddr(line), data.size());
    pkt->writeDataToBlock(data.data(), data.size());
    return model->writeBack(line, data.data());
}

void
LlcPort::complete(PacketPtr pkt)
{
    const bool needs_response = pkt->needsResponse();
    memory.access(pkt);
    // The program computes on what the model has decrypted, if it has content.
    if (pkt->isRead() && model->deliveredLine())
        pkt->setDataFromBlock(model->deliveredLine(), secnvm::LineBytes);
    if (!needs_response) {
        pendingDelete.reset(pkt);
        return;
    }
    // As in MemCtrl, the crossbar's delay is paid on the way back.
    const Tick when = curTick() + pkt->headerDelay + pkt->payloadDelay;
    pkt->headerDelay = pkt->payloadDelay = 0;
    schedTimingResp(pkt, when);
}

void
LlcPort::writeUntimed(PacketPtr pkt)
{
    const ModelClock::Call call(clock);
    for (ChunkGenerator chunk(pkt->getAddr(), pkt->getSize(),
                              secnvm::LineBytes);
         !chunk.done(); chunk.next()) {
        secnvm::nvmm::Store store;
        store.addr = chunk.addr();
        store.size = chunk.size();
        if (!pkt->isMaskedWrite())
            store.data = pkt->getConstPtr<uint8_t>() + chunk.complete();
        model->writeUntimed(store);
    }
}

Tick
LlcPort::recvAtomic(PacketPtr pkt)
{
    const bool writes = pkt->isWrite() && pkt->cmd != MemCmd::WritebackClean;
    if (warming.active() && (writes || pkt->isRead()))
        warming.add(writes ? secnvm::WarmStep::WriteBack
                           : secnvm::WarmStep::Read,
                    pkt->getAddr());
    else if (writes)
        writeUntimed(pkt);
    memory.access(pkt);
    // Atomic mode is not timed, but a cache expects a miss to take a while.
    return memory.clockPeriod();
}

void
LlcPort::recvFunctional(PacketPtr pkt)
{
    if (pkt->isWrite()) {
        // This updates the copies in responses that have not left yet.
        trySatisfyFunctional(pkt);
        writeUntimed(pkt);
    }
    memory.functionalAccess(pkt);
}

AddrRangeList
LlcPort::getAddrRanges() const
{
    return {memory.getAddrRange()};
}

} // namespace gem5
