#include "replay/feeder.hh"

#include <algorithm>
#include <string>
#include <utility>

#include "mem/secure/base/errors.hh"

namespace secnvm::replay
{
namespace
{

// The accesses of a chunk. Each machine that takes one first pulls its own
// state into the host's caches, so it is long. The sampler is the only reader
// of its chunks, which are short enough to stay there.
constexpr size_t MachineAccesses = 262144;
constexpr size_t SamplerAccesses = 16384;

// More could overflow the core's clock. Only a mistyped count gets there.
constexpr uint64_t MaxSimulated = 1000000000000;

} // anonymous namespace

Feeder::Feeder(TraceSource &source, const ParamSet &params,
               const RunOptions &options)
    : Feeder(source, params, options,
             {std::make_shared<PageMap>(params, source.name()),
              std::make_shared<TagArray>(makeCache(params, "llc"))})
{
    fineGrained = false;
}

Feeder::Feeder(TraceSource &source, const ParamSet &params,
               const RunOptions &options, Shared shared)
    : source(source, params.is("persistent", "mapped"), options.skip,
             params.is("page_map", "identity")),
      options(options), shared(std::move(shared)),
      caches(params, *this->shared.pages, *this->shared.llc),
      regions(options.skip, options.warmup, options.instructions)
{
    caches.ignoresFlushes = ignoresFlushes(options, params);
}

bool
Feeder::nextPrologue(SteadySource &steady, AccessBatch &out)
{
    Batch prologue;
    if (!steady.nextPrologue(prologue))
        return false;
    out.clear();
    const Record *first = prologue.records.data();
    caches.filter(first, first + prologue.records.size(), prologue.values,
                  out);
    shared.pages->takeNewPages(out.newPages);
    return true;
}

bool
Feeder::next(Chunk &chunk)
{
    chunk.clear();
    chunk.endsWarmup = false;
    const size_t usual = options.samples ? SamplerAccesses : MachineAccesses;
    const size_t enough = fineGrained ? 1 : usual;
    while (regions.now != Region::Done && chunk.accesses.size() < enough) {
        if (cursor == batch.records.size() && !refill()) {
            checkEnd();
            regions.now = Region::Done;
        } else if (take(chunk)) {
            chunk.endsWarmup = regions.now == Region::Warmup;
            regions.enterNext();
            if (chunk.endsWarmup)
                break;
        }
    }
    shared.pages->takeNewPages(chunk.newPages);
    if (options.progress)
        options.progress(consumed);
    return chunk.endsWarmup || !chunk.accesses.empty();
}

bool
Feeder::refill()
{
    // A skip or the wait for a region fills no chunk, and may be long.
    if ((regions.now == Region::Skip || batch.records.empty()) &&
        options.progress)
        options.progress(consumed);
    cursor = 0;
    const bool more = source.next(batch);
    for (const workloads::Alias &alias : batch.aliases)
        shared.pages->rename(alias.home, alias.addr);
    return more;
}

bool
Feeder::take(Chunk &chunk)
{
    Record *const first = batch.records.data() + cursor;
    Record *end = batch.records.data() + batch.records.size();
    uint64_t allowed = regions.left;
    if (fineGrained && regions.now != Region::Skip && first != end) {
        end = first + std::min<size_t>(end - first, GrainRecords);
        // A long stretch of instructions goes first, without its access.
        if (exceedsGrain(*first))
            allowed = std::min<uint64_t>(allowed, first->instructions - 1);
        else
            end = std::find_if(first, end, exceedsGrain);
    }
    const auto [last, rest, taken, reached] = cutAfter(first, end, allowed);
    if (regions.now != Region::Skip) {
        caches.filter(first, last, batch.values, chunk);
        if (rest.instructions != 0)
            caches.filter(&rest, &rest + 1, batch.values, chunk);
    }
    measuredAny |= regions.now == Region::Measure && last != first;
    consumed += taken;
    if (regions.now != Region::Skip &&
        consumed - options.skip > MaxSimulated) {
        throw InputError(source.name() + ": a run simulates at most " +
                         std::to_string(MaxSimulated) + " instructions");
    }
    regions.left -= taken;
    cursor += last - first;
    return reached && regions.left == 0;
}

void
Feeder::checkEnd() const
{
    if (measuredAny)
        return;
    if (options.skip == 0 && options.warmup == 0)
        throw InputError(source.name() + ": the trace is empty");
    throw InputError(
        source.name() + ": the trace ends after " + std::to_string(consumed) +
        " instructions, so nothing is left to measure after skip=" +
        std::to_string(options.skip) +
        " and warmup=" + std::to_string(options.warmup));
}

} // namespace secnvm::replay
