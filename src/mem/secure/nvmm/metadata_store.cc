#include "mem/secure/nvmm/metadata_store.hh"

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
    : context(context), device(device),
      counterCache("counter_cache", context.config.counterCache,
                   context.config.metadataWays, context.stats),
      macCache("mac_cache", context.config.macCache,
               context.config.metadataWays, context.stats),
      bmtCache("bmt_cache", context.config.bmtCache,
               context.config.metadataWays, context.stats),
      verifyHashes(context.stats.counter(
          {"controller", "verify_hashes", "count",
           "Counter and tree blocks hashed to verify a miss"}))
{}

MetadataBlock &
MetadataStore::acquireUncached(BlockKind kind, Addr addr, NodeLabel node)
{
    const bool ideal = context.config.idealMetadata;
    MetadataCache &cache = cacheOf(kind);
    if (MetadataBlock **found = uncached.find(addr)) {
        MetadataBlock &block = pin(**found);
        if (ideal) {
            cache.hits++;
        } else if (!block.arrived) {
            cache.merges++;
        } else {
            cache.refills++;
            install(block);
        }
        return block;
    }

    MetadataBlock &block = blocks.take();
    uncached[addr] = &block;
    block.addr = addr;
    block.kind = kind;
    block.node = node;
    block.dirty = false;
    block.cached = block.arrived = block.verified = ideal;
    pin(block);
    if (ideal) {
        cache.hits++;
        context.observers.notify(&Observer::metadataArrived, kind, addr);
    } else {
        cache.misses++;
        fetch(block);
    }
    return block;
}

std::vector<MetadataBlock *>
MetadataStore::cachedBlocks() const
{
    std::vector<MetadataBlock *> found;
    for (const MetadataCache *cache : {&counterCache, &macCache, &bmtCache})
        cache->listBlocks(found);
    return found;
}

void
MetadataStore::preload(BlockKind kind, Addr addr, NodeLabel node)
{
    MetadataBlock &block = blocks.take();
    block.addr = addr;
    block.kind = kind;
    block.node = node;
    block.dirty = false;
    block.arrived = block.verified = true;
    install(block);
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
    if (block.kind == BlockKind::Mac) {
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
    if (MetadataBlock *victim = cacheOf(block.kind).insert(block)) {
        victim->cached = false;
        uncached[victim->addr] = victim;
        if (victim->pins == 0)
            evict(*victim);
    }
}

void
MetadataStore::evict(MetadataBlock &block)
{
    // The pin lets the hook, and any request while the write waits for the
    // device, find the block again.
    pin(block);
    onEviction(block);
    if (!block.dirty) {
        drop(block);
        return;
    }
    block.dirty = false;
    cacheOf(block.kind).writeBacks++;
    device.write(block.addr, block.kind, [this, &block] {
        context.observers.notify(&Observer::metadataWrittenBack, block.kind,
                                 block.addr);
        drop(block);
    });
}

void
MetadataStore::drop(MetadataBlock &block)
{
    if (block.pins > 1 || block.cached || block.dirty) {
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
