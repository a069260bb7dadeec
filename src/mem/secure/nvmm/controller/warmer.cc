#include "mem/secure/nvmm/controller/warmer.hh"

namespace secnvm::nvmm
{

inline void
Warmer::change(MetadataBlock &block, bool write)
{
    if (!block.verified)
        context.events.runAll();
    if (write)
        device.write(block.addr, block.kind);
    else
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
        metadata.unpin(*std::exchange(block, &parent));
    }
    metadata.unpin(*block);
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
    device.write(persist.line, BlockKind::Data);
    context.events.runAll();
    if (persist.afterwards) {
        persist.afterwards();
        context.events.runAll();
    }
}

} // namespace secnvm::nvmm
