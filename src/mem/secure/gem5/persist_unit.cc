#include "mem/secure/gem5/persist_unit.hh"

#include <algorithm>
#include <memory>
#include <utility>

#include "base/logging.hh"
#include "cpu/base.hh"
#include "mem/secure/gem5/secure_mem_ctrl.hh"
#include "sim/system.hh"

namespace gem5
{

PersistUnit::PersistUnit(const Params &p)
    : SimObject(p), controller(*p.controller), system(*p.system),
      core(controller.addUnit(*this)), cpuSide(*this), memSide(*this),
      view(
          system, [this] { fence(); },
          [this](const SharedFiles::Lines &lines) { sync(lines); }),
      wakeEvent([this] { advance(); }, name() + ".wake"),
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
    fatal_if(params().combining_buffers == 0,
             "%s needs at least one of its combining_buffers", name());
}

void
PersistUnit::startup()
{
    followCpu();
}

DrainState
PersistUnit::drain()
{
    if (system.isTimingMode())
        reschedule(watchEvent, controller.nextCycle(), true);
    return idle() ? DrainState::Drained : DrainState::Draining;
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
}

bool
PersistUnit::idle() const
{
    return answers.empty() && toFlush.empty() && flushing == 0 &&
           fencesOwed == 0 && !controller.gate().holds(core);
}

bool
PersistUnit::isSecure(Addr addr) const
{
    return addr - controller.start() < controller.size();
}

bool
PersistUnit::isSecureStore(PacketPtr pkt) const
{
    return pkt->isWrite() && isSecure(pkt->getAddr());
}

bool
PersistUnit::ignoresFlush(bool non_temporal) const
{
    return !non_temporal && controller.model().ignoresFlushes();
}

// An uncached line has nothing to clean, and gem5's caches would abort on it.
bool
PersistUnit::stopsHere(PacketPtr pkt) const
{
    return pkt->isClean() &&
           ((isSecure(pkt->getAddr()) && ignoresFlush(false)) ||
            (!pkt->isInvalidate() && pkt->req->isUncacheable()));
}

// The CPU no longer forwards the bytes of a store that it has sent.
bool
PersistUnit::waitsForFence(PacketPtr pkt) const
{
    const auto same_line = [&](PacketPtr older) {
        return secnvm::lineOf(older->getAddr()) ==
               secnvm::lineOf(pkt->getAddr());
    };
    return fencesOwed > 0 &&
           (pkt->isClean() || pkt->needsWritable() ||
            std::any_of(behindFence.begin(), behindFence.end(), same_line));
}

bool
PersistUnit::request(PacketPtr pkt)
{
    cpuWaiting = cacheBusy;
    if (cacheBusy)
        return false;
    view.noteTimedAccess();
    if (stopsHere(pkt)) {
        reportFlush(*pkt->req);
        pending.push_back({pkt->req.get(), false, /*reported=*/true});
        pkt->makeResponse();
        answers.push({pkt});
        wake();
        return true;
    }
    const bool stores = isSecureStore(pkt);
    if (stores)
        pending.push_back({pkt->req.get(), view.isNonTemporal(pkt)});
    else if (pkt->isWrite())
        view.checkVolatile(*pkt->req);

    const bool flushes = pkt->isClean();
    if (waitsForFence(pkt)) {
        behindFence.push_back(pkt);
        return true;
    }
    if (!controller.gate().admits(core, pkt)) {
        controller.gate().hold(core, pkt);
        watchMisses();
    } else if (!send(pkt)) {
        if (stores)
            pending.pop_back();
        cpuWaiting = true;
        return false;
    }
    // Reported now, so that the model hears of it before the write-back that
    // it causes. It leaves the CPU only after every older store's answer.
    if (flushes)
        reportFlush(*pkt->req);
    return true;
}

bool
PersistUnit::send(PacketPtr pkt)
{
    const bool stores = isSecureStore(pkt);
    cacheBusy = !memSide.sendTimingReq(pkt);
    if (cacheBusy)
        return false;
    if (stores)
        controller.ledger().sent(secnvm::lineOf(pkt->getAddr()));
    controller.gate().sent(core, pkt);
    return true;
}

// The model or a cache is running, and what follows may call it.
void
PersistUnit::wake()
{
    reschedule(wakeEvent, curTick(), true);
}

void
PersistUnit::resume()
{
    holding = false;
    wake();
    controller.llcPort().retrySoon();
}

