#include "mem/secure/nvmm/crash/battery.hh"

#include <algorithm>
#include <utility>

#include "mem/secure/nvmm/secure_memory.hh"

namespace secnvm::nvmm
{

// BBB's figure (HPCA 2021), according to the Sepencr paper (IEEE CAL 2022).
ParamSpec
Battery::paramSpec()
{
    return ParamSpec::real("drain_energy", "11.228", 0, 1e6, "nJ",
                           "A byte that a battery moves from a cache to NVM");
}

Battery::Battery(const Context &context, const ParamSet &params,
                 ContentLayer &content, PersistenceDomain &live,
                 PersistenceDomain &drained)
    : parts(context.organization), layout(context.layout), content(content),
      live(live), drained(drained),
      mostLines(context.stats.counter(
          {"controller", "drain_lines", "count",
           "With a battery: the most data lines that it writes at one of the "
           "points, those that an overflow re-encrypts included"})),
      mostBlocks(context.stats.counter(
          {"controller", "drain_blocks", "count",
           "The most blocks that it writes: lines, counters, MACs and nodes"}))
{
    context.stats.formula(
        {"controller", "drain_energy_nj", "nJ",
         "Energy of drain_blocks, at drain_energy a byte"},
        [this, each = params.real("drain_energy") * LineBytes] {
            return each * static_cast<double>(mostBlocks);
        });
    live.onEncrypted = drained.onEncrypted;
    live.onWrite = [this](Addr addr) { written.insert(addr); };
}

void
Battery::stored(unsigned, const Store &store, bool)
{
    dirty[lineOf(store.addr)] = 0;
    changed.insert(lineOf(store.addr));
}

void
Battery::wroteUntimed(const Store &store)
{
    if (store.data)
        changed.insert(lineOf(store.addr));
}

void
Battery::captured(const Persist &persist)
{
    dirty[persist.line] = persist.id;
    changed.insert(persist.line);
}

void
Battery::released(const Persist &persist)
{
    if (dirty.at(persist.line) == persist.id)
        dirty.erase(persist.line);
    changed.insert(persist.line);
}

void
Battery::drain()
{
    while (parts.counters && !changed.empty())
        drainCounterBlock(layout.leafOf(*changed.begin()));
    for (const Addr line : std::exchange(changed, {}))
        drainLine(line, {});
    drained.registers.scheme = live.registers.scheme;
    for (const Addr addr : std::exchange(written, {}))
        compare(addr);
    mostLines = std::max<uint64_t>(mostLines, lines.size());
    mostBlocks = std::max<uint64_t>(mostBlocks, lines.size() + others.size());
}

void
Battery::drainCounterBlock(NodeLabel leaf)
{
    const CounterFormat &format = *parts.counters;
    const Addr first = layout.firstLineOf(leaf);
    const Addr end = first + Addr(format.linesPerBlock) * LineBytes;
    LineData block = content.metadata.settledCounters(first);
    const ReencryptionProgress &progress = live.registers.reencryption;
    if (layout.leafOf(progress.cause) == leaf &&
        progress.underWay(block, format))
        block = progress.after;
    std::for_each(
        dirty.lower_bound(first), dirty.lower_bound(end),
        [&](const auto &line) { format.advance(block, line.first); });

    const LineData before = drained.read(layout.nodeAddr(leaf));
    layout.forEachLineOf(leaf, [&](Addr line) {
        const Counter counter = format.read(block, line);
        if (changed.erase(line) || counter != format.read(before, line))
            drainLine(line, counter);
    });
    if (block != before)
        drainPath(leaf, block);
}

void
Battery::drainLine(Addr line, Counter counter)
{
    const LineData text =
        drained.cipher.encrypt(content.lines.plaintext(line), line, counter);
    drained.write(line, text);
    written.insert(line);
    if (parts.macs) {
        drained.setMac(line, drained.cipher.mac(text, line, counter));
        written.insert(layout.macAddr(line));
    }
}

void
Battery::drainPath(NodeLabel node, LineData block)
{
    for (;;) {
        drained.write(layout.nodeAddr(node), block);
        written.insert(layout.nodeAddr(node));
        if (!parts.tree || parts.roots.contains(node))
            return;
        const NodeHash hash = drained.cipher.hash(block, node.level);
        const NodeLabel child = std::exchange(node, layout.tree.parent(node));
        if (node.level == 0) {
            drained.registers.root = hash;
            return;
        }
        block = drained.read(layout.nodeAddr(node));
        drained.cipher.putHash(block, child, hash);
    }
}

void
Battery::compare(Addr addr)
{
    const BlockKind kind = layout.kindOf(addr);
    if (kind == BlockKind::Scheme)
        drained.write(addr, live.read(addr));
    if ((kind == BlockKind::Mac && !parts.macBlocks) || parts.isRoot(addr))
        return;
    std::set<Addr> &differing = kind == BlockKind::Data ? lines : others;
    if (drained.read(addr) != live.read(addr))
        differing.insert(addr);
    else
        differing.erase(addr);
}

} // namespace secnvm::nvmm
