#include "mem/secure/sampling/estimator.hh"

#include <algorithm>
#include <cmath>
#include <map>
#include <string_view>
#include <utility>

#include "mem/secure/sampling/calibration.hh"

namespace secnvm
{
namespace
{

// The counts that explain most of the time, those that explain more first.
constexpr std::string_view Controls[] = {"persistent_stores",
                                         "llc_misses",
                                         "persists",
                                         "counter_overflows",
                                         "llc_writebacks",
                                         "flushes",
                                         "mispredicts",
                                         "l1_misses",
                                         "l2_misses",
                                         "fences",
                                         "nvm_reads",
                                         "stores",
                                         "epochs"};

// In standard errors: a gain that chance seldom explains.
constexpr double Telling = 2.5;

uint64_t
rounded(double estimate)
{
    return std::llround(std::max(estimate, 0.0));
}

// A counter as the weighted windows give it, and as it is reported.
struct Total
{
    double seen = 0;
    const Stats::Counter *counter = nullptr;

    double
    whole() const
    {
        return static_cast<double>(counter->value);
    }
};

// A part of a part must be declared after it.
void
scaleParts(Stats &stats, const std::map<std::string_view, Total> &totals)
{
    for (Stats::Counter &part : stats.counters) {
        if (part.partOf.empty())
            continue;
        double seen = 0;
        double whole = 0;
        for (const std::string &name : part.partOf) {
            seen += totals.at(name).seen;
            whole += totals.at(name).whole();
        }
        const double share = seen > 0 ? totals.at(part.name).seen / seen : 0;
        part.value = rounded(std::min(share, 1.0) * whole);
    }
}

} // anonymous namespace

void
Estimator::open(uint64_t weight, Cycles now, uint64_t backlog)
{
    windows.push_back({0, weight});
    openedAt = now;
    backlogs.push_back({backlog});
    for (const Stats::Counter &counter : stats.counters)
        counts.push_back(static_cast<int64_t>(counter.value));
    for (Histogram &histogram : stats.histograms)
        histogram = Histogram();
}

void
Estimator::close(Cycles now, uint64_t backlog)
{
    const Cycles from = std::exchange(openedAt, std::nullopt).value();
    Window &window = windows.back();
    window.cycles = (std::max(now, from) - from).count();
    backlogs.back().closing = backlog;
    int64_t *count = &counts[counts.size() - stats.counters.size()];
    for (const Stats::Counter &counter : stats.counters) {
        *count = static_cast<int64_t>(counter.value) - *count;
        count++;
    }
    for (size_t index = 0; index < histograms.size(); index++)
        histograms[index].add(stats.histograms[index], window.weight);
}

Cycles
Estimator::estimate(uint64_t instructions, Sampling &sampling,
                    bool wrong_paths)
{
    const auto column = [&](const auto &value_of) {
        Calibration::Column values(windows.size());
        for (size_t at = 0; at < windows.size(); at++)
            values[at] = static_cast<double>(value_of(at));
        return values;
    };
    const auto field = [&](uint64_t Window::*member) {
        return column([&](size_t at) { return windows[at].*member; });
    };
    const size_t width = stats.counters.size();
    const auto counted = [&](size_t index) {
        return column([&](size_t at) { return counts[at * width + index]; });
    };
    const auto index_of = [&](std::string_view name) {
        size_t index = 0;
        while (index < width && stats.counters[index].name != name)
            index++;
        return index;
    };
    const auto known = [&](Sampled kind) {
        return kind == Sampled::Exact || kind == Sampled::Peak ||
               (kind == Sampled::Warmed && sampling.warmedScheme);
    };

    Calibration weights(field(&Window::weight));
    weights.match(field(&Window::instructions),
                  static_cast<double>(instructions));
    for (const std::string_view name : Controls) {
        const size_t index = index_of(name);
        if (index == width || (wrong_paths && name == "nvm_reads"))
            continue;
        const Stats::Counter &counter = stats.counters[index];
        if (known(counter.sampled))
            weights.match(counted(index), static_cast<double>(counter.value),
                          counter.sampled != Sampled::Exact);
    }

    // A closing epoch can bring more persists than all the queues hold, and a
    // window that only piles one up has not paid for it.
    const double persists = stats.value("persists");
    sampling.unseenPersists =
        persists - weights.total(counted(index_of("persists"))) +
        weights.total(
            column([&](size_t at) { return backlogs[at].gain(queueRoom); }));

    // A run begins and ends with empty queues. Windows that gain entries on
    // the whole have not paid for those either.
    const Calibration::Column gains =
        column([&](size_t at) { return backlogs[at].gain(); });
    const double gained = weights.beyondChance(gains, Telling);
    weights.match(gains, 0);

    std::vector<double> seen(width);
    std::map<std::string_view, Total> totals;
    for (size_t index = 0; index < width; index++) {
        const Stats::Counter &counter = stats.counters[index];
        seen[index] = weights.total(counted(index));
        totals[counter.name] = {seen[index], &counter};
    }
    for (const char *name : {"nvm_reads", "nvm_writes"}) {
        const Total &traffic = totals.at(name);
        if (known(traffic.counter->sampled) && traffic.whole() > 0) {
            sampling.seenTraffic =
                std::min(sampling.seenTraffic, traffic.seen / traffic.whole());
        }
    }

    // By index, since a counter that is not listed has no name.
    for (size_t index = 0; index < width; index++) {
        Stats::Counter &counter = stats.counters[index];
        if (!known(counter.sampled))
            counter.value = rounded(seen[index]);
    }
    scaleParts(stats, totals);
    std::move(histograms.begin(), histograms.end(), stats.histograms.begin());

    const Calibration::Column times = field(&Window::cycles);
    const double total = weights.total(times);
    const Cycles cycles(rounded(total));
    const Calibration::Column errors = weights.errors(times);
    for (size_t at = 0; at < windows.size(); at++)
        windows[at].error = errors[at] / std::max(total, 1.0);
    // The weights can only guess what such a gain costs. An entry may hold the
    // core up about as often as the queues are busy.
    const double entry_share =
        ratio(drainTime, drainedEntries) / std::max(total, 1.0);
    sampling.unfilled =
        gained * entry_share * std::min(persists * entry_share, 1.0);
    sampling.windows = std::move(windows);
    stats.estimatedTime = cycles;
    return cycles;
}

} // namespace secnvm
