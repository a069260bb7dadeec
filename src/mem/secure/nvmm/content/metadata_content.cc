#include "mem/secure/nvmm/content/metadata_content.hh"

#include <sstream>

#include "mem/secure/base/errors.hh"

namespace secnvm::nvmm
{

// A restored checkpoint has blocks on chip that never arrived.
LineData &
MetadataContent::chip(Addr addr)
{
    LineData *block = onChip.find(addr);
    return block ? *block : onChip[addr] = domain.read(addr);
}

LineData
MetadataContent::newest(Addr addr) const
{
    const LineData *block = onChip.find(addr);
    return block ? *block : domain.read(addr);
}

void
MetadataContent::writeThrough(Addr addr, const LineData &block)
{
    queued.erase(addr);
    domain.write(addr, block);
}

// The bytes are taken now. By the time that the device takes them, the block
// on chip may hold the counter of a persist that is still locked.
void
MetadataContent::metadataQueued(BlockKind, Addr addr)
{
    queued[addr] = chip(addr);
}

void
MetadataContent::metadataWrittenBack(BlockKind, Addr addr)
{
    if (const LineData *block = queued.find(addr))
        writeThrough(addr, LineData(*block));
}

LineData
MetadataContent::settledCounters(Addr line) const
{
    const Unsettled *block = unsettled.find(layout.counterAddr(line));
    return block ? block->counters : newest(layout.counterAddr(line));
}

Counter
MetadataContent::durableCounter(Addr line) const
{
    const CounterFormat *format = context.organization.counters.get();
    return format ? domain.registers.reencryption.counterFor(
                        settledCounters(line), line, *format)
                  : Counter();
}

LineData
MetadataContent::advanceCounter(Addr line)
{
    LineData &counters = chip(layout.counterAddr(line));
    Unsettled &block = unsettled[layout.counterAddr(line)];
    if (block.persists++ == 0)
        block.counters = counters;
    context.organization.counters->advance(counters, line);
    return counters;
}

void
MetadataContent::settleCounter(Addr line, const LineData &counters)
{
    Unsettled &block = unsettled[layout.counterAddr(line)];
    block.counters = counters;
    if (--block.persists == 0)
        unsettled.erase(layout.counterAddr(line));
}

uint64_t
MetadataContent::macOf(Addr line) const
{
    return context.organization.macs
               ? wordOf(newest(layout.macAddr(line)), macSlot(line))
               : 0;
}

void
MetadataContent::setMac(Addr line, uint64_t mac, bool through)
{
    if (!context.organization.macBlocks) {
        replaceMac(line, mac);
        return;
    }
    LineData &block = chip(layout.macAddr(line));
    setWord(block, macSlot(line), mac);
    if (through)
        writeThrough(layout.macAddr(line), block);
}

void
MetadataContent::replaceMac(Addr line, uint64_t mac)
{
    if (!context.organization.macs)
        return;
    changeEveryCopy(layout.macAddr(line), [&](LineData &block) {
        setWord(block, macSlot(line), mac);
    });
}

void
MetadataContent::alarm(const char *what, Addr addr) const
{
    std::ostringstream message;
    message << "integrity violation detected at " << context.events.when()
            << " under " << context.events.scheme << ": " << what
            << " at physical address 0x" << std::hex << addr
            << " does not verify";
    throw IntegrityError(message.str());
}

} // namespace secnvm::nvmm
