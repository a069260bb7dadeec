#include "mem/secure/gem5/line_gate.hh"

#include <algorithm>

#include "mem/cache/base.hh"
#include "mem/secure/base/types.hh"

namespace gem5
{

void
LineGate::findCaches(const std::vector<std::string> &names)
{
    for (const std::string &each : names)
        caches.push_back(
            static_cast<BaseCache *>(SimObject::find(each.c_str())));
}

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
LineGate::meetsMiss(const Entry &entry) const
{
    return entry.flushes &&
           std::any_of(
               caches.begin(), caches.end(), [&](const BaseCache *each) {
                   return each->inMissQueue(entry.line, entry.pkt->isSecure());
               });
}

bool
LineGate::admits(unsigned core, PacketPtr pkt) const
{
    const Entry entry = entryOf(core, pkt, false);
    // The line is locked until this write has come.
    return pkt->cmd == MemCmd::LockedRMWWriteReq ||
           (clears(entry, entries.end()) && !meetsMiss(entry));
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
        if (at->held && at->core == core && clears(*at, at) && !meetsMiss(*at))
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

bool
LineGate::awaitsMiss(unsigned core) const
{
    for (Place at = entries.begin(); heldCount && at != entries.end(); ++at) {
        if (at->held && at->core == core && clears(*at, at) && meetsMiss(*at))
            return true;
    }
    return false;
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
        if (pkt->req->isCacheClean())
            entries.push_back(entryOf(core, pkt, false));
        return;
    }
    heldCount--;
    if (at->flushes)
        entries[at - entries.begin()].held = false;
    else
        entries.erase(at);
}

bool
LineGate::answered(PacketPtr pkt)
{
    const Place at = pkt->req->isCacheClean() ? find(pkt) : entries.end();
    if (at == entries.end())
        return false;
    entries.erase(at);
    return heldCount > 0;
}

} // namespace gem5
