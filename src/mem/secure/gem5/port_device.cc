#include "mem/secure/gem5/port_device.hh"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "base/logging.hh"
#include "mem/secure/gem5/release.hh"
#include "sim/system.hh"

namespace gem5
{

PortDevice::PortDevice(std::string name, unsigned ports, ModelClock &clock,
                       uint64_t queued_lines)
    : name(std::move(name)), clock(clock), queuedLines(queued_lines)
{
    for (unsigned index = 0; index < ports; index++)
        channels.emplace_back(csprintf("%s[%d]", this->name, index), *this);
}

void
PortDevice::findCtrls(const std::vector<std::string> &names)
{
    for (const std::string &each : names) {
        auto *ctrl =
            static_cast<memory::MemCtrl *>(SimObject::find(each.c_str()));
        ctrls.push_back(ctrl);
        for (Channel &channel : channels)
            channel.direct |= &channel.getPeer() == &ctrl->getPort("port");
    }
}

void
PortDevice::countCellWrites(secnvm::Stats &stats, uint64_t endurance,
                            std::function<double()> seconds)
{
    if (ctrls.empty()) {
        warn("%s leads to something other than crossbars and MemCtrls, so it "
             "cannot see which writes merge, and cell_writes is left out",
             name);
        return;
    }
    mergedWrites = &secnvm::declareMergedWrites(stats);
    cellWrites = &secnvm::declareCellWrites(stats);
    cellWear.emplace(stats, endurance, std::move(seconds));
}

void
PortDevice::findMemory(const System &system, uint64_t bytes)
{
    uint64_t total = 0;
    base = MaxAddr;
    for (Channel &channel : channels) {
        channel.ranges = channel.getAddrRanges();
        for (const AddrRange &range : channel.ranges) {
            base = std::min(base, range.start());
            total += range.size();
        }
    }
    fatal_if(total < bytes,
             "%s: data and metadata need a device of %d bytes, not %d; "
             "connect it with SecureMemCtrl.connect_device()",
             name, bytes, total);
    for (const AddrRange &handed : system.getPhysMem().getConfAddrRanges()) {
        fatal_if(handed.intersects(RangeSize(base, total)),
                 "%s: the device's pages could be given to the program; "
                 "connect it with SecureMemCtrl.connect_device()",
                 name);
    }
}

void
PortDevice::takeRequestors(System &system, const SimObject &owner)
{
    for (unsigned kind = 0; kind < secnvm::NumBlockKinds; kind++) {
        requestors[kind] = system.getRequestorId(
            &owner, blockKindName(static_cast<secnvm::BlockKind>(kind)));
    }
}

PortDevice::Channel &
PortDevice::channelOf(Addr addr)
{
    for (Channel &channel : channels) {
        for (const AddrRange &range : channel.ranges) {
            if (range.contains(addr))
                return channel;
        }
    }
    fatal("%s: the memories behind it leave a gap at %#x; connect them with "
          "SecureMemCtrl.connect_device()",
          name, addr);
}

PacketPtr
PortDevice::makePacket(MemCmd command, Addr addr, RequestorID requestor)
{
    const auto request =
        std::make_shared<Request>(addr, secnvm::LineBytes, 0, requestor);
    auto *pkt = new Packet(request, command);
    pkt->dataStatic(payload.data());
    return pkt;
}

bool
PortDevice::tryRead(Addr line, secnvm::BlockKind kind,
                    const secnvm::Callback &done)
{
    if (refused)
        return false;
    PacketPtr pkt = makePacket(MemCmd::ReadReq, base + line,
                               requestors[static_cast<unsigned>(kind)]);
    auto *reader = new Reader;
    reader->done = done;
    pkt->pushSenderState(reader);
    refused = !channelOf(pkt->getAddr()).sendTimingReq(pkt);
    if (refused) {
        delete reader;
        delete pkt;
    } else {
        reads++;
    }
    return !refused;
}

bool
PortDevice::sendWrite(Addr addr, RequestorID requestor)
{
    if (refused)
        return false;
    // Like a cache's write-back, it is accepted and never answered.
    PacketPtr pkt = makePacket(MemCmd::WritebackDirty, addr, requestor);
    refused = !channelOf(pkt->getAddr()).sendTimingReq(pkt);
    if (refused)
        delete pkt;
    return !refused;
}

size_t
PortDevice::queuedBursts() const
{
    size_t bursts = 0;
    for (const memory::MemCtrl *ctrl : ctrls) {
        for (const auto &queue : InsideMemCtrl::queuedWrites(*ctrl))
            bursts += queue.size();
    }
    return bursts;
}

bool
PortDevice::tryWrite(Addr line, secnvm::BlockKind kind)
{
    const size_t before = queuedBursts();
    if (!sendWrite(base + line, requestors[static_cast<unsigned>(kind)]))
        return false;
    if (!cellWear)
        return true;
    if (queuedBursts() == before) {
        ++*mergedWrites;
    } else {
        ++*cellWrites;
        cellWear->add(line, kind);
    }
    return true;
}

std::vector<Addr>
PortDevice::backlog() const
{
    std::vector<Addr> lines;
    for (const memory::MemCtrl *ctrl : ctrls) {
        for (const auto &queue : InsideMemCtrl::queuedWrites(*ctrl)) {
            for (const memory::MemPacket *burst : queue)
                lines.push_back(secnvm::lineOf(burst->addr) - base);
        }
    }
    return lines;
}

void
PortDevice::restoreBacklog(const std::vector<Addr> &lines)
{
    std::map<const Channel *, uint64_t> sent;
    for (const Addr line : lines) {
        if (sent[&channelOf(base + line)]++ >= queuedLines / channels.size())
            continue;
        warn_if_once(!sendWrite(base + line, requestors[0]),
                     "%s cannot refill the write queues behind a crossbar, so "
                     "the windows see too few stalls",
                     name);
    }
}

bool
PortDevice::Channel::recvTimingResp(PacketPtr pkt)
{
    const std::unique_ptr<Packet> response(pkt);
    const std::unique_ptr<Reader> reader(
        static_cast<Reader *>(pkt->popSenderState()));
    device.reads--;
    // A crossbar on the way leaves its delay unpaid.
    device.clock.post(reader->done, pkt->headerDelay + pkt->payloadDelay);
    return true;
}

void
PortDevice::Channel::recvReqRetry()
{
    device.refused = false;
    const secnvm::Callback retry = [this] { device.sendRetry(); };
    // A crossbar is busy again as soon as this call returns.
    if (direct)
        device.clock.post(retry);
    else
        device.clock.deliver(retry);
}

} // namespace gem5
