// What every workload is to the replay engine: a stream of records in program
// order, with virtual addresses. Sources decode in batches and never hold a
// whole trace.

#ifndef SECNVM_WORKLOADS_TRACE_RECORD_HH
#define SECNVM_WORKLOADS_TRACE_RECORD_HH

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "mem/secure/base/types.hh"

namespace secnvm::workloads
{

enum class Op : uint8_t
{
    // Only the instructions, with no access.
    Compute,
    Load,
    Store,
    // clwb, clflush or clflushopt.
    Flush,
    // sfence, mfence or a locked instruction.
    Fence,
    // The last instruction is a branch that was mispredicted.
    Mispredict,
    // The next instruction's line was not in the L1 instruction cache.
    Fetch,
    // A load that nothing waits for: on a wrong path, or a prefetch.
    Prefetch,
};

constexpr unsigned NumOps = 8;

constexpr bool
hasAddress(Op op)
{
    return op == Op::Load || op == Op::Store || op == Op::Flush ||
           op == Op::Fetch || op == Op::Prefetch;
}

// What a recording knows of the core that it was made on, in cycles that hold
// no wait for memory.
struct Timing
{
    static constexpr unsigned Max = 255;

    // These two are since the previous record: places in the window, and the
    // time that the front end takes to deliver them.
    uint8_t microOps = 0;
    uint8_t gap = 0;
    // The arithmetic that it waits for, from entering the window and from the
    // result of the load that it depends on.
    uint8_t wait = 0;
    uint8_t afterLoad = 0;
};

struct Record
{
    static constexpr uint8_t Stack = 1;
    // `value` holds the offset of the store's bytes in Batch::values.
    static constexpr uint8_t HasValue = 2;
    // A Timing lies in Batch::values, and ends at the offset `value`.
    static constexpr uint8_t Timed = 4;
    // A store that passes the caches by.
    static constexpr uint8_t NonTemporal = 8;
    // A flush that evicts its line: clflushopt, or with Serial, clflush.
    static constexpr uint8_t Evicts = 16;
    // No younger load or store passes it.
    static constexpr uint8_t Serial = 32;
    // Those three, shifted down, are the variant of a binary trace.
    static constexpr unsigned VariantShift = 3;
    static constexpr unsigned MaxSize = 4096;

    Addr addr = 0;
    // Instructions since the previous record. The last of them makes this
    // access; 0 means the same instruction as the previous record's.
    uint32_t instructions = 0;
    uint32_t value = 0;
    // Bytes, from 1 to 4096. An access may cross lines and pages.
    uint16_t size = 0;
    // The address (or the branch's outcome) needs the result of the n-th load
    // before this record; 0 if it needs none or the source does not know.
    uint16_t dependence = 0;
    Op op = Op::Compute;
    uint8_t flags = 0;
};

// Something that the program says about itself, between two records.
struct Marker
{
    enum class Kind : uint8_t
    {
        RegionBegin,
        RegionEnd,
        // Stores to the `bytes` from `addr` must persist, or no longer must.
        Persistent,
        Volatile,
        // msync or its kin, on that range of places.
        Sync,
        // The range becomes a shared mapping of a file, or is none any more.
        Mapped,
        Unmapped,
        // The next records are those of thread number `addr`. `bytes` is 1 if
        // the threads were recorded in long turns.
        Thread,
        // What the thread has done so far comes before what another does after
        // its next Acquire, or load, of `addr`.
        Release,
        Acquire,
        // The next range that is Mapped shows what lies at the place `addr`.
        // Without this, a range's place is its address.
        Place,
    };

    Kind kind = Kind::RegionBegin;
    Addr addr = 0;
    uint64_t bytes = 0;
    // It follows this record of its batch.
    uint32_t record = 0;
};

// From here on, `home` stands in the records for the program's page `addr`.
struct Alias
{
    Addr addr = 0;
    Addr home = 0;
};

struct Batch
{
    std::vector<Record> records;
    std::vector<uint8_t> values;
    std::vector<Marker> markers;
    std::vector<Alias> aliases;

    void
    clear()
    {
        records.clear();
        values.clear();
        markers.clear();
        aliases.clear();
    }
};

// What the markers have shown of the program, in the records given out so far.
struct Findings
{
    std::set<uint64_t> threads;
    // Those that the threads were dealt out to.
    size_t cores = 1;
    bool longTurns = false;
    // It has mapped a file, and all its memory persists.
    bool wholeHeap = false;
    // With persistent=mapped: it has made a store, and one that persists.
    bool storedAny = false;
    bool storedPersistent = false;
};

class TraceSource
{
  public:
    virtual ~TraceSource() = default;

    // Replaces the batch's content by the next few thousand records. Returns
    // false at the end. Throws InputError, naming the file and the place.
    virtual bool next(Batch &batch) = 0;

    // The file's or the profile's name, for messages.
    virtual std::string name() const = 0;

    Findings findings;
};

} // namespace secnvm::workloads

#endif // SECNVM_WORKLOADS_TRACE_RECORD_HH
