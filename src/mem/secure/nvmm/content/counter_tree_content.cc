#include "mem/secure/nvmm/content/counter_tree_content.hh"

namespace secnvm::nvmm
{

void
CounterTreeContent::step(NodeLabel node, LineData &block)
{
    LineData &on_chip = metadata.chip(parentAddr(node));
    const LineData before = on_chip;
    const bool overflowed = parts.formatOf(layout.tree.parent(node))
                                .advance(on_chip, placeOf(node));
    const LineData after = on_chip;
    cipher.seal(block, node, after);
    if (overflowed) {
        parts.forEachRenewedSibling(node, after, [&](NodeLabel sibling) {
            renew(sibling, before, after);
        });
    }
}

void
CounterTreeContent::renew(NodeLabel node, const LineData &before,
                          const LineData &after)
{
    const Addr addr = layout.nodeAddr(node);
    const auto reseal = [&](LineData &copy) {
        if (cipher.fits(copy, node, before))
            cipher.seal(copy, node, after);
    };
    metadata.changeEveryCopy(addr, reseal);
    for (auto &[id, update] : updates) {
        if (const auto copy = update.inTuple.find(addr);
            copy != update.inTuple.end())
            reseal(copy->second);
    }
}

void
CounterTreeContent::counterAdvanced(const Persist &persist)
{
    updates[persist.id] = {metadata.chip(layout.counterAddr(persist.line)),
                           persist.writeCounter,
                           {}};
}

void
CounterTreeContent::nodeUpdated(const Persist &persist)
{
    Update &update = updates.at(persist.id);
    const Addr addr = layout.nodeAddr(persist.pendingNode);
    step(persist.pendingNode, update.pending);
    // If the block has changed since, a younger update has yet to get here.
    setWord(metadata.chip(addr), NodeMacWord,
            wordOf(update.pending, NodeMacWord));
    if (std::exchange(update.joinsTuple, false))
        update.inTuple[addr] = update.pending;
    update.pending = metadata.chip(parentAddr(persist.pendingNode));
}

void
CounterTreeContent::released(const Persist &persist)
{
    for (const auto &[addr, block] :
         std::exchange(updates.at(persist.id).inTuple, {}))
        metadata.writeThrough(addr, block);
}

void
CounterTreeContent::rootCommitted(const Persist *persist)
{
    require(persist, "commitLatestRoot() cannot go with tree=counter");
    if (parts.eager) {
        domain.write(
            layout.nodeAddr(parts.roots.above(layout.leafOf(persist->line))),
            updates.at(persist->id).pending);
    }
}

void
CounterTreeContent::metadataHashed(BlockKind kind, Addr addr)
{
    const NodeLabel node = layout.nodeAt(addr);
    LineData block = kind == BlockKind::Counter
                         ? metadata.settledCounters(layout.firstLineOf(node))
                         : metadata.newest(addr);
    step(node, block);
    metadata.writeThrough(addr, block);
    if (parts.isRoot(parentAddr(node)))
        domain.write(parentAddr(node), metadata.newest(parentAddr(node)));
}

void
CounterTreeContent::metadataVerified(BlockKind kind, Addr addr)
{
    if (kind == BlockKind::Mac)
        return;
    const NodeLabel node = layout.nodeAt(addr);
    if (!cipher.fits(metadata.newest(addr), node,
                     metadata.newest(parentAddr(node))))
        metadata.alarm(kind == BlockKind::Counter ? "the counter block"
                                                  : "the tree node",
                       addr);
}

} // namespace secnvm::nvmm
