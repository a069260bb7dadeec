// Deals a program's threads out to cores, as a binary trace for each, and
// works out where one core must wait for another: at a load of what another
// core stored last, and at an Acquire of what another released. Every wait is
// for a record that came earlier in the source, so the cores cannot deadlock.
//
// The traces hold three kinds of marker, each on a record of its own:
// - Acquire: wait until core `bytes` has completed its first `addr` records.
// - Release: another core may wait for this place.
// - RegionBegin: the warm-up ends.

#ifndef SECNVM_WORKLOADS_TRACE_THREAD_SPLITTER_HH
#define SECNVM_WORKLOADS_TRACE_THREAD_SPLITTER_HH

#include <functional>
#include <vector>

#include "workloads/trace/writer.hh"

namespace secnvm::workloads
{

// The counts are of all threads' instructions together, in the source's order.
struct SplitOptions
{
    bool mappedOnly = false;
    uint64_t skip = 0;
    uint64_t warmup = 0;
    // 0 for all that are left.
    uint64_t instructions = 0;
    // Called often, with the instructions consumed so far. It may throw.
    std::function<void(uint64_t)> progress;
    // page_map=identity.
    bool inPlace = false;
};

// Finishes the writers. Throws InputError or RunError.
void splitThreads(TraceSource &source, std::vector<TraceWriter> &cores,
                  const SplitOptions &options);

} // namespace secnvm::workloads

#endif // SECNVM_WORKLOADS_TRACE_THREAD_SPLITTER_HH
