// Keeps a flush apart from every other miss on its line, over all cores.
//
// gem5's classic caches abort when a flush meets another core's request, and
// lose one that joins a miss of its own core. So a flush waits here for the
// misses before it, and later accesses wait for the flush, in order of
// arrival. Its own core's loads go on, as they do in stock gem5.

#ifndef SECNVM_GEM5_LINE_GATE_HH
#define SECNVM_GEM5_LINE_GATE_HH

#include <vector>

#include "mem/packet.hh"

namespace gem5
{

class LineGate
{
  public:
    // Whether a packet that has just come may go to the L1.
    bool admits(unsigned core, PacketPtr pkt) const;

    // It must wait, until next() gives it.
    void hold(unsigned core, PacketPtr pkt);
    // The core's oldest packet that need wait no longer, or null.
    PacketPtr next(unsigned core) const;
    bool holds(unsigned core) const;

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
    Place find(PacketPtr pkt) const;

    // What is held, and the flushes and misses in flight, oldest first.
    std::vector<Entry> entries;
    unsigned heldCount = 0;
};

} // namespace gem5

#endif // SECNVM_GEM5_LINE_GATE_HH
