#include "mem/secure/nvmm/crash/cost_report.hh"

#include <algorithm>
#include <utility>

namespace secnvm::nvmm
{
namespace
{

// The fields of Section VI of the PLP paper.
constexpr uint64_t EpochIdBits = 6;
constexpr uint64_t PointerBits = 32;
constexpr uint64_t WordBytes = 8;

// The bits that tell `values` values apart.
uint64_t
bitsFor(uint64_t values)
{
    uint64_t bits = 0;
    while (uint64_t(1) << bits < values)
        bits++;
    return bits;
}

} // anonymous namespace

CostReport::CostReport(Context &context, const SchemeHardware &hardware)
    : context(context), hardware(hardware)
{
    const Config &config = context.config;
    const uint64_t level_bits = bitsFor(config.treeLevels + 1);
    const uint64_t ptt_entries =
        hardware.ptt && context.organization.eager ? config.pttEntries : 0;
    const uint64_t ett_entries =
        context.traits.persistency == Persistency::Epoch
            ? config.ettEntries * context.cores
            : 0;
    declare("ptt_bytes", "bytes", "The PTT, with the paper's fields", [=] {
        return (ptt_entries *
                    (EpochIdBits + 3 + level_bits + 2 * PointerBits) +
                7) /
               8;
    });
    declare("ptt_node_bytes", "bytes",
            "The copy of its pending node that each PTT entry holds too",
            [=] { return ptt_entries * LineBytes; });
    declare("ett_bits", "bits", "The ETT, with the paper's fields", [=] {
        return ett_entries *
               (EpochIdBits + 2 + level_bits + 2 * bitsFor(ptt_entries));
    });
    declare("persistent_bytes", "bytes",
            "State outside the cells that must survive a crash, the device's "
            "write queue included",
            [this] { return persistentBytes(); });

    declare("recovery_reads", "count",
            "Blocks that the longest recovery reads",
            [this] { return own.reads + rebuild().reads; });
    declare("recovery_writes", "count",
            "Blocks that it writes: those rolled back, and the rebuilt tree",
            [this] { return own.writes + rebuild().writes; });
    declare("recovery_hashes", "count", "Nodes that it hashes",
            [this] { return own.hashes + rebuild().hashes; });
    declare("recovery_decryptions", "count",
            "Its uses of the cipher and of the MAC",
            [this] { return own.decryptions; });
    declare("recovery_depth", "count",
            "Hashes from a counter block to its root, which follow each other",
            [this] { return rebuild().depth; });
}

void
CostReport::declare(const char *name, const char *unit, const char *help,
                    std::function<uint64_t()> value)
{
    values.emplace_back(
        &context.stats.counter({"controller", name, unit, help}),
        std::move(value));
}

RecoveryBill
CostReport::rebuild() const
{
    RecoveryBill bill;
    if (!context.organization.tree || context.organization.counterTree)
        return bill;
    const TreeGeometry &tree = context.layout.tree;
    const unsigned top = context.organization.roots.level() + 1;
    const unsigned base =
        tree.levels() - std::min(persistedLevels, tree.levels() - top);
    bill.reads = tree.nodesAt(base);
    for (unsigned level = top; level < base; level++)
        bill.writes += tree.nodesAt(level);
    bill.hashes = bill.reads + bill.writes;
    bill.depth = tree.levels() + 1 - top;
    return bill;
}

uint64_t
CostReport::persistentBytes() const
{
    const Organization &parts = context.organization;
    const bool tuples = context.traits.persistency != Persistency::None;
    const uint64_t line = LineBytes + (parts.macsInLines() ? MacBytes : 0);
    const uint64_t macs = tuples && parts.macBlocks ? LineBytes : 0;
    const uint64_t blocks =
        (tuples && parts.counters && hardware.counterPerEntry) +
        hardware.treeBlocksPerEntry;
    uint64_t bytes = context.config.wpqEntries *
                         (line + macs + blocks * LineBytes + WordBytes) +
                     hardware.registers * WordBytes + hardware.persistentBytes;
    bytes += context.deviceQueue.lines * line;
    if (tuples)
        bytes += context.mostDurableWrites * (LineBytes + WordBytes);
    if (parts.roots.level() > 0)
        bytes += context.layout.tree.nodesAt(parts.roots.level()) * LineBytes;
    else if (parts.tree)
        bytes += WordBytes;
    // One group of lines with its MACs, and the progress register.
    if (tuples && parts.counters && parts.counters->overflows)
        bytes += MacsPerBlock * line + macs + 2 * WordBytes;
    return bytes;
}

void
CostReport::noteRecovery(const RecoveryBill &bill, unsigned persisted_levels)
{
    persistedLevels = std::min(persistedLevels, persisted_levels);
    own.reads = std::max(own.reads, bill.reads);
    own.writes = std::max(own.writes, bill.writes);
    own.hashes = std::max(own.hashes, bill.hashes);
    own.decryptions = std::max(own.decryptions, bill.decryptions);
}

void
CostReport::publish()
{
    for (const auto &[cell, value] : values)
        *cell = value();
}

} // namespace secnvm::nvmm
