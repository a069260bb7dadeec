#include "mem/secure/nvmm/controller/warmer.hh"

namespace secnvm::nvmm
{

inline void
Warmer::change(MetadataBlock &block, bool written)
{
    if (!block.verified)
        context.events.runAll();
    if (!written)
        metadata.markDirty(block);
}

void
Warmer::reencrypt(const WarmPersist &persist)
{
    Persist cause;
    cause.line = persist.line;
    reencryptor.start(cause, persist.page.counterBlock(persist.line), [] {});
    context.events.runAll();
}

inline void
Warmer::updateTree(const WarmPersist &persist)
{
    MetadataBlock *block = &metadata.acquireCounter(persist.line);
    change(*block, persist.writeCounter);
    block->unhashed = context.organization.lazy;
    const unsigned top = context.organization.topLevel();
    for (unsigned above = 0; block->node.level > top; above++) {
        if (above >= persist.treeLevels && metadata.parentJustUpdated(*block))
            break;
        MetadataBlock &parent = metadata.acquireParent(*block);
        if (parent.root) {
            metadata.unpin(parent);
            break;
        }
        change(parent, above < persist.treeLevels);
        if (above < persist.treeLevels)
            device.write(parent.addr, parent.kind);
        metadata.unpin(*std::exchange(block, &parent));
    }
    metadata.unpin(*block);
}

void
Warmer::send(Writes &writes)
{
    if (writes.data == 0)
        return;
    const Addr line = writes.line;
    device.writeUntimed(line, BlockKind::Data, writes.data);
    if (context.organization.counters) {
        device.writeUntimed(context.layout.counterAddr(line),
                            BlockKind::Counter, writes.counter);
    }
    if (context.organization.macBlocks) {
        device.writeUntimed(context.layout.macAddr(line), BlockKind::Mac,
                            writes.mac);
    }
    writes = {};
}

void
Warmer::sendWrites()
{
    for (Writes &writes : unsent)
        send(writes);
}

void
Warmer::write(const WarmPersist &persist)
{
    if (context.organization.counters)
        updateTree(persist);
    if (context.organization.macBlocks) {
        MetadataBlock &macs = metadata.acquireMac(persist.line);
        change(macs, persist.writeMac);
        metadata.unpin(macs);
    }
    Writes &writes = unsent[persist.line / LineBytes % unsent.size()];
    if (writes.line != persist.line)
        send(writes);
    writes.line = persist.line;
    writes.data++;
    writes.counter += persist.writeCounter;
    writes.mac += persist.writeMac;
    context.events.runAll();
    if (persist.afterwards) {
        persist.afterwards();
        context.events.runAll();
    }
}

} // namespace secnvm::nvmm
