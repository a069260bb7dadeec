#include "mem/secure/nvmm/schemes/osiris.hh"

#include <map>

namespace secnvm::nvmm
{

ParamSpecs
StopLossCounters::paramSpecs()
{
    return {ParamSpec::count("osiris_n", "4", 1, 128, "writes",
                             "Writes of a line for each one of its counter "
                             "block, in osiris and agit"),
            OrderedUpdates::paramSpec()};
}

StopLossCounters::StopLossCounters(const SchemeParts &parts)
    : OrderedUpdates(parts), metadata(parts.metadata),
      interval(parts.params.count("osiris_n"))
{
    if (!context.organization.counters || !context.organization.macs)
        throw InputError("it finds counters by their MACs, so it cannot go "
                         "with counters=none or macs=none");
    if (context.organization.counters->morphs())
        throw InputError("its recovery cannot make a block of counters=" +
                         parts.params.text("counters") + " again");
}

bool
StopLossCounters::isDue(const PageState &page, Addr line) const
{
    return page.counter(line).value() % interval == 0;
}

void
StopLossCounters::admitted(Persist &persist)
{
    persist.writeCounter =
        persist.overflow || isDue(*persist.page, persist.line);
    OrderedUpdates::admitted(persist);
}

void
StopLossCounters::commitOldest(Persist &persist)
{
    // A younger persist makes it dirty again as it is released.
    if (persist.writeCounter)
        persist.counterBlock->dirty = false;
    commit(persist);
}

bool
StopLossCounters::warm(WarmPersist &persist)
{
    persist.writeCounter =
        persist.overflow || isDue(persist.page, persist.line);
    if (persist.writeCounter) {
        if (MetadataBlock *block = metadata.find(
                BlockKind::Counter, context.layout.counterAddr(persist.line)))
            block->dirty = false;
    }
    return true;
}

void
StopLossCounters::repairCounters(CrashImage &image, Addr first, Addr end)
{
    const uint64_t tries = image.params.count("osiris_n");
    std::map<Addr, LineData> repaired;
    Addr home = 0;
    LineData block{};
    image.scanLines(
        first, end, [&](Addr line, const LineData &text, uint64_t mac) {
            if (home != image.layout.counterAddr(line)) {
                home = image.layout.counterAddr(line);
                block = image.read(home);
            }
            // A line that fits no value keeps its own, and fails when it is
            // read.
            const uint64_t stored = image.counterIn(block, line).value();
            for (uint64_t ahead = 0; ahead < tries; ahead++) {
                const Counter counter = Counter::of(stored + ahead);
                if (image.cipher.mac(text, line, counter) != mac)
                    continue;
                if (ahead > 0) {
                    image.organization.counters->write(block, line, counter);
                    repaired[home] = block;
                }
                break;
            }
        });
    for (const auto &[addr, counters] : repaired)
        image.write(addr, counters);
}

namespace
{

const SchemeRegistration<StopLossCounters> osirisRival(
    "osiris", "Osiris: leaf, with a counter block persisted every few writes",
    {Persistency::Strict}, StopLossCounters::paramSpecs(),
    {{"persist_on", "writeback"}, {"tree_levels", "auto"}});

} // anonymous namespace

} // namespace secnvm::nvmm
