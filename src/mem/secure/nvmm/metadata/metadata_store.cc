#include "mem/secure/nvmm/metadata/metadata_store.hh"

namespace secnvm::nvmm
{
namespace
{

// The flag is set last, so that a waiter that comes meanwhile keeps its turn.
void
wake(std::vector<Callback> &waiters, bool &flag)
{
    for (size_t i = 0; i != waiters.size();) {
        const Callback waiter = waiters[i++];
        waiter();
    }
    waiters.clear();
    flag = true;
}

} // anonymous namespace

MetadataStore::MetadataStore(Context &context, DevicePort &device)
    : context(context),
      device(device), counters{makeCache(context.config.counterCache),
                               {"counter_cache", context.stats}},
      macs{makeCache(context.config.macCache), {"mac_cache", context.stats}},
      nodes{makeCache(context.config.bmtCache), {"bmt_cache", context.stats}},
      verifyHashes(context.stats.counter(
          {"controller", "verify_hashes", "count",
           "Counter and tree blocks hashed to verify a miss",
           Sampled::Warmed}))
{}

MetadataCache &
MetadataStore::makeCache(uint64_t bytes)
{
    const uint64_t shared = context.config.metadataCache;
    if (shared == 0 || caches.empty())
        caches.emplace_back(shared ? shared : bytes,
                            context.config.metadataWays);
    return caches.back();
}

MetadataBlock &
MetadataStore::makeBlock(BlockKind kind, Addr addr, NodeLabel node)
{
    MetadataBlock &block = blocks.take();
    block.addr = addr;
    block.kind = kind;
    block.node = node;
    block.parentHint = nullptr;
    block.root =
        kind == BlockKind::Tree && context.organization.roots.stopsAt(node);
    block.cached = context.config.idealMetadata && !block.root;
    block.arrived = block.verified = block.cached || block.root;
    block.pins = block.root;
    return block;
}

MetadataBlock &
MetadataStore::acquireUncached(BlockKind kind, Addr addr, NodeLabel node)
{
    CacheStats &stats = laneOf(kind).stats;
    MetadataBlock **found = uncached.find(addr);
    MetadataBlock &block = pin(
        found ? **found : *(uncached[addr] = &makeBlock(kind, addr, node)));
    if (block.root || context.config.idealMetadata) {
        stats.hits += !block.root;
        if (!found)
            context.observers.notify(&Observer::metadataArrived, kind, addr);
    } else if (!found) {
        stats.misses++;
        fetch(block);
    } else if (!block.arrived) {
        stats.merges++;
    } else {
        stats.refills++;
        install(block);
    }
    return block;
}

MetadataBlock &
MetadataStore::findParent(MetadataBlock &child)
{
    MetadataBlock &parent =
        acquireNode(context.layout.tree.parent(child.node));
    child.parentHint = &parent;
    child.parentAddr = parent.addr;
    return parent;
}

MetadataBlock *
MetadataStore::find(BlockKind kind, Addr addr)
{
    MetadataBlock **found = uncached.find(addr);
    return found ? *found : laneOf(kind).cache.find(addr);
}

void
MetadataStore::makeRoot(MetadataBlock &block)
{
    if (block.cached && !context.config.idealMetadata)
        nodes.cache.remove(block);
    uncached[block.addr] = &pin(block);
    block.cached = block.dirty = false;
    block.root = true;
}

void
MetadataStore::unmakeRoot(MetadataBlock &block)
{
    block.root = false;
    if (context.config.idealMetadata)
        block.cached = true;
    else
        install(block);
    unpin(block);
}

std::vector<MetadataBlock *>
MetadataStore::cachedBlocks() const
{
    std::vector<MetadataBlock *> found;
    for (const MetadataCache &cache : caches)
        cache.listBlocks(found);
    return found;
}

void
MetadataStore::preload(BlockKind kind, Addr addr, NodeLabel node)
{
    MetadataBlock &block = makeBlock(kind, addr, node);
    block.arrived = block.verified = true;
    install(block);
}

MetadataBlock &
MetadataStore::adopt(NodeLabel node)
{
    const Addr addr = context.layout.nodeAddr(node);
    MetadataBlock &block = makeBlock(context.layout.kindOf(addr), addr, node);
    block.arrived = block.verified = block.dirty = block.unhashed = true;
    return *(uncached[addr] = &pin(block));
}

void
MetadataStore::sendAndUnpin(MetadataBlock &block)
{
    laneOf(block.kind).stats.writeBacks++;
    device.writeDurable(block.addr, block.kind,
                        [this, &block] { unpin(block); });
}

void
MetadataStore::fetch(MetadataBlock &block)
{
    pin(block);
    context.observers.notify(&Observer::metadataMissed, block.kind,
                             block.addr);
    device.read(block.addr, block.kind, [this, &block] { arrive(block); });

    // A MAC is checked against its data, and the top node against the root.
    const bool has_parent =
        block.kind != BlockKind::Mac && block.node.level > 1;
    block.checksLeft = has_parent ? 2 : 1;
    block.parent = nullptr;
    if (has_parent) {
        block.parent = &acquireParent(block);
        whenVerified(*block.parent, [this, &block] { passCheck(block); });
    }
}

void
MetadataStore::arrive(MetadataBlock &block)
{
    context.observers.notify(&Observer::metadataArrived, block.kind,
                             block.addr);
    install(block);
    wake(block.onArrival, block.arrived);
    if (block.kind == BlockKind::Mac || !context.organization.tree) {
        passCheck(block);
    } else {
        verifyHashes++;
        context.events.after(context.config.macLatency,
                             [this, &block] { passCheck(block); });
    }
}

void
MetadataStore::passCheck(MetadataBlock &block)
{
    if (--block.checksLeft > 0)
        return;
    context.observers.notify(&Observer::metadataVerified, block.kind,
                             block.addr);
    if (block.parent)
        unpin(*block.parent);
    wake(block.onVerified, block.verified);
    unpin(block);
}

void
MetadataStore::install(MetadataBlock &block)
{
    uncached.erase(block.addr);
    block.cached = true;
    MetadataBlock *victim = laneOf(block.kind).cache.insert(block);
    if (victim) {
        victim->cached = false;
        uncached[victim->addr] = victim;
        pin(*victim);
    }
    // First, since a lazy eviction may take the slot again.
    onFill(block);
    if (victim)
        unpin(*victim);
}

void
MetadataStore::evict(MetadataBlock &block)
{
    if (block.unhashed) {
        onUnhashed(block);
        return;
    }
    // The pin lets the hook, and any request while the write waits for the
    // device, find the block again.
    pin(block);
    onEviction(block);
    if (block.dirty)
        writeBack(block, [this](MetadataBlock &written) { drop(written); });
    else
        drop(block);
}

void
MetadataStore::drop(MetadataBlock &block)
{
    if (block.pins > 1 || block.cached || block.dirty || block.unhashed) {
        unpin(block);
        return;
    }
    context.observers.notify(&Observer::metadataDropped, block.kind,
                             block.addr);
    block.pins = 0;
    uncached.erase(block.addr);
    blocks.give(block);
}

} // namespace secnvm::nvmm
