#include "mem/secure/nvmm/controller/front_end.hh"

#include <utility>

namespace secnvm::nvmm
{

namespace
{

// With fewer flushes to a fence, a real core would have little to overlap.
constexpr uint64_t Bulk = 16;

// Adds one to `run`, and gives what that adds to the count of bulk flushes.
uint64_t
lengthen(uint64_t &run)
{
    return ++run == Bulk ? Bulk : run > Bulk;
}

uint64_t &
unitCounter(Context &context, const char *name, const char *unit,
            const char *help, Sampled sampled = Sampled::Estimated)
{
    return context.stats.counter({"persist_unit", name, unit, help, sampled});
}

} // anonymous namespace

FrontEnd::FrontEnd(const Needs &needs)
    : context(needs.context), controller(needs.controller),
      waits(context.cores), unfenced(context.cores),
      stores(unitCounter(context, "stores", "count",
                         "Stores; one that crosses a line counts twice",
                         Sampled::Exact)),
      persistentStores(unitCounter(
          context, "persistent_stores", "count",
          "Stores that a persistency scheme must persist", Sampled::Exact)),
      flushes(unitCounter(context, "flushes", "count", "Cache-line flushes",
                          Sampled::Exact)),
      bulkFlushes(unitCounter(
          context, "bulk_flushes", "count",
          "Flushes in a core's runs of 16 or more with no fence between; "
          "non-temporal lines are left out",
          Sampled::Exact)),
      bulkLines(unitCounter(
          context, "bulk_lines", "count",
          "As bulk_flushes, but a non-temporal line counts as a flush",
          Sampled::Exact)),
      fences(unitCounter(context, "fences", "count",
                         "Fences, locked instructions included",
                         Sampled::Exact)),
      epochs(unitCounter(context, "epochs", "count",
                         "Epochs closed; an empty one is none",
                         Sampled::Warmed)),
      droppedWriteBacks(unitCounter(
          context, "dropped_writebacks", "count",
          "Write-backs of lines that a persist had carried already",
          Sampled::Warmed)),
      wpqStalls(unitCounter(context, "stall_wpq_cycles", "cycles",
                            "Time for which stores were held by a full WPQ")),
      ettStalls(unitCounter(context, "stall_ett_cycles", "cycles",
                            "Time for which stores were held by a full ETT")),
      fenceStalls(
          unitCounter(context, "stall_fence_cycles", "cycles",
                      "Time for which stores were held by a durable fence"))
{
    controller.onDurable = [this] { wakeCores(); };
    context.stats.onReset([this] {
        for (Wait &wait : waits)
            wait.since = context.events.now();
        unfenced.assign(context.cores, {});
    });
}

bool
FrontEnd::store(unsigned core, const Store &store)
{
    if (context.traits.persistency != Persistency::None)
        return storeAs(*this, core, store);
    // Nothing holds a store.
    countStores(1, persists(store));
    context.observers.notify(&Observer::stored, core, store, persists(store));
    return true;
}

[[gnu::noinline]] void
FrontEnd::hold(unsigned core, uint64_t &stalls)
{
    Wait &wait = waits[core];
    wait.heldBy = &stalls;
    wait.since = context.events.now();
    context.stalls.begin(StallClock::CoreHeld);
    context.observers.notify(&Observer::coreHeld, core);
}

void
FrontEnd::flush(unsigned core, Addr line, bool non_temporal)
{
    flushes++;
    bulkLines += lengthen(unfenced[core].lines);
    if (!non_temporal)
        bulkFlushes += lengthen(unfenced[core].flushes);
    flushed(core, line);
}

void
FrontEnd::fence(unsigned core)
{
    fences++;
    unfenced[core] = {};
    context.observers.notify(&Observer::fenced, core);
    fenced(core);
}

bool
FrontEnd::writeBack(Addr line, const uint8_t *data)
{
    if (controller.writeBackWaiting())
        return false;
    context.observers.notify(&Observer::wroteBack, line, data);
    controller.capture(line, context.pages[line], true);
    return true;
}

void
FrontEnd::wakeCores()
{
    for (unsigned core = 0; core < context.cores; core++) {
        Wait &wait = waits[core];
        if (!wait.heldBy)
            continue;
        const Cycles now = context.events.now();
        *wait.heldBy += (now - std::exchange(wait.since, now)).count();
        wait.heldBy = obstacle(core);
        if (wait.heldBy)
            continue;
        context.stalls.end(StallClock::CoreHeld);
        context.observers.notify(&Observer::coreResumed, core);
        context.events.after(Cycles(0), wait.resume);
    }
}

} // namespace secnvm::nvmm
