#include "replay/threads.hh"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "replay/cache/hierarchy.hh"
#include "replay/feeder.hh"
#include "replay/machine.hh"

namespace secnvm::replay
{
namespace
{

// One core's supply of accesses. A batch of them ends at each marker.
class Lane
{
  public:
    Lane(TraceSource &source, const ParamSet &params, PageMap &pages,
         TagArray &llc)
        : caches(params, pages, llc), source(source), pages(pages)
    {}

    // Gives null once at the warm-up's end, and then at the run's.
    const AccessBatch *
    next()
    {
        if (std::exchange(warmupEnded, false))
            return nullptr;
        out.clear();
        wait.reset();
        for (size_t count = 0; count < GrainRecords && refill(); count++) {
            Record &record = batch.records[cursor];
            if (exceedsGrain(record)) {
                if (count == 0)
                    filter(cutBeforeAccess(record));
                break;
            }
            given++;
            filter(record);
            if (takeMarker(cursor++))
                break;
        }
        pages.takeNewPages(out.newPages);
        return out.accesses.empty() ? nullptr : &out;
    }

    // Simulated time has reached the end of the last batch.
    void
    catchUp()
    {
        reached = given;
    }

    // Whether its first `records` have run, and their stores are complete.
    // `completed` is the store buffer's count.
    bool
    hasCompleted(uint64_t records, uint64_t completed)
    {
        retire(completed);
        return reached >= records &&
               (buffered.empty() || buffered.front() > records);
    }

    void
    retire(uint64_t completed)
    {
        for (; retired < completed; retired++) {
            reached = std::max(reached, buffered.front());
            buffered.pop_front();
        }
    }

    Hierarchy caches;
    // What the next batch must wait for.
    std::optional<Marker> wait;
    uint64_t instructions = 0;

  private:
    bool
    refill()
    {
        if (cursor < batch.records.size())
            return true;
        cursor = marker = 0;
        return source.next(batch);
    }

    void
    filter(const Record &record)
    {
        const size_t first = out.accesses.size();
        caches.filter(&record, &record + 1, batch.values, out);
        instructions += record.instructions;
        for (size_t index = first; index < out.accesses.size(); index++) {
            const Op op = out.accesses[index].op;
            if (op == Op::Store || op == Op::Flush || op == Op::Fence)
                buffered.push_back(given);
        }
    }

    bool
    takeMarker(size_t record)
    {
        if (marker == batch.markers.size() ||
            batch.markers[marker].record != record)
            return false;
        const Marker &found = batch.markers[marker++];
        if (found.kind == Marker::Kind::Acquire)
            wait = found;
        warmupEnded = found.kind == Marker::Kind::RegionBegin;
        return true;
    }

    TraceSource &source;
    PageMap &pages;
    Batch batch;
    size_t cursor = 0;
    size_t marker = 0;
    AccessBatch out;
    bool warmupEnded = false;
    // Records handed to the core, and those that it is known to have run.
    uint64_t given = 0;
    uint64_t reached = 0;
    // The record of each entry that has yet to leave the store buffer.
    std::deque<uint64_t> buffered;
    uint64_t retired = 0;
};

} // anonymous namespace

RunResult
runThreads(const std::vector<TraceSource *> &cores, const std::string &name,
           const ParamSet &params, const RunOptions &options)
{
    ParamSet resolved = params;
    resolveParams(resolved);
    PageMap pages(resolved, name);
    TagArray llc = makeCache(resolved, "llc");
    std::deque<Lane> lanes;
    for (TraceSource *source : cores) {
        Lane &lane = lanes.emplace_back(*source, resolved, pages, llc);
        lane.caches.ignoresFlushes = ignoresFlushes(options, resolved);
        for (size_t other = 0; other + 1 < lanes.size(); other++)
            lane.caches.shareWith(lanes[other].caches);
    }
    Machine machine(
        options.schemes.at(0), resolved,
        std::vector<double>(cores.size(), resolved.real("trace_ipc")));

    const auto supply = [&](unsigned core) {
        lanes[core].retire(machine.storesCompleted(core));
        if (options.progress) {
            uint64_t done = 0;
            for (const Lane &lane : lanes)
                done += lane.instructions;
            options.progress(done);
        }
        return lanes[core].next();
    };
    const auto waits = [&](unsigned core) {
        lanes[core].catchUp();
        const std::optional<Marker> &wait = lanes[core].wait;
        return wait && !lanes[wait->bytes].hasCompleted(
                           wait->addr, machine.storesCompleted(wait->bytes));
    };
    if (options.warmup != 0) {
        machine.execute(supply, waits);
        machine.endWarmup();
    }
    const Cycles waited = machine.execute(supply, waits);
    RunResult result = machine.finish();
    result.stats.push_back({{"core", "thread_wait_cycles", "cycles", ""},
                            true,
                            static_cast<double>(waited.count())});
    return result;
}

} // namespace secnvm::replay
