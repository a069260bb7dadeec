#include "mem/secure/nvmm/schemes/recovered_cache.hh"

namespace secnvm::nvmm
{

RecoveredCache::RecoveredCache(const SchemeParts &parts,
                               uint64_t slots_per_leaf)
    : OrderedUpdates(parts), metadata(parts.metadata),
      sequential(parts.params.is("update_order", "sequential")),
      digestHashes(
          std::max(TreeGeometry::leastLevels(
                       ShadowSlots::Counts(parts.params).all / slots_per_leaf,
                       [](unsigned) { return Arity; }) -
                       1,
                   1U)),
      changes(context)
{
    const Organization &chosen = context.organization;
    if (!chosen.counterTree || !chosen.lazy || !chosen.macs ||
        !parts.params.is("counters", "monolithic")) {
        throw InputError("it needs tree=counter with tree_update=lazy, "
                         "counters=monolithic and MACs");
    }
}

void
RecoveredCache::admitted(Persist &persist)
{
    persist.writeCounter = false;
    changes[persist] = {persist.page->counterBlock(persist.line),
                        Cycles::never()};
    undigested.push(&persist);
    OrderedUpdates::admitted(persist);
}

void
RecoveredCache::counterReady(Persist &persist)
{
    const Cycles hash = context.config.macLatency;
    while (!undigested.empty() && undigested.front()->counterReady) {
        const Cycles start = std::max(context.events.now(), nextDigest);
        const Cycles done = start + hash * digestHashes;
        changes[*undigested.pop()].digestAt = done;
        nextDigest = sequential ? done : start + hash;
        context.events.at(done, [this] { retryCommit(); });
    }
    OrderedUpdates::counterReady(persist);
}

bool
RecoveredCache::mayCommit(const Persist &persist)
{
    return changes[persist].digestAt <= context.events.now();
}

void
RecoveredCache::commitOldest(Persist &persist)
{
    changed(*persist.counterBlock,
            context.organization.counters->slotOf(persist.line),
            changes[persist].counters);
    commit(persist);
}

void
RecoveredCache::nodeWritten(MetadataBlock &block, MetadataBlock &parent)
{
    if (!parent.root)
        changed(parent, context.layout.tree.slot(block.node),
                LineData(context.nodeCounters[parent.addr]));
}

bool
RecoveredCache::warm(WarmPersist &persist)
{
    persist.writeCounter = false;
    MetadataBlock &block = metadata.acquireCounter(persist.line);
    if (!block.verified)
        context.events.runAll();
    changed(block, context.organization.counters->slotOf(persist.line),
            persist.page.counterBlock(persist.line));
    metadata.unpin(block);
    return true;
}

LineData
RecoveredCache::readStale(CrashImage &image, NodeLabel node)
{
    const MemoryLayout &layout = image.layout;
    const LineData stale = image.read(layout.nodeAddr(node));
    if (!image.cipher.fits(
            stale, node,
            image.read(layout.nodeAddr(layout.tree.parent(node)))))
        image.alarm();
    return stale;
}

} // namespace secnvm::nvmm
