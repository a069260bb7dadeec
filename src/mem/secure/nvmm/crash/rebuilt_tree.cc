#include "mem/secure/nvmm/crash/rebuilt_tree.hh"

#include <algorithm>
#include <iterator>
#include <utility>

namespace secnvm::nvmm
{

void
RebuiltTree::update(const CrashImage &image)
{
    if (!root)
        root = image.cipher.untouchedRoot();
    if (image.organization.counterTree) {
        updateCounterTree(image);
        return;
    }
    const bool moved = followForest(image);
    if (std::exchange(persistedLevels, image.persistedLevels) !=
            image.persistedLevels ||
        (moved && persistedLevels > 0)) {
        staleNodes.clear();
        blocks.forEach(
            [this](Addr addr, const LineData &) { noteWrite(addr); });
        image.forEachWritten([this](Addr addr) { noteWrite(addr); });
    }
    std::exchange(suspects, {}).forEach([&](Addr addr, bool) {
        const BlockKind kind = image.layout.kindOf(addr);
        if (kind == BlockKind::Tree)
            checkStoredNode(image, image.layout.nodeAt(addr));
        if (kind != BlockKind::Counter || !image.organization.tree)
            return;
        const LineData counters = image.peek(addr);
        if (counters != std::exchange(blocks[addr], counters))
            rebuildPath(image, image.layout.nodeAt(addr), counters);
    });
    const AddedRoots &forest = image.registers.forest;
    forestMatches =
        std::all_of(forest.begin(), forest.end(), [&](const auto &added) {
            return added.second.block == node(image, added.first);
        });
}

void
RebuiltTree::updateCounterTree(const CrashImage &image)
{
    const MemoryLayout &layout = image.layout;
    const TreeGeometry &tree = layout.tree;
    std::set<Addr> due;
    std::exchange(suspects, {}).forEach([&](Addr addr, bool) {
        const BlockKind kind = layout.kindOf(addr);
        if (kind != BlockKind::Tree && kind != BlockKind::Counter)
            return;
        const LineData after = image.peek(addr);
        const LineData before = std::exchange(blocks[addr], after);
        if (before == after)
            return;
        due.insert(addr);
        const NodeLabel label = layout.nodeAt(addr);
        const CounterFormat &format = image.organization.formatOf(label);
        for (unsigned slot = 0;
             kind == BlockKind::Tree && slot < format.linesPerBlock; slot++) {
            const NodeLabel child = tree.child(label, slot);
            if (format.read(before, placeOf(child)) !=
                    format.read(after, placeOf(child)) &&
                child.index < tree.nodesAt(child.level))
                due.insert(layout.nodeAddr(child));
        }
    });
    for (const Addr addr : due) {
        const NodeLabel label = layout.nodeAt(addr);
        if (label.level <= image.organization.roots.level() ||
            image.cipher.fits(
                node(image, addr), label,
                node(image, layout.nodeAddr(tree.parent(label)))))
            staleNodes.erase(addr);
        else
            staleNodes.insert(addr);
    }
}

bool
RebuiltTree::followForest(const CrashImage &image)
{
    std::map<Addr, NodeHash> now;
    for (const auto &[addr, added] : image.registers.forest)
        now.emplace_hint(now.end(), addr, added.hashAbove);
    std::vector<std::pair<Addr, NodeHash>> changed;
    std::set_symmetric_difference(now.begin(), now.end(), frozen.begin(),
                                  frozen.end(), std::back_inserter(changed));
    frozen = std::move(now);
    for (const auto &[addr, hash] : changed)
        rebuildPath(image, image.layout.nodeAt(addr), node(image, addr));
    return !changed.empty();
}

NodeHash
RebuiltTree::hashAbove(const CrashImage &image, NodeLabel node,
                       const LineData &block) const
{
    const auto kept = frozen.find(image.layout.nodeAddr(node));
    return kept != frozen.end() ? kept->second
                                : image.cipher.hash(block, node.level);
}

bool
RebuiltTree::underAddedRoot(const MemoryLayout &layout, NodeLabel node) const
{
    while (node.level > 0 && !frozen.count(layout.nodeAddr(node)))
        node = layout.tree.parent(node);
    return node.level > 0;
}

void
RebuiltTree::rebuildPath(const CrashImage &image, NodeLabel from,
                         LineData block)
{
    for (NodeLabel child = from; child.level > 1;) {
        const NodeLabel above = image.layout.tree.parent(child);
        const Addr addr = image.layout.nodeAddr(above);
        const NodeHash hash = hashAbove(image, child, block);
        block = node(image, addr);
        image.cipher.putHash(block, child, hash);
        blocks[addr] = block;
        child = above;
        checkStoredNode(image, child);
        if (image.organization.roots.contains(child))
            return;
    }
    root = hashAbove(image, {1, 0}, block);
}

// A root that is a node must be what the counters give. Where the stored
// levels agree with the counters, rebuilding from either gives the same root.
// Where they do not, a later read would raise an alarm.
void
RebuiltTree::checkStoredNode(const CrashImage &image, NodeLabel label)
{
    if (!image.organization.roots.contains(label) &&
        label.level + persistedLevels < image.layout.tree.levels())
        return;
    const Addr addr = image.layout.nodeAddr(label);
    if (image.peek(addr) != node(image, addr) &&
        !underAddedRoot(image.layout, label))
        staleNodes.insert(addr);
    else
        staleNodes.erase(addr);
}

} // namespace secnvm::nvmm
