// Applies a source's markers. It gives only the records of the region of
// interest, and turns a sync into flushes and a fence. Once a range has been
// marked persistent, or with `mapped_only`, a store has the Stack flag exactly
// if its first byte lies outside the persistent ranges. Each address is
// replaced by its page's home. A source without markers passes through
// unchanged.

#ifndef SECNVM_WORKLOADS_TRACE_MARKED_SOURCE_HH
#define SECNVM_WORKLOADS_TRACE_MARKED_SOURCE_HH

#include <optional>
#include <string>
#include <vector>

#include "workloads/trace/mapped_files.hh"
#include "workloads/trace/record.hh"

namespace secnvm::workloads
{

class MarkedSource final : public TraceSource
{
  public:
    // `mapped_only` is persistent=mapped. The caller will drop the first
    // `skip` instructions, so no sync flushes what they wrote. This keeps
    // source.findings up to date. `in_place` is page_map=identity.
    explicit MarkedSource(TraceSource &source, bool mapped_only = false,
                          uint64_t skip = 0, bool in_place = false)
        : source(source), mappedOnly(mapped_only), skipLeft(skip),
          restricted(mapped_only), files(in_place)
    {}

    // Passes on the markers of threads, each on a record of its own.
    void
    keepThreadMarkers()
    {
        keepsThreads = true;
    }

    // The batch may be empty, and has no other markers.
    bool next(Batch &batch) override;

    std::string
    name() const override
    {
        return source.name();
    }

  private:
    enum class Phase : uint8_t
    {
        // No region is known of, so everything counts.
        Whole,
        Before,
        Inside,
        After,
    };

    bool
    passing() const
    {
        return phase == Phase::Whole || phase == Phase::Inside;
    }

    void hold(Batch &batch);
    void pass(size_t last, Batch &out);
    // Whether it lies in the skip, which it then shortens.
    bool skipsAll(const Batch &batch);
    bool skips(const Record &record);
    void apply(const Marker &marker, Batch &out);
    void passOn(Marker marker, Batch &out) const;
    // Returns false if `out` is full first.
    bool finishSync(Batch &out);

    TraceSource &source;
    bool mappedOnly;
    uint64_t skipLeft;
    bool skipping = skipLeft != 0;
    Phase phase = Phase::Whole;
    bool passedAny = false;

    // The source's batch, while it is given out in parts.
    Batch held;
    size_t nextRecord = 0;
    size_t nextMarker = 0;
    std::optional<Marker> sync;

    // Whether only `persistent` persists.
    bool restricted;
    RangeMap<bool> persistent;
    bool showsMappings = false;
    bool mappedAny = false;
    MappedFiles files;
    std::optional<Addr> place;
    bool keepsThreads = false;
    uint64_t thread = 0;
};

// Why `workload` cannot run with persistent=mapped.
std::string lacksMappings(const std::string &workload);

// What a user must know of a source that has been read through the above.
std::vector<std::string> findingWarnings(const TraceSource &source);

} // namespace secnvm::workloads

#endif // SECNVM_WORKLOADS_TRACE_MARKED_SOURCE_HH
