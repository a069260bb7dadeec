// Brings metadata on chip through the caches. A miss reads the device,
// together with every ancestor that is missing too, and is verified against
// the first one that is not, or against a root.
//
// There is at most one copy of a block on chip. A pinned victim leaves the
// cache but stays with the entry that pins it, which is how a refill gets the
// newest copy, and why no cache is too small to make progress.

#ifndef SECNVM_NVMM_METADATA_METADATA_STORE_HH
#define SECNVM_NVMM_METADATA_METADATA_STORE_HH

#include <deque>
#include <functional>
#include <utility>

#include "mem/secure/base/flat_map.hh"
#include "mem/secure/base/pool.hh"
#include "mem/secure/nvmm/controller/device_port.hh"
#include "mem/secure/nvmm/metadata/metadata_cache.hh"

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
    [[gnu::always_inline]] MetadataBlock &
    acquireParent(MetadataBlock &child)
    {
        MetadataBlock *parent =
            reacquire({child.parentHint, child.parentAddr}, BlockKind::Tree);
        return parent ? *parent : findParent(child);
    }

    // Whether an update has changed the parent since its cache last took in a
    // block. Another would find the path above cached and dirty.
    bool
    parentJustUpdated(const MetadataBlock &child) const
    {
        const BlockHint hint{child.parentHint, child.parentAddr};
        return hint.holds() && hint.block->dirty &&
               nodes.cache.usedSinceInsert(*hint.block);
    }

    MetadataBlock &
    acquireCounter(Addr data)
    {
        const NodeLabel leaf = context.layout.leafOf(data);
        return acquire(BlockKind::Counter, context.layout.nodeAddr(leaf),
                       leaf);
    }

    MetadataBlock &
    acquireMac(Addr data)
    {
        return acquire(BlockKind::Mac, context.layout.macAddr(data), {});
    }

    // As acquiring it, for a block that was found before. Null if it has left
    // its cache since.
    MetadataBlock *
    reacquire(const BlockHint &hint, BlockKind kind)
    {
        return hint.holds() ? &hit(laneOf(kind), *hint.block) : nullptr;
    }

    // The same for a tree block that is known to be cached.
    void
    hitNode(MetadataBlock &block)
    {
        hit(nodes, block);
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

    // The block if it is on chip or on its way, else null. This is no look-up.
    MetadataBlock *find(BlockKind kind, Addr addr);

    // A pinned and verified node leaves its cache to be a root, or returns.
    void makeRoot(MetadataBlock &block);
    void unmakeRoot(MetadataBlock &block);

    // For checkpoints of an idle model. A preloaded block is clean and
    // verified, and must not be on chip already.
    std::vector<MetadataBlock *> cachedBlocks() const;
    void preload(BlockKind kind, Addr addr, NodeLabel node);

    // After a crash: the node is on chip, dirty and pinned, but in no cache.
    MetadataBlock &adopt(NodeLabel node);

    // For a block that counts as durable already.
    void sendAndUnpin(MetadataBlock &block);

    void
    markDirty(MetadataBlock &block)
    {
        if (!std::exchange(block.dirty, true))
            onDirty(block);
    }

    // Writes a pinned block as it is now, and runs `done` when NVM has it.
    template <typename Action>
    void
    writeBack(MetadataBlock &block, const Action &done)
    {
        block.dirty = false;
        block.writesQueued++;
        laneOf(block.kind).stats.writeBacks++;
        context.observers.notify(&Observer::metadataQueued, block.kind,
                                 block.addr);
        device.write(block.addr, block.kind, [this, &block, done] {
            block.writesQueued--;
            context.observers.notify(&Observer::metadataWrittenBack,
                                     block.kind, block.addr);
            done(block);
        });
    }

    // As a scheme's hooks.
    using Hook = std::function<void(MetadataBlock &)>;
    Hook onFill;
    Hook onDirty;
    Hook onEviction;
    // An `unhashed` block would leave the chip. The hook pins it until that is
    // put right.
    Hook onUnhashed;

  private:
    // What serves one kind of block.
    struct Lane
    {
        MetadataCache &cache;
        CacheStats stats;
    };

    Lane &
    laneOf(BlockKind kind)
    {
        if (kind == BlockKind::Tree)
            return nodes;
        return kind == BlockKind::Counter ? counters : macs;
    }

    static MetadataBlock &
    hit(Lane &lane, MetadataBlock &block)
    {
        lane.stats.hits++;
        lane.cache.touch(block);
        return pin(block);
    }

    MetadataBlock &
    acquire(BlockKind kind, Addr addr, NodeLabel node)
    {
        Lane &lane = laneOf(kind);
        MetadataBlock *block =
            context.config.idealMetadata ? nullptr : lane.cache.find(addr);
        return block ? hit(lane, *block) : acquireUncached(kind, addr, node);
    }

    MetadataCache &makeCache(uint64_t bytes);
    MetadataBlock &makeBlock(BlockKind kind, Addr addr, NodeLabel node);
    [[gnu::noinline]] MetadataBlock &acquireUncached(BlockKind kind, Addr addr,
                                                     NodeLabel node);
    [[gnu::noinline]] MetadataBlock &findParent(MetadataBlock &child);
    void fetch(MetadataBlock &block);
    void arrive(MetadataBlock &block);
    void passCheck(MetadataBlock &block);
    void install(MetadataBlock &block);
    [[gnu::noinline]] void evict(MetadataBlock &block);
    void drop(MetadataBlock &block);

    Context &context;
    DevicePort &device;
    std::deque<MetadataCache> caches;
    Lane counters;
    Lane macs;
    Lane nodes;
    Pool<MetadataBlock> blocks;
    // Blocks outside the caches: roots, misses in flight and pinned victims.
    // With `ideal_metadata`, every block.
    FlatMap<MetadataBlock *> uncached;
    uint64_t &verifyHashes;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_METADATA_METADATA_STORE_HH
