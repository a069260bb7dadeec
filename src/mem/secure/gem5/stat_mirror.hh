// Shows the model's statistics in gem5's. Each is read from the model when it
// is dumped, so there is no second count that could differ.

#ifndef SECNVM_GEM5_STAT_MIRROR_HH
#define SECNVM_GEM5_STAT_MIRROR_HH

#include <algorithm>
#include <climits>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "base/statistics.hh"
#include "mem/secure/base/stats.hh"

namespace gem5
{

class StatMirror
{
  public:
    // These two must be called before gem5 enables its statistics.

    void
    add(statistics::Group &owner, const secnvm::StatInfo &stat,
        const std::function<double()> &value)
    {
        const auto show = [&](const std::string &name) {
            shown
                .emplace_back(&owner, name.c_str(), unitOf(stat.unit),
                              stat.help.c_str())
                .functor(value);
        };
        show(stat.name);
        // So counter_cache.counter_cache_hits is counter_cache.hits too.
        if (const std::string prefix = stat.group + "_";
            stat.name.compare(0, prefix.size(), prefix) == 0)
            show(stat.name.substr(prefix.size()));
    }

    void
    add(statistics::Group &owner, const secnvm::StatInfo &stat,
        const secnvm::Histogram &source)
    {
        constexpr unsigned Buckets = 32;
        histograms
            .emplace_back(&owner, stat.name.c_str(), unitOf(stat.unit),
                          stat.help.c_str())
            .init(Buckets)
            .flags(statistics::pdf);
        sources.push_back(&source);
    }

    // To be called before each dump.
    void
    fillHistograms()
    {
        for (size_t index = 0; index < sources.size(); index++) {
            statistics::Histogram &histogram = histograms[index];
            histogram.reset();
            sources[index]->forEach([&](double value, uint64_t samples) {
                for (uint64_t part = 0; samples > 0; samples -= part) {
                    part = std::min<uint64_t>(samples, INT_MAX);
                    histogram.sample(value, int(part));
                }
            });
        }
    }

  private:
    static const statistics::units::Base *
    unitOf(const std::string &unit)
    {
        if (unit == "count")
            return statistics::units::Count::get();
        if (unit == "cycles")
            return statistics::units::Cycle::get();
        if (unit == "bytes")
            return statistics::units::Byte::get();
        if (unit == "ratio")
            return statistics::units::Ratio::get();
        return statistics::units::Unspecified::get();
    }

    std::deque<statistics::Value> shown;
    std::deque<statistics::Histogram> histograms;
    std::vector<const secnvm::Histogram *> sources;
};

} // namespace gem5

#endif // SECNVM_GEM5_STAT_MIRROR_HH
