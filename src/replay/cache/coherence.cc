// Keeps the private caches of cores that share an address space coherent: a
// line that a core writes is in no other core's, and at most one copy of a
// line is dirty. Lines pass from core to core through the LLC, at its latency.

#include "replay/cache/hierarchy.hh"

namespace secnvm::replay
{

void
Hierarchy::shareWith(Hierarchy &other)
{
    peers.push_back(&other);
    other.peers.push_back(this);
}

bool
Hierarchy::holds(Addr line)
{
    return l1.holds(line) || l2.holds(line);
}

bool
Hierarchy::surrender(Addr line, bool invalidate)
{
    const bool dirty = l1.clean(line) || l2.clean(line);
    if (invalidate) {
        l1.invalidate(line);
        l2.invalidate(line);
    }
    return dirty;
}

// If this does anything, the access then misses in the private caches and hits
// in the LLC. So a write to a shared line pays for the other copies' removal.
void
Hierarchy::snoop(Addr line, bool write, std::vector<Addr> &write_backs)
{
    if (!write && holds(line))
        return;
    bool shared = false;
    bool dirty = false;
    for (Hierarchy *peer : peers) {
        shared |= peer->holds(line);
        dirty |= peer->surrender(line, write);
    }
    if (!shared)
        return;
    dirty |= surrender(line, true);
    if (llc.touch(line, dirty))
        return;
    if (const auto victim = llc.insert(line, dirty))
        write_backs.push_back(*victim);
}

bool
Hierarchy::cleanPeers(Addr line)
{
    for (Hierarchy *peer : peers) {
        if (peer->surrender(line, false))
            return true;
    }
    return false;
}

} // namespace secnvm::replay
