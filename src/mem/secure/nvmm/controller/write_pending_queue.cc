#include "mem/secure/nvmm/controller/write_pending_queue.hh"

namespace secnvm::nvmm
{

WritePendingQueue::WritePendingQueue(Context &context, MetadataStore &metadata,
                                     DevicePort &device, Listener &listener)
    : context(context), metadata(metadata), device(device), listener(listener),
      plain(!context.organization.cipher && !context.organization.macs),
      sealLatency(
          context.organization.cipherDoneAt({}, {}) +
          (context.organization.macs ? context.config.macLatency : Cycles(0)))
{}

void
WritePendingQueue::admit(Persist &persist)
{
    admitted++;
    Persist *&youngest = context.pages.youngestLocked(*persist.page);
    persist.olderInPage = youngest;
    if (youngest)
        youngest->youngerInPage = &persist;
    youngest = &persist;

    persist.writeCounter = persist.writeMac =
        context.traits.persistency != Persistency::None;
    if (context.organization.counters)
        persist.counterBlock = &metadata.acquireCounter(persist.line);
    if (context.organization.macBlocks)
        persist.macBlock = &metadata.acquireMac(persist.line);
}

void
WritePendingQueue::gather(Persist &persist)
{
    if (!persist.counterBlock || persist.counterBlock->verified)
        advanceCounter(persist);
    else
        awaitCounter(persist);
}

[[gnu::noinline]] void
WritePendingQueue::awaitCounter(Persist &persist)
{
    context.stalls.begin(StallClock::Fetching);
    MetadataStore::whenVerified(*persist.counterBlock, [this, &persist] {
        context.stalls.end(StallClock::Fetching);
        advanceCounter(persist);
    });
}

void
WritePendingQueue::advanceCounter(Persist &persist)
{
    persist.counterReady = true;
    if (MetadataBlock *block = persist.counterBlock) {
        context.observers.notify(&Observer::counterAdvanced, persist);
        block->unhashed = context.organization.lazy;
        if (!persist.writeCounter)
            metadata.markDirty(*block);
    }
    context.crypto.addLines(1);
    if (!plain)
        context.events.after(sealLatency,
                             [this, &persist] { mergeMac(persist); });
    listener.counterReady(persist);
    if (plain)
        finishGathering(persist);
}

void
WritePendingQueue::mergeMac(Persist &persist)
{
    if (!persist.macBlock || persist.macBlock->arrived)
        finishGathering(persist);
    else
        awaitMac(persist);
}

[[gnu::noinline]] void
WritePendingQueue::awaitMac(Persist &persist)
{
    context.stalls.begin(StallClock::Fetching);
    MetadataStore::whenArrived(*persist.macBlock, [this, &persist] {
        context.stalls.end(StallClock::Fetching);
        finishGathering(persist);
    });
}

void
WritePendingQueue::finishGathering(Persist &persist)
{
    if (persist.macBlock && !persist.writeMac)
        metadata.markDirty(*persist.macBlock);
    persist.gathered = true;
    context.observers.notify(&Observer::gathered, persist);
    listener.gathered(persist);
    if (persist.unlocked)
        tryRelease(persist);
}

void
WritePendingQueue::unlock(Persist &persist)
{
    persist.unlocked = true;
    if (persist.gathered)
        tryRelease(persist);
}

[[gnu::noinline, gnu::flatten]] void
WritePendingQueue::tryRelease(Persist &first)
{
    Persist *persist = &first;
    while (persist && persist->unlocked && persist->gathered &&
           !persist->released && !persist->olderInPage) {
        persist->released = true;
        context.observers.notify(&Observer::released, *persist);
        Persist *younger = persist->youngerInPage;
        if (younger)
            younger->olderInPage = nullptr;
        else
            context.pages.youngestLocked(*persist->page) = nullptr;
        // The writes queue first: the listener may release younger entries.
        drain(*persist);
        listener.released(*persist);
        persist = younger;
    }
}

[[gnu::always_inline]] inline void
WritePendingQueue::drain(Persist &persist)
{
    const auto write_or_keep = [this](MetadataBlock *block, bool write) {
        if (block && write)
            device.write(block->addr, block->kind, [] {});
        else if (block)
            metadata.markDirty(*block);
    };
    write_or_keep(persist.counterBlock, persist.writeCounter);
    write_or_keep(persist.macBlock, persist.writeMac);
    for (const MetadataBlock *block : persist.treeBlocks)
        device.write(block->addr, block->kind);
    // The port keeps writes in order, so the last one stands for them all.
    device.write(persist.line, BlockKind::Data,
                 [this, &persist] { free(persist); });
}

[[gnu::always_inline]] inline void
WritePendingQueue::free(Persist &persist)
{
    reserved--;
    admitted--;
    persist.drained = true;
    context.pages.dequeue(*persist.page, persist.line);
    context.observers.notify(&Observer::drained, persist);
    if (persist.counterBlock)
        metadata.unpin(*persist.counterBlock);
    if (persist.macBlock)
        metadata.unpin(*persist.macBlock);
    for (MetadataBlock *block : persist.treeBlocks)
        metadata.unpin(*block);
    persist.treeBlocks.clear();
    listener.drained(persist);
}

} // namespace secnvm::nvmm
