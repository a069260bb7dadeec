#include "mem/secure/nvmm/controller/controller.hh"

#include <algorithm>
#include <utility>

namespace secnvm::nvmm
{

Controller::Controller(Context &context, const SchemeInfo &info,
                       const ParamSet &params, MetadataStore &metadata,
                       DevicePort &device)
    : ett(context), context(context), wpq(context, metadata, device, *this),
      scheduler(context, metadata, device), storage(context, device),
      rootMover(context, metadata, device, scheduler),
      reencryptor(context, metadata, device),
      warmer(context, metadata, device, reencryptor), schemeWarmed(info.warms),
      persists(context.stats.counter({"controller", "persists", "count",
                                      "Lines written through the WPQ",
                                      Sampled::Warmed})),
      writeBackPersists(context.stats.counter(
          {"controller", "writeback_persists", "count",
           "Persists that were write-backs from the LLC", Sampled::Warmed})),
      overflows(context.stats.counter(
          {"controller", "counter_overflows", "count",
           "Counter blocks that overflowed", Sampled::Warmed})),
      latency(context.stats.distribution(
          {"controller", "persist_latency", "cycles",
           "From a line's capture until it is durable"}))
{
    scheme =
        info.create({params, context, scheduler, wpq, ett, device, storage,
                     [this] { admitLater(); }, metadata, rootMover});
    if (context.organization.counterTree &&
        (!scheme->takesCounterTree() || context.traits.battery))
        throw InputError("it cannot go with tree=" + params.text("tree"));
    if (context.traits.battery &&
        context.traits.persistency != Persistency::None)
        throw InputError("a battery needs Persistency::None");
    context.organization.roots.fix();
    scheduler.attach(*scheme, [this](Persist &persist) { finished(persist); });
    ett.onCompletion = [this](EpochId epoch, unsigned cores) {
        completed(epoch, cores);
    };
    metadata.onFill = [this](MetadataBlock &block) {
        scheme->metadataFilled(block);
    };
    metadata.onDirty = [this](MetadataBlock &block) {
        scheme->metadataDirtied(block);
    };
    metadata.onEviction = [this](MetadataBlock &block) {
        scheme->metadataEvicted(block);
    };
}

uint64_t
Controller::capture(Addr line, PageState &page, bool write_back)
{
    const LineMask bit = lineBit(line);
    page.dirty &= ~bit;
    page.flushed &= ~bit;
    persists++;
    writeBackPersists += write_back;
    if (warming)
        warmInTurn(line, page, write_back);
    else
        start(line, page, write_back);
    return captures;
}

[[gnu::noinline]] void
Controller::warmInTurn(Addr line, PageState &page, bool write_back)
{
    capturesDue -= !write_back && capturesDue != 0;
    if (held.empty() && capturesDue >= heldLimit) {
        warm(line, page, write_back);
        return;
    }
    held.push({line, &page, write_back});
    while (!held.empty() && held.size() + capturesDue > heldLimit) {
        const Captured oldest = held.pop();
        warm(oldest.line, *oldest.page, oldest.writeBack);
    }
}

[[gnu::always_inline]] inline void
Controller::start(Addr line, PageState &page, bool write_back)
{
    Persist &persist = pool.take();
    // A copy takes the host a few moves, and zeroing a slow string operation.
    static_cast<PersistFields &>(persist) = blank;
    persist.id = ++captures;
    persist.line = line;
    persist.page = &page;
    persist.writeBack = write_back;
    persist.capturedAt = context.events.now();
    if (context.traits.persistency == Persistency::Epoch) {
        Epoch &epoch = ett.open();
        persist.epoch = epoch.id;
        epoch.persists++;
    }
    if (context.config.durableFence)
        durableInOrder.push(false);
    if (write_back)
        lastWriteBack = persist.id;
    page.unsent |= lineBit(line);
    context.pages.enqueue(page, line);
    context.observers.notify(&Observer::captured, persist);
    unsent.push(&persist);
    send();
    if (context.traits.persistency == Persistency::Epoch)
        scheme->epochChanged();
}

void
Controller::beginWarming(size_t backlog)
{
    warming = true;
    capturesDue = 0;
    // Epochs close meanwhile, and the ETT holds too few for a long backlog.
    heldLimit = context.traits.persistency == Persistency::Epoch ? 0 : backlog;
}

void
Controller::endWarming()
{
    warming = false;
    warmer.sendWrites();
    while (!held.empty()) {
        const Captured oldest = held.pop();
        start(oldest.line, *oldest.page, oldest.writeBack);
    }
}

void
Controller::warm(Addr line, PageState &page, bool write_back)
{
    const bool overflowed = page.advanceCounter(line);
    const bool through = context.traits.persistency != Persistency::None;
    WarmPersist persist{line, page, write_back, overflowed, through, through};
    overflows += overflowed;
    if (overflowed && context.config.chargeOverflow)
        warmer.reencrypt(persist);
    schemeWarmed &= scheme->warm(persist);
    if (context.organization.counterTree)
        scheduler.warmPath(line);
    warmer.write(persist);
}

void
Controller::sealEpoch(unsigned cores)
{
    Epoch &epoch = ett.open();
    epoch.cores = cores;
    epoch.sealed = true;
    scheme->epochChanged();
    ett.completeEpochs();
}

uint64_t
Controller::unsentPersistOf(Addr line) const
{
    for (size_t i = unsent.size(); i-- > 0;) {
        if (unsent[i]->line == line)
            return unsent[i]->id;
    }
    return 0;
}

std::string
Controller::whyStuck() const
{
    const Persist *oldest = nullptr;
    pool.forEach([&](const Persist &each) {
        if (!each.durable && (!oldest || each.id < oldest->id))
            oldest = &each;
    });
    if (!oldest)
        return "every persist is durable, yet an epoch or a core still waits";
    const std::string name = "persist " + std::to_string(oldest->id);
    if (!oldest->counterReady)
        return name + " was never admitted";
    if (!oldest->finished && !oldest->rootHashed())
        return name + " waits for updateNode() or finish() at level " +
               std::to_string(oldest->pendingNode.level);
    return name + (oldest->finished
                       ? " waits for unlock()"
                       : " has hashed the root, and waits for its commit");
}

[[gnu::always_inline]] inline void
Controller::send()
{
    if (!sendScheduled && !unsent.empty() && !wpq.full())
        sendOldest();
}

[[gnu::noinline]] void
Controller::sendOldest()
{
    const Cycles now = context.events.now();
    if (now >= nextSend) {
        Persist &persist = *unsent.pop();
        wpq.reserve();
        persist.page->unsent &= ~lineBit(persist.line);
        nextSend = now + Cycles(1);
        // A write-back is at the controller already, but may not overtake.
        lastArrival = std::max(
            lastArrival,
            persist.writeBack ? now : now + context.config.persistLatency);
        sent.push(&persist);
        context.events.at(lastArrival, [this] {
            arrived++;
            admitWaiting();
        });
        onSent();
    }
    if (!unsent.empty() && !wpq.full()) {
        sendScheduled = true;
        context.events.at(nextSend, [this] {
            sendScheduled = false;
            send();
        });
    }
}

// Room appears in the middle of a scheme's own work, which must not see a new
// persist until it is done.
void
Controller::admitLater()
{
    if (arrived == 0 || admitScheduled)
        return;
    admitScheduled = true;
    context.events.after(Cycles(0), [this] {
        admitScheduled = false;
        admitWaiting();
    });
}

[[gnu::noinline, gnu::flatten]] void
Controller::admitWaiting()
{
    while (!spent.empty())
        pool.give(*spent.pop());
    while (arrived > 0 && mayAdmit(*sent.front())) {
        arrived--;
        admit(*sent.pop());
    }
}

[[gnu::always_inline]] inline bool
Controller::mayAdmit(Persist &persist)
{
    const bool epochs = context.traits.persistency == Persistency::Epoch;
    if (scheduler.full() || (epochs && !ett.hasEntry(persist.epoch)))
        return false;
    persist.overflow = persist.page->overflowsNext(persist.line);
    return !persist.overflow || !context.config.chargeOverflow ||
           reencrypt(persist);
}

// Starts on the persist's page as soon as it may, and says whether that is
// over.
[[gnu::noinline]] bool
Controller::reencrypt(Persist &persist)
{
    const bool epochs = context.traits.persistency == Persistency::Epoch;
    // The progress register describes one page as it is in NVM, so everything
    // older must be there first.
    if (overflow == Overflow::NotStarted &&
        (!epochs || persist.epoch == ett.oldest()) &&
        scheme->mayReencrypt(persist) && wpq.occupied() == 0) {
        overflow = Overflow::Reencrypting;
        LineData after = persist.page->counterBlock(persist.line);
        context.organization.counters->advance(after, persist.line);
        reencryptor.start(persist, after, [this] {
            overflow = Overflow::Reencrypted;
            admitLater();
        });
    }
    return overflow == Overflow::Reencrypted;
}

[[gnu::always_inline]] inline void
Controller::admit(Persist &persist)
{
    overflow = Overflow::NotStarted;
    overflows += persist.overflow;
    persist.page->advanceCounter(persist.line);
    wpq.admit(persist);
    scheduler.admit(persist);
    context.observers.notify(&Observer::admitted, persist);
    scheme->admitted(persist);
    wpq.gather(persist);
}

void
Controller::counterReady(Persist &persist)
{
    scheme->counterReady(persist);
}

void
Controller::gathered(Persist &persist)
{
    scheme->gathered(persist);
}

void
Controller::released(Persist &persist)
{
    if (persist.finished)
        becomeDurable(persist);
}

void
Controller::drained(Persist &persist)
{
    retire(persist);
    admitLater();
    send();
}

void
Controller::finished(Persist &persist)
{
    admitLater();
    if (persist.released)
        becomeDurable(persist);
}

[[gnu::always_inline]] inline void
Controller::becomeDurable(Persist &persist)
{
    if (std::exchange(persist.durable, true))
        return;
    durableAt = context.events.now();
    latency.sample((durableAt - persist.capturedAt).count());
    context.observers.notify(&Observer::durable, persist);
    retire(persist);
    if (!durableInOrder.empty()) {
        durableInOrder[persist.id - durableUpTo() - 1] = true;
        while (!durableInOrder.empty() && durableInOrder.front())
            durableInOrder.pop();
        onDurable();
    }
    if (context.traits.persistency == Persistency::Epoch) {
        ett[persist.epoch].durable++;
        ett.completeEpochs();
    }
}

[[gnu::always_inline]] inline void
Controller::retire(Persist &persist)
{
    if (persist.drained && persist.durable) {
        context.observers.notify(&Observer::retired, persist);
        spent.push(&persist);
    }
}

void
Controller::completed(EpochId epoch, unsigned cores)
{
    durableAt = context.events.now();
    admitLater();
    onEpochCompleted(cores);
    scheme->epochCompleted(epoch);
}

} // namespace secnvm::nvmm
