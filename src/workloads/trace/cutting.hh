// Cuts a stream of records at a count of instructions. An access belongs to
// the instruction that makes it, so a record that lies across a cut leaves
// only instructions before it.

#ifndef SECNVM_WORKLOADS_TRACE_CUTTING_HH
#define SECNVM_WORKLOADS_TRACE_CUTTING_HH

#include <array>
#include <cstdint>
#include <limits>

#include "workloads/trace/record.hh"

namespace secnvm::workloads
{

// Takes the record's first instructions off it, as a record with no access.
inline Record
cutOff(Record &record, uint64_t instructions)
{
    Record front;
    front.instructions = instructions;
    record.instructions -= instructions;
    return front;
}

inline Record
cutBeforeAccess(Record &record)
{
    return cutOff(record, record.instructions - 1);
}

// What lies before a cut.
struct Cut
{
    // Of the whole records.
    Record *end;
    // Cut off the record at `end`. It may be empty.
    Record rest;
    uint64_t instructions;
    // False if the records ran out first.
    bool reached;
};

inline Cut
cutAfter(Record *first, Record *end, uint64_t instructions)
{
    uint64_t room = instructions;
    for (; first != end && first->instructions <= room; first++)
        room -= first->instructions;
    if (first == end)
        return {end, {}, instructions - room, false};
    return {first, cutOff(*first, room), instructions, true};
}

enum class Region
{
    Skip,
    Warmup,
    Measure,
    Done,
};

// Where a run is among its regions. It never enters an empty one.
class Regions
{
  public:
    // With `instructions` 0, the measurement has no end.
    Regions(uint64_t skip, uint64_t warmup, uint64_t instructions)
        : lengths{skip, warmup, instructions ? instructions : Endless, Endless}
    {
        enter(0);
    }

    void
    enterNext()
    {
        enter(static_cast<size_t>(now) + 1);
    }

    Region now = Region::Skip;
    // Instructions that it still takes.
    uint64_t left = 0;

  private:
    static constexpr uint64_t Endless = std::numeric_limits<uint64_t>::max();

    void
    enter(size_t index)
    {
        while (lengths[index] == 0)
            index++;
        now = static_cast<Region>(index);
        left = lengths[index];
    }

    std::array<uint64_t, 4> lengths;
};

} // namespace secnvm::workloads

#endif // SECNVM_WORKLOADS_TRACE_CUTTING_HH