void
PersistUnit::advance()
{
    answer();
    LineGate &gate = controller.gate();
    while (!holding && !toFlush.empty() &&
           flushing < params().combining_buffers) {
        const OwnFlush wanted = toFlush.pop();
        PacketPtr pkt = packetOf(wanted);
        flushing++;
        gate.hold(core, pkt);
        reportFlush(*pkt->req, wanted.nonTemporal);
    }
    if (toFlush.empty() && flushing == 0) {
        for (; fencesOwed > 0; fencesOwed--)
            reportFence();
        for (PacketPtr pkt : std::exchange(behindFence, {})) {
            gate.hold(core, pkt);
            if (pkt->isClean())
                reportFlush(*pkt->req);
        }
    }
    for (PacketPtr pkt = nullptr; !cacheBusy && (pkt = gate.next(core));) {
        if (send(pkt))
            controller.wakeUnits();
    }
    watchMisses();
    if (drainState() == DrainState::Draining && idle())
        signalDrainDone();
}

void
PersistUnit::watchMisses()
{
    if (!wakeEvent.scheduled() && controller.gate().awaitsMiss(core))
        schedule(wakeEvent, controller.nextCycle());
}

void
PersistUnit::cacheHasRoom()
{
    cacheBusy = false;
    if (controller.gate().holds(core))
        advance();
    if (!cacheBusy && std::exchange(cpuWaiting, false))
        cpuSide.sendRetryReq();
}

bool
PersistUnit::response(PacketPtr pkt)
{
    if (controller.gate().answered(pkt))
        controller.wakeUnits();
    if (pkt->senderState == &ownMark) {
        delete pkt;
        flushing--;
        lastAnswer = controller.clock().now();
        wake();
        return true;
    }
    // By the time that it answers a locked write, L1 has unlocked the line.
    if (isSecureStore(pkt)) {
        answers.push({pkt, controller.ledger().answered(*pkt)});
        answer();
        return true;
    }
    cpuBusy = cpuBusy || !cpuSide.sendTimingResp(pkt);
    cacheWaiting = cpuBusy;
    return !cpuBusy;
}

void
PersistUnit::answer()
{
    while (!answers.empty() && !holding) {
        PacketPtr pkt = answers.front().pkt;
        if (!pendingOf(pkt)->reported && !failedToStore(*pkt))
            report(pkt, answers.front().line);
        if (holding || cpuBusy)
            return;
        // The CPU may delete the packet, or send the next.
        const Pending done = *pendingOf(pkt);
        pending.erase(pendingOf(pkt));
        cpuBusy = !cpuSide.sendTimingResp(pkt);
        if (cpuBusy) {
            pending.push_back(done);
            return;
        }
        answers.pop();
        lastAnswer = controller.clock().now();
    }
    if (drainState() == DrainState::Draining && idle())
        signalDrainDone();
}

std::vector<PersistUnit::Pending>::iterator
PersistUnit::pendingOf(PacketPtr pkt)
{
    return std::find_if(
        pending.begin(), pending.end(),
        [&](const Pending &each) { return each.request == pkt->req.get(); });
}

bool
PersistUnit::hasSent(PacketPtr pkt)
{
    return pendingOf(pkt) != pending.end();
}

secnvm::nvmm::Store
PersistUnit::storeOf(PacketPtr pkt, const secnvm::LineData &line) const
{
    return {pkt->getAddr() - controller.start(), pkt->getSize(),
            view.onStack(*pkt->req), &line[pkt->getOffset(line.size())]};
}

void
PersistUnit::reportUncached(PacketPtr answer, const secnvm::LineData &line)
{
    pendingOf(answer)->nonTemporal = false;
    report(answer, line);
}

void
PersistUnit::report(PacketPtr pkt, const secnvm::LineData &line)
{
    Pending &state = *pendingOf(pkt);
    state.reported = true;
    const secnvm::nvmm::Store store = storeOf(pkt, line);
    const ModelClock::Call call(controller.clock());
    if (pkt->req->hasVaddr())
        controller.model().mapPage(pkt->req->getVaddr(), store.addr);
    holding = !controller.model().store(core, store);
    stored(*pkt->req, state.nonTemporal);
}

