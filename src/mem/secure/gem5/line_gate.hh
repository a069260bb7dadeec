// Keeps a flush apart from every other request for its line, over all cores.
//
// gem5's classic caches abort when a flush meets another core's request, and
// lose one that joins a miss. So a flush waits here until no cache has a miss
// on its line, which covers prefetches and the window of a locked instruction.
// Later accesses wait for the flush, in order of arrival. Once it has left,
// its own core's loads go on, as they do in stock gem5.

#ifndef SECNVM_GEM5_LINE_GATE_HH
#define SECNVM_GEM5_LINE_GATE_HH

#include <string>
#include <vector>

#include "mem/packet.hh"

namespace gem5
{

class BaseCache;

class LineGate
{
  public:
    void findCaches(const std::vector<std::string> &names);

    // Whether a packet that has just come may go to the L1.
    bool admits(unsigned core, PacketPtr pkt) const;

    // It must wait, until next() gives it.
    void hold(unsigned core, PacketPtr pkt);
    // The core's oldest packet that need wait no longer, or null.
    PacketPtr next(unsigned core) const;
    bool holds(unsigned core) const;
    // No cache tells when a miss ends, so such a core must ask each cycle.
    bool awaitsMiss(unsigned core) const;

    // Of a packet whose L1 has taken it, held before or not.
    void sent(unsigned core, PacketPtr pkt);
    // Returns true if some packet may have been waiting for this answer.
    bool answered(PacketPtr pkt);

  private:
    struct Entry
    {
        Addr line;
        unsigned core;
        PacketPtr pkt;
        bool flushes;
        bool writes;
        bool held;
    };
    using Place = std::vector<Entry>::const_iterator;

    static Entry entryOf(unsigned core, PacketPtr pkt, bool held);
    bool clears(const Entry &entry, Place end) const;
    bool meetsMiss(const Entry &entry) const;
    Place find(PacketPtr pkt) const;

    std::vector<const BaseCache *> caches;
    // What is held, and the flushes in flight, oldest first.
    std::vector<Entry> entries;
    unsigned heldCount = 0;
};

} // namespace gem5

#endif // SECNVM_GEM5_LINE_GATE_HH
