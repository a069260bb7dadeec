#include "mem/secure/nvmm/page_reencryptor.hh"

namespace secnvm::nvmm
{

template <typename Action>
void
PageReencryptor::forEachLine(unsigned group, const Action &action) const
{
    const Addr page = pageNumber(cause->line) * PageBytes;
    for (unsigned i = 0; i < MacsPerBlock; i++) {
        const Addr line = page + Addr(group * MacsPerBlock + i) * LineBytes;
        if (line != cause->line)
            action(line);
    }
}

void
PageReencryptor::start(const Persist &cause, const Callback &done)
{
    this->cause = &cause;
    this->done = done;
    nextGroup = 0;
    context.stalls.begin(StallClock::Reencrypting);
    context.observers.notify(&Observer::reencryptionStarted, cause);
    counters = &metadata.acquireCounter(cause.line);
    for (unsigned index = 0; index < MacBlocksPerPage; index++) {
        Group &group = groups[index];
        group = {nullptr, 2, false};
        const auto arrived = [this, index] { inputArrived(index); };
        forEachLine(index, [&](Addr line) {
            if (!group.macs)
                group.macs = &metadata.acquireMac(line);
            group.inputsLeft++;
            device.read(line, BlockKind::Data, arrived);
        });
        MetadataStore::whenArrived(*group.macs, arrived);
        MetadataStore::whenVerified(*counters, arrived);
    }
}

void
PageReencryptor::inputArrived(unsigned group)
{
    if (--groups[group].inputsLeft > 0)
        return;
    // Both pads are made side by side, and the old MAC is checked meanwhile.
    context.events.after(context.config.aesLatency + context.config.macLatency,
                         [this, group] {
                             groups[group].ready = true;
                             writeNextGroup();
                         });
}

void
PageReencryptor::writeNextGroup()
{
    if (writesLeft > 0 || !groups[nextGroup].ready)
        return;
    context.observers.notify(&Observer::groupReencrypted, *cause, nextGroup);
    const auto write = [this](Addr block, BlockKind kind) {
        writesLeft++;
        device.write(block, kind, [this] { groupWritten(); });
    };
    // One more, so that writes which are accepted at once do not end it early.
    writesLeft = 1;
    forEachLine(nextGroup, [&](Addr line) { write(line, BlockKind::Data); });
    MetadataBlock &macs = *groups[nextGroup].macs;
    if (context.traits.persistency == Persistency::None)
        macs.dirty = true;
    else
        write(macs.addr, BlockKind::Mac);
    groupWritten();
}

void
PageReencryptor::groupWritten()
{
    if (--writesLeft > 0)
        return;
    metadata.unpin(*groups[nextGroup].macs);
    if (++nextGroup < MacBlocksPerPage) {
        writeNextGroup();
        return;
    }
    metadata.unpin(*counters);
    context.stalls.end(StallClock::Reencrypting);
    done();
}

} // namespace secnvm::nvmm
