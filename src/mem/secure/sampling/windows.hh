// What a sampled run reports beside its statistics, in either engine. The
// interval of a slowdown is made from two of these.

#ifndef SECNVM_SAMPLING_WINDOWS_HH
#define SECNVM_SAMPLING_WINDOWS_HH

#include <cstdint>
#include <vector>

#include "mem/secure/base/stats.hh"

namespace secnvm
{

// One of a sampled run's detailed stretches.
struct Window
{
    uint64_t instructions = 0;
    // It stands for so many stretches like itself.
    uint64_t weight = 1;
    uint64_t cycles = 0;
    // Its part in the error of the run's `cycles`, as a share of them. The
    // sum of the squares is the variance if the windows are independent.
    double error = 0;
};

struct Sampling
{
    // The last has no instructions, and holds the drain at the run's end.
    std::vector<Window> windows;
    // In the windows, and on the way into them.
    uint64_t detailedInstructions = 0;
    bool warmedScheme = false;
    // Those of the run, less those that the weighted windows saw through.
    double unseenPersists = 0;
    // Of the work, in instructions that were too long for a cell.
    double uncutShare = 0;
    // The share of the device's reads that the weighted windows saw, or that
    // of its writes if it is smaller.
    double seenTraffic = 1;
    // If the queues were still filling in the windows, the time that this may
    // have left out, as a share of the run's.
    double unfilled = 0;

    // Whether the run can say nothing of a statistic.
    bool
    lacks(const StatInfo &stat) const
    {
        return stat.sampled == Sampled::Absent ||
               (stat.sampled == Sampled::Peak && !warmedScheme);
    }
};

} // namespace secnvm

#endif // SECNVM_SAMPLING_WINDOWS_HH
