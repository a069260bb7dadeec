// Out-of-order updates: inside an epoch every persist climbs at its own pace,
// on one pipelined MAC unit. Across epochs the ETT hands each level from one
// to the next, and a younger epoch's tuples stay locked in the WPQ until the
// older one is complete.
//
// With `epoch_schedule=lockstep`, all updates instead move up together when
// the slowest has finished its node, as in Section V-B of the PLP paper.

#ifndef SECNVM_NVMM_SCHEMES_O3_HH
#define SECNVM_NVMM_SCHEMES_O3_HH

#include "mem/secure/nvmm/schemes/epoch_commit.hh"

namespace secnvm::nvmm
{

class OutOfOrderUpdates : public Scheme
{
  public:
    explicit OutOfOrderUpdates(const SchemeParts &parts);

    void
    admitted(Persist &persist) override
    {
        commits.admitted(persist);
    }
    void
    gathered(Persist &persist) override
    {
        commits.gathered(persist);
    }
    void
    counterReady(Persist &persist) override
    {
        reachedNode(persist);
    }
    void nodeUpdated(Persist &persist) override;
    void epochCompleted(EpochId epoch) override;
    void
    epochChanged() override
    {
        commits.review();
    }
    bool
    mayReencrypt(const Persist &persist) override
    {
        return commits.mayReencrypt(persist);
    }
    // What the undo log takes depends on the WPQ's state.
    bool
    warm(WarmPersist &) override
    {
        return !commits.atomic;
    }

    bool
    commitsEpochsAtomically() const override
    {
        return commits.atomic;
    }
    SchemeHardware
    hardware() const override
    {
        if (!commits.atomic)
            return {};
        return {true, 0, UndoLog::Registers, context.config.schemeRegion};
    }
    static void
    recover(CrashImage &image)
    {
        EpochCommit::recover(image);
    }

  protected:
    // The persist could hash its pending node, as far as it alone goes. The
    // default does so as soon as its epoch holds the level.
    virtual void reachedNode(Persist &persist);
    // It starts that step now.
    virtual void startNode(Persist &persist);
    // It has hashed the root.
    virtual void reachedRoot(Persist &persist);

    // The persist will not hash this level (again).
    void pass(const Persist &persist, unsigned level);
    // Takes back a persist that waits for its level; false if it does not.
    bool unpark(const Persist &persist);

  private:
    std::vector<Persist *> &
    parkedOf(EpochId epoch)
    {
        return parked[epoch % parked.size()];
    }
    void resume(EpochId epoch);
    void stepTogether();

    // For each ETT entry, the persists that wait for the older epoch to leave
    // a level. It is the same level for all, since they go up in order.
    std::vector<std::vector<Persist *>> parked;
    EpochCommit commits;
    const bool lockStep;
    // In lock step: the updates of the next step, and how many of this one's
    // are not over. Its start counts as one.
    std::vector<Persist *> nextStep;
    size_t stepping = 0;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_SCHEMES_O3_HH
