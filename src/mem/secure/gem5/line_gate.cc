#include "mem/secure/gem5/line_gate.hh"

#include <algorithm>

#include "mem/secure/base/types.hh"

namespace gem5
{
namespace
{

// A cache deepens a request as it misses. A hit is over when it is taken.
bool
staysInFlight(PacketPtr pkt)
{
    return pkt->req->isCacheClean() || pkt->req->getAccessDepth() > 0;
}

} // anonymous namespace

LineGate::Entry
LineGate::entryOf(unsigned core, PacketPtr pkt, bool held)
{
    return {secnvm::lineOf(pkt->getAddr()),
            core,
            pkt,
            pkt->req->isCacheClean(),
            pkt->isWrite() || pkt->req->isLockedRMW(),
            held};
}

bool
LineGate::clears(const Entry &entry, Place end) const
{
    return std::none_of(entries.begin(), end, [&](const Entry &older) {
        if (older.line != entry.line)
            return false;
        if (older.core != entry.core)
            return older.flushes || entry.flushes;
        return older.held || entry.flushes || (older.flushes && entry.writes);
    });
}

bool
LineGate::admits(unsigned core, PacketPtr pkt) const
{
    // The line is locked until this write has come.
    return pkt->cmd == MemCmd::LockedRMWWriteReq ||
           clears(entryOf(core, pkt, false), entries.end());
}

void
LineGate::hold(unsigned core, PacketPtr pkt)
{
    entries.push_back(entryOf(core, pkt, true));
    heldCount++;
}

PacketPtr
LineGate::next(unsigned core) const
{
    for (Place at = entries.begin(); heldCount && at != entries.end(); ++at) {
        if (at->held && at->core == core && clears(*at, at))
            return at->pkt;
    }
    return nullptr;
}

bool
LineGate::holds(unsigned core) const
{
    return std::any_of(entries.begin(), entries.end(), [&](const Entry &each) {
        return each.held && each.core == core;
    });
}

LineGate::Place
LineGate::find(PacketPtr pkt) const
{
    return std::find_if(entries.begin(), entries.end(),
                        [&](const Entry &each) { return each.pkt == pkt; });
}

void
LineGate::sent(unsigned core, PacketPtr pkt)
{
    const Place at = heldCount ? find(pkt) : entries.end();
    if (at == entries.end()) {
        if (staysInFlight(pkt))
            entries.push_back(entryOf(core, pkt, false));
        return;
    }
    heldCount--;
    if (staysInFlight(pkt))
        entries[at - entries.begin()].held = false;
    else
        entries.erase(at);
}

bool
LineGate::answered(PacketPtr pkt)
{
    const Place at = staysInFlight(pkt) ? find(pkt) : entries.end();
    if (at == entries.end())
        return false;
    entries.erase(at);
    return heldCount > 0;
}

} // namespace gem5
