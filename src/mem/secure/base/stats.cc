#include "mem/secure/base/stats.hh"

#include <stdexcept>
#include <utility>

namespace secnvm
{

uint64_t &
Stats::counter(StatInfo info)
{
    counters.push_back({0, info.name, info.sampled, info.partOf});
    uint64_t &cell = counters.back().value;
    add(std::move(info), true, [&cell] { return static_cast<double>(cell); });
    return cell;
}

Histogram &
Stats::distribution(const StatInfo &info)
{
    Histogram &histogram = histograms.emplace_back();
    distributions.push_back(info);
    formula({info.group, info.name + "_mean", info.unit, info.help + ", mean"},
            [&histogram] { return histogram.mean(); });
    for (const int percent : {50, 95, 99}) {
        const std::string rank = std::to_string(percent);
        formula(
            {info.group, info.name + "_p" + rank, info.unit,
             info.help + ", " + rank + "th percentile"},
            [&histogram, percent] { return histogram.percentile(percent); });
    }
    return histogram;
}

void
Stats::formula(StatInfo info, std::function<double()> value)
{
    add(std::move(info), false, std::move(value));
}

void
Stats::constant(StatInfo info, uint64_t value)
{
    info.sampled = Sampled::Exact;
    add(std::move(info), true, [value] { return static_cast<double>(value); });
}

void
Stats::onReset(std::function<void()> hook)
{
    resetHooks.push_back(std::move(hook));
}

double
Stats::value(std::string_view name) const
{
    for (const Stat &stat : listed) {
        if (stat.name == name)
            return stat.value();
    }
    throw std::out_of_range("no statistic " + std::string(name));
}

void
Stats::reset()
{
    for (Counter &counter : counters)
        counter.value = 0;
    for (Histogram &histogram : histograms)
        histogram = Histogram();
    for (const auto &hook : resetHooks)
        hook();
}

void
Stats::add(StatInfo info, bool integral, std::function<double()> value)
{
    for (const Stat &stat : listed) {
        if (stat.name == info.name)
            throw std::logic_error("statistic declared twice: " + info.name);
    }
    listed.push_back({std::move(info), integral, std::move(value)});
}

} // namespace secnvm
