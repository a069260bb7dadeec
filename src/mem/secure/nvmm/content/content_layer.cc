#include "mem/secure/nvmm/content/content_layer.hh"

#include <algorithm>
#include <sstream>

#include "mem/secure/base/errors.hh"
#include "mem/secure/nvmm/secure_memory.hh"

namespace secnvm::nvmm
{

ContentLayer::ContentLayer(const Context &context, PersistenceDomain &domain)
    : context(context), layout(context.layout), domain(domain),
      cipher(domain.cipher), workingRoot(domain.registers.root)
{}

// A restored checkpoint has blocks on chip that never arrived.
LineData &
ContentLayer::chip(Addr addr)
{
    LineData *block = onChip.find(addr);
    return block ? *block : onChip[addr] = domain.read(addr);
}

LineData
ContentLayer::newest(Addr addr) const
{
    const LineData *block = onChip.find(addr);
    return block ? *block : domain.read(addr);
}

LineData &
ContentLayer::cachedLine(Addr line)
{
    LineData *text = cached.find(line);
    return text ? *text : cached[line] = decrypt(line, durableCounter(line));
}

Counter
ContentLayer::durableCounter(Addr line) const
{
    const Unsettled *page = unsettled.find(pageNumber(line));
    return domain.registers.reencryption.counterFor(
        page ? page->counters : newest(layout.counterAddr(line)), line);
}

LineData
ContentLayer::decrypt(Addr line, Counter counter)
{
    if (!context.traits.secure) {
        const LineData *text = domain.written().find(line);
        return text ? *text : LineData{};
    }
    const LineData ciphertext = domain.read(line);
    if (cipher.mac(ciphertext, line, counter) !=
        wordOf(newest(layout.macAddr(line)), macSlot(line)))
        alarm("the MAC of the line", line);
    return cipher.applyPad(ciphertext, line, counter);
}

uint64_t
ContentLayer::encrypt(Addr line, const LineData &plaintext, Counter counter)
{
    const LineData ciphertext = cipher.applyPad(plaintext, line, counter);
    domain.write(line, ciphertext);
    return cipher.mac(ciphertext, line, counter);
}

// For changes outside simulated time, which leave no dirty block behind.
void
ContentLayer::replaceMac(Addr line, uint64_t mac)
{
    const Addr addr = layout.macAddr(line);
    if (LineData *block = onChip.find(addr))
        setWord(*block, macSlot(line), mac);
    LineData block = domain.read(addr);
    setWord(block, macSlot(line), mac);
    domain.write(addr, block);
}

void
ContentLayer::alarm(const char *what, Addr addr) const
{
    std::ostringstream message;
    message << "integrity violation detected at cycle "
            << context.events.now().count() << ": " << what
            << " at physical address 0x" << std::hex << addr
            << " does not verify";
    throw RunError(message.str());
}

void
ContentLayer::stored(unsigned, const Store &store, bool)
{
    store.applyTo(cachedLine(lineOf(store.addr)));
}

void
ContentLayer::wroteBack(Addr line, const uint8_t *data)
{
    // The stores say more than an outer cache's copy, which may be stale.
    if (data && !cached.find(line))
        std::copy_n(data, LineBytes, cached[line].begin());
}

void
ContentLayer::lineRead(Addr line, bool forwarded)
{
    lastRead =
        forwarded ? cachedLine(line) : decrypt(line, durableCounter(line));
}

// The bytes are taken to have been there all along. So every version of the
// line gets them under its own counter, and the tree stays as it is.
void
ContentLayer::wroteUntimed(const Store &store)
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
    if (!context.traits.secure) {
        LineData text = decrypt(line, {});
        store.applyTo(text);
        domain.write(line, text);
        return;
    }
    if (const auto *places = copiesOf.find(line)) {
        for (const Addr place : *places)
            patch(place, copies.find(place)->counter, store);
    }
    const Counter counter = durableCounter(line);
    replaceMac(line, patch(line, counter, store));
}

uint64_t
ContentLayer::patch(Addr place, Counter counter, const Store &store)
{
    const Addr line = lineOf(store.addr);
    const LineData before = domain.read(place);
    LineData after = cipher.applyPad(before, line, counter);
    store.applyTo(after);
    after = cipher.applyPad(after, line, counter);
    domain.write(place, after);

    const uint64_t mac = cipher.mac(after, line, counter);
    if (const auto *places = copiesOf.find(layout.macAddr(line))) {
        const uint64_t old_mac = cipher.mac(before, line, counter);
        for (const Addr copy : *places) {
            LineData block = domain.read(copy);
            if (wordOf(block, macSlot(line)) == old_mac) {
                setWord(block, macSlot(line), mac);
                domain.write(copy, block);
            }
        }
    }
    return mac;
}

void
ContentLayer::captured(const Persist &persist)
{
    Tuple &tuple = tuples[persist.id];
    tuple.line = persist.line;
    tuple.plaintext = cachedLine(persist.line);
}

void
ContentLayer::counterAdvanced(const Persist &persist)
{
    LineData &counters = chip(layout.counterAddr(persist.line));
    Unsettled &page = unsettled[pageNumber(persist.line)];
    if (page.persists++ == 0)
        page.counters = counters;

    const Counter old = counterOf(counters, persist.line);
    if (persist.overflow) {
        counters = {};
        setWord(counters, 0, old.major + 1);
    } else {
        setMinor(counters, persist.line, old.minor + 1);
    }
    Tuple &tuple = tuples.at(persist.id);
    tuple.counters = counters;
    tuple.pending = {layout.tree.levels(), ++versions, counters};
}

