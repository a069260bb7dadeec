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
    const uint64_t ptt_entries = hardware.ptt ? config.pttEntries : 0;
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
            "On-chip state that must survive a crash",
            [this] { return persistentBytes(); });

    const TreeGeometry &tree = context.layout.tree;
    declare("recovery_reads", "count",
            "Blocks that the longest recovery reads", [this, &tree] {
                return ownReads +
                       (baseLevel() ? tree.nodesAt(baseLevel()) : 0);
            });
    declare("recovery_writes", "count",
            "Blocks that it writes: those rolled back, and the rebuilt tree",
            [this, &tree] {
                uint64_t writes = ownWrites;
                for (unsigned level = 1; level < baseLevel(); level++)
                    writes += tree.nodesAt(level);
                return writes;
            });
    declare("recovery_hashes", "count", "Nodes that it hashes", [this, &tree] {
        uint64_t hashes = 0;
        for (unsigned level = 1; level <= baseLevel(); level++)
            hashes += tree.nodesAt(level);
        return hashes;
    });
}

void
CostReport::declare(const char *name, const char *unit, const char *help,
                    std::function<uint64_t()> value)
{
    values.emplace_back(
        &context.stats.counter({"controller", name, unit, help}),
        std::move(value));
}

unsigned
CostReport::baseLevel() const
{
    const unsigned levels = context.config.treeLevels;
    return context.traits.secure
               ? levels - std::min(persistedLevels, levels - 1)
               : 0;
}

uint64_t
CostReport::persistentBytes() const
{
    const bool tuples = context.traits.secure &&
                        context.traits.persistency != Persistency::None;
    const uint64_t blocks = (tuples ? 3 : 1) + hardware.treeBlocksPerEntry;
    uint64_t bytes =
        context.config.wpqEntries * (blocks * LineBytes + WordBytes) +
        hardware.registers * WordBytes;
    if (context.traits.secure)
        bytes += WordBytes;
    // One group of lines with its MAC block, and the progress register.
    if (tuples)
        bytes += uint64_t(MacsPerBlock + 1) * LineBytes + 2 * WordBytes;
    return bytes;
}

void
CostReport::noteRecovery(const CrashImage &image)
{
    persistedLevels = image.persistedLevels;
    ownReads = std::max(ownReads, image.reads);
    ownWrites = std::max(ownWrites, image.writes);
}

void
CostReport::publish()
{
    for (const auto &[cell, value] : values)
        *cell = value();
}

} // namespace secnvm::nvmm
