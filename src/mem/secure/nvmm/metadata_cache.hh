// One set-associative LRU cache of counter, MAC or tree blocks. It holds tags
// and statistics; MetadataStore decides what to fetch and what to write back.

#ifndef SECNVM_NVMM_METADATA_CACHE_HH
#define SECNVM_NVMM_METADATA_CACHE_HH

#include <string>
#include <vector>

#include "mem/secure/base/memory_device.hh"
#include "mem/secure/base/stats.hh"
#include "mem/secure/base/tree_geometry.hh"

namespace secnvm::nvmm
{

// A metadata block that is on chip or on its way there.
struct MetadataBlock
{
    Addr addr = 0;
    BlockKind kind = BlockKind::Counter;
    // Not for a MAC block.
    NodeLabel node;

    // While an operation pins it, it stays on chip, in the cache or not.
    unsigned pins = 0;
    bool cached = false;
    bool dirty = false;
    bool arrived = false;
    bool verified = false;

    // During verification: the pinned parent, and how many of the block's own
    // hash and the parent's verification are outstanding.
    MetadataBlock *parent = nullptr;
    unsigned checksLeft = 0;

    std::vector<Callback> onArrival;
    std::vector<Callback> onVerified;
};

class MetadataCache
{
  public:
    MetadataCache(const std::string &name, uint64_t bytes, unsigned ways,
                  Stats &stats);

    // A block that is found becomes the most recently used.
    MetadataBlock *
    lookUp(Addr addr)
    {
        Way *set = setOf(addr);
        for (unsigned way = 0; way < ways; way++) {
            if (set[way].addr == addr) {
                const Way found = set[way];
                for (; way > 0; way--)
                    set[way] = set[way - 1];
                set[0] = found;
                return found.block;
            }
        }
        return nullptr;
    }

    // Returns the victim, or null if the set had room.
    MetadataBlock *insert(MetadataBlock &block);

    uint64_t &hits;
    uint64_t &misses;
    uint64_t &merges;
    uint64_t &refills;
    uint64_t &writeBacks;

  private:
    struct Way
    {
        Addr addr = ~Addr(0);
        MetadataBlock *block = nullptr;
    };

    Way *
    setOf(Addr addr)
    {
        const uint64_t line = addr / LineBytes;
        return &tags[(sets & (sets - 1) ? line % sets : line & (sets - 1)) *
                     ways];
    }

    unsigned ways;
    uint64_t sets;
    // Each set is in order of use, the most recent first.
    std::vector<Way> tags;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_METADATA_CACHE_HH
