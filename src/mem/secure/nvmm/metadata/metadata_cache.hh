// One set-associative LRU cache of counter, MAC or tree blocks, or of all. It
// holds tags; MetadataStore decides what to fetch and what to write back.

#ifndef SECNVM_NVMM_METADATA_METADATA_CACHE_HH
#define SECNVM_NVMM_METADATA_METADATA_CACHE_HH

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "mem/secure/base/memory_device.hh"
#include "mem/secure/base/stats.hh"
#include "mem/secure/base/tree_geometry.hh"

namespace secnvm::nvmm
{

// A metadata block that is on chip or on its way there. All that a hit needs
// lies in one line of the host's cache.
struct alignas(64) MetadataBlock
{
    Addr addr = 0;
    // Not for a MAC block.
    NodeLabel node;
    BlockKind kind = BlockKind::Counter;

    bool cached = false;
    bool dirty = false;
    // Write-backs of it that the device has yet to take.
    uint8_t writesQueued = 0;
    bool arrived = false;
    bool verified = false;
    // It is in the RootSet, so it is in no cache and never leaves the chip.
    bool root = false;
    // Under `tree_update=lazy`: its parent does not have its hash yet.
    bool unhashed = false;
    // While an operation pins it, it stays on chip, in the cache or not.
    unsigned pins = 0;
    // While it is `cached`: its set times the ways, plus its way.
    unsigned slot = 0;
    uint64_t lastUse = 0;
    // The two halves of a BlockHint for its parent.
    MetadataBlock *parentHint = nullptr;
    Addr parentAddr = 0;

    // During verification: the pinned parent, and how many of the block's own
    // hash and the parent's verification are outstanding.
    MetadataBlock *parent = nullptr;
    unsigned checksLeft = 0;

    std::vector<Callback> onArrival;
    std::vector<Callback> onVerified;
};

static_assert(offsetof(MetadataBlock, parent) == 64);

// Where the block of an address was last found. It may be any other by now.
struct BlockHint
{
    // It is still that block, and in its cache.
    bool
    holds() const
    {
        return block && block->cached && block->addr == addr;
    }

    MetadataBlock *block = nullptr;
    Addr addr = 0;
};

// The look-ups of one kind of block.
struct CacheStats
{
    CacheStats(const std::string &name, Stats &stats);

    uint64_t &hits;
    uint64_t &misses;
    uint64_t &merges;
    uint64_t &refills;
    uint64_t &writeBacks;
};

class MetadataCache
{
  public:
    MetadataCache(uint64_t bytes, unsigned ways);

    MetadataBlock *
    find(Addr addr)
    {
        Way &hint = slotOfLine(hints, addr);
        if (hint.addr == addr)
            return hint.block;
        const Way *set = setOf(addr);
        for (unsigned way = 0; way < ways; way++) {
            if (set[way].addr == addr)
                return (hint = set[way]).block;
        }
        return nullptr;
    }

    void
    touch(MetadataBlock &block)
    {
        block.lastUse = ++uses;
    }

    // Until the next insert(), another use of such a block matters little.
    bool
    usedSinceInsert(const MetadataBlock &block) const
    {
        return block.lastUse > lastInsert;
    }

    // Returns the victim, or null if the set had room.
    MetadataBlock *insert(MetadataBlock &block);

    void
    remove(const MetadataBlock &block)
    {
        tags[block.slot] = slotOfLine(hints, block.addr) = {};
    }

    void
    listBlocks(std::vector<MetadataBlock *> &found) const
    {
        for (const Way &way : tags) {
            if (way.block)
                found.push_back(way.block);
        }
    }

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
    uint64_t uses = 0;
    uint64_t lastInsert = 0;
    std::vector<Way> tags;
    // Copies of some tags, which spare the host a search.
    std::array<Way, 2048> hints;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_METADATA_METADATA_CACHE_HH
