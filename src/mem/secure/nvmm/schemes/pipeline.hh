// Pipelined updates: one persist a level, in persist order. They all move up
// together, when the last has finished its node, so a miss makes a bubble.

#ifndef SECNVM_NVMM_SCHEMES_PIPELINE_HH
#define SECNVM_NVMM_SCHEMES_PIPELINE_HH

#include "mem/secure/base/ring.hh"
#include "mem/secure/nvmm/scheme.hh"

namespace secnvm::nvmm
{

class PipelinedUpdates : public Scheme
{
  public:
    using OwnerOfSkippableHook = PipelinedUpdates;

    // At most so many persists are between their leaf and their commit.
    explicit PipelinedUpdates(const SchemeParts &parts, size_t most = SIZE_MAX)
        : Scheme(parts), usualMost(context.organization.counterTree &&
                                           context.organization.eager
                                       ? 1
                                       : most),
          most(usualMost)
    {}

    void
    admitted(Persist &persist) override
    {
        queue.push(&persist);
    }
    void
    counterReady(Persist &) override
    {
        step();
    }
    void
    gathered(Persist &) override
    {
        retryCommit();
    }
    void nodeUpdated(Persist &persist) override;
    bool
    warm(WarmPersist &) override
    {
        return true;
    }

    bool
    takesCounterTree() const override
    {
        return true;
    }

    SchemeHardware
    hardware() const override
    {
        return {usualMost > 1};
    }

  protected:
    // The oldest persist is gathered and hashed. While this is false it waits,
    // and so do all behind it, until retryCommit().
    virtual bool
    mayCommit(const Persist &)
    {
        return true;
    }
    void retryCommit();
    // Then this runs. An override must call commit().
    virtual void
    commitOldest(Persist &persist)
    {
        commit(persist);
    }

    // In between, no update starts; those under way go on.
    void
    holdUpdates()
    {
        most = 0;
    }
    void
    releaseUpdates()
    {
        most = usualMost;
        step();
    }
    size_t
    updatesUnderWay() const
    {
        return entered;
    }

  private:
    void step();
    void commitInOrder();

    const size_t usualMost;
    size_t most;
    // Of these, the first `entered` have entered the pipeline, and the first
    // `left` have left it and wait only for their tuple.
    Ring<Persist *> queue;
    size_t entered = 0;
    size_t left = 0;
    // The entries whose ready bit is clear.
    size_t busy = 0;
};

// Pipelined or sequential, as `update_order` says. A design that is not about
// that order derives from this, and declares the parameter.
class OrderedUpdates : public PipelinedUpdates
{
  public:
    static ParamSpec
    paramSpec()
    {
        return ParamSpec::choice(
            "update_order", {"pipelined", "sequential"},
            "Tree updates follow each other a level apart, as in pipeline, or "
            "one at a time, as in sp; for schemes that do not fix this");
    }

    explicit OrderedUpdates(const SchemeParts &parts)
        : PipelinedUpdates(
              parts, parts.context.organization.hashesInTurn &&
                             parts.params.is("update_order", "sequential")
                         ? 1
                         : SIZE_MAX)
    {}

    bool
    warm(WarmPersist &) override
    {
        return true;
    }
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_SCHEMES_PIPELINE_HH
