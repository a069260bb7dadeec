#include "replay/device/pcm_device.hh"

#include <algorithm>
#include <cmath>
#include <utility>

namespace secnvm::replay
{

PcmDevice::PcmDevice(const ParamSet &params, EventQueue &events,
                     std::shared_ptr<PcmStats> counts)
    : events(events), period(std::llround(1000 / params.real("clock_ghz"))),
      frontend(pcmTime(params, "pcm_frontend")),
      backend(pcmTime(params, "pcm_backend")),
      readCapacity(params.count("pcm_read_queue")),
      writeCapacity(params.count("pcm_write_queue")),
      writeHigh(writeCapacity * params.count("pcm_write_high") / 100),
      writeLow(writeCapacity * params.count("pcm_write_low") / 100),
      minReads(params.count("pcm_min_reads")),
      minWrites(params.count("pcm_min_writes")),
      maxRowAccesses(params.count("pcm_max_row_accesses")),
      adaptive(params.is("pcm_page_policy", "open_adaptive") ||
               params.is("pcm_page_policy", "close_adaptive")),
      closePage(params.is("pcm_page_policy", "close") ||
                params.is("pcm_page_policy", "close_adaptive")),
      banks(params), reads(banks, false, readCapacity),
      writes(banks, true, writeCapacity), bankReads(counts->bankReads),
      bankWrites(counts->bankWrites), rowHits(counts->rowHits),
      mergedWrites(counts->mergedWrites),
      forwardedReads(counts->forwardedReads), cellWrites(counts->cellWrites),
      wear(counts->wear), counts(std::move(counts))
{}

bool
PcmDevice::tryRead(Addr line, BlockKind, const Callback &done)
{
    while (!transfers.empty() && transfers.front() <= present())
        transfers.pop();
    if (reads.size() + transfers.size() >= readCapacity) {
        readRefused = true;
        offerReadRetry();
        return false;
    }
    if (queuedWrites.find(line)) {
        forwardedReads++;
        countAnswer(cycleOf(frontend));
        events.after(cycleOf(frontend), done);
        return true;
    }
    reads.push(line, present()).done = done;
    wake();
    return true;
}

bool
PcmDevice::tryWrite(Addr line, BlockKind kind)
{
    if (writes.size() == writeCapacity) {
        writeRefused = true;
        return false;
    }
    if (queuedWrites.find(line))
        mergedWrites++;
    else
        queueWrite(line, kind);
    return true;
}

// Out of line, so that a write that merges pays for none of it.
[[gnu::noinline]] void
PcmDevice::queueWrite(Addr line, BlockKind kind)
{
    queuedWrites[line] = true;
    cellWrites++;
    wear.add(line, kind);
    writes.push(line, present());
    if (writes.size() > writeLow)
        wake();
}

std::vector<Addr>
PcmDevice::backlog() const
{
    std::vector<Addr> lines;
    queuedWrites.forEach([&](Addr line, bool) { lines.push_back(line); });
    return lines;
}

void
PcmDevice::restoreBacklog(const std::vector<Addr> &lines)
{
    writes = PcmQueue(banks, true, writeCapacity);
    queuedWrites = {};
    const size_t fitting = std::min<size_t>(lines.size(), writeCapacity);
    for (size_t at = lines.size() - fitting; at < lines.size(); at++) {
        queuedWrites[lines[at]] = true;
        writes.push(lines[at], present());
    }
    wake();
}

void
PcmDevice::wake()
{
    if (awake)
        return;
    awake = true;
    choiceAt = present();
    events.after(Cycles(0), [this] { schedule(); });
}

[[gnu::flatten]] void
PcmDevice::schedule()
{
    while (choiceAt <= present()) {
        if (banks.refresh(choiceAt)) {
            reads.reviewAll();
            writes.reviewAll();
        }
        if (writing) {
            serveWrites();
        } else if (!serveReads()) {
            awake = false;
            return;
        }
        choiceAt = banks.nextChoiceAt(choiceAt);
        if (writeRefused && writes.size() < writeCapacity) {
            writeRefused = false;
            sendRetry();
        }
    }
    events.at(cycleOf(choiceAt), [this] { schedule(); });
}

// Returns false if there is nothing to do.
bool
PcmDevice::serveReads()
{
    if (reads.size() == 0) {
        justTurned = false;
        if (writes.size() <= writeLow)
            return false;
        turnBus();
        return true;
    }

    const PcmQueue::Request &request = take(reads);
    const Picoseconds end = access(reads, request.place);
    const Cycles answer_at = cycleOf(end + frontend + backend);
    events.at(answer_at, request.done);
    transfers.push(end);
    offerReadRetry();
    bankReads++;
    countAnswer(answer_at - cycleOf(request.arrival));

    if (writes.size() > writeHigh &&
        (sinceTurn >= minReads || reads.size() == 0))
        turnBus();
    return true;
}

void
PcmDevice::serveWrites()
{
    const PcmQueue::Request &request = take(writes);
    access(writes, request.place);
    queuedWrites.erase(request.line);
    bankWrites++;

    if (writes.size() == 0 || writes.size() + minWrites < writeLow ||
        (reads.size() != 0 && sinceTurn >= minWrites))
        turnBus();
}

const PcmQueue::Request &
PcmDevice::take(PcmQueue &queue)
{
    Picoseconds bus_at = banks.busFreeAt();
    if (std::exchange(justTurned, false))
        bus_at += banks.turnaround(writing);
    sinceTurn++;
    const PcmQueue::Request &request =
        queue.take(choiceAt, std::max(bus_at, choiceAt));
    // It may have come in the part of this cycle after the choice was due.
    choiceAt = std::max(choiceAt, request.arrival);
    return request;
}

Picoseconds
PcmDevice::access(PcmQueue &queue, PcmBanks::Place place)
{
    rowHits += banks.bank(place.bank).row == place.row;
    const Picoseconds end = banks.access(place, writing, choiceAt);

    const bool close = adaptive
                           ? !queue.wantsRow(place) &&
                                 (closePage || queue.wantsBank(place.bank))
                           : closePage;
    if (close || banks.bank(place.bank).accesses == maxRowAccesses)
        banks.close(place.bank, choiceAt);
    reads.review(place.bank);
    writes.review(place.bank);
    return end;
}

void
PcmDevice::countAnswer(Cycles latency)
{
    counts->answeredReads++;
    counts->readCycles += latency.count();
}

void
PcmDevice::turnBus()
{
    writing = !writing;
    justTurned = true;
    sinceTurn = 0;
}

// The first transfer to end makes room. If none has begun, the next one will.
void
PcmDevice::offerReadRetry()
{
    if (readRefused && !transfers.empty()) {
        readRefused = false;
        events.at(cycleOf(transfers.front()), [this] { sendRetry(); });
    }
}

} // namespace secnvm::replay
