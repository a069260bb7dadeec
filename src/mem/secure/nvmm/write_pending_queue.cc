#include "mem/secure/nvmm/write_pending_queue.hh"

namespace secnvm::nvmm
{

WritePendingQueue::WritePendingQueue(Context &context, MetadataStore &metadata,
                                     DevicePort &device, Listener &listener)
    : context(context), metadata(metadata), device(device), listener(listener)
{}

void
WritePendingQueue::admit(Persist &persist)
{
    admitted++;
    Persist *&youngest = persist.page->youngestLocked;
    persist.olderInPage = youngest;
    if (youngest)
        youngest->youngerInPage = &persist;
    youngest = &persist;

    if (context.traits.secure) {
        persist.writeCounter = persist.writeMac =
            context.traits.persistency != Persistency::None;
        persist.counterBlock = &metadata.acquireCounter(persist.line);
        persist.macBlock = &metadata.acquireMac(persist.line);
    }
}

void
WritePendingQueue::gather(Persist &persist)
{
    if (!context.traits.secure) {
        finishGathering(persist);
    } else if (persist.counterBlock->verified) {
        advanceCounter(persist);
    } else {
        context.stalls.begin(StallClock::Fetching);
        MetadataStore::whenVerified(*persist.counterBlock, [this, &persist] {
            context.stalls.end(StallClock::Fetching);
            advanceCounter(persist);
        });
    }
}

void
WritePendingQueue::advanceCounter(Persist &persist)
{
    persist.counterReady = true;
    context.observers.notify(&Observer::counterAdvanced, persist);
    context.events.after(context.config.aesLatency + context.config.macLatency,
                         [this, &persist] { mergeMac(persist); });
    listener.counterReady(persist);
}

void
WritePendingQueue::mergeMac(Persist &persist)
{
    if (persist.macBlock->arrived) {
        finishGathering(persist);
        return;
    }
    context.stalls.begin(StallClock::Fetching);
    MetadataStore::whenArrived(*persist.macBlock, [this, &persist] {
        context.stalls.end(StallClock::Fetching);
        finishGathering(persist);
    });
}

void
WritePendingQueue::finishGathering(Persist &persist)
{
    persist.gathered = true;
    context.observers.notify(&Observer::gathered, persist);
    listener.gathered(persist);
    tryRelease(persist);
}

void
WritePendingQueue::unlock(Persist &persist)
{
    persist.unlocked = true;
    tryRelease(persist);
}

void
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
            persist->page->youngestLocked = nullptr;
        // The writes queue first: the listener may release younger entries.
        drain(*persist);
        listener.released(*persist);
        persist = younger;
    }
}

void
WritePendingQueue::drain(Persist &persist)
{
    if (context.traits.secure) {
        const auto write_or_keep = [this](MetadataBlock &block, bool write) {
            if (write)
                device.write(block.addr, block.kind);
            else
                block.dirty = true;
        };
        write_or_keep(*persist.counterBlock, persist.writeCounter);
        write_or_keep(*persist.macBlock, persist.writeMac);
        for (const MetadataBlock *block : persist.treeBlocks)
            device.write(block->addr, block->kind);
    }
    // The port keeps writes in order, so the last one stands for them all.
    device.write(persist.line, BlockKind::Data,
                 [this, &persist] { free(persist); });
}

void
WritePendingQueue::free(Persist &persist)
{
    reserved--;
    admitted--;
    persist.drained = true;
    persist.page->queued[lineInPage(persist.line)]--;
    context.observers.notify(&Observer::drained, persist);
    if (context.traits.secure) {
        metadata.unpin(*persist.counterBlock);
        metadata.unpin(*persist.macBlock);
        for (MetadataBlock *block : persist.treeBlocks)
            metadata.unpin(*block);
        persist.treeBlocks.clear();
    }
    listener.drained(persist);
}

} // namespace secnvm::nvmm
