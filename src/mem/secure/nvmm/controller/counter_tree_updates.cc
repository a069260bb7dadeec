#include "mem/secure/nvmm/controller/counter_tree_updates.hh"

#include <utility>

namespace secnvm::nvmm
{

CounterTreeUpdates::CounterTreeUpdates(Context &context,
                                       MetadataStore &metadata,
                                       DevicePort &device)
    : context(context), metadata(metadata), device(device),
      overflows(context.stats.counter(
          {"scheduler", "tree_overflows", "count",
           "Nodes of a counter tree that overflowed, above the counter blocks",
           Sampled::Warmed})),
      rewritten(context.stats.counter(
          {"scheduler", "tree_overflow_writes", "count",
           "Of nvm_writes_counter and nvm_writes_tree, the blocks that those "
           "overflows read and gave a new MAC",
           Sampled::Warmed}))
{}

void
CounterTreeUpdates::step(NodeLabel child)
{
    const MemoryLayout &layout = context.layout;
    const Organization &parts = context.organization;
    const NodeLabel parent = layout.tree.parent(child);
    LineData &counters = context.nodeCounters[layout.nodeAddr(parent)];
    if (!parts.formatOf(parent).advance(counters, placeOf(child)))
        return;
    overflows++;
    if (!context.config.chargeOverflow)
        return;
    parts.forEachRenewedSibling(child, counters, [this](NodeLabel sibling) {
        const Addr addr = context.layout.nodeAddr(sibling);
        rewrites++;
        device.read(addr, context.layout.kindOf(addr), [this, addr] {
            device.write(addr, context.layout.kindOf(addr), [this] {
                rewrites--;
                rewritten++;
            });
        });
    });
}

void
CounterTreeUpdates::write(MetadataBlock &block)
{
    if (!writing.try_emplace(block.addr).second)
        return;
    MetadataBlock &parent = metadata.acquireParent(MetadataStore::pin(block));
    MetadataStore::whenVerified(parent, [this, &block, &parent] {
        context.events.after(
            context.config.macLatency,
            [this, &block, &parent] { finishWrite(block, parent); });
    });
}

void
CounterTreeUpdates::finishWrite(MetadataBlock &block, MetadataBlock &parent)
{
    if (const auto ahead = writing.find(parent.addr); ahead != writing.end()) {
        ahead->second.emplace_back(
            [this, &block, &parent] { finishWrite(block, parent); });
        return;
    }
    const auto done = writing.extract(block.addr);
    for (const Callback &child : done.mapped())
        context.events.after(Cycles(0), child);

    step(block.node);
    context.observers.notify(&Observer::metadataHashed, block.kind,
                             block.addr);
    block.unhashed = hasLockedPersist(block);
    block.dirty = false;
    if (!parent.root) {
        parent.unhashed = true;
        metadata.markDirty(parent);
    }
    onWritten(block, parent);
    metadata.sendAndUnpin(block);
    metadata.unpin(parent);
}

bool
CounterTreeUpdates::hasLockedPersist(const MetadataBlock &block) const
{
    if (block.kind != BlockKind::Counter)
        return false;
    const Persist *persist = context.pages.youngestLockedNear(
        context.layout.firstLineOf(block.node));
    while (persist && persist->counterBlock != &block)
        persist = persist->olderInPage;
    return persist != nullptr;
}

} // namespace secnvm::nvmm