// The entries of a page are released in order. So encrypting only now gives
// the same blocks as the entry would have held since it was gathered.
void
ContentLayer::released(const Persist &persist)
{
    const Tuple &tuple = tuples.at(persist.id);
    const Addr line = persist.line;
    if (!context.traits.secure) {
        domain.write(line, tuple.plaintext);
        return;
    }
    if (persist.overflow && !context.config.chargeOverflow)
        reencryptAtOnce(tuple);

    LineData &macs = chip(layout.macAddr(line));
    setWord(macs, macSlot(line),
            encrypt(line, tuple.plaintext, counterOf(tuple.counters, line)));
    if (persist.writeMac)
        domain.write(layout.macAddr(line), macs);
    if (persist.writeCounter)
        domain.write(layout.counterAddr(line), tuple.counters);
    for (const auto &[addr, block] : tuple.treeBlocks)
        domain.write(addr, block);

    Unsettled &page = unsettled[pageNumber(line)];
    page.counters = tuple.counters;
    if (--page.persists == 0)
        unsettled.erase(pageNumber(line));
}

void
ContentLayer::reencryptAtOnce(const Tuple &tuple)
{
    forEachLineOfPage(tuple.line, [&](Addr line) {
        if (line != tuple.line)
            replaceMac(line, encrypt(line, decrypt(line, durableCounter(line)),
                                     counterOf(tuple.counters, line)));
    });
}

void
ContentLayer::nodeUpdated(const Persist &persist)
{
    Tuple &tuple = tuples.at(persist.id);
    const NodeLabel node = persist.pendingNode;
    const NodeHash hash = cipher.hash(tuple.newestPending().block, node.level);
    if (node.level == 1) {
        tuple.root = workingRoot = hash;
        return;
    }
    LineData &parent = chip(layout.nodeAddr(layout.tree.parent(node)));
    cipher.putHash(parent, node, hash);
    tuple.pending = {node.level - 1, ++versions, parent};
}

const ContentLayer::Snapshot &
ContentLayer::Tuple::newestPending() const
{
    const Snapshot *latest = &pending;
    for (const Snapshot &other : inherited) {
        if (other.level == pending.level && other.version > latest->version)
            latest = &other;
    }
    return *latest;
}

void
ContentLayer::nodeAddedToTuple(const Persist &persist)
{
    Tuple &tuple = tuples.at(persist.id);
    tuple.treeBlocks.emplace_back(layout.nodeAddr(persist.pendingNode),
                                  tuple.pending.block);
}

void
ContentLayer::handedOver(const Persist &from, const Persist &to)
{
    const Tuple &older = tuples.at(from.id);
    auto &inherited = tuples.at(to.id).inherited;
    inherited.push_back(older.newestPending());
    for (const Snapshot &above : older.inherited) {
        if (above.level < older.pending.level)
            inherited.push_back(above);
    }
}

void
ContentLayer::rootCommitted(const Persist *persist)
{
    domain.registers.root =
        persist ? tuples.at(persist->id).root : workingRoot;
}

void
ContentLayer::metadataVerified(BlockKind kind, Addr addr)
{
    if (kind == BlockKind::Mac)
        return;
    const NodeLabel node = layout.nodeAt(addr);
    const NodeHash trusted =
        node.level == 1
            ? workingRoot
            : cipher.hashIn(chip(layout.nodeAddr(layout.tree.parent(node))),
                            node);
    if (cipher.hash(chip(addr), node.level) != trusted)
        alarm(kind == BlockKind::Counter ? "the counter block"
                                         : "the tree node",
              addr);
}

void
ContentLayer::reencryptionStarted(const Persist &persist)
{
    domain.registers.reencryption = {
        persist.line, wordOf(newest(layout.counterAddr(persist.line)), 0), 0};
}

void
ContentLayer::groupReencrypted(const Persist &persist, unsigned group)
{
    ReencryptionProgress &progress = domain.registers.reencryption;
    const Addr first = pageNumber(persist.line) * PageBytes +
                       Addr(group) * MacsPerBlock * LineBytes;
    LineData &macs = chip(layout.macAddr(first));
    for (unsigned slot = 0; slot < MacsPerBlock; slot++) {
        const Addr line = first + Addr(slot) * LineBytes;
        if (line != persist.line)
            setWord(macs, slot,
                    encrypt(line, decrypt(line, durableCounter(line)),
                            {progress.oldMajor + 1, 0}));
    }
    if (context.traits.persistency != Persistency::None)
        domain.write(layout.macAddr(first), macs);
    progress.groupsDone = group + 1;
}

void
ContentLayer::schemeBlockWritten(Addr addr, const LineData &block)
{
    forgetCopy(addr);
    domain.write(addr, block);
}

void
ContentLayer::schemeBlockCopied(Addr addr, Addr from)
{
    schemeBlockWritten(addr, domain.read(from));
    copies[addr] = {from, layout.kindOf(from) == BlockKind::Data
                              ? durableCounter(from)
                              : Counter()};
    copiesOf[from].push_back(addr);
}

void
ContentLayer::forgetCopy(Addr addr)
{
    if (const Copy *copy = copies.find(addr)) {
        std::vector<Addr> &places = copiesOf[copy->from];
        places.erase(std::find(places.begin(), places.end(), addr));
        copies.erase(addr);
    }
}

} // namespace secnvm::nvmm
