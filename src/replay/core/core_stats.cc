#include "replay/core/core_stats.hh"

#include <string>

namespace secnvm::replay
{
namespace
{

uint64_t &
count(Stats &stats, const char *name, const char *help)
{
    return stats.counter({"core", name, "count", help, Sampled::Exact});
}

uint64_t &
cycles(Stats &stats, const char *name, const char *help)
{
    return stats.counter({"core", name, "cycles", help});
}

void
hitRate(Stats &stats, const std::string &name, const std::string &cache,
        const uint64_t &accesses, const uint64_t &misses)
{
    stats.formula(
        {"core", name, "ratio",
         "Share of the " + cache + "'s accesses that hit", Sampled::Exact},
        [&accesses, &misses] { return ratio(accesses - misses, accesses); });
}

} // anonymous namespace

CoreStats::CoreStats(Stats &stats)
    : loads(count(stats, "loads", "Loads, one for each line that they touch")),
      mispredicts(count(stats, "mispredicts", "Mispredicted branches")),
      l1Accesses(count(stats, "l1_accesses",
                       "Loads and stores, and a gem5 recording's prefetches "
                       "and instruction misses")),
      l1Misses(count(stats, "l1_misses", "Lines fetched into L1")),
      l2Misses(count(stats, "l2_misses", "Lines fetched into L2")),
      llcMisses(count(stats, "llc_misses", "Lines fetched from memory")),
      llcWriteBacks(count(stats, "llc_writebacks",
                          "Dirty lines evicted from the LLC or flushed")),
      nonTemporalLines(count(stats, "nontemporal_lines",
                             "Lines that left a write-combining buffer; they "
                             "count in flushes too")),
      busyCycles(cycles(stats, "core_busy_cycles",
                        "Cycles in which instructions entered the window")),
      stallCycles{
          &cycles(
              stats, "core_load_cycles",
              "Cycles with the window or the load queue full behind a load"),
          &cycles(stats, "core_store_buffer_cycles",
                  "Cycles with the store buffer full"),
          &cycles(
              stats, "core_fence_cycles",
              "Cycles with the window or the load queue full behind a fence"),
          &cycles(stats, "core_branch_cycles",
                  "Cycles lost to mispredicted branches"),
          &cycles(stats, "core_fetch_cycles",
                  "Cycles waiting for a line of instructions, which only a "
                  "gem5 recording shows")},
      drainCycles(
          cycles(stats, "core_drain_cycles",
                 "Cycles after the last instruction entered, until all "
                 "had retired and the last persist was durable"))
{
    hitRate(stats, "l1_hit_rate", "L1", l1Accesses, l1Misses);
    hitRate(stats, "l2_hit_rate", "L2", l1Misses, l2Misses);
    hitRate(stats, "llc_hit_rate", "LLC", l2Misses, llcMisses);
}

} // namespace secnvm::replay
