#include "replay/cache/hierarchy.hh"

#include <algorithm>
#include <optional>

namespace secnvm::replay
{
namespace
{

// Takes a dirty line from the level above, and gives its own dirty victim.
std::optional<Addr>
absorb(TagArray &cache, std::optional<Addr> line)
{
    if (!line || cache.touch(*line, true))
        return std::nullopt;
    return cache.insert(*line, true);
}

} // anonymous namespace

TagArray
makeCache(const ParamSet &params, const std::string &name)
{
    return {params.count(name),
            static_cast<unsigned>(params.count(name + "_ways"))};
}

Hierarchy::Hierarchy(const ParamSet &params, PageMap &pages, TagArray &llc)
    : pages(pages), l1(makeCache(params, "l1")), l2(makeCache(params, "l2")),
      llc(llc), storeWidth(params.count("store_width")),
      combiningBuffers(params.count("mshrs"))
{}

inline uint16_t
Hierarchy::renumber(unsigned dependence) const
{
    // Without branches, as the host cannot predict which loads depend.
    const uint64_t distance =
        loadAccesses -
        lastAccess[(loadRecords - dependence) % RememberedLoads];
    const bool known = (dependence - uint64_t(1) <
                        std::min<uint64_t>(loadRecords, RememberedLoads - 1)) &
                       (distance < RememberedLoads);
    return (distance + 1) * known;
}

inline void
Hierarchy::lookUp(Access &access, AccessBatch &out)
{
    const bool write = access.op == Op::Store;
    loadAccesses += access.op == Op::Load;
    const size_t before = out.writeBacks.size();
    if (!peers.empty())
        snoop(lineOf(access.addr), write, out.writeBacks);
    if (l1.touch(lineOf(access.addr), write)) {
        if (flushedAny && write && l1.setReadOnly(lineOf(access.addr), false))
            access.flags |= Access::Upgrade;
        return;
    }
    access.level = fill(lineOf(access.addr), write, out.writeBacks);
    access.writeBacks = out.writeBacks.size() - before;
}

// Most records are plain hits. Returns false, and leaves the caches as they
// were, if it cannot be sure of one.
[[gnu::always_inline]] inline bool
Hierarchy::takeHit(const Record &record, AccessBatch &out)
{
    const bool write = record.op == Op::Store;
    if ((!write && record.op != Op::Load) || record.flags > Record::Stack ||
        record.addr % LineBytes + record.size > LineBytes ||
        record.size > plainWidth || (write & (flushedAny | !peers.empty())))
        return false;
    Seen &seen = slotOfLine(lastSeen, record.addr);
    if (seen.virtualLine != lineOf(record.addr) ||
        !l1.touchAt(seen.place, seen.line, write)) {
        const Addr line = lineOf(pages.translate(record.addr));
        if (!l1.touch(line, write))
            return false;
        seen = {lineOf(record.addr), line, l1.placeOf(line)};
    }
    Access &access = out.accesses.emplace_back();
    access.addr = seen.line + record.addr % LineBytes;
    access.instructions = record.instructions;
    access.dependence = renumber(record.dependence);
    access.size = record.size;
    access.op = record.op;
    access.flags = record.flags;
    access.plain = true;
    loadAccesses += !write;
    return true;
}

void
Hierarchy::filter(const Record *first, const Record *last,
                  const std::vector<uint8_t> &values, AccessBatch &out)
{
    for (const Record *record = first; record != last; record++) {
        if (!takeHit(*record, out))
            take(*record, values, out);
        lastAccess[loadRecords % RememberedLoads] = loadAccesses;
        loadRecords += record->op == Op::Load;
    }
}

[[gnu::noinline]] void
Hierarchy::take(const Record &record, const std::vector<uint8_t> &values,
                AccessBatch &out)
{
    if (record.flags & Record::Timed) {
        const uint8_t *end = values.data() + record.value;
        out.values.insert(out.values.end(), end - sizeof(Timing), end);
    }
    if (record.op == Op::Load || record.op == Op::Store) {
        split(record, values, out);
        return;
    }
    Access &access = out.accesses.emplace_back();
    access.instructions = record.instructions;
    access.value = out.values.size();
    access.op = record.op;
    access.flags = record.flags;
    access.dependence = renumber(record.dependence);
    access.plain = record.op == Op::Mispredict && record.flags == 0;
    if (record.op == Op::Flush) {
        access.addr = lineOf(pages.translate(record.addr));
        order(out);
    } else if (record.op == Op::Fence) {
        order(out);
        lastAccess[loadRecords % RememberedLoads] = loadAccesses;
        loadRecords += (record.flags & Record::Timed) != 0;
    } else if (record.op > Op::Mispredict) {
        access.addr = pages.translate(record.addr);
        if (record.op == Op::Fetch)
            fetch(access, out);
        else
            lookUp(access, out);
    }
}

// The general case of a load or a store: any size, with or without its bytes.
void
Hierarchy::split(const Record &record, const std::vector<uint8_t> &values,
                 AccessBatch &out)
{
    for (unsigned done = 0; done < record.size;) {
        const Addr addr = record.addr + done;
        const Addr physical = pages.translate(addr);
        unsigned size = std::min<unsigned>(record.size - done,
                                           LineBytes - addr % LineBytes);
        if (record.op == Op::Store)
            size = std::min(size, storeWidth);
        if (record.flags & Record::NonTemporal)
            combine(physical, size, out);
        else if (!combining.empty())
            sendCombined(lineOf(physical), out);

        Access &access = out.accesses.emplace_back();
        access.addr = physical;
        access.instructions = done == 0 ? record.instructions : 0;
        access.dependence = renumber(record.dependence);
        access.size = size;
        access.op = record.op;
        access.flags =
            done == 0 ? record.flags : record.flags & ~Record::Timed;
        access.value = out.values.size();
        if (record.flags & Record::HasValue) {
            const uint8_t *bytes = &values[record.value + done];
            out.values.insert(out.values.end(), bytes, bytes + access.size);
        }
        if (!(record.flags & Record::NonTemporal))
            lookUp(access, out);
        done += access.size;
    }
}

inline Level
Hierarchy::fillBelowL1(Addr line, bool &dirty, std::vector<Addr> &write_backs)
{
    const auto leave = [&](std::optional<Addr> victim) {
        if (victim)
            write_backs.push_back(*victim);
    };

    Level level = Level::L2;
    if (l2.touch(line, false)) {
        dirty = l2.clean(line);
    } else {
        if (llc.touch(line, false)) {
            level = Level::Llc;
            dirty = llc.clean(line);
        } else {
            level = Level::Memory;
            leave(llc.insert(line, false));
        }
        leave(absorb(llc, l2.insert(line, false)));
    }
    return level;
}

Level
Hierarchy::fill(Addr line, bool write, std::vector<Addr> &write_backs)
{
    bool dirty = false;
    const Level level = fillBelowL1(line, dirty, write_backs);
    if (const auto victim =
            absorb(llc, absorb(l2, l1.insert(line, dirty || write))))
        write_backs.push_back(*victim);
    return level;
}

// The instruction cache is read-only, so a dirty line stays dirty in L2.
void
Hierarchy::fetch(Access &access, AccessBatch &out)
{
    const size_t before = out.writeBacks.size();
    bool dirty = false;
    access.level = fillBelowL1(lineOf(access.addr), dirty, out.writeBacks);
    l2.touch(lineOf(access.addr), dirty);
    access.writeBacks = out.writeBacks.size() - before;
}

void
Hierarchy::flush(Access &access, AccessBatch &out)
{
    // As in gem5, L1 gives up its leave to write along with the dirty data.
    const bool in_l1 = l1.clean(access.addr);
    if (in_l1) {
        l1.setReadOnly(access.addr, true);
        flushedAny = true;
    }
    if (in_l1 || l2.clean(access.addr) || llc.clean(access.addr) ||
        cleanPeers(access.addr)) {
        out.writeBacks.push_back(access.addr);
        access.writeBacks = 1;
    }
    if (access.flags & Record::Evicts)
        evict(access.addr);
}

// Completes the last access, a flush or a fence. The combining lines that it
// covers go ahead of it.
void
Hierarchy::order(AccessBatch &out)
{
    if (ignoresFlushes && out.accesses.back().op == Op::Flush) {
        out.accesses.back().op = Op::Compute;
        out.accesses.back().flags &= Record::Timed;
        return;
    }
    Access access = out.accesses.back();
    out.accesses.pop_back();
    if (access.op == Op::Flush) {
        sendCombined(access.addr, out);
        flush(access, out);
        out.accesses.push_back(access);
        if (!(access.flags & Record::Serial))
            return;
        // As in gem5, clflush ends with an mfence.
        access = Access();
        access.op = Op::Fence;
        access.flags = Record::Serial;
    }
    while (!combining.empty())
        sendCombined(combining.front().line, out);
    out.accesses.push_back(access);
    // The core numbers fences among its loads, as a recording does.
    loadAccesses++;
}

bool
Hierarchy::evict(Addr line)
{
    bool held = llc.holds(line) || holds(line);
    llc.invalidate(line);
    surrender(line, true);
    for (Hierarchy *peer : peers) {
        held |= peer->holds(line);
        peer->surrender(line, true);
    }
    return held;
}

} // namespace secnvm::replay
