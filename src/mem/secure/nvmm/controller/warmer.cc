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

[[gnu::always_inline]] inline MetadataBlock &
Warmer::acquire(Block &block, BlockKind kind, Addr line)
{
    if (MetadataBlock *again = metadata.reacquire(block.hint, kind))
        return *again;
    MetadataBlock &found = kind == BlockKind::Mac
                               ? metadata.acquireMac(line)
                               : metadata.acquireCounter(line);
    block.hint = {&found, found.addr};
    return found;
}

inline void
Warmer::updateTree(MetadataBlock &counters, const WarmPersist &persist)
{
    MetadataBlock *block = &counters;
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
Warmer::send(Tuple &tuple)
{
    if (tuple.persists == 0)
        return;
    device.countWrites(tuple.line, BlockKind::Data, tuple.persists);
    device.countWrites(tuple.counter.hint.addr, BlockKind::Counter,
                       tuple.counter.writes);
    device.countWrites(tuple.macs.hint.addr, BlockKind::Mac,
                       tuple.macs.writes);
    tuple = {};
}

void
Warmer::announce(const Tuple &tuple)
{
    device.noteWrite(tuple.line);
    for (const Block *block : {&tuple.counter, &tuple.macs}) {
        if (block->writes != 0)
            device.noteWrite(block->hint.addr);
    }
}

void
Warmer::sendWrites()
{
    for (Tuple &tuple : tuples)
        send(tuple);
}

void
Warmer::write(const WarmPersist &persist)
{
    Tuple &tuple = slotOfLine(tuples, persist.line);
    if (tuple.line != persist.line)
        send(tuple);
    tuple.line = persist.line;
    const bool first = tuple.persists++ == 0;
    if (context.organization.counters) {
        tuple.counter.writes += persist.writeCounter;
        updateTree(acquire(tuple.counter, BlockKind::Counter, persist.line),
                   persist);
    }
    if (context.organization.macBlocks) {
        tuple.macs.writes += persist.writeMac;
        MetadataBlock &macs =
            acquire(tuple.macs, BlockKind::Mac, persist.line);
        change(macs, persist.writeMac);
        metadata.unpin(macs);
    }
    if (first)
        announce(tuple);
    context.events.runAll();
    if (persist.afterwards) {
        persist.afterwards();
        context.events.runAll();
    }
}

} // namespace secnvm::nvmm
