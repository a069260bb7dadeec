#include "workloads/trace/marked_source.hh"

#include <algorithm>
#include <utility>

#include "mem/secure/base/errors.hh"

namespace secnvm::workloads
{

namespace
{

// A sync of a large file is given out in batches of this size.
constexpr size_t MostRecords = 16384;

} // anonymous namespace

bool
MarkedSource::next(Batch &batch)
{
    if (held.records.empty()) {
        if (phase == Phase::After || !source.next(batch)) {
            if (phase == Phase::Before)
                throw InputError(name() + ": the region never begins");
            batch.clear();
            return false;
        }
        if (batch.markers.empty() && !restricted && !mappedAny && passing() &&
            (!skipping || skipsAll(batch))) {
            passedAny = true;
            if (!skipping)
                source.findings.threads.insert(thread);
            return true;
        }
        hold(batch);
    }

    batch.clear();
    batch.values = held.values;
    while (finishSync(batch)) {
        if (nextMarker == held.markers.size()) {
            pass(held.records.size(), batch);
            held.clear();
            break;
        }
        const Marker &marker = held.markers[nextMarker++];
        pass(marker.record + 1, batch);
        apply(marker, batch);
    }
    source.findings.wholeHeap = mappedAny && !restricted;
    return true;
}

void
MarkedSource::hold(Batch &batch)
{
    std::swap(held, batch);
    nextRecord = nextMarker = 0;
    const auto begins = [](const Marker &marker) {
        return marker.kind == Marker::Kind::RegionBegin;
    };
    if (phase == Phase::Whole && !passedAny &&
        std::any_of(held.markers.begin(), held.markers.end(), begins))
        phase = Phase::Before;
}

bool
MarkedSource::skipsAll(const Batch &batch)
{
    uint64_t instructions = 0;
    for (const Record &record : batch.records)
        instructions += record.instructions;
    if (instructions > skipLeft)
        return false;
    skipLeft -= instructions;
    return true;
}

inline bool
MarkedSource::skips(const Record &record)
{
    skipping = skipping && record.instructions <= skipLeft;
    skipLeft -= skipping ? record.instructions : 0;
    return skipping;
}

void
MarkedSource::pass(size_t last, Batch &out)
{
    const size_t first = std::exchange(nextRecord, last);
    if (!passing())
        return;
    const size_t before = out.records.size();
    for (size_t index = first; index < last; index++) {
        Record record = held.records[index];
        // It was there only to carry a marker.
        if (record.op == Op::Compute && record.instructions == 0 &&
            record.flags == 0)
            continue;
        const bool skipped = skips(record);
        if (record.op == Op::Store && restricted) {
            if (mappedOnly && !showsMappings)
                throw InputError(lacksMappings(name()));
            const bool persists = persistent.at(record.addr);
            record.flags &= ~Record::Stack;
            record.flags |= persists ? 0 : Record::Stack;
            source.findings.storedAny |= mappedOnly && !skipped;
            source.findings.storedPersistent |= persists && !skipped;
        }
        if (mappedAny && !skipped) {
            files.note(record);
            files.homes.add(record, out);
        } else {
            out.records.push_back(record);
        }
    }
    if (out.records.size() == before)
        return;
    passedAny = true;
    if (!skipping)
        source.findings.threads.insert(thread);
}

void
MarkedSource::apply(const Marker &marker, Batch &out)
{
    switch (marker.kind) {
    case Marker::Kind::RegionBegin:
        if (phase == Phase::Whole) {
            throw InputError(name() +
                             ": the region begins after the replay has; open "
                             "the trace with 'R end', so that it waits");
        }
        phase = phase == Phase::Before ? Phase::Inside : phase;
        break;
    case Marker::Kind::RegionEnd:
        if (phase == Phase::Whole && !passedAny)
            phase = Phase::Before;
        else if (phase != Phase::Before)
            phase = Phase::After;
        break;
    case Marker::Kind::Persistent:
        restricted = true;
        persistent.set(marker.addr, marker.bytes, true);
        break;
    case Marker::Kind::Volatile:
        persistent.set(marker.addr, marker.bytes, false);
        break;
    case Marker::Kind::Place:
        place = marker.addr;
        break;
    case Marker::Kind::Mapped:
    case Marker::Kind::Unmapped: {
        const bool mapped = marker.kind == Marker::Kind::Mapped;
        showsMappings = true;
        mappedAny |= mapped;
        if (mapped) {
            files.map(marker.addr, marker.bytes,
                      std::exchange(place, {}).value_or(marker.addr));
            files.homes.rename(marker.addr, marker.bytes, out);
        } else {
            files.unmap(marker.addr, marker.bytes);
        }
        if (mappedOnly)
            persistent.set(marker.addr, marker.bytes, mapped);
        break;
    }
    case Marker::Kind::Sync:
        if (!mappedAny) {
            throw InputError(name() +
                             ": a sync comes before any file is mapped; map "
                             "its range with 'P ADDRESS BYTES mapped'");
        }
        if (passing() && marker.bytes != 0)
            sync = marker;
        break;
    case Marker::Kind::Thread:
        thread = marker.addr;
        source.findings.longTurns |= marker.bytes != 0;
        passOn(marker, out);
        break;
    case Marker::Kind::Release:
    case Marker::Kind::Acquire:
        if (keepsThreads && passing())
            passOn({marker.kind, files.homes.homeOf(marker.addr, out)}, out);
        break;
    }
}

void
MarkedSource::passOn(Marker marker, Batch &out) const
{
    if (!keepsThreads)
        return;
    marker.record = out.records.size();
    out.markers.push_back(marker);
    out.records.emplace_back();
}

bool
MarkedSource::finishSync(Batch &out)
{
    while (sync) {
        if (out.records.size() >= MostRecords)
            return false;
        Record &record = out.records.emplace_back();
        if (const auto line = files.takeWritten(
                sync->addr, sync->addr + (sync->bytes - 1))) {
            record.op = Op::Flush;
            record.addr = *line;
            record.size = 1;
        } else {
            record.op = Op::Fence;
            sync.reset();
        }
    }
    return true;
}

std::string
lacksMappings(const std::string &workload)
{
    return "persistent=mapped does not fit " + workload +
           ", which does not show a program's file mappings; run the program "
           "itself, or record it again with 'secnvm trace' under Valgrind";
}

std::vector<std::string>
findingWarnings(const TraceSource &source)
{
    const Findings &found = source.findings;
    std::vector<std::string> warnings;
    if (found.wholeHeap) {
        warnings.push_back(
            source.name() +
            " has a shared file mapping and marks no range as persistent, so "
            "its whole heap persists too; to persist only the mapping, set "
            "persistent=mapped");
    }
    if (found.storedAny && !found.storedPersistent) {
        warnings.push_back(source.name() +
                           " has no store to a shared file mapping or a "
                           "marked range, so with persistent=mapped none "
                           "persists");
    }
    const size_t threads = found.threads.size();
    const std::string has = source.name() + " has " + std::to_string(threads) +
                            (threads == 1 ? " thread" : " threads");
    const std::string cores = "cores=" + std::to_string(found.cores);
    if (threads > 1 && found.cores == 1) {
        warnings.push_back(
            has + ", which share one core, with its caches and its epochs; "
                  "to give each its own, set cores");
    } else if (threads > found.cores) {
        warnings.push_back(has + ", so with " + cores + " some share a core");
    } else if (threads < found.cores && found.cores > 1) {
        warnings.push_back(has + ", so with " + cores +
                           " some cores are idle");
    }
    if (threads > 1 && found.cores > 1 && found.longTurns) {
        warnings.push_back(
            source.name() +
            " was recorded for one core, in long turns, so threads that "
            "share data wait far too long; record it with --set " +
            cores);
    }
    return warnings;
}

} // namespace secnvm::workloads
