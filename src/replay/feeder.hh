// Reads a workload once, and prepares it for every machine of a run: it cuts
// out the warm-up and the measured instructions, and passes them through the
// caches. An access belongs to the region of the instruction that makes it,
// wherever the source's records and batches happen to end.

#ifndef SECNVM_REPLAY_FEEDER_HH
#define SECNVM_REPLAY_FEEDER_HH

#include <cstdint>
#include <memory>

#include "replay/cache/hierarchy.hh"
#include "replay/run.hh"
#include "workloads/profile/steady_source.hh"
#include "workloads/trace/cutting.hh"
#include "workloads/trace/marked_source.hh"

namespace secnvm::replay
{

// With several cores, a chunk takes at most so many records, and no access
// that lies behind more than so many instructions.
constexpr size_t GrainRecords = 16;
constexpr uint32_t GrainInstructions = 256;

inline bool
exceedsGrain(const Record &record)
{
    return record.instructions > GrainInstructions;
}

struct Chunk : AccessBatch
{
    // Measurement begins after these accesses.
    bool endsWarmup = false;
};

class Feeder
{
  public:
    Feeder(TraceSource &source, const ParamSet &params,
           const RunOptions &options);

    struct Shared
    {
        std::shared_ptr<PageMap> pages;
        std::shared_ptr<TagArray> llc;
    };

    // For one core of several. Its chunks are small, so that the cores reach
    // the LLC close to the order of simulated time.
    Feeder(TraceSource &source, const ParamSet &params,
           const RunOptions &options, Shared shared);

    void
    shareCachesWith(Feeder &other)
    {
        caches.shareWith(other.caches);
    }

    // Passes the next part of the source's prologue through the caches.
    // Returns false at its end.
    bool nextPrologue(SteadySource &steady, AccessBatch &out);

    // Returns false, with nothing in the chunk, when the run is over. Throws
    // InputError.
    bool next(Chunk &chunk);

  private:
    bool refill();
    // Takes the batch's records up to the region's end; true if it got there.
    bool take(Chunk &chunk);
    void checkEnd() const;

    MarkedSource source;
    const RunOptions &options;
    Shared shared;
    bool fineGrained = true;
    Hierarchy caches;
    Batch batch;
    size_t cursor = 0;
    Regions regions;
    uint64_t consumed = 0;
    bool measuredAny = false;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_FEEDER_HH
