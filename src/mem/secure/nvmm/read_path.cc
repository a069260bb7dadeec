#include "mem/secure/nvmm/read_path.hh"

namespace secnvm::nvmm
{

ReadPath::ReadPath(Context &context, MetadataStore &metadata,
                   DevicePort &device)
    : context(context), metadata(metadata), device(device),
      reads(context.stats.counter({"controller", "line_reads", "count",
                                   "Lines that the LLC asked for"})),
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
    read = {line, done, context.events.now(), {}};
    read.usesLeft = 1;

    // A dirty line that the caches no longer have was flushed, and waits on
    // chip for its epoch to close.
    const PageState *page = context.pages.find(line);
    if (page && (page->queued[lineInPage(line)] > 0 ||
                 page->dirty & page->flushed & lineBit(line))) {
        forwarded++;
        context.events.after(Cycles(0),
                             [this, &read] { deliver(read, true); });
        return true;
    }
    if (!context.traits.secure) {
        device.read(line, BlockKind::Data,
                    [this, &read] { deliver(read, false); });
        return true;
    }

    read.inputsLeft = 2;
    read.checksLeft = 3;
    read.usesLeft = 2;
    device.read(line, BlockKind::Data, [this, &read] {
        inputArrived(read);
        passCheck(read);
    });
    read.counter = &metadata.acquireCounter(line);
    read.macs = &metadata.acquireMac(line);
    MetadataStore::whenArrived(*read.counter, [this, &read] {
        read.padAt = context.events.now() + context.config.aesLatency;
        inputArrived(read);
    });
    const auto pass = [this, &read] { passCheck(read); };
    MetadataStore::whenArrived(*read.macs, pass);
    MetadataStore::whenVerified(*read.counter, pass);
    return true;
}

void
ReadPath::inputArrived(Read &read)
{
    if (--read.inputsLeft > 0)
        return;
    if (read.padAt > context.events.now())
        context.events.at(read.padAt, [this, &read] { deliver(read, false); });
    else
        deliver(read, false);
}

void
ReadPath::passCheck(Read &read)
{
    if (--read.checksLeft == 0)
        context.events.after(context.config.macLatency,
                             [this, &read] { endUse(read); });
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
    if (read.counter) {
        metadata.unpin(*read.counter);
        metadata.unpin(*read.macs);
    }
    entries.give(read);
    onRoom();
}

} // namespace secnvm::nvmm
