// The PLP paper's persistency: a store is a persist, at once or when its epoch
// closes. A write-back is one only if no persist has carried its line already.
//
// A line is in at most one core's open epoch. A core that writes another's
// line closes that epoch first, so the line persists in coherence order.

#include <utility>
#include <vector>

#include "mem/secure/nvmm/controller/front_end.hh"

namespace secnvm::nvmm
{

namespace
{

class StoreDomain final : public FrontEnd
{
    friend FrontEnd;

  public:
    explicit StoreDomain(const Needs &needs)
        : FrontEnd(needs), cores(context.cores)
    {
        controller.onEpochCompleted = [this](unsigned mask) {
            for (unsigned core = 0; core < cores.size(); core++)
                cores[core].epochsCompleted += mask >> core & 1;
            wakeCores();
        };
        controller.onDurable = [this] { passFences(); };
    }

    bool store(unsigned core, const Store &store) override;
    bool writeBack(Addr line, const uint8_t *data) override;
    void closeEpochs() override;

    void
    writeUntimed(const Store &store) override
    {
        FrontEnd::writeUntimed(store);
        context.pages[store.addr].known |= lineBit(store.addr);
    }

    bool
    persistsStores() const override
    {
        return true;
    }

  private:
    struct OpenLine
    {
        Addr line;
        PageState *page;
    };

    struct Core
    {
        // The open epoch: its lines in the order of their first store, and
        // its persistent stores.
        std::vector<OpenLine> lines;
        uint64_t stores = 0;

        uint64_t epochsClosed = 0;
        uint64_t epochsCompleted = 0;

        // What a held store waits for.
        uint64_t persistNeeded = 0;
        uint64_t epochsNeeded = 0;

        // Under strict persistency: the last persist before a durable fence,
        // and the store after it, which is not captured until that is durable.
        uint64_t fencedPersist = 0;
        OpenLine atFence{0, nullptr};
    };

    [[gnu::noinline]] bool
    storeFully(unsigned core, const Store &store)
    {
        return storeAs(*this, core, store);
    }

    static void
    noteStore(PageState &page, Addr line)
    {
        page.known |= lineBit(line);
        page.dirty |= lineBit(line);
        page.flushed &= ~lineBit(line);
    }

    void stored(unsigned core, const Store &store, bool persistent) override;
    void flushed(unsigned core, Addr line) override;

    void
    fenced(unsigned core) override
    {
        if (context.traits.persistency == Persistency::Epoch)
            closeEpoch(core);
        else if (context.config.durableFence)
            cores[core].fencedPersist = cores[core].persistNeeded;
    }

    bool
    waitsAtFence(const Core &state) const
    {
        return state.fencedPersist > 0 &&
               controller.durableUpTo() < state.fencedPersist;
    }

    uint64_t *
    obstacle(unsigned core) const override
    {
        const Core &state = cores[core];
        if (state.atFence.page || waitsAtFence(state))
            return &fenceStalls;
        if (state.epochsCompleted < state.epochsNeeded)
            return context.config.durableFence ? &fenceStalls : &ettStalls;
        return controller.lastSent() < state.persistNeeded ? &wpqStalls
                                                           : nullptr;
    }

    void passFences();
    void storeInEpoch(unsigned core, Addr line, PageState &page,
                      bool persistent);
    void closeOthersEpochs(unsigned core, Addr line, const PageState &page);
    void addToEpoch(unsigned core, Addr line, PageState &page);
    void closeEpoch(unsigned core);

