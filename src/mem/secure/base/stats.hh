// Statistics. Each is declared once, by the component that counts it, under
// the name that it has in results. Engines only list them and reset them.

#ifndef SECNVM_BASE_STATS_HH
#define SECNVM_BASE_STATS_HH

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mem/secure/base/histogram.hh"
#include "mem/secure/base/types.hh"

namespace secnvm
{

// What a sampled run knows of a statistic.
enum class Sampled : uint8_t
{
    // The windows give it. So do they a formula of counters and parameters.
    Estimated,
    // Warming counts it too, and timing has no effect on it.
    Exact,
    // Warming counts it too if the scheme has warm(); else it is estimated.
    Warmed,
    // The same for a maximum, which is absent if it is not warmed.
    Peak,
    Absent,
};

struct StatInfo
{
    // The component that owns it. In gem5 this picks the SimObject.
    std::string group;
    // Unique in its Stats, whatever the group.
    std::string name;
    // "count", "cycles", "bytes", "ratio", ...
    std::string unit;
    std::string help;
    Sampled sampled = Sampled::Estimated;
    // The counters of whose sum this one is a part. A sampled run estimates
    // only how large a part, so that it never exceeds them.
    std::vector<std::string> partOf{};
};

struct Stat : StatInfo
{
    bool integral = false;
    std::function<double()> value;
};

class Stats
{
  public:
    struct Counter
    {
        uint64_t value = 0;
        // Empty if it is not listed.
        std::string name;
        Sampled sampled = Sampled::Estimated;
        std::vector<std::string> partOf{};
    };

    Stats() = default;
    Stats(const Stats &) = delete;
    Stats &operator=(const Stats &) = delete;

    // The references stay valid as long as this object does.
    uint64_t &counter(StatInfo info);

    // A count that only formulas read.
    uint64_t &
    unlisted()
    {
        return counters.emplace_back().value;
    }

    // Lists NAME_mean, NAME_p50, NAME_p95 and NAME_p99.
    Histogram &distribution(const StatInfo &info);

    // A value computed from others when it is read.
    void formula(StatInfo info, std::function<double()> value);

    // A whole number that follows from the parameters alone.
    void constant(StatInfo info, uint64_t value);

    // For a component that must restart a measurement in progress.
    void onReset(std::function<void()> hook);

    const std::vector<Stat> &
    all() const
    {
        return listed;
    }

    // Throws std::out_of_range for an unknown name.
    double value(std::string_view name) const;

    void reset();

    // A sampled run overwrites these with its estimates for the whole run.
    std::deque<Counter> counters;
    std::deque<Histogram> histograms;
    // What each of those measures.
    std::vector<StatInfo> distributions;
    // Formulas take this for the time measured, if it is set.
    std::optional<Cycles> estimatedTime;

  private:
    void add(StatInfo info, bool integral, std::function<double()> value);

    std::vector<Stat> listed;
    std::vector<std::function<void()>> resetHooks;
};

// part / whole, or 0 where there is no whole.
inline double
ratio(uint64_t part, uint64_t whole)
{
    return whole ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

} // namespace secnvm

#endif // SECNVM_BASE_STATS_HH
