// One core's view of memory: its page map, its private L1 and L2, and an LLC
// that others may share. It turns records into accesses, in program order and
// with no notion of time, so one pass serves the machines of every scheme.
//
// As in gem5's classic caches, a miss fills every level, no level evicts from
// another, and only dirty victims move down. A line's dirtiness moves up with
// it, so at most one copy is dirty.

#ifndef SECNVM_REPLAY_CACHE_HIERARCHY_HH
#define SECNVM_REPLAY_CACHE_HIERARCHY_HH

#include <array>
#include <cstdint>
#include <vector>

#include "mem/secure/base/params.hh"
#include "replay/cache/access.hh"
#include "replay/cache/page_map.hh"
#include "replay/cache/tag_array.hh"

namespace secnvm::replay
{

// The cache whose size is the parameter `name`.
TagArray makeCache(const ParamSet &params, const std::string &name);

class Hierarchy
{
  public:
    Hierarchy(const ParamSet &params, PageMap &pages, TagArray &llc);

    // Appends the accesses of the records from `first` to before `last`, whose
    // values are in `values`. Throws InputError.
    void filter(const Record *first, const Record *last,
                const std::vector<uint8_t> &values, AccessBatch &out);

    // The two cores have one address space, so their caches stay coherent.
    void shareWith(Hierarchy &other);

    // A flush is then only an instruction.
    bool ignoresFlushes = false;

  private:
    // Every load queue is shorter, so an older load has always retired.
    static constexpr unsigned RememberedLoads = 2048;

    static constexpr uint64_t WholeLine = ~uint64_t(0);

    // A write-combining buffer, with a bit for each byte that it holds.
    struct Combining
    {
        Addr line;
        uint64_t bytes;
    };

    // A line that has hit in L1, and its place there at the time. It spares
    // the host two look-ups, of which the second must wait for the first.
    struct Seen
    {
        Addr virtualLine = ~Addr(0);
        Addr line = 0;
        uint32_t place = 0;
    };

    bool takeHit(const Record &record, AccessBatch &out);
    void take(const Record &record, const std::vector<uint8_t> &values,
              AccessBatch &out);
    void split(const Record &record, const std::vector<uint8_t> &values,
               AccessBatch &out);
    uint16_t renumber(unsigned dependence) const;
    void lookUp(Access &access, AccessBatch &out);
    Level fillBelowL1(Addr line, bool &dirty, std::vector<Addr> &write_backs);
    Level fill(Addr line, bool write, std::vector<Addr> &write_backs);
    void fetch(Access &access, AccessBatch &out);
    void flush(Access &access, AccessBatch &out);
    void order(AccessBatch &out);
    // Takes the line out of every cache, and says whether one held it.
    bool evict(Addr line);

    void combine(Addr addr, unsigned size, AccessBatch &out);
    std::vector<Combining>::iterator bufferOf(Addr line);
    // Does nothing if no buffer holds the line.
    void sendCombined(Addr line, AccessBatch &out);

    bool holds(Addr line);
    // Cleans the private copy, and says whether it was dirty.
    bool surrender(Addr line, bool invalidate);
    void snoop(Addr line, bool write, std::vector<Addr> &write_backs);
    bool cleanPeers(Addr line);

    PageMap &pages;
    TagArray l1;
    TagArray l2;
    TagArray &llc;
    std::vector<Hierarchy *> peers;
    unsigned storeWidth;
    // A wider access takes the general path. All do while a line is combining.
    unsigned plainWidth = storeWidth;
    unsigned combiningBuffers;
    // The oldest first.
    std::vector<Combining> combining;
    bool flushedAny = false;
    std::array<Seen, 1024> lastSeen;
    uint64_t loadRecords = 0;
    uint64_t loadAccesses = 0;
    // For each recent load record, the number of its last access.
    std::array<uint64_t, RememberedLoads> lastAccess{};
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_CACHE_HIERARCHY_HH
