#include "mem/secure/nvmm/crash/crash_image.hh"

#include <algorithm>
#include <utility>

#include "mem/secure/nvmm/crash/recovery.hh"

namespace secnvm::nvmm
{

struct CrashImage::Meter
{
    RecoveryLog log;
    // The registers after the last step, and the blocks put since.
    RecoveryStep open;
    NodeHash trustedRoot;
    AddedRoots trustedForest;
    bool scanned = false;
};

CrashImage::~CrashImage()
{
    // The next image will not have these.
    if (recovery)
        changes.forEach([this](Addr addr, const LineData &) {
            recovery->noteWrite(addr);
        });
}

RecoveryLog
CrashImage::recover(void (*own)(CrashImage &))
{
    require(recovery && !meter, "image.recover() is not for a scheme to call");
    Meter running{{}, {{}, registers}, registers.root, registers.forest};
    meter = &running;
    cipher.hashes = cipher.decryptions = 0;
    try {
        own(*this);
        finishReencryption();
    } catch (const Alarm &) {
        running.log.alarm = true;
    } catch (...) {
        meter = nullptr;
        throw;
    }
    endStep();
    if (persistedLevels > 0) {
        for (const auto &[addr, root] : meter->trustedForest)
            billSubtree(layout.nodeAt(addr));
    }
    meter = nullptr;
    RecoveryBill &total = running.log.bill;
    total.reads = std::max(total.reads, reads);
    total.writes = std::max(total.writes, writes);
    total.hashes = cipher.hashes;
    total.decryptions = cipher.decryptions;
    return std::move(running.log);
}

void
CrashImage::alarm() const
{
    throw Alarm();
}

LineData
CrashImage::get(Addr addr) const
{
    const LineData *block = changes.find(addr);
    return block ? *block : domain.read(addr);
}

void
CrashImage::put(Addr addr, const LineData &block)
{
    changes[addr] = block;
    if (recovery)
        recovery->noteWrite(addr);
    if (meter)
        meter->open.blocks.emplace_back(addr, block);
}

void
CrashImage::endStep()
{
    if (!meter ||
        (meter->open.blocks.empty() && meter->open.registers == registers))
        return;
    meter->log.forgedRoot |= registers.root != meter->trustedRoot ||
                             registers.forest != meter->trustedForest;
    meter->open.registers = registers;
    meter->log.steps.push_back({std::exchange(meter->open.blocks, {}),
                                registers, meter->log.pads.size()});
}

void
CrashImage::bill(uint64_t blocks_read, uint64_t blocks_written) const
{
    if (meter) {
        meter->log.bill.reads += blocks_read;
        meter->log.bill.writes += blocks_written;
    }
}

void
CrashImage::billScan(bool again) const
{
    const uint64_t lines = layout.capacity / LineBytes;
    if (meter && (!std::exchange(meter->scanned, true) || again))
        bill(lines + (organization.macBlocks ? lines / MacsPerBlock : 0), 0);
}

void
CrashImage::charge(const RecoveryBill &work)
{
    bill(work.reads, work.writes);
    cipher.hashes += work.hashes;
    cipher.decryptions += work.decryptions;
}

void
CrashImage::billSubtree(NodeLabel root)
{
    const TreeGeometry &tree = layout.tree;
    uint64_t first = root.index, end = first + 1;
    for (unsigned level = root.level + 1; level <= tree.levels(); level++) {
        first *= tree.arity(level - 1);
        end = std::min(end * tree.arity(level - 1), tree.nodesAt(level));
        const uint64_t nodes = end - first;
        const bool leaves = level == tree.levels();
        charge({leaves ? nodes : 0, leaves ? 0 : nodes, nodes});
    }
}

void
CrashImage::checkAddress(Addr addr) const
{
    const Addr end = organization.macsInLines()
                         ? layout.macAddr(layout.end()) + LineBytes
                         : layout.end();
    require(addr == lineOf(addr) && addr < end,
            "recovery needs the address of a block in NVM");
}

LineData
CrashImage::peek(Addr addr) const
{
    if (meter)
        checkAddress(addr);
    bill(1, 0);
    return get(addr);
}

void
CrashImage::alter(Addr addr, const LineData &block)
{
    endStep();
    if (meter) {
        checkAddress(addr);
        meter->log.forgedRoot |=
            organization.isRoot(addr) && block != get(addr);
    }
    bill(0, 1);
    put(addr, block);
    endStep();
}

uint64_t
CrashImage::peekMac(Addr line) const
{
    return organization.macs
               ? wordOf(peek(layout.macAddr(line)), macSlot(line))
               : 0;
}

void
CrashImage::alterMac(Addr line, uint64_t mac)
{
    if (!organization.macs)
        return;
    LineData block = peek(layout.macAddr(line));
    setWord(block, macSlot(line), mac);
    alter(layout.macAddr(line), block);
}

void
CrashImage::restore(Addr addr, uint64_t index)
{
    const LineData saved = readSchemeBlock(index);
    if (!organization.macsInLines() || addr >= layout.capacity) {
        write(addr, saved);
        return;
    }
    checkAddress(addr);
    const Addr place = layout.schemeBase() + index * LineBytes;
    endStep();
    bill(0, 1);
    put(addr, saved);
    LineData macs = get(layout.macAddr(addr));
    setWord(macs, macSlot(addr),
            wordOf(get(layout.macAddr(place)), macSlot(place)));
    put(layout.macAddr(addr), macs);
    endStep();
}

void
CrashImage::reload(NodeLabel node, LineData counters)
{
    require(meter && organization.counterTree && organization.lazy &&
                node.level > organization.roots.level() &&
                node.level <= layout.tree.levels() &&
                node.index < layout.tree.nodesAt(node.level),
            "reload() needs a node of a lazy counter tree, below its roots");
    const Addr addr = layout.nodeAddr(node);
    stale.emplace(addr, get(addr));
    cipher.seal(counters, node,
                get(layout.nodeAddr(layout.tree.parent(node))));
    changes[addr] = counters;
    recovery->noteWrite(addr);
}

std::set<Addr>
CrashImage::writtenIn(Addr first, Addr end) const
{
    std::set<Addr> found;
    for (const FlatMap<LineData> *blocks : {&domain.written(), &changes}) {
        blocks->forEach([&](Addr addr, const LineData &) {
            if (addr >= first && addr < end)
                found.insert(addr);
        });
    }
    return found;
}

void
CrashImage::scan(Addr first, Addr end,
                 const std::function<void(Addr, const LineData &)> &visit)
{
    require(first <= end && end <= layout.end() &&
                (first | end) % LineBytes == 0,
            "scan() needs a range of blocks in NVM");
    bill(layout.blocksIn(first, end), 0);
    for (const Addr addr : writtenIn(first, end))
        visit(addr, get(addr));
}

void
CrashImage::scanLines(const std::function<void(Addr)> &visit)
{
    const std::set<Addr> used = writtenIn(0, layout.capacity);
    billScan(true);
    if (organization.macs)
        cipher.decryptions += layout.capacity / LineBytes - used.size();
    std::for_each(used.begin(), used.end(), visit);
}

void
CrashImage::scanLines(Addr first, Addr end, const LineVisitor &visit)
{
    require(
        first <= end && end <= layout.capacity &&
            (first | end) % (MacsPerBlock * LineBytes) == 0,
        "scanLines() needs a range of data lines, in whole groups of eight");
    const uint64_t lines = (end - first) / LineBytes;
    uint64_t unused = lines;
    const auto give = [&](Addr line) {
        unused--;
        visit(line, get(line),
              organization.macs
                  ? wordOf(get(layout.macAddr(line)), macSlot(line))
                  : 0);
    };
    if (lines > 2 * LinesPerPage) {
        for (const Addr line : writtenIn(first, end))
            give(line);
    } else {
        for (Addr line = first; line < end; line += LineBytes) {
            if (domain.written().find(line) || changes.find(line))
                give(line);
        }
    }
    charge({lines + (organization.macBlocks ? lines / MacsPerBlock : 0), 0, 0,
            organization.macs ? unused : 0});
}

void
CrashImage::forEachWritten(const std::function<void(Addr)> &visit) const
{
    billScan(true);
    for (const FlatMap<LineData> *blocks : {&domain.written(), &changes})
        blocks->forEach([&](Addr addr, const LineData &) { visit(addr); });
}

bool
CrashImage::isWritten(Addr addr) const
{
    billScan(false);
    return changes.find(addr) || domain.written().find(addr);
}

const FlatMap<LineData> &
CrashImage::altered() const
{
    billScan(false);
    return changes;
}

// Recovery rebuilds the tree once, which is billed apart. With that in NVM, a
// counter block is verified or replaced along its own path.
bool
CrashImage::countersVerify()
{
    require(meter, "a root can move only inside recover()");
    require(!organization.counterTree,
            "recovery cannot move the root of tree=counter");
    endStep();
    Meter *const paused = std::exchange(meter, nullptr);
    const uint64_t billed = cipher.hashes;
    recovery->tree.update(*this);
    cipher.hashes = billed;
    meter = paused;
    return recovery->tree.matches(meter->trustedRoot);
}

// After countersVerify(). It leaves the step open.
void
CrashImage::moveRoot(Addr line, const LineData &block)
{
    bill(0, 1);
    put(layout.counterAddr(line), block);
    if (!organization.tree)
        return;
    NodeLabel node = layout.leafOf(line);
    for (LineData below = block; !organization.roots.contains(node);) {
        // Once to verify the old block, and once for the new.
        cipher.hashes++;
        const NodeHash hash = cipher.hash(below, node.level);
        const NodeLabel child = std::exchange(node, layout.tree.parent(node));
        if (node.level == 0) {
            registers.root = meter->trustedRoot = hash;
            return;
        }
        below = recovery->tree.node(*this, layout.nodeAddr(node));
        cipher.putHash(below, child, hash);
        if (registers.forest.count(layout.nodeAddr(node))) {
            registers.forest[layout.nodeAddr(node)].block = below;
            meter->trustedForest[layout.nodeAddr(node)].block = below;
            return;
        }
        put(layout.nodeAddr(node), below);
        if (!organization.roots.contains(node))
            bill(1, 1);
    }
}

void
CrashImage::replaceCounters(Addr line, const LineData &block)
{
    require(organization.counters && line < layout.capacity,
            "replaceCounters() needs counters, and a data line");
    if (!countersVerify())
        alarm();
    bill(1, 0);
    moveRoot(line, block);
    endStep();
}

void
CrashImage::renewCounters(Addr line, uint64_t used)
{
    require(organization.counters && line < layout.capacity,
            "renewCounters() needs counters, and a data line");
    finishReencryption();
    if (!countersVerify())
        alarm();
    const CounterFormat &format = *organization.counters;
    LineData after = peek(layout.counterAddr(line));
    format.raise(after, std::max(used, format.highestMajor(after)) + 1);
    registers.reencryption.begin(lineOf(line), after);
    finishReencryption();
}

// In the steps that the controller takes. The last stands for the persist that
// overflowed, and carries its line as it was.
void
CrashImage::finishReencryption()
{
    ReencryptionProgress &progress = registers.reencryption;
    const CounterFormat *format = organization.counters.get();
    if (!format || progress.after == LineData{} || organization.counterTree)
        return;
    const LineData before = peek(layout.counterAddr(progress.cause));
    if (!progress.underWay(before, *format))
        return;
    if (!countersVerify())
        alarm();
    const Addr first = layout.firstLineOf(layout.leafOf(progress.cause));
    while (progress.groupsDone < format->linesPerBlock / MacsPerBlock) {
        std::vector<Addr> lines;
        for (unsigned slot = 0; slot < MacsPerBlock; slot++) {
            const Addr line =
                first +
                Addr(progress.groupsDone * MacsPerBlock + slot) * LineBytes;
            if (line != progress.cause &&
                format->read(before, line) !=
                    format->read(progress.after, line))
                lines.push_back(line);
        }
        if (!lines.empty())
            reencrypt(lines, before);
        progress.groupsDone++;
        endStep();
    }
    reencrypt({progress.cause}, before);
    moveRoot(progress.cause, progress.after);
    endStep();
}

// The lines share a MAC block. It leaves the step open.
void
CrashImage::reencrypt(const std::vector<Addr> &lines, const LineData &before)
{
    const CounterFormat &format = *organization.counters;
    const uint64_t blocks = lines.size() + organization.macBlocks;
    bill(blocks, blocks);
    LineData macs =
        organization.macs ? get(layout.macAddr(lines[0])) : LineData{};
    std::vector<LineData> texts;
    for (const Addr line : lines) {
        const Counter old = format.read(before, line);
        const Counter fresh = format.read(registers.reencryption.after, line);
        const LineData text = get(line);
        if (cipher.mac(text, line, old) != wordOf(macs, macSlot(line)))
            alarm();
        texts.push_back(
            cipher.encrypt(cipher.decrypt(text, line, old), line, fresh));
        setWord(macs, macSlot(line), cipher.mac(texts.back(), line, fresh));
    }
    for (size_t i = 0; i < lines.size(); i++) {
        put(lines[i], texts[i]);
        meter->log.pads.emplace_back(
            lines[i], format.read(registers.reencryption.after, lines[i]));
    }
    if (organization.macs)
        put(layout.macAddr(lines[0]), macs);
}

} // namespace secnvm::nvmm
