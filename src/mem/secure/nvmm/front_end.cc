#include "mem/secure/nvmm/front_end.hh"

#include <utility>

namespace secnvm::nvmm
{
namespace
{

uint64_t &
unitCounter(Context &context, const char *name, const char *unit,
            const char *help)
{
    return context.stats.counter({"persist_unit", name, unit, help});
}

} // anonymous namespace

PersistFrontEnd::PersistFrontEnd(Context &context, Controller &controller)
    : context(context), controller(controller), cores(context.cores),
      stores(unitCounter(context, "stores", "count",
                         "Stores; one that crosses a line counts twice")),
      persistentStores(
          unitCounter(context, "persistent_stores", "count",
                      "Stores that a persistency scheme must persist")),
      flushes(unitCounter(context, "flushes", "count", "Cache-line flushes")),
      fences(unitCounter(context, "fences", "count",
                         "Fences, locked instructions included")),
      epochs(unitCounter(context, "epochs", "count",
                         "Epochs closed; an empty one is none")),
      droppedWriteBacks(unitCounter(
          context, "dropped_writebacks", "count",
          "Write-backs of lines that a persist had carried already")),
      wpqStalls(unitCounter(context, "stall_wpq_cycles", "cycles",
                            "Time for which stores were held by a full WPQ")),
      ettStalls(unitCounter(context, "stall_ett_cycles", "cycles",
                            "Time for which stores were held by a full ETT")),
      fenceStalls(
          unitCounter(context, "stall_fence_cycles", "cycles",
                      "Time for which stores were held by a durable fence"))
{
    controller.onEpochCompleted = [this](unsigned mask) {
        for (unsigned core = 0; core < cores.size(); core++)
            cores[core].epochsCompleted += mask >> core & 1;
        wakeCores();
    };
    context.stats.onReset([this] {
        for (Core &core : cores)
            core.heldSince = this->context.events.now();
    });
}

bool
PersistFrontEnd::store(unsigned core, const Store &store)
{
    const bool persistent = !store.stack || context.config.persistStack;
    stores++;
    persistentStores += persistent;
    const Persistency persistency = context.traits.persistency;
    if (persistency == Persistency::None) {
        context.observers.notify(&Observer::stored, core, store, persistent);
        return true;
    }

    const Addr line = lineOf(store.addr);
    PageState &page = context.pages[line];
    if (persistency == Persistency::Epoch && cores.size() > 1)
        closeOthersEpochs(core, line, page);
    context.observers.notify(&Observer::stored, core, store, persistent);
    page.known |= lineBit(line);
    page.dirty |= lineBit(line);
    page.flushed &= ~lineBit(line);

    Core &state = cores[core];
    assert(!state.heldBy);
    if (persistency == Persistency::Epoch)
        storeInEpoch(core, line, page, persistent);
    else if (persistent)
        state.persistNeeded = controller.capture(line, page, false);

    state.heldBy = obstacle(state);
    if (!state.heldBy)
        return true;
    state.heldSince = context.events.now();
    context.stalls.begin(StallClock::CoreHeld);
    context.observers.notify(&Observer::coreHeld, core);
    return false;
}

void
PersistFrontEnd::storeInEpoch(unsigned core, Addr line, PageState &page,
                              bool persistent)
{
    // The store must not change a line that an older epoch has yet to send,
    // and its own epoch needs an ETT entry. Both are settled before it can
    // close that epoch.
    const Config &config = context.config;
    Core &state = cores[core];
    if (page.unsent & lineBit(line))
        state.persistNeeded = controller.unsentPersistOf(line);
    if (config.durableFence)
        state.epochsNeeded = state.epochsClosed;
    else if (persistent && state.epochsClosed >= config.ettEntries)
        state.epochsNeeded = state.epochsClosed + 1 - config.ettEntries;

    if (!persistent)
        return;
    if (!config.explicitFlush)
        addToEpoch(core, line, page);
    if (++state.stores == config.epochSize)
        closeEpoch(core);
}

void
PersistFrontEnd::closeOthersEpochs(unsigned core, Addr line,
                                   const PageState &page)
{
    for (unsigned other = 0; other < cores.size(); other++) {
        if (other != core && page.open[other] & lineBit(line))
            closeEpoch(other);
    }
}

void
PersistFrontEnd::addToEpoch(unsigned core, Addr line, PageState &page)
{
    if (!(page.open[core] & lineBit(line))) {
        page.open[core] |= lineBit(line);
        cores[core].lines.push_back({line, &page});
    }
}

void
PersistFrontEnd::flush(unsigned core, Addr line)
{
    flushes++;
    PageState *page = context.traits.persistency == Persistency::Epoch
                          ? context.pages.find(line)
                          : nullptr;
    if (page && context.config.explicitFlush)
        closeOthersEpochs(core, line, *page);
    context.observers.notify(&Observer::flushed, core, line);
    if (!page)
        return;
    // A line that was evicted instead may be in the ETT's open epoch. The next
    // fence must then seal that, or later stores would join it.
    const bool dirty = page->dirty & lineBit(line);
    if (!dirty && !(page->known & lineBit(line) && controller.ett.unsealed()))
        return;
    if (context.config.explicitFlush)
        addToEpoch(core, line, *page);
    page->flushed |= page->open[core] & page->dirty & lineBit(line);
}

void
PersistFrontEnd::fence(unsigned core)
{
    fences++;
    context.observers.notify(&Observer::fenced, core);
    if (context.traits.persistency == Persistency::Epoch)
        closeEpoch(core);
}

void
PersistFrontEnd::closeEpoch(unsigned core)
{
    cores[core].stores = 0;
    if (cores[core].lines.empty())
        return;

    // Evicted lines of other cores' epochs are in the ETT's open epoch, which
    // is about to be sealed. So those epochs close with this one.
    const unsigned closing = std::exchange(evictedFrom, 0) | 1U << core;
    const EpochId id = controller.ett.open().id;
    for (unsigned index = 0; index < cores.size(); index++) {
        if (!(closing >> index & 1))
            continue;
        Core &state = cores[index];
        for (const OpenLine &open : state.lines) {
            open.page->open[index] &= ~lineBit(open.line);
            if (open.page->dirty & lineBit(open.line))
                controller.capture(open.line, *open.page, false);
        }
        state.lines.clear();
        state.stores = 0;
        state.epochsClosed++;
        epochs++;
        context.observers.notify(&Observer::epochClosed, index, id);
    }
    controller.sealEpoch(closing);
}

void
PersistFrontEnd::closeEpochs()
{
    for (unsigned core = 0; core < cores.size(); core++)
        closeEpoch(core);
    if (controller.ett.unsealed())
        controller.sealEpoch(0);
}

bool
PersistFrontEnd::writeBack(Addr line, const uint8_t *data)
{
    PageState &page = context.pages[line];
    const LineMask bit = lineBit(line);
    const LineMask carried = page.known & (~page.dirty | page.flushed);
    if (carried & bit) {
        droppedWriteBacks++;
        return true;
    }
    if (controller.writeBackWaiting())
        return false;
    context.observers.notify(&Observer::wroteBack, line, data);
    for (unsigned core = 0; core < cores.size(); core++)
        evictedFrom |= page.open[core] & bit ? 1U << core : 0;
    controller.capture(line, page, true);
    return true;
}

void
PersistFrontEnd::writeUntimed(const Store &store)
{
    context.observers.notify(&Observer::wroteUntimed, store);
    if (context.traits.persistency != Persistency::None)
        context.pages[store.addr].known |= lineBit(store.addr);
}

uint64_t *
PersistFrontEnd::obstacle(const Core &core) const
{
    if (core.epochsCompleted < core.epochsNeeded)
        return context.config.durableFence ? &fenceStalls : &ettStalls;
    return controller.lastSent() < core.persistNeeded ? &wpqStalls : nullptr;
}

void
PersistFrontEnd::wakeCores()
{
    for (unsigned index = 0; index < cores.size(); index++) {
        Core &core = cores[index];
        if (!core.heldBy)
            continue;
        const Cycles now = context.events.now();
        *core.heldBy += (now - std::exchange(core.heldSince, now)).count();
        core.heldBy = obstacle(core);
        if (core.heldBy)
            continue;
        context.stalls.end(StallClock::CoreHeld);
        context.observers.notify(&Observer::coreResumed, index);
        context.events.after(Cycles(0), core.resume);
    }
}

} // namespace secnvm::nvmm
