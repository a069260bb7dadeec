// Crashes a running simulation without disturbing it. A point is the end of a
// cycle in which the durable state, or what was promised of it, changed. There
// the scheme's recovery and the common one run on a copy of the persistence
// domain, and the oracle judges the result.
//
// It observes ahead of the content layer. The first change of a later cycle
// therefore finds the last point's state still intact, and no event is needed.

#ifndef SECNVM_NVMM_CRASH_CRASH_CHECKER_HH
#define SECNVM_NVMM_CRASH_CRASH_CHECKER_HH

#include <map>
#include <memory>

#include "mem/secure/nvmm/crash/cost_report.hh"
#include "mem/secure/nvmm/crash/crash_tally.hh"
#include "mem/secure/nvmm/crash/deep_checks.hh"
#include "mem/secure/nvmm/crash/fault_injector.hh"
#include "mem/secure/nvmm/crash/promises.hh"
#include "mem/secure/nvmm/crash/restart.hh"

namespace secnvm::nvmm
{

class CrashChecker : public Observer
{
  public:
    static ParamSpecs paramSpecs();

    // What is under test.
    struct Subject
    {
        const SchemeInfo &info;
        const Scheme &scheme;
        Guarantee guarantee;
        bool persistsStores;
        // Null if the machine has not crashed before.
        const Restart *restart;
    };

    // A crash leaves `domain`, which is `live` unless there is a battery.
    // `faults` may be null.
    CrashChecker(Context &context, const ParamSet &params,
                 const Subject &subject, PersistenceDomain &domain,
                 const PersistenceDomain &live, FaultInjector *faults);

    // Runs first at each point.
    std::function<void()> onCrash;

    Promises &
    program()
    {
        return promises;
    }

    void
    mapPage(Addr virtual_address, Addr physical)
    {
        virtualPages[pageNumber(physical)] = pageNumber(virtual_address);
    }

    // Tries the point that is due, and brings the statistics up to date.
    void publish(bool idle);

    void stored(unsigned core, const Store &store, bool persistent) override;
    void wroteUntimed(const Store &store) override;
    void
    flushed(unsigned core, Addr line) override
    {
        oracle.flush(core, line);
    }
    void wroteBack(Addr line, const uint8_t *data) override;
    void captured(const Persist &persist) override;
    void
    epochClosed(unsigned core, EpochId epoch) override
    {
        oracle.closeEpoch(core, epoch + 1);
    }
    void epochCompleted(EpochId epoch) override;
    void released(const Persist &persist) override;
    void durable(const Persist &persist) override;
    void rootCommitted(const Persist *persist) override;
    void
    metadataWrittenBack(BlockKind, Addr) override
    {
        change();
    }
    void
    metadataHashed(BlockKind, Addr) override
    {
        change();
    }
    void
    rootAdded(NodeLabel) override
    {
        change();
    }
    void
    rootDropped(NodeLabel, bool) override
    {
        change();
    }
    void
    reencryptionStarted(const Persist &) override
    {
        change();
    }
    void
    groupReencrypted(const Persist &, unsigned) override
    {
        change();
    }
    void
    schemeRegisterSet(unsigned, uint64_t) override
    {
        change();
    }
    void
    schemeRegisterSigned(unsigned, uint64_t) override
    {
        change();
    }
    void
    schemeRegisterToggled(unsigned, uint64_t, const LineData &) override
    {
        change();
    }
    void
    schemeBlockWritten(Addr, const LineData &) override
    {
        change();
    }
    void
    schemeBlockCopied(Addr place, Addr from) override
    {
        change();
        copying = {place, from};
    }

  private:
    // Cycles count from the start of the measurement, as `cycles` does.
    Cycles
    elapsed() const
    {
        return context.events.now() - start;
    }
    // Tries the points of earlier cycles.
    void catchUp();
    void change();
    // With a battery: the line as it is now is the only one that is right.
    void keep(Addr line);
    void tryPoint(Cycles cycle);
    // Only a point that is `counted` gets the deep checks.
    Verdict crash(Cycles cycle, bool counted);
    void noteWrite(Addr addr);
    void dumpMemory(Cycles cycle) const;

    Context &context;
    const ParamSet &params;
    const SchemeInfo &info;
    FaultInjector *faults;
    const bool boundariesOnly;
    // The one cycle to crash at, until that has been done.
    const std::optional<Cycles> chosenCycle;
    bool chosenDone = false;

    Examiner examiner;
    Oracle &oracle = examiner.oracle;
    Promises promises;
    CrashTally tally;
    CostReport costs;
    Cycles start;
    std::optional<Cycles> duePoint;
    // When the statistics of a scheme with no persistency were last read.
    std::optional<Cycles> end;
    // With a fault that reorders, the oracle hears of these one late.
    std::optional<std::pair<Addr, uint64_t>> unreported;

    // For explanations: the lines of persists that are released without their
    // root, by id, and of the last to write either.
    std::map<uint64_t, Addr> awaitingRoot;
    Addr lastLine = 0;
    uint64_t linesKept = 0;
    FlatMap<uint64_t> virtualPages;

    std::unique_ptr<DeepChecks> deep;
    // What is written until the next change is an untimed write.
    bool untimed = false;
    // The place and the source of the copy that the content layer makes next.
    std::optional<std::pair<Addr, Addr>> copying;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CRASH_CRASH_CHECKER_HH
