#include "mem/secure/nvmm/crash/deep_checks.hh"

#include <algorithm>
#include <set>

#include "mem/secure/nvmm/crash/restart.hh"

namespace secnvm::nvmm
{

namespace
{

// The first so many points of a kind are all tried.
constexpr uint64_t AlwaysTried = 24;
constexpr uint64_t AlwaysResumed = 3;
// Of a longer recovery: its first and last steps, and as many between.
constexpr size_t CutsAtEachEnd = 3;

uint64_t &
count(Stats &stats, const char *name, const char *help)
{
    return stats.counter({"controller", name, "count", help});
}

// What stops the machine from coming back counts as `failure`.
void
addAs(Verdict &verdict, unsigned failure, unsigned found, Addr line)
{
    const unsigned own = Verdict::PadReuse | Verdict::ForgedRoot;
    if (found & own)
        verdict.add(found & own, line, TupleItem::Counter);
    if (found & ~own & ~verdict.failures)
        verdict.add(failure, line, TupleItem::Data);
}

} // anonymous namespace

DeepChecks::Counts::Counts(Stats &stats)
    : freshRecoveries(count(stats, "fresh_recoveries",
                            "With crash_checks=all: recoveries repeated in a "
                            "process that never ran the simulation")),
      attacks(count(stats, "offline_attacks",
                    "Images that were tampered with, and then recovered")),
      secondCrashes(count(stats, "second_crashes",
                          "Recoveries that were cut off, and run again")),
      resumes(
          count(stats, "resumes",
                "Machines booted from a recovered image, and crashed again"))
{}

DeepChecks::DeepChecks(Counts counts, const ParamSet &params,
                       const std::string &scheme, const Guarantee &promised,
                       PersistenceDomain &domain,
                       const PersistenceDomain &watched, Examiner &examiner)
    : attacker(watched), scheme(scheme), seed(params.count("seed")),
      promised(promised), domain(domain), examiner(examiner), counts(counts),
      fresh(domain, [this] { return digest(); })
{}

uint64_t
DeepChecks::digest()
{
    CrashImage image = examiner.image();
    const RecoveryLog log = examiner.recover(image);
    uint64_t sum = 0;
    image.altered().forEach([&](Addr addr, const LineData &block) {
        if (block == domain.read(addr))
            return;
        for (unsigned word = 0; word < LineBytes / sizeof(uint64_t); word++)
            addr = mix64(addr ^ wordOf(block, word));
        sum += addr;
    });
    for (const uint64_t word : image.registers.scheme)
        sum = mix64(sum ^ word);
    return mix64(sum ^ image.persistedLevels) + log.alarm;
}

void
DeepChecks::extend(Verdict &verdict, const RecoveryLog &log)
{
    const ReencryptionProgress &progress = domain.registers.reencryption;
    const CounterFormat *format = domain.cipher.organization.counters.get();
    const bool cut_off =
        format &&
        progress.underWay(
            domain.read(domain.cipher.layout.counterAddr(progress.cause)),
            *format);
    Random random(mix64(seed) ^ verdict.cycle.count());
    const uint64_t rank =
        random.below(++seen[cut_off ? 2 : !log.steps.empty()]);
    if (rank >= AlwaysTried)
        return;

    counts.freshRecoveries++;
    if (!fresh.agrees(digest()))
        verdict.add(Verdict::VolatileRecovery, examiner.rootSuspect,
                    TupleItem::Data);
    for (size_t number = 0; number < Attacker::attacks().size(); number++)
        attack(verdict, number, {log, 0}, random);
    crashAgain(verdict, log, random);
    // A second machine would share the statics of the first.
    if (rank < AlwaysResumed &&
        !(verdict.failures & Verdict::VolatileRecovery))
        runOn(verdict, random);
}

void
DeepChecks::attack(Verdict &verdict, size_t number, const Cut &cut,
                   Random &random)
{
    const Attacker::Attack &attack = Attacker::attacks()[number];
    if (!(promised.*attack.kind))
        return;
    CrashImage image = examiner.image();
    const Pads spent = cut.apply(image);
    attack.strike(attacker, image, random);
    if (image.altered().empty())
        return;
    counts.attacks++;
    const Verdict found = examiner.judgeAttacked(image, verdict, spent);
    if (found.failures & ~verdict.failures) {
        verdict.attack = verdict.attack ? verdict.attack : number + 1;
        verdict.add(found.failures, found.line, found.item);
    }
}

Pads
DeepChecks::Cut::apply(CrashImage &image) const
{
    if (steps == 0)
        return {};
    for (size_t step = 0; step < steps; step++) {
        for (const auto &[addr, block] : log.steps[step].blocks)
            image.alter(addr, block);
    }
    const RecoveryStep &last = log.steps[steps - 1];
    image.registers = last.registers;
    return {log.pads.begin(), log.pads.begin() + last.pads};
}

void
DeepChecks::crashAgain(Verdict &verdict, const RecoveryLog &log,
                       Random &random)
{
    const size_t steps = log.steps.size();
    std::set<size_t> cuts;
    for (size_t i = 0; i < std::min(steps, CutsAtEachEnd); i++)
        cuts.insert({i + 1, steps - i, 1 + random.below(steps)});
    for (const size_t cut : cuts) {
        counts.secondCrashes++;
        CrashImage image = examiner.image();
        const Pads spent = Cut{log, cut}.apply(image);
        const RecoveryLog again = examiner.recover(image, spent);
        const Verdict found = examiner.judge(image, again);
        addAs(verdict, Verdict::SecondCrashFailure, found.failures,
              found.line);
    }
    if (verdict.failures & Verdict::SecondCrashFailure)
        return;
    for (const size_t cut : cuts)
        attack(verdict, random.below(Attacker::attacks().size()), {log, cut},
               random);
}

void
DeepChecks::runOn(Verdict &verdict, Random &random)
{
    counts.resumes++;
    CrashImage image = examiner.image();
    const RecoveryLog log = examiner.recover(image);
    examiner.judge(image, log);
    std::vector<Addr> lines{examiner.rootSuspect};
    for (unsigned i = 0; i < 8 && !log.steps.empty(); i++) {
        for (const auto &[addr, block] :
             log.steps[random.below(log.steps.size())].blocks) {
            if (addr < image.layout.capacity && lines.size() <= i + 1)
                lines.push_back(addr);
        }
    }
    addAs(verdict, Verdict::ResumeFailure,
          resume(scheme, image, examiner, lines), lines.front());
}

} // namespace secnvm::nvmm
