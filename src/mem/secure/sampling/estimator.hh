// Notes what each window of a sampled run adds to every count, and at the end
// puts estimates for the whole run in their place. All share one set of
// weights, so counts that add up in the windows add up in the estimates too.
// A part of a count that warming knows is scaled to that count.

#ifndef SECNVM_SAMPLING_ESTIMATOR_HH
#define SECNVM_SAMPLING_ESTIMATOR_HH

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "mem/secure/base/stats.hh"
#include "mem/secure/sampling/windows.hh"

namespace secnvm
{

class Estimator
{
  public:
    Estimator(Stats &stats, uint64_t queue_room)
        : stats(stats), queueRoom(queue_room),
          histograms(stats.histograms.size())
    {}

    // `backlog` is the number of entries in the machine's queues.
    void open(uint64_t weight, Cycles now, uint64_t backlog);
    void close(Cycles now, uint64_t backlog);

    bool
    isOpen() const
    {
        return openedAt.has_value();
    }

    // They count only if a window is open.
    void
    addInstructions(uint64_t count)
    {
        if (isOpen())
            windows.back().instructions += count;
    }

    // Left alone, the queues got rid of so many entries in this time.
    void
    noteDrain(uint64_t entries, Cycles time)
    {
        drainedEntries += entries;
        drainTime += time.count();
    }

    // Overwrites the statistics, fills in `sampling`'s windows, and gives the
    // whole run's cycles. `instructions` are the whole run's. With
    // `wrong_paths`, windows make reads that warming does not.
    Cycles estimate(uint64_t instructions, Sampling &sampling,
                    bool wrong_paths = false);

  private:
    // At a window's two ends.
    struct Backlog
    {
        uint64_t opening = 0;
        uint64_t closing = 0;

        // What the window added to the entries beyond the first `room`.
        double
        gain(uint64_t room = 0) const
        {
            return static_cast<double>(std::max(closing, room)) -
                   static_cast<double>(std::max(opening, room));
        }
    };

    Stats &stats;
    const uint64_t queueRoom;
    std::vector<Window> windows;
    std::optional<Cycles> openedAt;
    // For each window in turn, what it added to each counter.
    std::vector<int64_t> counts;
    std::vector<Histogram> histograms;
    std::vector<Backlog> backlogs;
    uint64_t drainedEntries = 0;
    uint64_t drainTime = 0;
};

} // namespace secnvm

#endif // SECNVM_SAMPLING_ESTIMATOR_HH
