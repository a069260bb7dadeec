// Shows the model's statistics in gem5's. Each is read from the model when it
// is dumped, so there is no second count that could differ.

#ifndef SECNVM_GEM5_STAT_MIRROR_HH
#define SECNVM_GEM5_STAT_MIRROR_HH

#include <deque>
#include <functional>

#include "base/statistics.hh"
#include "mem/secure/base/stats.hh"

namespace gem5
{

class StatMirror
{
  public:
    // Must be called before gem5 enables its statistics.
    void
    add(statistics::Group &owner, const secnvm::StatInfo &stat,
        const std::function<double()> &value)
    {
        shown
            .emplace_back(&owner, stat.name.c_str(), unitOf(stat.unit),
                          stat.help.c_str())
            .functor(value);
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
};

} // namespace gem5

#endif // SECNVM_GEM5_STAT_MIRROR_HH
