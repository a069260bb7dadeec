#include "mem/secure/gem5/store_ledger.hh"

#include <cstring>

namespace gem5
{

secnvm::LineData
StoreLedger::inMemory(Addr line) const
{
    secnvm::LineData bytes;
    std::memcpy(bytes.data(), memory.toHostAddr(line), bytes.size());
    return bytes;
}

void
StoreLedger::sent(Addr line)
{
    if (Entry *entry = entries.find(line))
        entry->inFlight++;
    else
        entries[line] = {inMemory(line), 1};
}

secnvm::LineData
StoreLedger::answered(const Packet &answer)
{
    const Addr line = secnvm::lineOf(answer.getAddr());
    Entry &entry = *entries.find(line);
    entry.inFlight--;
    if (!failedToStore(answer)) {
        uint8_t *place = &entry.bytes[answer.getAddr() - line];
        const uint8_t *bytes = answer.getConstPtr<uint8_t>();
        const bool masked = answer.req->isMasked();
        for (unsigned index = 0; index < answer.getSize(); index++) {
            if (!masked || answer.req->getByteEnable()[index])
                place[index] = bytes[index];
        }
        // The answer to an atomic operation holds the old bytes.
        if (answer.isAtomicOp())
            (*answer.getAtomicOp())(place);
    }
    const secnvm::LineData bytes = entry.bytes;
    prune(line, entry);
    return bytes;
}

// A store on its way may or may not be among the bytes. Either way the model
// will hear of it, and so of the line.
bool
StoreLedger::explains(Addr line, const secnvm::LineData &bytes) const
{
    const Entry *entry = entries.find(line);
    return entry ? entry->inFlight > 0 || entry->bytes == bytes
                 : inMemory(line) == bytes;
}

void
StoreLedger::settle(Addr line)
{
    patch(line, secnvm::LineBytes);
}

void
StoreLedger::patch(Addr addr, unsigned size)
{
    const Addr line = secnvm::lineOf(addr);
    if (Entry *entry = entries.find(line)) {
        std::memcpy(&entry->bytes[addr - line], memory.toHostAddr(addr), size);
        prune(line, *entry);
    }
}

void
StoreLedger::prune(Addr line, const Entry &entry)
{
    if (entry.inFlight == 0 && entry.bytes == inMemory(line))
        entries.erase(line);
}

} // namespace gem5
