#include "mem/secure/nvmm/content/line_content.hh"

#include <algorithm>

#include "mem/secure/nvmm/secure_memory.hh"

namespace secnvm::nvmm
{

LineData &
LineContent::cachedLine(Addr line)
{
    LineData *text = cached.find(line);
    return text ? *text : cached[line] = decrypt(line);
}

LineData
LineContent::decrypt(Addr line)
{
    const Counter counter = metadata.durableCounter(line);
    const LineData ciphertext = domain.read(line);
    if (domain.cipher.mac(ciphertext, line, counter) != metadata.macOf(line))
        metadata.alarm("the MAC of the line", line);
    return domain.cipher.decrypt(ciphertext, line, counter);
}

uint64_t
LineContent::encrypt(Addr line, const LineData &plaintext,
                     const LineData &block)
{
    const Counter counter = counters ? counters->read(block, line) : Counter();
    const LineData ciphertext =
        domain.cipher.encrypt(plaintext, line, counter);
    domain.write(line, ciphertext);
    if (domain.onEncrypted)
        domain.onEncrypted(line, counter);
    return domain.cipher.mac(ciphertext, line, counter);
}

void
LineContent::stored(unsigned, const Store &store, bool)
{
    store.applyTo(cachedLine(lineOf(store.addr)));
}

void
LineContent::wroteBack(Addr line, const uint8_t *data)
{
    // The stores say more than an outer cache's copy, which may be stale.
    if (data && !cached.find(line))
        std::copy_n(data, LineBytes, cached[line].begin());
}

void
LineContent::lineRead(Addr line, bool forwarded)
{
    lastRead = forwarded ? cachedLine(line) : decrypt(line);
}

void
LineContent::wroteUntimed(const Store &store)
{
    if (!store.data)
        return;
    const Addr line = lineOf(store.addr);
    if (LineData *text = cached.find(line))
        store.applyTo(*text);
    for (auto &[id, tuple] : tuples) {
        if (tuple.line == line)
            store.applyTo(tuple.plaintext);
    }
}

void
LineContent::captured(const Persist &persist)
{
    tuples[persist.id] = {persist.line, cachedLine(persist.line)};
}

void
LineContent::counterAdvanced(const Persist &persist)
{
    tuples.at(persist.id).counters = metadata.advanceCounter(persist.line);
}

// The entries of a page are released in order. So encrypting only now gives
// the same blocks as the entry would have held since it was gathered.
void
LineContent::released(const Persist &persist)
{
    const Tuple tuple = tuples.at(persist.id);
    tuples.erase(persist.id);
    if (persist.overflow && !context.config.chargeOverflow) {
        layout.forEachLineOf(layout.leafOf(tuple.line), [&](Addr line) {
            if (line != tuple.line && counters->read(tuple.counters, line) !=
                                          metadata.durableCounter(line))
                metadata.replaceMac(
                    line, encrypt(line, decrypt(line), tuple.counters));
        });
    }
    metadata.setMac(tuple.line,
                    encrypt(tuple.line, tuple.plaintext, tuple.counters),
                    persist.writeMac);
    if (!counters)
        return;
    if (persist.writeCounter)
        metadata.writeThrough(layout.counterAddr(tuple.line), tuple.counters);
    metadata.settleCounter(tuple.line, tuple.counters);
}

void
LineContent::reencryptionStarted(const Persist &persist)
{
    LineData after = metadata.settledCounters(persist.line);
    counters->advance(after, persist.line);
    domain.registers.reencryption.begin(persist.line, after);
}

void
LineContent::groupReencrypted(const Persist &persist, unsigned group)
{
    ReencryptionProgress &progress = domain.registers.reencryption;
    const Addr first = layout.firstLineOf(layout.leafOf(persist.line)) +
                       Addr(group) * MacsPerBlock * LineBytes;
    for (unsigned slot = 0; slot < MacsPerBlock; slot++) {
        const Addr line = first + Addr(slot) * LineBytes;
        if (line != persist.line) {
            metadata.setMac(line, encrypt(line, decrypt(line), progress.after),
                            context.traits.persistency != Persistency::None);
        }
    }
    progress.groupsDone = group + 1;
}

} // namespace secnvm::nvmm