void
PersistUnit::stored(const Request &request, bool non_temporal)
{
    view.noteDirty(request, !non_temporal);
    const Addr line = secnvm::lineOf(request.getPaddr());
    if (!non_temporal ||
        std::find(combining.begin(), combining.end(), line) != combining.end())
        return;
    warn_once("secnvm: gem5 fetches the line of each non-temporal store, "
              "which a real core does not; where there are many, the baseline "
              "is far too slow and slowdowns too low, so trust replay");
    combining.push_back(line);
    if (combining.size() > params().combining_buffers) {
        flush({combining.front(), true});
        combining.pop_front();
    }
}

void
PersistUnit::reportFlush(const Request &request, bool non_temporal)
{
    view.noteDirty(request, false);
    if (!isSecure(request.getPaddr()) || ignoresFlush(non_temporal))
        return;
    const Addr place = request.getPaddr() - controller.start();
    if (controller.warming().active()) {
        controller.warming().add(non_temporal
                                     ? secnvm::WarmStep::NonTemporalLine
                                     : secnvm::WarmStep::Flush,
                                 place);
        return;
    }
    const ModelClock::Call call(controller.clock());
    controller.model().flush(core, place, non_temporal);
}

void
PersistUnit::fence()
{
    assert(answers.empty());
    for (; !combining.empty(); combining.pop_front())
        flush({combining.front(), true});
    if (toFlush.empty() && flushing == 0 && fencesOwed == 0)
        reportFence();
    else
        fencesOwed++;
}

void
PersistUnit::reportFence()
{
    if (controller.warming().active()) {
        controller.warming().add(secnvm::WarmStep::Fence);
        return;
    }
    const ModelClock::Call call(controller.clock());
    controller.model().fence(core);
}

void
PersistUnit::sync(const SharedFiles::Lines &lines)
{
    if (!system.isTimingMode() && !controller.warming().active())
        return;
    if (onSync)
        onSync(lines);
    if (!putsOffSync || !putsOffSync(lines))
        flushAndFence(lines);
}

void
PersistUnit::flushAndFence(const SharedFiles::Lines &lines)
{
    for (const SharedFiles::Line &line : lines)
        flush({line.paddr, false});
    fence();
}

void
PersistUnit::flush(OwnFlush wanted)
{
    if (ignoresFlush(wanted.nonTemporal))
        return;
    if (system.isTimingMode()) {
        toFlush.push(wanted);
        wake();
    } else if (controller.warming().active()) {
        const std::unique_ptr<Packet> pkt(packetOf(wanted));
        reportFlush(*pkt->req, wanted.nonTemporal);
        memSide.sendAtomic(pkt.get());
    }
}

PacketPtr
PersistUnit::packetOf(OwnFlush wanted)
{
    Request::Flags flags = Request::CLEAN | Request::DST_POC;
    flags.set(Request::INVALIDATE, wanted.nonTemporal);
    PacketPtr pkt = Packet::createWrite(std::make_shared<Request>(
        wanted.line, secnvm::LineBytes, flags, view.cpu().dataRequestorId()));
    pkt->senderState = &ownMark;
    return pkt;
}

Tick
PersistUnit::atomicAccess(PacketPtr pkt)
{
    // With the caches off, the way down is only a waste of the host's time.
    if (system.bypassCaches() && isSecure(pkt->getAddr()))
        return controller.llcPort().recvAtomic(pkt);

    Warming &warming = controller.warming();
    if (warming.active() && (pkt->isClean() || pkt->isWrite()))
        view.noteAtomicWrite(*pkt->req);
    if (warming.active() && pkt->isClean())
        reportFlush(*pkt->req);
    if (stopsHere(pkt)) {
        pkt->makeResponse();
        return 0;
    }
    if (!isSecureStore(pkt))
        return memSide.sendAtomic(pkt);

    // As in a timed run, the store comes after the miss that it causes.
    const Tick latency = memSide.sendAtomic(pkt);
    controller.ledger().sent(secnvm::lineOf(pkt->getAddr()));
    const secnvm::LineData line = controller.ledger().answered(*pkt);
    if (failedToStore(*pkt))
        return latency;
    if (warming.active()) {
        warming.addStore(storeOf(pkt, line), persists(*pkt->req));
        stored(*pkt->req, view.isNonTemporal(pkt));
    } else {
        const ModelClock::Call call(controller.clock());
        controller.model().writeUntimed(storeOf(pkt, line));
    }
    return latency;
}

} // namespace gem5
