// A core's stores, flushes and fences, from dispatch until they complete. Once
// committed they leave in program order with one in flight, as on gem5's x86
// O3 CPU, and each is reported to the model as it completes in L1.
//
// Its one timer is not an event, since most stores would then cost more to
// schedule than to simulate: whoever runs the events calls complete() at
// due().

#ifndef SECNVM_REPLAY_CORE_STORE_BUFFER_HH
#define SECNVM_REPLAY_CORE_STORE_BUFFER_HH

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "replay/cache/access.hh"
#include "replay/core/miss_unit.hh"
#include "replay/core/slots.hh"
#include "replay/core/uncore.hh"

namespace secnvm::replay
{

class StoreBuffer
{
  public:
    // `fenced` runs when a fence completes. Up to `most_posted` lines of
    // non-temporal stores are on their way at once.
    StoreBuffer(unsigned core, unsigned capacity, unsigned most_posted,
                const Uncore &uncore, MissUnit &misses,
                const Callback &fenced);

    // Entries since the start of the run.
    uint64_t
    taken() const
    {
        return tail;
    }
    uint64_t
    completed() const
    {
        return head;
    }

    bool
    drained() const
    {
        return head == tail && posted == 0;
    }

    bool
    full() const
    {
        return tail - head == capacity;
    }

    // When the next entry has room. Needs !full().
    Cycles
    roomAt() const
    {
        return entries[tail - capacity].time;
    }

    // When the last completed entry left.
    Cycles
    freeAt() const
    {
        return lastDone;
    }

    // The entries that have not left by `now`.
    uint64_t backlog(Cycles now) const;

    // Acts as if every entry had left so much later. Needs drained().
    void shift(Cycles delay);

    // `values` is its batch's.
    [[gnu::always_inline]] void
    push(const Access &access, const uint8_t *values, MissUnit::Ticket line)
    {
        if (access.flags & Record::HasValue)
            std::copy_n(values + access.value, access.size,
                        bytes[tail].data());
        append(access, line).writeBack =
            access.op == Op::Flush && access.writeBacks != 0;
    }

    [[gnu::always_inline]] void
    pushPlain(const Access &access)
    {
        const MissUnit::Ticket line = misses.find(access.addr);
        append(access, line).plain = !line.fill;
    }

    // The oldest entry that was not committed may leave from `when` on.
    void
    commit(Cycles when)
    {
        entries[committed].time = when;
        if (committed++ == head)
            start();
    }

    // Whether the youngest store that overlaps the load holds all its bytes.
    bool forwards(const Access &load) const;

    // If the load reads a store that is behind a fence, or may not pass a
    // fence, that fence's `addr`.
    std::optional<uint64_t> fenceAheadOfSource(const Access &load) const;

    // If an older store to the victim is still here, the write-back must carry
    // its bytes: this then sends it after that store, and returns true.
    bool postpone(const MissUnit::Victim &victim);

    Cycles
    due() const
    {
        return timer;
    }
    void complete();
    // The same, and then any plain stores behind it that are due before `end`,
    // for a model that only counts them. No event may be due before that.
    void completeBefore(Cycles end);

  private:
    struct Entry
    {
        Addr addr = 0;
        // When it committed, then when it started, and last when it left.
        Cycles time;
        MissUnit::Ticket line;
        uint8_t size = 0;
        Op op = Op::Store;
        uint8_t flags = 0;
        bool writeBack = false;
        // A plain store, whose line was not on its way.
        bool plain = false;
    };

    // Field by field: the copy of a whole new Entry stalls the host.
    [[gnu::always_inline]] Entry &
    append(const Access &access, MissUnit::Ticket line)
    {
        Entry &entry = entries[tail++];
        slotOfLine(afterLatest, access.addr) = tail;
        entry.addr = access.addr;
        entry.line = line;
        entry.size = access.size;
        entry.op = access.op;
        entry.flags = access.flags;
        entry.writeBack = entry.plain = false;
        return entry;
    }

    [[gnu::always_inline]] void
    start()
    {
        Entry &entry = entries[head];
        entry.time = std::max(entry.time, lastDone);
        if (entry.plain)
            timer = entry.time + uncore.latencies.l1Hit;
        else
            startOther(entry);
    }
    [[gnu::noinline]] void startOther(const Entry &entry);
    [[gnu::noinline]] void completeOther(const Entry &entry);
    [[gnu::noinline]] void writeBackLater(Addr line);
    void finishFlush();
    [[gnu::noinline]] void post();
    void writePosted(Addr line, Cycles delay);
    void release();

    unsigned core;
    uint64_t capacity;
    unsigned mostPosted;
    Uncore uncore;
    MissUnit &misses;
    Callback fenced;
    Slots<Entry> entries;
    Slots<LineData> bytes;
    // For each class of lines, the entries taken up to its latest. This spares
    // most loads a search.
    std::array<uint64_t, 128> afterLatest{};
    uint64_t head = 0;
    uint64_t committed = 0;
    uint64_t tail = 0;
    unsigned posted = 0;
    // The oldest entry waits for the answer to one of those.
    bool awaitsPosted = false;
    Cycles lastDone;
    Cycles timer = Cycles::never();
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_CORE_STORE_BUFFER_HH
