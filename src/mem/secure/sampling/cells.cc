#include "mem/secure/sampling/cells.hh"

#include <algorithm>

#include "mem/secure/base/errors.hh"
#include "mem/secure/device/traffic_export.hh"

namespace secnvm
{

ParamSpecs
samplingParamSpecs()
{
    return {ParamSpec::count("sample_window", "4000", 1000, 1000000000,
                             "instructions",
                             "The length of a sampled run's windows, less "
                             "where they have many stores or misses"),
            ParamSpec::count(
                "sample_lead", "2", 0, 1000000, "windows",
                "What is simulated in detail before each of "
                "them, to fill the queues; five times as much or more "
                "where stores are sparse or in bursts, or lines are flushed")};
}

WindowPlan
planWindows(uint64_t samples, const ParamSet &params, uint64_t sample_window,
            uint64_t sample_lead, uint64_t store_buffer)
{
    // About that of 100M instructions. A shorter run needs no sampling.
    constexpr uint64_t UsualWork = 150000000;
    // No scheme takes this long for a persist.
    constexpr uint64_t WidestGap = 1000;
    const uint64_t queued = store_buffer + params.count("wpq_entries") +
                            params.count("ptt_entries");
    // The longest lead of two cells so outlasts a drain of full queues.
    constexpr uint64_t HalfThePath = 4;
    const uint64_t growth = std::max<uint64_t>(
        queued * HalfThePath * params.count("mac_latency") / sample_window, 5);
    return {samples,
            UsualWork / sample_window,
            sample_window,
            {sample_lead, queued, sample_window / WidestGap, growth},
            params.count("seed")};
}

void
checkSampling(const ParamSet &params, bool filtered)
{
    const auto refuse = [](const std::string &what) {
        throw InputError(what + " needs every access in detail, so it cannot "
                                "go with --samples");
    };
    if (filtered)
        refuse("a trace that caches have filtered");
    if (params.flag("functional"))
        refuse("functional=true");
    if (params.count("timeline_persists") != 0)
        refuse("a timeline");
    for (const TrafficExport::Choice &choice : TrafficExport::Choices) {
        if (!params.text(choice.parameter).empty())
            refuse(choice.parameter);
    }
}

} // namespace secnvm
