#include "mem/secure/nvmm/controller/read_path.hh"

namespace secnvm::nvmm
{

ReadPath::ReadPath(Context &context, MetadataStore &metadata,
                   DevicePort &device)
    : context(context), metadata(metadata), device(device),
      reads(context.stats.counter({"controller", "line_reads", "count",
                                   "Lines that the LLC asked for",
                                   Sampled::Exact})),
      forwarded(
          context.stats.counter({"controller", "forwarded_reads", "count",
                                 "Reads served by a persist in flight"})),
      latency(context.stats.distribution(
          {"controller", "read_latency", "cycles",
           "From a read's arrival to its plaintext"}))
{}

bool
ReadPath::read(Addr line, const Callback &done)
{
    if (entries.inUse() == context.config.readEntries)
        return false;
    reads++;
    Read &read = entries.take();
    // Field by field: the copy of a whole new Read stalls the host.
    read.line = line;
    read.done = done;
    read.issuedAt = read.counterAt = context.events.now();
    read.counter = read.macs = nullptr;
    read.usesLeft = 1;
    if (isOnChip(line)) {
        forwarded++;
        context.events.after(Cycles(0),
                             [this, &read] { deliver(read, true); });
        return true;
    }
    fetch(read);
    return true;
}

void
ReadPath::warm(Addr line)
{
    reads++;
    if (isOnChip(line))
        return;
    context.crypto.addLines(1);
    device.countRead(BlockKind::Data);
    Read read;
    if (context.organization.counters)
        read.counter = &metadata.acquireCounter(line);
    if (context.organization.macBlocks)
        read.macs = &metadata.acquireMac(line);
    context.events.runAll();
    unpin(read);
    context.events.runAll();
}

// A dirty line that the caches no longer have was flushed, and waits on chip
// for its epoch to close.
bool
ReadPath::isOnChip(Addr line) const
{
    const PageState *page = context.pages.find(line);
    return page && (page->isQueued(line) ||
                    page->dirty & page->flushed & lineBit(line));
}

void
ReadPath::fetch(Read &read)
{
    const Organization &parts = context.organization;
    read.inputsLeft = parts.counters ? 2 : 1;
    read.checksLeft = read.inputsLeft + parts.macBlocks;
    read.usesLeft = 2;
    context.crypto.addLines(1);
    device.read(read.line, BlockKind::Data, [this, &read] {
        read.dataAt = context.events.now();
        inputArrived(read);
        passCheck(read);
    });
    if (parts.counters)
        read.counter = &metadata.acquireCounter(read.line);
    const auto pass = [this, &read] { passCheck(read); };
    if (parts.macBlocks) {
        read.macs = &metadata.acquireMac(read.line);
        MetadataStore::whenArrived(*read.macs, pass);
    }
    if (parts.counters) {
        MetadataStore::whenArrived(*read.counter, [this, &read] {
            read.counterAt = context.events.now();
            inputArrived(read);
        });
        MetadataStore::whenVerified(*read.counter, pass);
    }
}

void
ReadPath::inputArrived(Read &read)
{
    if (--read.inputsLeft > 0)
        return;
    const Cycles ready =
        context.organization.cipherDoneAt(read.dataAt, read.counterAt);
    if (ready > context.events.now())
        context.events.at(ready, [this, &read] { deliver(read, false); });
    else
        deliver(read, false);
}

void
ReadPath::passCheck(Read &read)
{
    if (--read.checksLeft > 0)
        return;
    if (context.organization.macs)
        context.events.after(context.config.macLatency,
                             [this, &read] { endUse(read); });
    else
        endUse(read);
}

void
ReadPath::deliver(Read &read, bool was_forwarded)
{
    latency.sample((context.events.now() - read.issuedAt).count());
    context.observers.notify(&Observer::lineRead, read.line, was_forwarded);
    read.done();
    endUse(read);
}

void
ReadPath::endUse(Read &read)
{
    if (--read.usesLeft > 0)
        return;
    unpin(read);
    entries.give(read);
    onRoom();
}

void
ReadPath::unpin(const Read &read)
{
    if (read.counter)
        metadata.unpin(*read.counter);
    if (read.macs)
        metadata.unpin(*read.macs);
}

} // namespace secnvm::nvmm
