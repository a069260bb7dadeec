#include "mem/secure/nvmm/content/tree_content.hh"

#include <algorithm>

namespace secnvm::nvmm
{

void
TreeContent::counterAdvanced(const Persist &persist)
{
    updates[persist.id].pending = {
        layout.leafOf(persist.line), ++versions,
        metadata.chip(layout.counterAddr(persist.line))};
}

void
TreeContent::released(const Persist &persist)
{
    for (const Version &each : updates[persist.id].inTuple)
        metadata.writeThrough(layout.nodeAddr(each.node), each.block);
}

TreeContent::Version
TreeContent::hashIntoParent(NodeLabel node, const LineData &block)
{
    const NodeHash hash = cipher.hash(block, node.level);
    Version parent{layout.tree.parent(node), ++versions};
    if (parent.node.level == 0) {
        workingRoot = hash;
        std::copy(hash.begin(), hash.end(), parent.block.begin());
    } else {
        LineData &on_chip = metadata.chip(layout.nodeAddr(parent.node));
        cipher.putHash(on_chip, node, hash);
        parent.block = on_chip;
    }
    if (roots.contains(parent.node))
        latestRoots[parent.node.index] = parent;
    return parent;
}

void
TreeContent::nodeUpdated(const Persist &persist)
{
    Update &update = updates.at(persist.id);
    update.pending =
        hashIntoParent(persist.pendingNode, update.newestPending().block);
}

const TreeContent::Version &
TreeContent::Update::newestPending() const
{
    const Version *latest = &pending;
    for (const Version &other : inherited) {
        if (other.node.level == pending.node.level &&
            other.number > latest->number)
            latest = &other;
    }
    return *latest;
}

void
TreeContent::nodeAddedToTuple(const Persist &persist)
{
    Update &update = updates.at(persist.id);
    update.inTuple.push_back(update.pending);
}

void
TreeContent::handedOver(const Persist &from, const Persist &to)
{
    const Update &older = updates.at(from.id);
    auto &inherited = updates[to.id].inherited;
    inherited.push_back(older.newestPending());
    for (const Version &above : older.inherited) {
        if (above.node.level < older.pending.node.level)
            inherited.push_back(above);
    }
}

void
TreeContent::commit(const Version &root)
{
    NodeHash &hash = domain.registers.root;
    if (root.node.level == 0)
        std::copy_n(root.block.begin(), hash.size(), hash.begin());
    else if (roots.contains(root.node))
        domain.write(layout.nodeAddr(root.node), root.block);
    else
        domain.registers.forest.at(layout.nodeAddr(root.node)).block =
            root.block;
}

void
TreeContent::rootAdded(NodeLabel node)
{
    const LineData &block = metadata.chip(layout.nodeAddr(node));
    domain.registers.forest[layout.nodeAddr(node)] = {
        block, cipher.hash(block, node.level)};
}

void
TreeContent::rootDropped(NodeLabel node, bool written)
{
    domain.registers.forest.erase(layout.nodeAddr(node));
    Version above =
        hashIntoParent(node, metadata.newest(layout.nodeAddr(node)));
    while (!roots.stopsAt(above.node)) {
        if (written)
            metadata.writeThrough(layout.nodeAddr(above.node), above.block);
        above = hashIntoParent(above.node, above.block);
    }
    commit(above);
}

void
TreeContent::rootCommitted(const Persist *persist)
{
    if (!persist) {
        for (const auto &indexed : std::exchange(latestRoots, {}))
            commit(indexed.second);
        return;
    }
    // In a lazy tree a persist stays at its leaf.
    const Version &own = updates.at(persist->id).pending;
    if (roots.stopsAt(own.node))
        commit(own);
}

void
TreeContent::metadataHashed(BlockKind, Addr addr)
{
    const Version parent =
        hashIntoParent(layout.nodeAt(addr), metadata.newest(addr));
    if (roots.contains(parent.node))
        commit(parent);
}

void
TreeContent::metadataVerified(BlockKind kind, Addr addr)
{
    if (kind == BlockKind::Mac)
        return;
    const NodeLabel node = layout.nodeAt(addr);
    const NodeHash trusted =
        node.level == 1
            ? workingRoot
            : cipher.hashIn(
                  metadata.newest(layout.nodeAddr(layout.tree.parent(node))),
                  node);
    if (cipher.hash(metadata.newest(addr), node.level) != trusted)
        metadata.alarm(kind == BlockKind::Counter ? "the counter block"
                                                  : "the tree node",
                       addr);
}

} // namespace secnvm::nvmm
