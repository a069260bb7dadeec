#include "mem/secure/nvmm/organization/memory_layout.hh"

#include <algorithm>

#include "mem/secure/nvmm/config.hh"

namespace secnvm::nvmm
{

namespace
{

uint64_t
bytesUnder(const CounterFormat *counters)
{
    return counters ? counters->linesPerBlock * LineBytes : Addr(1) << 63;
}

uint64_t
capacityOf(const ParamSet &params, const CounterFormat *counters)
{
    if (counters && bytesUnder(counters) > PageBytes) {
        return wholeUnits(params, "capacity", bytesUnder(counters),
                          "the lines of a counter block");
    }
    return wholeUnits(params, "capacity", PageBytes, "a page");
}

TreeGeometry
shapeOf(const ParamSet &params, uint64_t leaves, const IntegrityTree *nodes)
{
    const auto arity = [&](unsigned at) {
        return nodes ? nodes->arity(at) : 2;
    };
    if (!nodes)
        return {leaves, arity, 1};
    const unsigned least = TreeGeometry::leastLevels(leaves, arity);
    const unsigned levels =
        params.is("tree_levels", "auto") ? least : params.count("tree_levels");
    if (levels < least) {
        throw InputError(
            "tree_levels=" + std::to_string(levels) +
            " is too few: capacity=" + formatSize(params.count("capacity")) +
            " with counters=" + params.text("counters") +
            (nodes->nodeFormat(0)
                 ? " and tree=" + params.text("tree")
                 : " and tree_arity=" + std::to_string(arity(1))) +
            " needs at least " + std::to_string(least) +
            "; raise it, set it to auto, or lower capacity");
    }
    return {leaves, arity, levels};
}

// A device goes round its banks every so many bytes, a power of two that the
// model does not know. Doubling only permutes the fifteenths. So offsets at
// different fifteenths of one long round are at different fifteenths of every
// shorter round too, and those at thirds stay at thirds. With data at 0, the
// three regions that each persist writes are apart on 4 banks or more.
constexpr Addr LongestRound = Addr(2) << 20;
constexpr unsigned CounterPhase = 5;
constexpr unsigned MacPhase = 10;
constexpr unsigned SchemePhase = 13;
// From the counters' parents up.
constexpr std::array<unsigned, 11> LevelPhases{7, 12, 3,  8, 14, 2,
                                               9, 4,  11, 6, 1};

// The first address from `next` on that is so many fifteenths into a round.
Addr
atPhase(Addr next, unsigned phase)
{
    const Addr offset = lineOf(LongestRound * phase / 15);
    return next + (offset - next) % LongestRound;
}

} // anonymous namespace

MemoryLayout::MemoryLayout(const ParamSet &params,
                           const CounterFormat *counters,
                           const MacPlacement *macs,
                           const IntegrityTree *nodes)
    : capacity(capacityOf(params, counters)),
      tree(shapeOf(params, capacity / bytesUnder(counters), nodes)),
      leafShift(__builtin_ctzll(bytesUnder(counters))),
      macBytes(macs && !macs->travelsWithLine() ? capacity / MacsPerBlock : 0)
{
    const bool staggered = params.is("metadata_placement", "staggered");
    Addr next = capacity;
    const auto place = [&](uint64_t bytes, unsigned phase) {
        const Addr base = staggered && bytes > 0 ? atPhase(next, phase) : next;
        next = base + bytes;
        return base;
    };
    const unsigned leaves = tree.levels();
    levelBase[leaves] = place(levelBytes(leaves), CounterPhase);
    macBase = place(macBytes, MacPhase);
    for (unsigned level = 1; level < leaves; level++) {
        const size_t height = leaves - 1 - level;
        levelBase[level] =
            place(levelBytes(level), LevelPhases[height % LevelPhases.size()]);
    }
    treeBase = leaves > 1 ? levelBase[1] : next;
    treeEnd = next;
    const uint64_t region =
        wholeUnits(params, "scheme_region", PageBytes, "a page");
    regionBase =
        (place(region, SchemePhase) + PageBytes - 1) / PageBytes * PageBytes;
    regionEnd = regionBase + region;
    if (macBytes == 0)
        macBase = regionEnd;
}

uint64_t
MemoryLayout::blocksIn(Addr from, Addr to) const
{
    const auto overlap = [&](Addr base, uint64_t bytes) {
        return std::clamp(to, base, base + bytes) -
               std::clamp(from, base, base + bytes);
    };
    uint64_t bytes = overlap(0, capacity) + overlap(macBase, macBytes) +
                     overlap(regionBase, regionEnd - regionBase);
    for (unsigned level = 1; level <= tree.levels(); level++)
        bytes += overlap(levelBase[level], levelBytes(level));
    return bytes / LineBytes;
}

void
MemoryLayout::declareSizes(Stats &stats, uint64_t scheme_bytes) const
{
    uint64_t nodes = 0;
    for (unsigned level = 1; level < tree.levels(); level++)
        nodes += levelBytes(level);
    uint64_t sum = 0;
    const auto size = [&](const char *name, uint64_t bytes, const char *help) {
        stats.constant({"controller", name, "bytes", help}, bytes);
        sum += bytes;
    };
    size("counter_bytes", levelBytes(tree.levels()),
         "NVM that the counters take");
    size("mac_bytes", macBytes, "NVM that MACs take, beyond the ECC bits");
    size("tree_bytes", nodes, "NVM that the tree takes, above the counters");
    size("scheme_bytes", scheme_bytes,
         "NVM that the scheme claims of scheme_region");
    stats.constant({"controller", "metadata_bytes", "bytes",
                    "NVM taken beside the data: the sum of those four"},
                   sum);
}

} // namespace secnvm::nvmm
