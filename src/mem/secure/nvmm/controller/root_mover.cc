#include "mem/secure/nvmm/controller/root_mover.hh"

#include <utility>

namespace secnvm::nvmm
{

void
RootMover::begin(NodeLabel node, const Callback &then)
{
    require(path.empty(), "roots move one at a time");
    const TreeGeometry &tree = context.layout.tree;
    require(context.organization.eager &&
                node.level > context.organization.roots.level() &&
                node.level < tree.levels() &&
                node.index < tree.nodesAt(node.level),
            "a root that moves is a node of an eager tree, between the kept "
            "level and the counters");
    onEnd = then;
    path.push_back(&metadata.acquireNode(node));
}

void
RootMover::add(NodeLabel node, const Callback &done)
{
    begin(node, done);
    require(!path[0]->root, "the node is a root already");
    MetadataStore::whenVerified(*path[0], [this] {
        metadata.makeRoot(*path[0]);
        context.organization.roots.add(path[0]->node);
        context.observers.notify(&Observer::rootAdded, path[0]->node);
        end();
    });
}

void
RootMover::drop(NodeLabel node, bool write, const Callback &done)
{
    begin(node, done);
    require(path[0]->root, "the node is no root");
    writesPath = write;
    while (path.back()->node.level > 1 &&
           (path.size() == 1 || !path.back()->root))
        path.push_back(&metadata.acquireParent(*path.back()));
    unverified = path.size();
    for (MetadataBlock *block : path)
        MetadataStore::whenVerified(*block, [this] { pathVerified(); });
}

void
RootMover::pathVerified()
{
    if (--unverified > 0)
        return;
    const unsigned hashes =
        path.size() - (path.size() > 1 && path.back()->root);
    scheduler.countHashes(hashes);
    context.events.after(context.config.macLatency * hashes, [this] {
        // The port keeps writes in order, so this one stands for all before.
        if (writesPath)
            metadata.writeBack(*path[0],
                               [this](MetadataBlock &) { finishDrop(); });
        else
            finishDrop();
    });
}

void
RootMover::finishDrop()
{
    context.organization.roots.drop(path[0]->node);
    context.observers.notify(&Observer::rootDropped, path[0]->node,
                             writesPath);
    metadata.unmakeRoot(*path[0]);
    for (MetadataBlock *block : path) {
        if (block->root)
            continue;
        if (!writesPath)
            metadata.markDirty(*block);
        else if (block != path[0])
            device.write(block->addr, block->kind);
    }
    end();
}

void
RootMover::end()
{
    for (MetadataBlock *block : std::exchange(path, {}))
        metadata.unpin(*block);
    context.events.after(Cycles(0), onEnd);
}

} // namespace secnvm::nvmm
