// Which nodes are in trusted memory, in LRU order. An entry is the hashes of
// one node's children: they are fetched, checked and written back together.
// Its owner evicts between operations, so a path always fits while it is in
// use.

#ifndef SECNVM_BLOCK_HASH_CACHE_HH
#define SECNVM_BLOCK_HASH_CACHE_HH

#include <cstdint>
#include <utility>
#include <vector>

#include "mem/secure/block/tree.hh"

namespace secnvm::block
{

class HashCache
{
  public:
    explicit HashCache(uint64_t hashes) : capacity(hashes) {}

    // Makes room for the tree's nodes in the table, not in the cache.
    void
    track(size_t nodes)
    {
        if (entries.size() <= nodes)
            entries.resize(nodes + 1);
    }

    // Whether it is cached. If so it becomes the newest.
    bool
    touch(NodeId node)
    {
        if (entries[node + 1].hashes == 0)
            return false;
        unlink(node + 1);
        link(node + 1);
        return true;
    }

    void
    insert(NodeId node, unsigned hashes)
    {
        entries[node + 1].hashes = hashes;
        held += hashes;
        link(node + 1);
    }

    void
    markDirty(NodeId node)
    {
        Entry &entry = entries[node + 1];
        entry.dirty = true;
        if (!entry.listed) {
            entry.listed = true;
            listed.push_back(node);
        }
    }

    bool
    overfull() const
    {
        return held > capacity;
    }

    NodeId
    oldest() const
    {
        return entries[0].newer - 1;
    }

    // Returns whether it was dirty.
    bool
    remove(NodeId node)
    {
        Entry &entry = entries[node + 1];
        unlink(node + 1);
        held -= std::exchange(entry.hashes, 0);
        return std::exchange(entry.dirty, false);
    }

    // Calls write(node) for each dirty entry, which is then clean.
    template <typename Write>
    void
    clean(const Write &write)
    {
        for (const NodeId node : listed) {
            entries[node + 1].listed = false;
            if (std::exchange(entries[node + 1].dirty, false))
                write(node);
        }
        listed.clear();
    }

  private:
    // Entry 0 closes the ring, and a node's entry is its id plus 1.
    struct Entry
    {
        uint32_t older = 0;
        uint32_t newer = 0;
        // 0 while it is not cached.
        uint8_t hashes = 0;
        bool dirty = false;
        bool listed = false;
    };

    void
    unlink(uint32_t at)
    {
        entries[entries[at].older].newer = entries[at].newer;
        entries[entries[at].newer].older = entries[at].older;
    }

    void
    link(uint32_t at)
    {
        const uint32_t newest = entries[0].older;
        entries[at].older = newest;
        entries[at].newer = 0;
        entries[newest].newer = entries[0].older = at;
    }

    const uint64_t capacity;
    uint64_t held = 0;
    std::vector<Entry> entries = std::vector<Entry>(1);
    // Every dirty node, and some that have been evicted since.
    std::vector<NodeId> listed;
};

} // namespace secnvm::block

#endif // SECNVM_BLOCK_HASH_CACHE_HH