    std::vector<Core> cores;
    // A store to the stack neither persists, nor closes or waits for an epoch.
    const bool stackIsFree = !context.config.persistStack &&
                             !context.config.durableFence && cores.size() == 1;
    // The cores whose open epoch has had a line evicted into the ETT's.
    unsigned evictedFrom = 0;
    // The ETT cannot tell this in a sampled run, whose warming passes it by.
    // The seal after a window leaves it set: a detailed run has no such seal.
    bool evictedSinceSeal = false;
};

// Most stores go to the stack, where they only dirty their line. A scheme with
// no persistency never gets this domain.
bool
StoreDomain::store(unsigned core, const Store &store)
{
    if (!store.stack || !stackIsFree || context.observers.any())
        return storeFully(core, store);
    PageState *const page = context.pages.findRecent(store.addr);
    if (!page || page->unsent & lineBit(store.addr))
        return storeFully(core, store);
    countStores(1, 0);
    noteStore(*page, store.addr);
    return true;
}

[[gnu::always_inline]] inline void
StoreDomain::stored(unsigned core, const Store &store, bool persistent)
{
    const bool in_epochs = context.traits.persistency == Persistency::Epoch;
    const Addr line = lineOf(store.addr);
    PageState &page = context.pages[line];
    if (in_epochs && cores.size() > 1)
        closeOthersEpochs(core, line, page);
    context.observers.notify(&Observer::stored, core, store, persistent);
    noteStore(page, line);

    if (in_epochs)
        storeInEpoch(core, line, page, persistent);
    else if (persistent && waitsAtFence(cores[core]))
        cores[core].atFence = {line, &page};
    else if (persistent)
        cores[core].persistNeeded = controller.capture(line, page, false);
}

// This runs in the middle of a scheme's work, which must not see a new
// persist.
void
StoreDomain::passFences()
{
    for (Core &state : cores) {
        if (!state.atFence.page || state.fencedPersist == 0 ||
            waitsAtFence(state))
            continue;
        state.fencedPersist = 0;
        context.events.after(Cycles(0), [this, &state] {
            state.persistNeeded = controller.capture(
                state.atFence.line, *state.atFence.page, false);
            state.atFence.page = nullptr;
            wakeCores();
        });
    }
    wakeCores();
}

[[gnu::always_inline]] inline void
StoreDomain::storeInEpoch(unsigned core, Addr line, PageState &page,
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

[[gnu::noinline]] void
StoreDomain::closeOthersEpochs(unsigned core, Addr line, const PageState &page)
{
    for (unsigned other = 0; other < cores.size(); other++) {
        if (other != core && page.open[other] & lineBit(line))
            closeEpoch(other);
    }
}

inline void
StoreDomain::addToEpoch(unsigned core, Addr line, PageState &page)
{
    if (!(page.open[core] & lineBit(line))) {
        page.open[core] |= lineBit(line);
        cores[core].lines.push_back({line, &page});
    }
}

void
StoreDomain::flushed(unsigned core, Addr line)
{
    PageState *page = context.traits.persistency == Persistency::Epoch
                          ? context.pages.find(line)
                          : nullptr;
    if (page && context.config.explicitFlush)
        closeOthersEpochs(core, line, *page);
    context.observers.notify(&Observer::flushed, core, line);
    if (!page)
        return;
    // A line that was evicted instead may be in the ETT's open epoch. The next
    // fence must then seal that, or later stores would join it. A durable one
    // must also wait for another core's epoch that carries the line.
    const bool dirty = page->dirty & lineBit(line);
    const bool in_flight = context.config.durableFence && cores.size() > 1
                               ? !controller.ett.empty()
                               : evictedSinceSeal;
    if (!dirty && !(page->known & lineBit(line) && in_flight))
        return;
    if (context.config.explicitFlush)
        addToEpoch(core, line, *page);
    page->flushed |= page->open[core] & page->dirty & lineBit(line);
}

void
StoreDomain::closeEpoch(unsigned core)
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
    evictedSinceSeal = false;
    controller.sealEpoch(closing);
}

void
StoreDomain::closeEpochs()
{
    for (unsigned core = 0; core < cores.size(); core++)
        closeEpoch(core);
    evictedSinceSeal = false;
    if (controller.ett.unsealed())
        controller.sealEpoch(0);
}

bool
StoreDomain::writeBack(Addr line, const uint8_t *data)
{
    const PageState &page = context.pages[line];
    const LineMask bit = lineBit(line);
    const LineMask carried = page.known & (~page.dirty | page.flushed);
    if (carried & bit) {
        droppedWriteBacks++;
        return true;
    }
    if (!FrontEnd::writeBack(line, data))
        return false;
    evictedSinceSeal = true;
    for (unsigned core = 0; core < cores.size(); core++)
        evictedFrom |= page.open[core] & bit ? 1U << core : 0;
    return true;
}

const PartRegistration<StoreDomain> storeDomain("store");

} // anonymous namespace

} // namespace secnvm::nvmm
