#include "workloads/trace/thread_splitter.hh"

#include <array>
#include <map>
#include <unordered_map>

#include "mem/secure/base/errors.hh"
#include "workloads/trace/cutting.hh"
#include "workloads/trace/marked_source.hh"

namespace secnvm::workloads
{

namespace
{

constexpr Addr WordBytes = 8;

// The n-th record, or load, of a core. The 0th is no place at all.
struct Place
{
    uint64_t core : 8;
    uint64_t number : 56;
};

class Splitter
{
  public:
    Splitter(TraceSource &source, std::vector<TraceWriter> &writers,
             const SplitOptions &options)
        : source(source), writers(writers), options(options),
          cores(writers.size(), {0, 0, std::vector<uint64_t>(writers.size())}),
          regions(options.skip, options.warmup, options.instructions)
    {}

    void
    run()
    {
        MarkedSource marked(source, options.mappedOnly, options.skip,
                            options.inPlace);
        marked.keepThreadMarkers();
        source.findings.cores = cores.size();
        for (Batch batch; !ended() && marked.next(batch);) {
            auto marker = batch.markers.begin();
            for (size_t i = 0; i < batch.records.size() && !ended(); i++) {
                if (marker != batch.markers.end() && marker->record == i)
                    apply(*marker++);
                else
                    take(batch.records[i], batch.values);
            }
            if (options.progress)
                options.progress(consumed);
        }
        if (!showsThreads) {
            throw InputError(
                "cores=" + std::to_string(cores.size()) + " does not fit " +
                source.name() +
                ", which does not show a program's threads; "
                "run the program itself, or name a workload for each core");
        }
        if (!measuredAny) {
            throw InputError(source.name() + ": the trace ends after " +
                             std::to_string(consumed) +
                             " instructions, so nothing is left to measure");
        }
        for (TraceWriter &writer : writers)
            writer.finish();
    }

  private:
    struct Core
    {
        uint64_t records;
        uint64_t loads;
        // How far it has waited for each other core.
        std::vector<uint64_t> awaited;
    };

    using Page = std::array<Place, PageBytes / WordBytes>;

    bool
    skipping() const
    {
        return regions.now == Region::Skip;
    }

    bool
    ended() const
    {
        return regions.now == Region::Done;
    }

    void
    apply(const Marker &marker)
    {
        if (marker.kind == Marker::Kind::Thread) {
            thread = marker.addr;
            showsThreads = true;
            core = Unplaced;
        } else if (skipping()) {
            return;
        } else if (marker.kind == Marker::Kind::Acquire) {
            await(lastStore(marker.addr));
        } else {
            mark(place(), {Marker::Kind::Release});
            lastStore(marker.addr) = {core, cores[core].records};
        }
    }

    // Threads get the cores in turn, as they first do something.
    uint8_t
    place()
    {
        if (core == Unplaced)
            core = coreOf.try_emplace(thread, coreOf.size() % cores.size())
                       .first->second;
        return core;
    }

    // Cuts the record where the skip, the warm-up or the run ends within it.
    void
    take(Record record, const std::vector<uint8_t> &values)
    {
        for (; !ended(); regions.enterNext()) {
            const Cut cut = cutAfter(&record, &record + 1, regions.left);
            regions.left -= cut.instructions;
            consumed += cut.instructions;
            if (!cut.reached)
                break;
            if (cut.rest.instructions != 0 && !skipping())
                write(cut.rest, nullptr);
            if (regions.now == Region::Warmup) {
                for (size_t each = 0; each < cores.size(); each++)
                    mark(each, {Marker::Kind::RegionBegin});
            }
        }
        if (ended() || skipping())
            return;
        if (record.flags & Record::Timed) {
            throw InputError(
                source.name() +
                " is a recording of one of gem5's cores, so it "
                "cannot run on several; name each core's file, as a mix");
        }
        write(record, record.flags & Record::HasValue ? &values[record.value]
                                                      : nullptr);
    }

    void
    write(Record record, const uint8_t *value)
    {
        Core &own = cores[place()];
        measuredAny |= regions.now == Region::Measure;
        if (record.op == Op::Load) {
            // The instructions before the load need not wait.
            forEachWord(record, [&](const Place &store) {
                if (isNews(store) && record.instructions > 1)
                    add(cutBeforeAccess(record), nullptr);
                await(store);
            });
        }
        record.dependence = renumber(record.dependence);
        add(record, value);
        if (record.op == Op::Load)
            recentLoads[loads++ % recentLoads.size()] = {core, ++own.loads};
        if (record.op == Op::Store)
            forEachWord(record, [&](Place &store) {
                store = {core, own.records};
            });
    }

    // From the loads of all threads to those of this core.
    uint16_t
    renumber(uint16_t dependence) const
    {
        if (dependence == 0 || dependence > loads)
            return 0;
        const Place load =
            recentLoads[(loads - dependence) % recentLoads.size()];
        return load.core == core ? cores[core].loads - load.number + 1 : 0;
    }

    bool
    isNews(Place store)
    {
        return store.core != place() &&
               store.number > cores[core].awaited[store.core];
    }

    void
    await(Place store)
    {
        if (!isNews(store))
            return;
        cores[core].awaited[store.core] = store.number;
        mark(core, {Marker::Kind::Acquire, store.number, store.core});
    }

    // A load of a page that nothing has stored to adds no page.
    template <typename Visit>
    void
    forEachWord(const Record &record, const Visit &visit)
    {
        const Addr last = (record.addr + (record.size - 1)) / WordBytes;
        for (Addr word = record.addr / WordBytes; word <= last; word++) {
            if (record.op == Op::Store ||
                stores.count(pageNumber(word * WordBytes)))
                visit(lastStore(word * WordBytes));
        }
    }

    Place &
    lastStore(Addr addr)
    {
        return stores[pageNumber(addr)][addr % PageBytes / WordBytes];
    }

    void
    add(const Record &record, const uint8_t *value)
    {
        writers[core].add(record, value);
        cores[core].records++;
    }

    void
    mark(size_t which, const Marker &marker)
    {
        writers[which].mark(marker);
        cores[which].records++;
    }

    static constexpr uint8_t Unplaced = 255;

    TraceSource &source;
    std::vector<TraceWriter> &writers;
    const SplitOptions &options;
    std::vector<Core> cores;
    std::map<uint64_t, uint8_t> coreOf;
    bool showsThreads = false;
    uint64_t thread = 0;
    uint8_t core = Unplaced;

    Regions regions;
    uint64_t consumed = 0;
    bool measuredAny = false;

    // The last store or Release of each word, by page.
    std::unordered_map<uint64_t, Page> stores;
    // As many as a dependence can reach back.
    std::vector<Place> recentLoads = std::vector<Place>(1 << 16);
    uint64_t loads = 0;
};

} // anonymous namespace

void
splitThreads(TraceSource &source, std::vector<TraceWriter> &cores,
             const SplitOptions &options)
{
    Splitter(source, cores, options).run();
}

} // namespace secnvm::workloads
