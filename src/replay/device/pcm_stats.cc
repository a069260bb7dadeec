#include "replay/device/pcm_stats.hh"

#include <functional>
#include <vector>

#include "replay/device/devices.hh"

namespace secnvm::replay
{

PcmStats::PcmStats(const ParamSet &params, const EventQueue &events,
                   Stats &stats)
    : cellWrites(declareCellWrites(stats)),
      bankReads(declareDeviceCount(stats, "pcm_bank_reads",
                                   "Reads that reached a bank",
                                   {"nvm_reads"})),
      bankWrites(declareDeviceCount(stats, "pcm_bank_writes",
                                    "Writes that reached a bank",
                                    {"cell_writes"})),
      rowHits(declareDeviceCount(stats, "pcm_row_hits",
                                 "Accesses that found their row open",
                                 {"pcm_bank_reads", "pcm_bank_writes"})),
      mergedWrites(declareMergedWrites(stats)),
      forwardedReads(declareDeviceCount(stats, "pcm_forwarded_reads",
                                        "Reads that the write queue served",
                                        {"nvm_reads"})),
      answeredReads(stats.unlisted()), readCycles(stats.unlisted()),
      wear(stats, params.count("endurance"), [this] { return seconds(); }),
      events(events), stats(stats), period(corePeriod(params))
{
    stats.formula({"device", "pcm_row_hit_rate", "ratio",
                   "Share of the banks' accesses that found their row open"},
                  [this] { return ratio(rowHits, bankReads + bankWrites); });
    stats.formula({"device", "pcm_read_latency_mean", "cycles",
                   "From a read's acceptance to its answer, mean"},
                  [this] { return ratio(readCycles, answeredReads); });
    declareEnergy(params, stats);
    stats.onReset([this] { measuredFrom = this->events.now(); });
}

void
PcmStats::declareEnergy(const ParamSet &params, Stats &stats)
{
    std::vector<std::function<double()>> parts;
    const auto part = [&](const char *name, const char *help, double each,
                          const auto &amount) {
        parts.emplace_back(
            [each, amount] { return each * static_cast<double>(amount()); });
        stats.formula({"device", name, "nJ", help}, parts.back());
    };
    part("pcm_activate_energy_nj", "Energy of opening rows",
         params.real("pcm_activate_energy"),
         [this] { return bankReads + bankWrites - rowHits; });
    part("pcm_read_energy_nj", "Energy of the reads that reached a bank",
         params.real("pcm_read_energy"), [this] { return bankReads; });
    part("pcm_write_energy_nj",
         "Energy of the writes that did not merge, those still queued too",
         params.real("pcm_write_energy"), [this] { return cellWrites; });
    part("pcm_standby_energy_nj", "Energy that the ranks draw at all times",
         params.real("pcm_standby_power") * 1e6 *
             static_cast<double>(params.count("channels") *
                                 params.count("pcm_ranks")),
         [this] { return seconds(); });
    stats.formula({"device", "energy_nj", "nJ",
                   "The device's energy, with each part counted once"},
                  [parts] {
                      double sum = 0;
                      for (const auto &energy : parts)
                          sum += energy();
                      return sum;
                  });
}

double
PcmStats::seconds() const
{
    const Cycles time =
        stats.estimatedTime.value_or(events.now() - measuredFrom);
    return static_cast<double>(period.count() * time.count()) * 1e-12;
}

} // namespace secnvm::replay
