#include "mem/secure/block/secure_disk.hh"

namespace secnvm::block
{

enum class SecureDisk::Step : uint8_t
{
    TakeThread,
    FreeThread,
    Lock,
    Unlock,
    Crypt,
    Serve,
    // These two start an I/O, and Join waits for it.
    Fetch,
    Store,
    Join,
    Complete,
};

namespace
{

bool
isBarrier(const Request &request)
{
    return request.op == Op::Flush || request.op == Op::Drain;
}

uint64_t
blocksToFetch(const Request &request)
{
    const uint64_t first = request.firstBlock(), end = request.endBlock();
    if (request.op == Op::Read)
        return end - first;
    if (request.op != Op::Write || first == end)
        return 0;
    return !request.coversWhole(first) +
           (end - 1 > first && !request.coversWhole(end - 1));
}

} // anonymous namespace

SecureDisk::SecureDisk(const std::string &scheme_name, const ParamSet &params,
                       const Frequencies &frequencies, EventQueue &events,
                       Stats &all_stats)
    : events(events), stats(all_stats, events), costs(params),
      scheme(Schemes::find("scheme", scheme_name)),
      capacity(params.count("capacity")), overlap(params.flag("overlap")),
      threads(events, params.count("threads")), lock(events, 1),
      device(events, params.count("device_channels")),
      store(scheme, {params, stats, frequencies}, costs, events, lock,
            [this] { resumeWriters(); })
{}

void
SecureDisk::submit(Request &request, const Callback &done)
{
    if (request.bytes > capacity || request.offset > capacity - request.bytes)
        throw InputError("a request at byte " +
                         std::to_string(request.offset) +
                         " ends past the capacity of " + formatSize(capacity));
    Job &job = jobs.take();
    job = Job();
    job.request = &request;
    job.done = done;
    job.next = stepsOf(request);
    job.submitted = events.now();
    job.fetched = blocksToFetch(request);
    const bool only_queues = overlap && store.policy &&
                             store.policy->defersWrites() &&
                             job.fetched == 0 && !isBarrier(request);
    job.locks = store.policy && !only_queues;
    submitted.push(&job);
    dispatch();
}

const SecureDisk::Step *
SecureDisk::stepsOf(const Request &request) const
{
    using S = Step;
    // As in the published drivers, one lock covers all of a request.
    static constexpr S Serial[] = {
        S::TakeThread, S::Lock, S::Fetch,  S::Join,       S::Crypt,   S::Serve,
        S::Store,      S::Join, S::Unlock, S::FreeThread, S::Complete};
    static constexpr S Overlapped[] = {
        S::Fetch, S::Join,   S::TakeThread, S::Crypt, S::Store,   S::Lock,
        S::Serve, S::Unlock, S::FreeThread, S::Join,  S::Complete};
    return overlap && !isBarrier(request) ? Overlapped : Serial;
}

void
SecureDisk::dispatch()
{
    while (!submitted.empty() && !flushing) {
        if (isBarrier(*submitted.front()->request)) {
            if (running > 0)
                return;
            flushing = true;
        }
        running++;
        advance(*submitted.pop());
    }
}

void
SecureDisk::advance(Job &job)
{
    while (take(job, *job.next++)) {
    }
}

bool
SecureDisk::take(Job &job, Step step)
{
    const Request &request = *job.request;
    const uint64_t stored = request.op == Op::Write
                                ? request.endBlock() - request.firstBlock()
                                : 0;
    switch (step) {
    case Step::TakeThread:
        return threads.acquire([this, &job] { advance(job); });
    case Step::FreeThread:
        threads.release();
        return true;
    case Step::Lock:
        return lockTree(job);
    case Step::Unlock:
        if (job.locks)
            lock.release();
        return true;
    case Step::Crypt: {
        const Nanoseconds time =
            costs.aead *
            (scheme.protection == Protection::None ? 0 : job.fetched + stored);
        stats.time.aead += time;
        return spend(job, time);
    }
    case Step::Serve:
        return serve(job);
    case Step::Fetch:
        if (request.op == Op::Read && job.fetched > 0)
            startIo(job, costs.deviceRead(job.fetched * BlockBytes));
        else if (job.fetched > 0)
            startIo(job, costs.deviceRead(BlockBytes) * job.fetched);
        return true;
    case Step::Store:
        if (stored > 0)
            startIo(job, costs.deviceWrite(stored * BlockBytes));
        else if (request.op == Op::Trim)
            startIo(job, costs.deviceWrite(BlockBytes));
        else if (request.op == Op::Flush)
            startIo(job, costs.deviceFlush);
        return true;
    case Step::Join:
        job.joining = job.inFlight;
        return !job.joining;
    case Step::Complete:
        events.after(Cycles(0), [this, &job] { complete(job); });
        break;
    }
    return false;
}

bool
SecureDisk::lockTree(Job &job)
{
    job.waitingSince = events.now();
    return !job.locks || lock.acquire([this, &job] {
        stats.time.lockWait += offClock(events.now() - job.waitingSince);
        advance(job);
    });
}

bool
SecureDisk::serve(Job &job)
{
    if (store.serve(*job.request, job.cursor))
        return spend(job, store.collect());
    // The worker needs the lock to make room.
    stats.count.queueStalls++;
    job.next--;
    job.waitingSince = events.now();
    blocked.push(&job);
    const Nanoseconds spent = store.collect();
    if (job.locks)
        events.after(onClock(spent), [this] { lock.release(); });
    return false;
}

bool
SecureDisk::spend(Job &job, Nanoseconds time)
{
    if (time == Nanoseconds())
        return true;
    events.after(onClock(time), [this, &job] { advance(job); });
    return false;
}

void
SecureDisk::startIo(Job &job, Nanoseconds time)
{
    stats.time.device += time;
    job.inFlight = true;
    if (device.acquire([this, &job, time] { finishIoAfter(job, time); }))
        finishIoAfter(job, time);
}

void
SecureDisk::finishIoAfter(Job &job, Nanoseconds time)
{
    events.after(onClock(time), [this, &job] {
        device.release();
        job.inFlight = false;
        if (std::exchange(job.joining, false))
            advance(job);
    });
}

void
SecureDisk::resumeWriters()
{
    for (size_t left = blocked.size(); left > 0; left--) {
        Job &job = *blocked.pop();
        stats.time.queueWait += offClock(events.now() - job.waitingSince);
        if (lockTree(job))
            advance(job);
    }
}

void
SecureDisk::complete(Job &job)
{
    const Request &request = *job.request;
    const uint64_t latency = (events.now() - job.submitted).count();
    if (request.op == Op::Read) {
        stats.count.reads++;
        stats.count.bytesRead += request.bytes;
        stats.samples.readLatency.sample(latency);
        stats.samples.latency.sample(latency);
    } else if (request.op == Op::Write) {
        stats.count.writes++;
        stats.count.bytesWritten += request.bytes;
        stats.samples.writeLatency.sample(latency);
        stats.samples.latency.sample(latency);
    } else if (request.op == Op::Trim) {
        stats.count.trims++;
    } else if (request.op == Op::Flush) {
        stats.count.flushes++;
        stats.samples.flushLatency.sample(latency);
    }
    stats.end = events.now();

    const Callback done = job.done;
    jobs.give(job);
    running--;
    flushing = false;
    dispatch();
    done();
}

} // namespace secnvm::block
