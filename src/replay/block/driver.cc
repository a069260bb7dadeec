#include "replay/block/driver.hh"

#include <algorithm>

namespace secnvm::block
{

Driver::Driver(const Workload &workload, const ParamSet &params,
               SecureDisk &disk, Stats &stats)
    : disk(disk), source(workload.open()),
      depth(params.count("threads") * params.count("io_depth")),
      warmup(params.count("warmup_ios")), measured(params.count("ios")),
      fsyncPeriod(params.count("fsync_period")),
      functional(params.flag("functional")), payload(~params.count("seed"))
{
    if (params.count("timeline") > measured)
        throw InputError("timeline asks for more windows than the " +
                         std::to_string(measured) + " measured I/Os");
    if (workload.phases() > 1)
        declare(stats, "phase", workload.phases());
    declare(stats, "window", params.count("timeline"));
}

void
Driver::declare(Stats &stats, const std::string &kind, uint64_t parts)
{
    Series &of = series.emplace_back(Series{parts, {}});
    for (uint64_t part = 0; part < parts; part++) {
        // A part that has not ended runs up to the present.
        const auto span = [this, &of, part] {
            const auto end_of = [&](uint64_t n) {
                return n < of.marks.size() ? of.marks[n] : mark();
            };
            return std::pair(part ? end_of(part - 1)
                                  : Mark{disk.counted().start},
                             end_of(part));
        };
        const std::string name = kind + "_" + std::to_string(part + 1);
        stats.formula({"driver", name + "_throughput_mb_s", "MB/s",
                       "Throughput in this " + kind},
                      [span] {
                          const auto [from, to] = span();
                          return megabytesPerSecond(to.bytes - from.bytes,
                                                    to.time - from.time);
                      });
        stats.formula({"driver", name + "_hashes_per_update", "ratio",
                       "hashes_per_update in this " + kind},
                      [span] {
                          const auto [from, to] = span();
                          return ratio(to.hashes - from.hashes,
                                       to.blocks - from.blocks);
                      });
        stats.formula(
            {"driver", name + "_end_s", "s", "When this " + kind + " ended"},
            [this, span] {
                return double((span().second.time - disk.counted().start)
                                  .count()) /
                       1e9;
            });
    }
}

Driver::Mark
Driver::mark() const
{
    const auto &count = disk.counted().count;
    return {disk.counted().end, count.bytesRead + count.bytesWritten,
            count.blockWrites + count.blockTrims, count.updateHashes};
}

void
Driver::warmUp(const Callback &warm)
{
    limit = warmup;
    whenDone = warm;
    issue();
}

void
Driver::measure(const Callback &done)
{
    limit = warmup + measured;
    whenDone = done;
    issue();
}

std::optional<Request>
Driver::nextRequest()
{
    if (failed || limit == 0)
        return std::nullopt;
    if (fsyncPeriod > 0 && unflushed == fsyncPeriod) {
        unflushed = 0;
        return Request{Op::Flush};
    }
    if (!ahead)
        ahead = source();
    // A flush belongs with the I/O before it.
    if (!ahead || (ahead->op != Op::Flush && issued == limit))
        return std::nullopt;
    issued += ahead->op != Op::Flush;
    unflushed += ahead->op == Op::Write;
    return std::exchange(ahead, std::nullopt);
}

void
Driver::issue()
{
    while (!waiting && slots.inUse() < depth)
        send(nextRequest().value_or(Request{Op::Drain}));
}

void
Driver::send(const Request &request)
{
    Slot &slot = slots.take();
    slot.request = request;
    waiting = request.op == Op::Flush || request.op == Op::Drain;
    if (functional && (request.op == Op::Read || request.op == Op::Write)) {
        slot.buffer.resize(request.bytes);
        slot.request.data = slot.buffer.data();
        // A word in each sector makes every write differ from every other.
        for (uint64_t at = 0; at < request.bytes; at += SectorBytes) {
            const uint64_t word = payload.next();
            for (uint64_t i = 0; i < std::min(sizeof word, request.bytes - at);
                 i++)
                slot.buffer[at + i] = word >> 8 * i;
        }
    }
    disk.submit(slot.request, [this, &slot] { complete(slot); });
}

void
Driver::complete(Slot &slot)
{
    const Op op = slot.request.op;
    failed |= !slot.request.ok;
    slots.give(slot);
    if (op == Op::Flush || op == Op::Drain) {
        waiting = false;
    } else if (++finished > warmup) {
        for (Series &each : series) {
            const uint64_t next = each.marks.size() + 1;
            if (next < each.parts &&
                finished - warmup == partStart(measured, next, each.parts))
                each.marks.push_back(mark());
        }
    }
    if (op == Op::Drain)
        Callback{whenDone}();
    else
        issue();
}

void
addLeafDepths(const ParamSet &params, SecureDisk &disk, Stats &stats)
{
    if (!params.flag("leaf_depths") || !disk.contents().tree)
        return;
    for (const auto &[depth, blocks] : disk.contents().tree->leafDepths()) {
        stats.counter({"driver", "leaves_at_depth_" + std::to_string(depth),
                       "count", "Blocks at this depth in the final tree"}) =
            blocks;
    }
}

void
replayDisk(const Workload &workload, const ParamSet &params,
           const std::string &scheme, const WorkHook &hook,
           const std::function<void(const Stat &)> &visit)
{
    EventQueue events;
    Stats stats;
    SecureDisk disk(scheme, params,
                    frequenciesFor(scheme, workload, params, hook), events,
                    stats);
    Driver driver(workload, params, disk, stats);

    bool done = false;
    driver.warmUp([&stats, &driver, &done] {
        stats.reset();
        driver.measure([&done] { done = true; });
    });
    uint64_t turns = 0;
    while (!done) {
        if (events.empty())
            throw RunError("the disk stopped with requests outstanding");
        events.runNext();
        if (hook && turns++ % 256 == 0)
            hook(driver.completed());
    }
    addLeafDepths(params, disk, stats);
    for (const Stat &stat : stats.all())
        visit(stat);
}

} // namespace secnvm::block
