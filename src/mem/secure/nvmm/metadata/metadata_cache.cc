#include "mem/secure/nvmm/metadata/metadata_cache.hh"

#include <algorithm>
#include <utility>

namespace secnvm::nvmm
{

CacheStats::CacheStats(const std::string &name, Stats &stats)
    : hits(
          stats.counter({name, name + "_hits", "count", "Look-ups that hit"})),
      misses(
          stats.counter({name, name + "_misses", "count",
                         "Look-ups that read the device", Sampled::Warmed})),
      merges(stats.counter({name, name + "_merges", "count",
                            "Look-ups that joined a miss in flight"})),
      refills(stats.counter({name, name + "_refills", "count",
                             "Look-ups served from the WPQ, the PTT or a "
                             "write-back in flight"})),
      writeBacks(stats.counter({name, name + "_writebacks", "count",
                                "Dirty victims written to the device",
                                Sampled::Warmed}))
{
    stats.formula(
        {name, name + "_hit_rate", "ratio", "Hits over all look-ups"},
        [this] { return ratio(hits, hits + misses + merges + refills); });
}

MetadataCache::MetadataCache(uint64_t bytes, unsigned ways)
    : ways(std::min<uint64_t>(ways, bytes / LineBytes)),
      sets(bytes / LineBytes / this->ways), tags(bytes / LineBytes)
{}

MetadataBlock *
MetadataCache::insert(MetadataBlock &block)
{
    Way *set = setOf(block.addr);
    Way *oldest =
        std::min_element(set, set + ways, [](const Way &a, const Way &b) {
            return (a.block ? a.block->lastUse : 0) <
                   (b.block ? b.block->lastUse : 0);
        });
    touch(block);
    lastInsert = uses;
    block.slot = oldest - tags.data();
    slotOfLine(hints, oldest->addr) = {};
    slotOfLine(hints, block.addr) = {block.addr, &block};
    return std::exchange(*oldest, {block.addr, &block}).block;
}

} // namespace secnvm::nvmm
