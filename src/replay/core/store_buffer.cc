#include "replay/core/store_buffer.hh"

#include <algorithm>
#include <utility>

namespace secnvm::replay
{

StoreBuffer::StoreBuffer(unsigned core, unsigned capacity,
                         unsigned most_posted, const Uncore &uncore,
                         MissUnit &misses, const Callback &fenced)
    : core(core), capacity(capacity), mostPosted(most_posted), uncore(uncore),
      misses(misses), fenced(fenced), entries(capacity), bytes(capacity)
{
    uncore.memory.onResume(core, [this] { release(); });
}

uint64_t
StoreBuffer::backlog(Cycles now) const
{
    uint64_t count = tail - head;
    while (count < capacity && entries[tail - count - 1].time > now)
        count++;
    return count;
}

void
StoreBuffer::shift(Cycles delay)
{
    for (uint64_t back = 1; back <= capacity; back++)
        entries[tail - back].time += delay;
    lastDone += delay;
}

bool
StoreBuffer::forwards(const Access &load) const
{
    for (uint64_t number = slotOfLine(afterLatest, load.addr);
         number-- > head;) {
        const Entry &store = entries[number];
        if ((store.addr ^ load.addr) >= LineBytes)
            continue;
        const Addr end = store.addr + store.size;
        if (store.op == Op::Store && store.addr < load.addr + load.size &&
            load.addr < end)
            return store.addr <= load.addr && load.addr + load.size <= end;
    }
    return false;
}

std::optional<uint64_t>
StoreBuffer::fenceAheadOfSource(const Access &load) const
{
    bool found = false;
    for (uint64_t number = tail; number-- > head;) {
        const Entry &entry = entries[number];
        if (entry.op == Op::Fence && (found || entry.flags & Record::Serial))
            return entry.addr;
        found |= entry.op == Op::Store && entry.addr < load.addr + load.size &&
                 load.addr < entry.addr + entry.size;
    }
    return std::nullopt;
}

bool
StoreBuffer::postpone(const MissUnit::Victim &victim)
{
    for (uint64_t number = victim.olderStores; number-- > head;) {
        Entry &store = entries[number];
        if (store.op == Op::Store && lineOf(store.addr) == victim.line) {
            store.writeBack = true;
            return true;
        }
    }
    return false;
}

void
StoreBuffer::startOther(const Entry &entry)
{
    if (entry.op == Op::Fence) {
        timer = entry.time;
        return;
    }
    if (entry.op == Op::Flush || !entry.line.pending()) {
        timer = entry.time + (entry.flags & Access::Upgrade
                                  ? uncore.latencies.l2Hit
                                  : uncore.latencies.l1Hit);
        return;
    }
    misses.await(entry.line, entry.time, [this] {
        timer = std::max(uncore.events.now(),
                         entries[head].time + uncore.latencies.l1Hit);
    });
}

void
StoreBuffer::complete()
{
    timer = Cycles::never();
    const Entry &entry = entries[head];
    if (entry.op != Op::Store) {
        completeOther(entry);
        return;
    }
    const nvmm::Store store{
        entry.addr, entry.size, (entry.flags & Record::Stack) != 0,
        entry.flags & Record::HasValue ? bytes[head].data() : nullptr};
    uncore.port.noteStore(entry.addr);
    if (uncore.memory.store(core, store))
        release();
}

void
StoreBuffer::completeBefore(Cycles end)
{
    const uint64_t first = head;
    const Cycles l1_hit = uncore.latencies.l1Hit;
    uint64_t number = first;
    uint64_t to_stack = 0;
    Cycles done = timer;
    // The last is left to complete(), which starts whatever follows.
    for (; number + 1 != committed; number++) {
        Entry &entry = entries[number];
        const Entry &behind = entries[number + 1];
        const Cycles then = std::max(behind.time, done) + l1_hit;
        if (!entry.plain || entry.writeBack || !behind.plain || then >= end)
            break;
        to_stack += (entry.flags & Record::Stack) != 0;
        entry.time = std::exchange(done, then);
    }
    head = number;
    uncore.memory.countStores(number - first, to_stack);
    uncore.events.skipTo(done);
    complete();
}

void
StoreBuffer::completeOther(const Entry &entry)
{
    if (entry.op == Op::Fence) {
        awaitsPosted = posted != 0;
        if (awaitsPosted)
            return;
        uncore.memory.fence(core);
        release();
        fenced();
    } else if (entry.flags & Record::NonTemporal) {
        awaitsPosted = posted == mostPosted;
        if (!awaitsPosted)
            post();
    } else {
        uncore.memory.flush(core, entry.addr);
        uncore.events.at(entry.time + uncore.latencies.toMemory,
                         [this] { finishFlush(); });
    }
}

// A flush goes down to the memory bus, which answers once the controller has
// taken the line.
void
StoreBuffer::finishFlush()
{
    const auto answer = [this] {
        const Cycles behind =
            entries[head].writeBack ? Latencies::BehindData : Cycles(0);
        uncore.events.after(uncore.latencies.fromMemory + behind,
                            [this] { release(); });
    };
    entries[head].writeBack |= uncore.port.lacksStores(entries[head].addr);
    if (entries[head].writeBack)
        uncore.port.writeBack(entries[head].addr, answer);
    else
        answer();
}

// A line of non-temporal stores takes a flush's way, but only a fence waits
// for the answer.
void
StoreBuffer::post()
{
    const Addr line = entries[head].addr;
    const Cycles way = uncore.latencies.toMemory - uncore.latencies.l1Hit;
    posted++;
    if (entries[head].flags & Access::Partial) {
        // The flush comes after the read, which it would else serve on chip.
        uncore.events.after(way, [this, line] {
            uncore.port.read(line, [this, line] {
                uncore.events.after(Cycles(0), [this, line] {
                    uncore.memory.flush(core, line, true);
                    writePosted(line, Cycles(0));
                });
            });
        });
    } else {
        uncore.memory.flush(core, line, true);
        writePosted(line, way);
    }
    release();
}

void
StoreBuffer::writePosted(Addr line, Cycles delay)
{
    uncore.events.after(delay, [this, line] {
        uncore.port.writeBack(line, [this] {
            uncore.events.after(uncore.latencies.fromMemory, [this] {
                posted--;
                lastDone = uncore.events.now();
                if (std::exchange(awaitsPosted, false))
                    timer = lastDone;
            });
        });
    });
}

void
StoreBuffer::release()
{
    Entry &entry = entries[head++];
    entry.time = lastDone = uncore.events.now();
    if (entry.writeBack && entry.op == Op::Store)
        writeBackLater(lineOf(entry.addr));
    if (head != committed)
        start();
}

// In an event of its own, as release() may be inside the model's callback.
void
StoreBuffer::writeBackLater(Addr line)
{
    uncore.events.after(Cycles(0),
                        [this, line] { uncore.port.writeBack(line, [] {}); });
}

} // namespace secnvm::replay
