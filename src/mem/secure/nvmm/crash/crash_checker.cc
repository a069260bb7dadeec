#include "mem/secure/nvmm/crash/crash_checker.hh"

#include <utility>

#include "mem/secure/nvmm/crash/memory_dump.hh"
#include "mem/secure/nvmm/secure_memory.hh"

namespace secnvm::nvmm
{
namespace
{

Oracle::Order
promisedOrder(const Context &context, const Scheme &scheme,
              const FaultInjector *faults)
{
    // A scheme with no persistency is held to the program's order too, so that
    // what it loses shows.
    if (context.traits.persistency != Persistency::Epoch)
        return Oracle::Order::Stores;
    const bool whole =
        scheme.commitsEpochsAtomically() && !(faults && faults->reorders());
    return whole ? Oracle::Order::WholeEpochs : Oracle::Order::Epochs;
}

} // anonymous namespace

ParamSpecs
CrashChecker::paramSpecs()
{
    return {
        ParamSpec::count(
            "crash_points", "none", 1, 100000000, "points",
            "Seeded crash points to try; `secnvm crash --points` sets it")
            .orWord("all")
            .orWord("none"),
        ParamSpec::choice("crash_when", {"any_cycle", "epoch_boundary"},
                          "Which moments may be crash points"),
        ParamSpec::count(
            "crash_cycle", "any", 0, uint64_t(1) << 53, "cycles",
            "Crash only at the end of this cycle; `secnvm crash --at` sets it")
            .orWord("any"),
    };
}

CrashChecker::CrashChecker(Context &context, const ParamSet &params,
                           const SchemeInfo &info, const Scheme &scheme,
                           PersistenceDomain &domain, FaultInjector *faults)
    : context(context), params(params), info(info), domain(domain),
      faults(faults),
      // Under strict persistency each store is an epoch of its own.
      boundariesOnly(params.is("crash_when", "epoch_boundary") &&
                     context.traits.persistency == Persistency::Epoch),
      chosenCycle(params.is("crash_cycle", "any")
                      ? std::nullopt
                      : std::optional(Cycles(params.count("crash_cycle")))),
      oracle(promisedOrder(context, scheme, faults),
             context.config.explicitFlush),
      recovery(context.traits.secure,
               [this](Addr line, const LineData &text) {
                   oracle.recovered(line, text);
               }),
      tally(params, context.stats), costs(context, scheme.hardware())
{
    domain.onWrite = [this](Addr addr) { recovery.noteWrite(addr); };
    context.stats.onReset([this] {
        start = this->context.events.now();
        duePoint = end = std::nullopt;
        chosenDone = false;
    });
}

void
CrashChecker::stored(unsigned core, const Store &store, bool persistent)
{
    oracle.store(core, store.addr, store.data, store.size, persistent);
}

void
CrashChecker::wroteUntimed(const Store &store)
{
    if (!store.data)
        return;
    catchUp();
    oracle.writeUntimed(store.addr, store.data, store.size);
}

void
CrashChecker::wroteBack(Addr line, const uint8_t *data)
{
    if (data)
        oracle.writeBack(line, data);
}

void
CrashChecker::released(const Persist &persist)
{
    change();
    awaitingRoot[persist.id] = lastLine = persist.line;
}

void
CrashChecker::rootCommitted(const Persist *persist)
{
    change();
    if (persist)
        lastLine = persist->line;
}

void
CrashChecker::durable(const Persist &persist)
{
    if (context.traits.persistency == Persistency::Epoch)
        catchUp();
    else
        change();
    awaitingRoot.erase(persist.id);
    std::optional report = std::pair(persist.line, persist.id);
    if (faults && faults->reorders())
        report.swap(unreported);
    if (report)
        oracle.persistDurable(report->first, report->second);
}

void
CrashChecker::epochCompleted(EpochId epoch)
{
    change();
    oracle.epochComplete(faults && faults->reorders() ? epoch : epoch + 1);
    const Cycles now = elapsed();
    if (chosenCycle && (!boundariesOnly || chosenDone || now < *chosenCycle))
        return;
    const Verdict verdict = crash(now);
    tally.addBoundary(verdict);
    if (boundariesOnly && tally.wants())
        tally.add(verdict);
    if (chosenCycle) {
        chosenDone = true;
        dumpMemory(now);
    }
}

void
CrashChecker::catchUp()
{
    const Cycles now = elapsed();
    if (chosenCycle && !chosenDone && !boundariesOnly && *chosenCycle < now)
        tryPoint(*chosenCycle);
    else if (duePoint && *duePoint < now)
        tryPoint(*duePoint);
}

void
CrashChecker::change()
{
    catchUp();
    if (!chosenCycle && !boundariesOnly)
        duePoint = elapsed();
}

void
CrashChecker::tryPoint(Cycles cycle)
{
    duePoint.reset();
    if (tally.wants())
        tally.add(crash(cycle));
    if (chosenCycle) {
        chosenDone = true;
        dumpMemory(cycle);
    }
}

Verdict
CrashChecker::crash(Cycles cycle)
{
    CrashImage image(domain, params);
    if (faults)
        faults->inject(image);
    info.recover(image);
    recovery.run(image);
    costs.noteRecovery(image);
    Oracle::Judgement judgement = oracle.judge();
    if (end == elapsed() && cycle >= *end && !judgement.wrongLine)
        judgement.wrongLine = oracle.incompleteLine();

    Verdict verdict;
    verdict.cycle = cycle;
    verdict.failures = (judgement.wrongLine ? Verdict::WrongPlaintext : 0) |
                       (recovery.badMac() ? Verdict::MacFailure : 0) |
                       (recovery.treeVerifies() ? 0 : Verdict::TreeFailure) |
                       (judgement.laggingLine ? Verdict::OrderViolation : 0);
    if (verdict.failures)
        blame(verdict, judgement);
    return verdict;
}

// The PLP paper's Table I, read from right to left.
void
CrashChecker::blame(Verdict &verdict, const Oracle::Judgement &judgement) const
{
    if (judgement.wrongLine) {
        verdict.line = *judgement.wrongLine;
        verdict.item =
            recovery.treeVerifies() ? TupleItem::Data : TupleItem::Counter;
    } else if (const auto line = recovery.badMac()) {
        verdict.line = *line;
        verdict.item = TupleItem::Mac;
    } else if (!recovery.treeVerifies()) {
        verdict.line =
            awaitingRoot.empty() ? lastLine : awaitingRoot.begin()->second;
        verdict.item = TupleItem::Root;
    } else {
        verdict.line = judgement.laggingLine.value_or(0);
        verdict.item = TupleItem::Data;
    }
    if (const uint64_t *page = virtualPages.find(pageNumber(verdict.line)))
        verdict.virtualLine = *page * PageBytes + verdict.line % PageBytes;
}

void
CrashChecker::dumpMemory(Cycles cycle) const
{
    const std::string &folder = params.text("probe_dir");
    if (folder.empty())
        return;
    MemoryDump dump;
    oracle.forEachLine([&](Addr line, const LineData &text) {
        if (const uint64_t *page = virtualPages.find(pageNumber(line)))
            dump.add(*page * PageBytes + line % PageBytes, text);
    });
    dump.save(folder + "/" + info.name + ".image", cycle);
}

void
CrashChecker::publish()
{
    // A scheme with no persistency reports little as durable, and so could
    // pass by losing everything. Its run has ended, so it must have all its
    // stores.
    const Cycles now = elapsed();
    if (context.traits.persistency == Persistency::None && end != now) {
        change();
        end = now;
    }

    // A run that changes nothing still has its end as a point. So has a chosen
    // cycle past the end.
    if (duePoint)
        tryPoint(*duePoint);
    else if (tally.empty())
        tryPoint(boundariesOnly ? now : chosenCycle.value_or(now));
    tally.publish();
    costs.publish();
}

} // namespace secnvm::nvmm
