#include "mem/secure/nvmm/crash/crash_checker.hh"

#include <map>
#include <utility>

#include "mem/secure/nvmm/crash/memory_dump.hh"
#include "mem/secure/nvmm/secure_memory.hh"

namespace secnvm::nvmm
{
namespace
{

Oracle::Order
promisedOrder(const Context &context, const CrashChecker::Subject &subject,
              const FaultInjector *faults)
{
    // A scheme with no persistency is held to the program's order too, so that
    // what it loses shows.
    if (context.traits.persistency == Persistency::None)
        return Oracle::Order::Stores;
    if (context.traits.persistency == Persistency::Strict)
        return subject.persistsStores ? Oracle::Order::Stores
                                      : Oracle::Order::WriteBacks;
    const bool whole = subject.scheme.commitsEpochsAtomically() &&
                       !(faults && faults->reorders());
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
        ParamSpec::choice("crash_checks", {"basic", "all"},
                          "With all, some points also get attacks while the "
                          "power is off, a recovery in a fresh process, a "
                          "crash during recovery and a run afterwards"),
        ParamSpec::real("recovery_block_ns", "100", 0, 1e6, "ns",
                        "For recovery_serial_time_s: the time to fetch or "
                        "write one block, and to hash it"),
    };
}

CrashChecker::CrashChecker(Context &context, const ParamSet &params,
                           const Subject &subject, PersistenceDomain &domain,
                           const PersistenceDomain &live,
                           FaultInjector *faults)
    : context(context), params(params), info(subject.info), faults(faults),
      // Under strict persistency each store is an epoch of its own.
      boundariesOnly(params.is("crash_when", "epoch_boundary") &&
                     context.traits.persistency == Persistency::Epoch),
      chosenCycle(params.is("crash_cycle", "any")
                      ? std::nullopt
                      : std::optional(Cycles(params.count("crash_cycle")))),
      examiner(context, params, info, promisedOrder(context, subject, faults),
               domain),
      promises(context, subject.persistsStores, oracle, [this] { change(); }),
      tally(params, context.stats), costs(context, subject.scheme.hardware())
{
    domain.onWrite = [this](Addr addr) { noteWrite(addr); };
    if (subject.restart) {
        subject.restart->blocks.forEach(
            [&](Addr addr, const LineData &) { noteWrite(addr); });
        subject.restart->plaintexts.forEach(
            [&](Addr line, const LineData &text) {
                oracle.writeUntimed(line, text.data(), LineBytes);
            });
    }
    const DeepChecks::Counts counts(context.stats);
    if (params.is("crash_checks", "all") &&
        subject.guarantee.recovers != Recovers::Never)
        deep = std::make_unique<DeepChecks>(counts, params, info.name,
                                            subject.guarantee, domain, live,
                                            examiner);
    context.stats.onReset([this] {
        start = this->context.events.now();
        duePoint = end = std::nullopt;
        chosenDone = false;
    });
}

void
CrashChecker::stored(unsigned core, const Store &store, bool persistent)
{
    if (context.traits.battery)
        change();
    oracle.store(core, store.addr, store.data, store.size, persistent,
                 promises.atFence(core));
    if (context.traits.battery)
        keep(lineOf(store.addr));
}

void
CrashChecker::captured(const Persist &persist)
{
    if (context.traits.battery)
        keep(persist.line);
    else
        oracle.capture(persist.line, persist.id, persist.epoch + 1);
}

void
CrashChecker::keep(Addr line)
{
    oracle.capture(line, ++linesKept, 0);
    oracle.persistDurable(line, linesKept);
}

void
CrashChecker::noteWrite(Addr addr)
{
    examiner.recovery.noteWrite(addr);
    if (!deep)
        return;
    deep->noteWrite(addr);
    if (const auto copy = std::exchange(copying, std::nullopt))
        deep->attacker.noteCopy(copy->first, copy->second);
    if (untimed)
        deep->attacker.forget();
}

void
CrashChecker::wroteUntimed(const Store &store)
{
    if (!store.data)
        return;
    catchUp();
    oracle.writeUntimed(store.addr, store.data, store.size);
    untimed = true;
    if (deep)
        deep->attacker.forget();
}

void
CrashChecker::wroteBack(Addr line, const uint8_t *data)
{
    if (context.traits.battery)
        change();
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
    if (report && !context.traits.battery)
        oracle.persistDurable(report->first, report->second);
}

void
CrashChecker::epochCompleted(EpochId epoch)
{
    change();
    oracle.epochComplete(faults && faults->reorders() ? epoch : epoch + 1);
    if (deep)
        deep->attacker.noteBoundary();
    const Cycles now = elapsed();
    if (chosenCycle && (!boundariesOnly || chosenDone || now < *chosenCycle))
        return;
    const bool counted = boundariesOnly && tally.wants();
    const Verdict verdict = crash(now, counted);
    tally.addBoundary(verdict);
    if (counted)
        tally.add(verdict);
    chosenDone = true;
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
    untimed = false;
    if (!chosenCycle && !boundariesOnly)
        duePoint = elapsed();
}

void
CrashChecker::tryPoint(Cycles cycle)
{
    duePoint.reset();
    if (tally.wants())
        tally.add(crash(cycle, true));
    chosenDone = true;
}

Verdict
CrashChecker::crash(Cycles cycle, bool counted)
{
    examiner.rootSuspect =
        awaitingRoot.empty() ? lastLine : awaitingRoot.begin()->second;
    if (onCrash)
        onCrash();
    RecoveryLog log;
    Verdict verdict;
    {
        CrashImage image = examiner.image();
        if (faults)
            faults->inject(image);
        log = examiner.recover(image);
        costs.noteRecovery(log.bill, image.persistedLevels);
        verdict =
            examiner.judge(image, log, end == elapsed() && cycle >= *end);
    }
    verdict.cycle = cycle;
    // Before the deep checks, which recover other images.
    if (chosenCycle && counted)
        dumpMemory(cycle);
    if (deep && counted && !(verdict.failures & Verdict::Inconsistent))
        deep->extend(verdict, log);
    if (const uint64_t *page = virtualPages.find(pageNumber(verdict.line)))
        verdict.virtualLine = *page * PageBytes + verdict.line % PageBytes;
    return verdict;
}

void
CrashChecker::dumpMemory(Cycles cycle) const
{
    const std::string &folder = params.text("probe_dir");
    if (folder.empty())
        return;
    // Frames are mostly given out in order, so that a file then hides one that
    // had its address before.
    std::map<Addr, LineData> lines;
    oracle.forEachLine(
        [&](Addr line, const LineData &text) { lines[line] = text; });
    MemoryDump dump;
    for (const auto &[line, text] : lines) {
        if (const uint64_t *page = virtualPages.find(pageNumber(line)))
            dump.add(*page * PageBytes + line % PageBytes, text);
    }
    dump.save(folder + "/" + info.name + ".image", cycle);
}

void
CrashChecker::publish(bool idle)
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

    // A front end that drops what it is given would pass so far.
    if (idle && !faults && (!chosenCycle || *chosenCycle >= now) &&
        !tally.failed() && promises.settle()) {
        if (const Verdict verdict = crash(now, false); verdict.failures)
            tally.addUnasked(verdict);
    }
    tally.publish();
    costs.publish();
}

} // namespace secnvm::nvmm
