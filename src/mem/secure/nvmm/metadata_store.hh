// Brings metadata on chip through the three caches. A miss reads the device,
// together with every ancestor that is missing too, and is verified against
// the first one that is not.
//
// There is at most one copy of a block on chip. A pinned victim leaves the
// cache but stays with the entry that pins it, which is how a refill gets the
// newest copy, and why no cache is too small to make progress.

#ifndef SECNVM_NVMM_METADATA_STORE_HH
#define SECNVM_NVMM_METADATA_STORE_HH

#include <functional>

#include "mem/secure/base/flat_map.hh"
#include "mem/secure/base/pool.hh"
#include "mem/secure/nvmm/device_port.hh"
#include "mem/secure/nvmm/metadata_cache.hh"

namespace secnvm::nvmm
{

class MetadataStore
{
  public:
    MetadataStore(Context &context, DevicePort &device);

    // Each pins the block, and starts to fetch it if need be.
    MetadataBlock &
    acquireNode(NodeLabel node)
    {
        const bool leaf = node.level == context.layout.tree.levels();
        return acquire(leaf ? BlockKind::Counter : BlockKind::Tree,
                       context.layout.nodeAddr(node), node);
    }

    // Not for the top node. Most steps of most updates take the short cut.
    MetadataBlock &
    acquireParent(MetadataBlock &child)
    {
        const NodeLabel node = context.layout.tree.parent(child.node);
        MetadataBlock *hint = child.parentHint;
        if (hint && hint->cached && hint->node == node) {
            bmtCache.hit(*hint);
            return pin(*hint);
        }
        child.parentHint = &acquireNode(node);
        return *child.parentHint;
    }

    MetadataBlock &
    acquireCounter(Addr data)
    {
        return acquireNode(context.layout.leafOf(data));
    }

    MetadataBlock &
    acquireMac(Addr data)
    {
        return acquire(BlockKind::Mac, context.layout.macAddr(data), {});
    }

    static MetadataBlock &
    pin(MetadataBlock &block)
    {
        block.pins++;
        return block;
    }

    void
    unpin(MetadataBlock &block)
    {
        if (--block.pins == 0 && !block.cached)
            evict(block);
    }

    // Waiters on a pinned block run in the order in which they came, and at
    // once if there is nothing to wait for.
    template <typename Action>
    static void
    whenArrived(MetadataBlock &block, const Action &action)
    {
        if (block.arrived)
            action();
        else
            block.onArrival.emplace_back(action);
    }

    template <typename Action>
    static void
    whenVerified(MetadataBlock &block, const Action &action)
    {
        if (block.verified)
            action();
        else
            block.onVerified.emplace_back(action);
    }

    // For checkpoints of an idle model. A preloaded block is clean and
    // verified, and must not be on chip already.
    std::vector<MetadataBlock *> cachedBlocks() const;
    void preload(BlockKind kind, Addr addr, NodeLabel node);

    // Runs as a block leaves the chip, before a dirty one is written back.
    std::function<void(MetadataBlock &)> onEviction;

  private:
    MetadataCache &
    cacheOf(BlockKind kind)
    {
        if (kind == BlockKind::Tree)
            return bmtCache;
        return kind == BlockKind::Counter ? counterCache : macCache;
    }

    MetadataBlock &
    acquire(BlockKind kind, Addr addr, NodeLabel node)
    {
        MetadataCache &cache = cacheOf(kind);
        MetadataBlock *block =
            context.config.idealMetadata ? nullptr : cache.find(addr);
        if (!block)
            return acquireUncached(kind, addr, node);
        cache.hit(*block);
        return pin(*block);
    }

    MetadataBlock &acquireUncached(BlockKind kind, Addr addr, NodeLabel node);
    void fetch(MetadataBlock &block);
    void arrive(MetadataBlock &block);
    void passCheck(MetadataBlock &block);
    void install(MetadataBlock &block);
    void evict(MetadataBlock &block);
    void drop(MetadataBlock &block);

    Context &context;
    DevicePort &device;
    MetadataCache counterCache;
    MetadataCache macCache;
    MetadataCache bmtCache;
    Pool<MetadataBlock> blocks;
    // Blocks outside the caches: misses in flight and pinned victims. With
    // `ideal_metadata`, every block.
    FlatMap<MetadataBlock *> uncached;
    uint64_t &verifyHashes;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_METADATA_STORE_HH
