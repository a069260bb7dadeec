#include "mem/secure/nvmm/controller/page_reencryptor.hh"

namespace secnvm::nvmm
{

template <typename Action>
void
PageReencryptor::forEachLine(unsigned group, const Action &action) const
{
    const Addr first = context.layout.firstLineOf(counters->node);
    for (unsigned i = 0; i < MacsPerBlock; i++) {
        const Addr line = first + Addr(group * MacsPerBlock + i) * LineBytes;
        if (line != cause->line)
            action(line);
    }
}

void
PageReencryptor::start(const Persist &cause, const LineData &after,
                       const Callback &done)
{
    this->cause = &cause;
    this->done = done;
    const auto [first, end] =
        context.organization.counters->renewed(after, cause.line);
    nextGroup = first / MacsPerBlock;
    context.stalls.begin(StallClock::Reencrypting);
    context.observers.notify(&Observer::reencryptionStarted, cause);
    counters = &metadata.acquireCounter(cause.line);
    groups.resize(end / MacsPerBlock);
    const bool mac_blocks = context.organization.macBlocks;
    for (unsigned index = first / MacsPerBlock; index < groups.size();
         index++) {
        Group &group = groups[index];
        group = {nullptr, 1U + mac_blocks, false};
        const auto arrived = [this, index] { inputArrived(index); };
        forEachLine(index, [&](Addr line) {
            if (mac_blocks && !group.macs)
                group.macs = &metadata.acquireMac(line);
            group.inputsLeft++;
            device.read(line, BlockKind::Data, arrived);
        });
        if (mac_blocks)
            MetadataStore::whenArrived(*group.macs, arrived);
        MetadataStore::whenVerified(*counters, arrived);
    }
    // A line that is encrypted anew no longer shows which counter it had.
    if ((counters->dirty || counters->writesQueued > 0) &&
        context.traits.persistency != Persistency::None) {
        groups[nextGroup].inputsLeft++;
        metadata.writeBack(
            *counters, [this](MetadataBlock &) { inputArrived(nextGroup); });
    }
}

void
PageReencryptor::inputArrived(unsigned group)
{
    if (--groups[group].inputsLeft > 0)
        return;
    // The old MAC is checked meanwhile.
    const Organization &parts = context.organization;
    const Cycles encrypted =
        parts.cipherDoneAt(parts.cipherDoneAt({}, {}), {});
    context.events.after(
        encrypted + (parts.macs ? context.config.macLatency : Cycles(0)),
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
    // One more, so that writes which are accepted at once do not end it early.
    writesLeft = 1;
    forEachLine(nextGroup, [&](Addr line) {
        // Once under the old counter, and once under the new.
        context.crypto.addLines(2);
        writesLeft++;
        device.write(line, BlockKind::Data, [this] {
            linesWritten++;
            groupWritten();
        });
    });
    MetadataBlock *macs = groups[nextGroup].macs;
    if (macs && context.traits.persistency == Persistency::None) {
        metadata.markDirty(*macs);
    } else if (macs) {
        writesLeft++;
        device.write(macs->addr, BlockKind::Mac, [this] { groupWritten(); });
    }
    groupWritten();
}

void
PageReencryptor::groupWritten()
{
    if (--writesLeft > 0)
        return;
    if (groups[nextGroup].macs)
        metadata.unpin(*groups[nextGroup].macs);
    if (++nextGroup < groups.size()) {
        writeNextGroup();
        return;
    }
    metadata.unpin(*counters);
    context.stalls.end(StallClock::Reencrypting);
    done();
}

} // namespace secnvm::nvmm
